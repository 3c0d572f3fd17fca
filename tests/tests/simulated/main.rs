//! Whole sweeps of model drives in simulated time: faster, larger and longer than real time allows.

mod gate;
mod latency;
mod testbed;

use std::path::Path;
use std::process::Command;

use clap::Parser;
use harness::testbed::Testbed;
use labeler::TestedDrive;
use model_drive::Settings;
use ssdwall_dataset::{Method, Role, Status, Wall};
use tempfile::TempDir;

use crate::testbed::SimulatedTestbed;

/// 3 million reads a second from load 512, 14 GB/s, and 30 TB.
const FAST_NVME: &str = "--slots 512 --read-ms 0.17 --write-ms 0.5 --jitter 0.2 --bus-mb-per-s 14000 --size-mib \
    28610229";
/// The plan that a scratch file gets by default.
const FILL: &str = "precondition = 'fill'";

fn settings(flags: &str) -> Settings {
    Settings::parse_from(["model-drive"].into_iter().chain(flags.split_whitespace()))
}

/// In memory where there is such a place, as a sweep syncs every point.
fn folder() -> TempDir {
    tempfile::tempdir_in("/dev/shm")
        .or_else(|_| tempfile::tempdir())
        .unwrap()
}

fn labeler() -> Command {
    Command::new(Path::new(env!("CARGO_BIN_EXE_model-drive")).with_file_name("ssd-labeler"))
}

fn swept(testbed: &mut SimulatedTestbed, plan: &str) -> TestedDrive {
    let dataset = harness::sweep_testbed(testbed, plan, folder().path()).unwrap();
    TestedDrive::new(dataset, Method::Sustained)
}

#[track_caller]
fn assert_near(found: Option<f64>, wanted: f64, tolerance: f64, wall: &Wall) {
    let error = found.map_or(f64::NAN, |found| found / wanted - 1.0);
    assert!(error.abs() <= tolerance, "{found:?} for {wanted}: {wall:?}");
}

/// Checks each wall against the lasting one, and its burst against the rested drive's wall.
#[track_caller]
fn assert_walls_last(drive: &TestedDrive, settings: &Settings) {
    assert_eq!(drive.walls().count(), 9);
    for wall in drive.walls() {
        let (percent, bytes) = (wall.workload.read_percent, wall.workload.block_bytes);
        let (lasting, rested) = (
            settings.lasting_wall(percent, bytes),
            settings.wall(percent, bytes),
        );
        assert_near(wall.wall_bytes_per_s, lasting, 0.05, &wall);
        if rested > 1.3 * lasting {
            assert_near(wall.burst_bytes_per_s, rested, 0.15, &wall);
        } else if rested == lasting {
            assert_eq!(wall.burst_bytes_per_s, None, "{wall:?}");
        }
    }
}

#[test]
fn a_search_finds_each_critical_load_to_within_one_request() {
    let settings = settings("--slots 12 --read-ms 3 --write-ms 5 --bus-mb-per-s 150");
    let plan = "precondition = 'none'\nhold_seconds = 0\nread_percents = [100, 0]\nblock_sizes = ['4k', '64k', '256k']";
    let drive = swept(&mut SimulatedTestbed::new(&settings, 2), plan);
    assert_eq!(drive.walls().count(), 6);
    for wall in drive.walls() {
        let known = settings.critical_load(wall.workload.read_percent, wall.workload.block_bytes);
        assert!(
            wall.critical_load.unwrap().abs_diff(known) <= 1,
            "{known}: {wall:?}"
        );
    }
}

#[test]
fn a_cache_or_credits_of_up_to_30_seconds_are_spent_and_stay_spent() {
    for flags in [
        "--jitter 0.2 --bus-mb-per-s 150 --cliff-mb 3750 --cliff-factor 4 --recover-mb-per-s 60",
        "--dies 6 --buffer-kib 512 --read-ms 0.5 --cliff-mb 5900 --cliff-factor 2 --recover-mb-per-s 200",
        "--slots 16 --jitter 0.3 --bus-mb-per-s 262 --base-mb-per-s 128 --credit-seconds 30",
        "--slots 4 --write-ms 1 --jitter 0.1 --base-iops 1000 --credit-seconds 25",
        "--jitter 0.3",
    ] {
        let settings = settings(flags);
        let mut testbed = SimulatedTestbed::new(&settings, 4);
        let drive = swept(&mut testbed, FILL);
        println!("{flags}: {:.0} s", testbed.clock());
        assert_walls_last(&drive, &settings);
        assert!(testbed.clock() < 180.0, "{flags}: {} s", testbed.clock());
        for wall in drive.walls() {
            assert!(wall.held_seconds >= Some(30.0));
            assert_eq!(wall.upper_bound, wall.workload.read_percent < 100);
            if let (Some(cache_mb), Some(_)) = (settings.cliff_mb, wall.burst_bytes_per_s) {
                assert_near(wall.burst_bytes, cache_mb * 1e6, 0.1, &wall);
            }
        }
    }
}

