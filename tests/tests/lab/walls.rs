//! Sweeps find the model drive's known walls (and field reports 10 and 12).

use model_drive::{ModelDrive, Settings};
use ssdwall_dataset::{Finding, Status, Wall};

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
    lab.sweep(drive.path(), &format!("--destroy {{}} {flags}"))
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
        "--block-sizes 4k,64k,256k --read-percents 100,0 --no-train",
    );
    assert_eq!(lab.walls().len(), 6);
    for wall in lab.walls() {
        let (found, known) = check(&wall, &settings());
        assert!(found.abs_diff(known) <= 1, "{known}: {wall:?}");
    }
}

#[test]
#[ignore = "needs root"]
fn a_grid_finds_each_wall_within_one_step() {
    let grid = [1, 2, 4, 8, 16, 32, 64];
    let flags = "--patterns sequential --block-sizes 8k,128k --loads 1,2,4,8,16,32,64 --no-train";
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
fn a_write_cache_that_runs_out_is_not_taken_for_a_wall() {
    let past_the_cliff = Settings {
        write_ms: 15.0,
        bus_mb_per_s: 50.0,
        ..settings()
    };
    // Within the first curve, and within the second.
    for cliff_mb in [25.0, 100.0] {
        let settings = Settings {
            cliff_mb: Some(cliff_mb),
            ..settings()
        };
        let lab = swept(
            &settings,
            "--block-sizes 8k,16k --read-percents 0 --precondition none --no-train",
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
fn preconditioning_goes_on_until_the_cliff_has_left_its_window() {
    // Two fills write 67 MB, and each round before the cliff about 5 MB.
    let settings = Settings {
        cliff_mb: Some(80.0),
        ..settings()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    lab.write(
        "plan.toml",
        "precondition = 'steady'\nsteady_round_seconds = 0.5",
    );
    let flags = format!("--destroy {{}} --plan plan.toml --loads 1 {ONE_CURVE}");
    lab.sweep(drive.path(), &flags).succeeded();
    let dataset = lab.dataset();
    let done = dataset.manifest.preconditioning.unwrap();
    assert!(
        done.is_steady && done.fills == 2 && (7..=12).contains(&done.rounds),
        "{done:?}"
    );
    assert!(dataset.points.iter().all(|point| point.stop.is_some()));
    assert!(lab.report().contains("modelled on SNIA"));
}

#[test]
#[ignore = "needs root"]
fn the_full_plan_offers_poisson_load_below_and_above_the_wall() {
    let flags = "--plan full --patterns random --read-percents 70 --block-sizes 16k --precondition none --no-train";
    let lab = swept(&settings(), flags);
    let (mut points, wall) = (lab.dataset().points, settings().wall(70, 16384));
    points.retain(|point| point.is_open_loop() && !point.is_excluded());
    let offered = |index: usize| points[index].offered_bytes_per_s.unwrap();
    assert!(points.len() == 6 && offered(0) < 0.3 * wall && offered(5) > 1.2 * wall);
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
