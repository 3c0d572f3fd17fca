//! Seeded properties of verdicts.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_kernel::Statistics;

use crate::simulated::iostat_log;
use crate::stored::FORMAT_1;
use crate::support::{Lab, printed};

fn any_statistics() -> impl Strategy<Value = Statistics> {
    let amount =
        || prop_oneof![1 => Just(0.0), 8 => (-3.0..7.0).prop_map(|power| 10_f64.powf(power))];
    let fields = (
        prop_oneof![Just(1.0), 0.0..=1.0],
        amount(),
        amount(),
        amount(),
    );
    fields.prop_map(|(read_ratio, iops, request_bytes, queue_size)| Statistics {
        read_ratio,
        iops,
        bytes_per_s: iops * request_bytes,
        request_bytes,
        queue_size,
        await_ms: 1e3 * queue_size / iops.max(1e-3),
        merges_per_s: 0.0,
        util_percent: (100.0 * queue_size).min(100.0),
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_statistics_give_shares_in_order_or_a_reason(samples in prop::collection::vec(any_statistics(), 1..200)) {
        let lab = Lab::new();
        let log = iostat_log("6.1", &samples);
        lab.write("a.log", &log);
        for arguments in [&format!("a.log --model {FORMAT_1}"), "a.log", "-"] {
            for row in printed(lab.command(&format!("predict {arguments}")).write_stdin(log.clone()).assert()) {
                let figures = |names: &[&str]| Vec::from_iter(names.iter().flat_map(|&name| row[name].parse::<f64>()));
                let headroom = figures(&["headroom_low_percent", "headroom_percent", "headroom_high_percent"]);
                prop_assert!([&[0.0], &headroom[..], &[100.0]].concat().is_sorted(), "{row:?}");
                prop_assert!(figures(&["probability"]).iter().all(|share| (0.0..=1.0).contains(share)), "{row:?}");
                prop_assert!(headroom.len() == 3 || !row["note"].is_empty(), "{row:?}");
                prop_assert!(row["saturated"] != "1" || headroom == [0.0; 3], "{row:?}");
            }
        }
    }
}
