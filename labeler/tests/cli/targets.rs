//! A latency target in the datasheet, the comparison, the gate and io.cost's lines.

use ssdwall_dataset::{Histogram, Pattern, Point, Workload};

use crate::datasets::{curve, offered, save};
use crate::{Lab, assert_has};

/// A drive with a wall of 400 MB/s, whose read p99 passes 1 ms at `share` of it.
fn sweep(share: f64) -> impl Iterator<Item = Point> {
    let at = move |step: u32| {
        let rate = f64::from(step) / 20.0;
        let p99_ms = if rate < share { 0.5 } else { 4.0 };
        let percentiles = [
            (50.0, 0.1),
            (99.0, p99_ms),
            (99.9, 1.5 * p99_ms),
            (100.0, 1.8 * p99_ms),
        ];
        let iops = 4e8 * rate / 4096.0;
        Point {
            iops,
            seconds: 20.0,
            read_histogram: Histogram::from_percentiles((20.0 * iops) as u64, percentiles),
            ..offered(4e8 * rate)
        }
    };
    curve(4e8).into_iter().chain((1..19).map(at))
}

#[test]
fn a_drive_that_gives_less_inside_the_target_is_named_and_fails() {
    let lab = Lab::new();
    save(&lab, "old", sweep(0.82));
    save(&lab, "new", sweep(0.42));
    let gate = |old, new| {
        [
            old,
            new,
            "--latency",
            "read-p99=1ms",
            "--fail-if-worse",
            "5%",
        ]
    };
    let failed = lab.run(&gate("old", "new")).code(3);
    insta::assert_snapshot!(
        "gate_log",
        String::from_utf8_lossy(&failed.get_output().stdout)
    );
    lab.run(&gate("new", "old")).success();
    assert_has(
        &lab.stdout(&["old", "--latency", "read-p99=1ms"]),
        "78,100 (",
    );
    assert_has(&lab.output("report.html"), "Latency against its target");
}

#[test]
fn io_costs_qos_line_carries_the_target() {
    let others = itertools::iproduct!(
        [Pattern::Random, Pattern::Sequential],
        [100, 0],
        [4096, 1 << 20]
    );
    let others = others
        .skip(1)
        .flat_map(|(pattern, read_percent, block_bytes)| {
            let workload = Workload {
                pattern,
                read_percent,
                block_bytes,
            };
            curve(4e8)
                .into_iter()
                .map(move |point| Point { workload, ..point })
        });
    let lab = Lab::new();
    save(&lab, "d", sweep(0.42).chain(others));
    let flags =
        "d --method slope --export io.cost --latency read-p99=1ms --latency write-p99.9=250us";
    let lines = lab.stdout(&flags.split(' ').collect::<Vec<_>>());
    assert_has(
        &lines,
        "rpct=99.00 rlat=1000 wpct=99.90 wlat=250 min=39.00 max=100.00",
    );
}
