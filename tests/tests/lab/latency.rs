//! Latency walls with real fio.

use model_drive::{ModelDrive, Settings};
use ssdwall_dataset::{LATENCY_WALLS_FILE, LatencyStatus, LatencyWall};

use crate::support::Lab;

#[test]
#[ignore = "needs root"]
fn a_finished_sweep_is_given_a_target_and_finds_the_hump_below_its_wall() {
    // Both the hump and the target are far above any delay of a busy machine.
    let settings = Settings {
        slots: 32,
        read_ms: 4.0,
        hump_ms: 120.0,
        hump_from: 0.55,
        hump_to: 0.8,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    let flags = "--block-sizes 4k --hold 0s --no-train";
    lab.sweep(drive.path(), flags).succeeded();
    let curve = lab.dataset().points;
    lab.sweep(drive.path(), &format!("{flags} --latency read-p99=80ms"))
        .succeeded();

    // The same command without the target keeps its answer.
    lab.sweep(drive.path(), flags).succeeded();

    let searched = lab.dataset().points.split_off(curve.len());
    assert!(searched.iter().all(|point| point.is_open_loop()));
    let rows: Vec<LatencyWall> =
        ssdwall_table::read(&lab.path("out").join(LATENCY_WALLS_FILE)).unwrap();
    assert_eq!((rows.len(), rows[0].status), (1, LatencyStatus::Reached));
    let share = rows[0].bytes_per_s.unwrap() / settings.wall(100, 4096);
    assert!((0.45..0.7).contains(&share), "{rows:?}");
}
