//! Sweeps find the model drive's known walls (and field reports 10 and 12).

use model_drive::{ModelDrive, Settings};
use ssdwall_dataset::{Finding, SATURATED_SHARE, Status, Wall};

use crate::support::{Lab, ONE_CURVE};

/// Slow enough that the kernel's own delay is a small part of a request.
fn settings() -> Settings {
    Settings {
        slots: 12,
        read_ms: 3.0,
        write_ms: 5.0,
        bus_mb_per_s: 150.0,
        size_mib: 32,
        ..Settings::default()
    }
}

fn swept(settings: &Settings, flags: &str) -> Lab {
    let (lab, drive) = (Lab::new(), ModelDrive::start(settings).unwrap());
    lab.sweep(
        drive.path(),
        &format!("--destroy {{}} --precondition none {flags}"),
    )
    .succeeded();
    lab
}

/// Checks the wall against `settings`, and returns the found and the known critical load.
#[track_caller]
fn check(wall: &Wall, settings: &Settings) -> (u32, u32) {
    let (percent, bytes) = (wall.workload.read_percent, wall.workload.block_bytes);
    let known = settings.wall(percent, bytes);
    assert_eq!(wall.status, Status::Reached, "{wall:?}");
    assert!(
        (wall.wall_bytes_per_s.unwrap() / known - 1.0).abs() < 0.03,
        "{known}: {wall:?}"
    );
    (
        wall.critical_load.unwrap(),
        settings.critical_load(percent, bytes),
    )
}

#[test]
#[ignore = "needs root"]
fn a_search_finds_each_wall_and_critical_load() {
    let lab = swept(
        &settings(),
        "--block-sizes 4k,64k,256k --read-percents 100,0 --hold 0s --no-train",
    );
    assert_eq!(lab.walls().len(), 6);
    let points = lab.dataset().points;
    for wall in lab.walls() {
        let (found, known) = check(&wall, &settings());
        // While a shared machine pauses, the drive idles, so a load past the known one can really fall short.
        let full = SATURATED_SHARE * wall.wall_bytes_per_s.unwrap();
        let short = points
            .iter()
            .filter(|p| p.workload == wall.workload && p.load < found && p.bytes_per_s < full);
        let enough = short.map(|point| point.load + 1).fold(known, u32::max);
        assert!(found + 1 >= known, "{known}: {wall:?}");
        assert!(
            found <= enough + 1 || wall.critical_load_low.unwrap() <= enough,
            "{enough}: {wall:?}"
        );
    }
}

#[test]
#[ignore = "needs root"]
fn a_grid_finds_each_wall_within_one_step() {
    let grid = [1, 2, 4, 8, 16, 32, 64];
    let flags =
        "--patterns sequential --block-sizes 8k,128k --loads 1,2,4,8,16,32,64 --hold 0s --no-train";
    let walls = swept(&settings(), flags).walls();
    assert_eq!(walls.len(), 6);
    for wall in walls {
        let loads: [u32; 2] = check(&wall, &settings()).into();
        let [found, known] = loads.map(|load| grid.partition_point(|&step| step < load));
        assert!(found.abs_diff(known) <= 1, "{wall:?}");
    }
}

#[test]
#[ignore = "needs root"]
fn a_false_first_plateau_is_not_the_wall() {
    let settings = Settings {
        wake_at: 48,
        ..settings()
    };
    let (found, _) = check(&swept(&settings, ONE_CURVE).walls()[0], &settings);
    assert!((42..=55).contains(&found), "{found}");
}

#[test]
#[ignore = "needs root"]
fn a_write_cache_that_runs_out_after_the_hold_is_not_taken_for_a_wall() {
    let past_the_cliff = Settings {
        write_ms: 15.0,
        bus_mb_per_s: 50.0,
        ..settings()
    };
    // Within the first curve, and within the second.
    for cliff_mb in [20.0, 75.0] {
        let settings = Settings {
            cliff_mb: Some(cliff_mb),
            ..settings()
        };
        let lab = swept(
            &settings,
            "--block-sizes 8k,16k --read-percents 0 --hold 0s --no-train",
        );
        assert!(
            lab.dataset()
                .points
                .iter()
                .any(|point| point.has(Finding::Drift))
        );
        lab.walls()
            .iter()
            .for_each(|wall| _ = check(wall, &past_the_cliff));
    }
}

#[test]
#[ignore = "needs root"]
fn a_hold_finds_the_wall_that_lasts_and_the_burst_before_it() {
    let settings = Settings {
        cliff_mb: Some(450.0),
        cliff_factor: 4.0,
        recover_mb_per_s: 150.0,
        ..settings()
    };
    let lab = swept(
        &settings,
        "--block-sizes 64k --read-percents 0 --hold 5s --no-train",
    );
    let wall = &lab.walls()[0];
    let [lasting, burst, cached] = [
        wall.wall_bytes_per_s.unwrap() / settings.lasting_wall(0, 65_536),
        wall.burst_bytes_per_s.unwrap() / settings.wall(0, 65_536),
        wall.burst_bytes.unwrap() / 450e6,
    ]
    .map(|share| (share - 1.0).abs());
    assert!(lasting < 0.05 && burst < 0.1 && cached < 0.15, "{wall:?}");
    assert!(
        wall.upper_bound && wall.held_seconds >= Some(5.0),
        "{wall:?}"
    );
}

#[test]
#[ignore = "needs root"]
fn the_full_plan_offers_poisson_load_below_and_above_the_wall() {
    let flags =
        "--plan full --patterns random --read-percents 70 --block-sizes 16k --hold 0s --no-train";
    let lab = swept(&settings(), flags);
    let (mut points, wall) = (lab.dataset().points, settings().wall(70, 16384));
    points.retain(|point| point.is_open_loop() && !point.is_excluded());
    let offered = |index: usize| points[index].offered_bytes_per_s.unwrap();
    assert!(points.len() == 6 && offered(5) < 0.3 * wall && offered(0) > 1.2 * wall);
    for (index, point) in points.iter().enumerate() {
        assert!(
            (point.bytes_per_s / offered(index).min(wall) - 1.0).abs() < 0.08,
            "{point:?}"
        );
        let written_share =
            point.written_bytes as f64 / point.fio_bytes_per_s.unwrap() / point.seconds;
        assert!((0.26..0.34).contains(&written_share), "{point:?}");
    }
}
