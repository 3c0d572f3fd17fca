//! Seeded properties of verdicts.

use std::path::Path;

use classifier::model::Model;
use classifier::monitor::{Judge, Tracker};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_kernel::Statistics;

use crate::stored::FORMAT_1;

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
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_statistics_give_shares_or_a_reason(samples in prop::collection::vec(any_statistics(), 1..40)) {
        let model = Model::read(Path::new(FORMAT_1)).unwrap();
        let mut tracker = Tracker::new(Judge { model: &model, drive: model.drives.first() });
        for sample in samples {
            let verdict = tracker.next(&sample.activity());
            let mut shares = [verdict.probability, verdict.headroom].into_iter().flatten();
            prop_assert!(shares.all(|share| (0.0..=1.0).contains(&share)), "{verdict:?}");
            prop_assert!(verdict.headroom.is_some() || verdict.note.is_some(), "{verdict:?}");
        }
    }
}
