//! fio offers the load that the harness claims.

use model_drive::{ModelDrive, PoissonLoad, Settings, percentile};

use crate::support::Lab;

#[test]
#[ignore = "needs root"]
fn open_loop_points_have_the_rate_and_latency_of_true_poisson_arrivals() {
    // The yardstick counts its own late wake-ups, which reach several milliseconds on a shared machine.
    let settings = Settings {
        slots: 16,
        read_ms: 16.0,
        jitter: 0.5,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    lab.write(
        "plan.toml",
        "open_loop_shares = [0.74, 0.75, 0.76]\nopen_loop_seconds = 9.6\nopen_loop_only_to_train = false",
    );
    lab.sweep(
        drive.path(),
        "--plan plan.toml --block-sizes 4k --hold 0s --no-train",
    )
    .succeeded();
    // A hiccup of the machine can only add to a tail, so each side's best of three counts.
    let mut best = [[f64::INFINITY; 2]; 2];
    for point in lab.dataset().points.iter().filter(|p| p.is_open_loop()) {
        let iops = point.offered_bytes_per_s.unwrap() / 4096.0;
        assert!((point.iops / iops - 1.0).abs() < 0.04, "{point:?}");
        let load = PoissonLoad {
            iops,
            block_bytes: 4096,
            read_percent: 100,
            seconds: 9.6,
            depth: 128,
            seed: point.point.into(),
        };
        let truth = load.offer(drive.path()).unwrap().reads_ms;
        let found = [(50.0, point.latency_p50_ms), (99.0, point.latency_p99_ms)];
        for ([ours, theirs], (percent, found)) in best.iter_mut().zip(found) {
            *ours = ours.min(found.unwrap());
            *theirs = theirs.min(percentile(&truth, percent).unwrap());
        }
    }
    let is_close = |[ours, theirs]: &[f64; 2]| (ours / theirs - 1.0).abs() < 0.15;
    assert!(best.iter().all(is_close), "{best:?}");
}

#[test]
#[ignore = "needs root"]
fn the_reads_of_a_sequential_mix_are_in_order_and_far_from_its_writes() {
    let (lab, drive) = (Lab::new(), ModelDrive::start(&Settings::default()).unwrap());
    lab.before_each_point("option write_iolog requests-$$.log; echo requests-$$.log >> logs");
    let flags = "--destroy {} --precondition none --patterns sequential --read-percents 50 --block-sizes 4k";
    lab.sweep(
        drive.path(),
        &format!("{flags} --loads 1 --hold 0s --no-train"),
    )
    .succeeded();
    let read = |name: &str| std::fs::read_to_string(lab.path(name)).unwrap();
    let are_apart = |name: &str| {
        let log = read(name);
        let [reads, writes] = [" read ", " write "].map(|action| {
            let offset = |line: &str| line.split_once(action)?.1.split(' ').next()?.parse().ok();
            log.lines().filter_map(offset).collect::<Vec<u64>>()
        });
        for offsets in [&reads, &writes] {
            // A direction that reaches the end of the target starts again from its beginning.
            let jumps = offsets.windows(2).filter(|pair| pair[1] != pair[0] + 4096);
            assert!(offsets.len() > 20 && jumps.count() <= 1, "{offsets:?}");
        }
        reads.iter().all(|offset| !writes.contains(offset))
    };
    // One direction starts at random, which on so small a drive can be next to the other.
    let apart: Vec<_> = read("logs").lines().map(are_apart).collect();
    let close = apart.iter().filter(|&&is_apart| !is_apart).count();
    assert!(apart.len() >= 2 && close <= 1, "{apart:?}");
}