#[test]
fn an_interrupted_sweep_resumes_its_preconditioning_and_tires_the_drive_again() {
    let settings = settings("--size-mib 1024 --cliff-mb 5000 --recover-mb-per-s 100");
    let (mut testbed, out) = (SimulatedTestbed::new(&settings, 4), folder());
    let mut attempts = 0;
    let dataset = loop {
        attempts += 1;
        testbed.interrupt_after = 4 * attempts;
        match harness::sweep_testbed(&mut testbed, "", out.path()) {
            Ok(dataset) => break dataset,
            // The drive has long recovered by the time that somebody resumes.
            Err(_) => testbed = SimulatedTestbed::new(&settings, 4),
        }
    };
    let done = dataset.manifest.preconditioning.clone().unwrap();
    assert!(
        attempts > 5 && done.written_bytes == 5 * settings.size_bytes() / 2,
        "{done:?}"
    );
    let holds = dataset
        .points
        .iter()
        .filter(|point| point.role == Some(Role::Hold));
    assert_eq!(holds.count(), 2);
    assert_walls_last(&TestedDrive::new(dataset, Method::Sustained), &settings);
}

#[test]
fn a_steady_drive_of_30_tb_gets_the_write_wall_that_it_sustains() {
    for spare in [7, 28] {
        let settings = settings(&format!("{FAST_NVME} --spare-percent {spare}"));
        let mut testbed = SimulatedTestbed::new(&settings, 64);
        let plan = "read_percents = [0]\nblock_sizes = ['4k']\nsteady_round_seconds = 3600";
        let drive = swept(&mut testbed, plan);
        let (wall, done) = (
            drive.walls().next().unwrap(),
            drive.dataset.manifest.preconditioning.clone().unwrap(),
        );
        assert!(
            done.written_bytes <= 3 * settings.size_bytes() && !wall.upper_bound,
            "{done:?}"
        );
        let sustained = testbed.sustained(wall.workload, 16, 64, 100_000.0);
        println!(
            "{spare}% spare: {:?} for {sustained}",
            wall.wall_bytes_per_s
        );
        assert_near(wall.wall_bytes_per_s, sustained, 0.05, &wall);
        assert_near(wall.burst_bytes_per_s, settings.wall(0, 4096), 0.1, &wall);
    }
}

#[test]
fn a_drive_of_3_million_iops_gets_its_walls_though_a_full_core_shows_70_percent() {
    let settings = settings(FAST_NVME);
    let mut testbed = SimulatedTestbed::new(&settings, 64);
    testbed.visible_cpu_share = 0.7;
    let drive = swept(&mut testbed, "precondition = 'none'");
    assert!(drive.dataset.written_bytes() <= 256 << 30);
    assert_eq!(drive.walls().count(), 9);
    for wall in drive.walls() {
        let known = settings.wall(wall.workload.read_percent, wall.workload.block_bytes);
        assert_near(wall.wall_bytes_per_s, known, 0.03, &wall);
        // With a job and a core for each request, the host holds nothing back.
        let mut ideal = SimulatedTestbed::new(&settings, 1024);
        let is_short = |load: &u32| {
            ideal.sustained(
                wall.workload,
                *load,
                1,
                5000.0 * wall.workload.block_bytes as f64 / known,
            ) < 0.95 * known
        };
        let critical = 1.0 + Vec::from_iter(1..1024).partition_point(is_short) as f64;
        println!(
            "{}: {:?} for {known:.0}, {:?} for {critical}",
            wall.workload, wall.wall_bytes_per_s, wall.critical_load
        );
        assert_near(
            wall.critical_load.map(f64::from),
            critical,
            (1.0 / critical).max(0.15),
            &wall,
        );
    }
}

#[test]
fn a_host_that_is_too_slow_gets_the_blame_and_the_drive_no_wall() {
    let mut testbed = SimulatedTestbed::new(&settings(FAST_NVME), 4);
    testbed.visible_cpu_share = 0.7;
    let drive = swept(
        &mut testbed,
        "precondition = 'none'\nread_percents = [100]\nblock_sizes = ['4k']",
    );
    assert_eq!(drive.walls().next().unwrap().status, Status::HostLimited);
    let gaps = &drive.dataset.manifest.gaps;
    assert!(gaps[0].contains("the host, and not the drive"), "{gaps:?}");
}

#[test]
fn the_report_shows_the_burst_the_hold_and_which_walls_are_upper_bounds() {
    let mut testbed = SimulatedTestbed::new(&settings("--cliff-mb 500 --cliff-factor 4"), 4);
    let plan = format!("{FILL}\nblock_sizes = ['32k']\nread_percents = [100, 0]");
    let out = folder();
    harness::sweep_testbed(&mut testbed, &plan, out.path()).unwrap();
    let labelled = labeler().arg(out.path()).output().unwrap();
    let table = String::from_utf8(labelled.stdout).unwrap();
    let row = |workload| {
        table
            .lines()
            .find(|line| line.starts_with(workload))
            .expect(&table)
    };
    assert!(!row("random read").contains("at most"), "{table}");
    assert!(
        row("random write").contains("at most") && row("random write").contains("MB/s for "),
        "{table}"
    );
    let page = std::fs::read_to_string(out.path().join("report.html")).unwrap();
    assert!(page.contains("Hold, random write") && !page.contains("Measured again"));
}
