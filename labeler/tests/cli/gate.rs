//! Comparing drives, and `--fail-if-worse`.

use std::fs;

use fastrand::Rng;
use itertools::Itertools;
use labeler::TestedDrive;
use labeler::gate::Gate;
use labeler::wall::Method;
use ssdwall_dataset::{Finding, Point};

use crate::datasets::{curve, dataset, offered, point, save};
use crate::{Lab, assert_has};

const GATE: [&str; 4] = ["old", "new", "--fail-if-worse", "5%"];

fn writes(points: impl IntoIterator<Item = Point>) -> impl Iterator<Item = Point> {
    points.into_iter().update(|p| p.workload.read_percent = 0)
}

/// An old drive with walls of 400 and 150 MB/s, and a new one with the same reads.
fn with_new_writes(points: Vec<Point>) -> Lab {
    let lab = Lab::new();
    save(
        &lab,
        "old",
        curve(4e8).into_iter().chain(writes(curve(15e7))),
    );
    save(&lab, "new", curve(4e8).into_iter().chain(writes(points)));
    lab
}

fn log(lab: &Lab, code: i32) -> String {
    String::from_utf8_lossy(&lab.run(&GATE).code(code).get_output().stdout).into_owned()
}

#[test]
fn a_wall_fails_only_past_the_tolerance() {
    for (share, code) in [(1.3, 0), (1.0, 0), (0.96, 0), (0.92, 3)] {
        let log = log(&with_new_writes(curve(15e7 * share)), code);
        assert_has(&log, if code == 0 { "PASS: " } else { "FAIL: " });
    }
}

#[test]
fn a_workload_that_is_missing_or_lost_its_wall_fails_and_stays_in_the_comparison() {
    let drift = Point {
        findings: vec![Finding::Drift],
        ..point(32, 12e6)
    };
    let unstable = curve(7e7).into_iter().chain([drift]).collect();
    let rising = [1, 2, 4, 8, 16].map(|load| point(load, 2e6 * f64::from(load)));
    for (points, status) in [
        (vec![], ""),
        (unstable, "unstable"),
        (rising.into(), "not_reached"),
    ] {
        let lab = with_new_writes(points);
        let log = log(&lab, 3);
        assert_has(
            &log,
            "ssd (new) has no wall for random write 4 KiB, where ssd (old) has one",
        );
        assert_eq!(
            log.starts_with("ssd (old) is better"),
            !status.is_empty(),
            "{log}"
        );
        assert_has(
            &lab.output("comparison.csv"),
            &format!(",{status},reached\n"),
        );
    }
}

#[test]
fn a_drive_that_has_become_too_fast_to_fill_passes() {
    let rising = [1, 2, 4, 8].map(|load| point(load, 5e7 * f64::from(load)));
    assert_has(
        &log(&with_new_writes(rising.into()), 0),
        "ssd (new) is better than ssd (old)",
    );
}

#[test]
fn a_gate_with_nothing_to_compare_is_an_error() {
    let lab = Lab::new();
    for folder in ["old", "new"] {
        save(
            &lab,
            folder,
            [1, 2, 4].map(|load| point(load, 1e8 * f64::from(load))),
        );
    }
    assert_has(&lab.refusal(&GATE), "nothing that can be compared");
    assert_has(&lab.refusal(&GATE[1..]), "compares two drives");
    lab.run(&["old", "new", "--fail-if-worse", "0.05"]).code(2);
}

#[test]
fn junit_lists_every_check_and_replaces_no_file_of_the_users() {
    let lab = with_new_writes(curve(1e8));
    let with_junit = |file| [&GATE[..], &["--junit", file]].concat();
    for file in ["gate.xml", "gate.xml", "out/gate.xml", "out/gate.xml"] {
        lab.run(&with_junit(file)).code(3);
    }
    insta::assert_snapshot!("junit", lab.output("gate.xml"));
    insta::assert_snapshot!("gate_log", log(&lab, 3));
    fs::write(lab.path("tests.xml"), "mine").unwrap();
    assert_has(&lab.refusal(&with_junit("tests.xml")), "tests.xml");
    assert_eq!(fs::read_to_string(lab.path("tests.xml")).unwrap(), "mine");
}

/// One second of random arrivals at `share` of the wall, on four servers whose service times are
/// lognormal with the deviation `sigma`.
fn queued(wall: f64, share: f64, sigma: f64, rng: &mut Rng) -> Point {
    let (iops, mut free, mut now) = (wall * share / 4096.0, [0.0_f64; 4], 0.0);
    let request = |_| {
        now -= (1.0 - rng.f64()).ln() / iops;
        let normal = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        free.sort_by(f64::total_cmp);
        free[0] = free[0].max(now) + 4.0 * 4096.0 / wall * (sigma * (normal - sigma / 2.0)).exp();
        1e3 * (free[0] - now)
    };
    let ms = (0..iops as usize)
        .map(request)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let percentile = |share: f64| Some(ms[(share * ms.len() as f64) as usize]);
    Point {
        iops,
        latency_p50_ms: percentile(0.5),
        latency_p99_ms: percentile(0.99),
        latency_p999_ms: percentile(0.999),
        ..offered(wall * share)
    }
}

#[test]
fn twice_the_p99_fails_and_the_noise_of_nine_workloads_does_not() {
    let mut rng = Rng::with_seed(1);
    let mut drive = |sigma: f64| {
        let points = (0..9).flat_map(|mix| {
            let wall = 4e6 * f64::from(mix + 1);
            let open_loop = [0.25, 0.55, 0.85].map(|share| queued(wall, share, sigma, &mut rng));
            let points = curve(wall).into_iter().chain(open_loop);
            points.update(move |point| point.workload.read_percent = mix)
        });
        TestedDrive::new(dataset(points), Method::Slope)
    };
    let mut failures = |sigma: f64| {
        let fails = |_: &u32| {
            let gate = Gate::new(&[drive(0.3), drive(sigma)], "5%".parse().unwrap());
            gate.unwrap().has_failed()
        };
        (0..20).filter(fails).count()
    };
    assert_eq!([failures(0.3), failures(0.7)], [0, 20]);
}
