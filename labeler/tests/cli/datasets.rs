//! Datasets: labels, passes, several drives.

use itertools::Itertools;
use ssdwall_dataset::{Dataset, Finding, Point, Sample, Status, Wall, Workload};

use crate::{Lab, assert_has};

pub(crate) fn point(load: u32, bytes_per_s: f64) -> Point {
    let workload = Workload {
        read_percent: 100,
        block_bytes: 4096,
        ..Workload::default()
    };
    Point {
        workload,
        load,
        jobs: 1,
        bytes_per_s,
        seconds: 1.0,
        ..Point::default()
    }
}

/// A curve that reaches `wall` at load 4.
pub(crate) fn curve(wall: f64) -> Vec<Point> {
    [1, 2, 4, 8, 16, 32]
        .map(|load| point(load, wall * f64::from(load.min(4)) / 4.0))
        .into()
}

pub(crate) fn offered(rate: f64) -> Point {
    Point {
        offered_bytes_per_s: Some(rate),
        ..point(256, rate.min(4e8))
    }
}

/// A drive called `ssd`, with one sample for each point. Its writes go to both disks of a mirror, and
/// the kernel splits requests at 128 KiB.
pub(crate) fn dataset(points: impl IntoIterator<Item = Point>) -> Dataset {
    let mut dataset = Dataset::default();
    dataset.manifest.drive.name = "ssd".to_owned();
    for (number, point) in (1..).zip(points) {
        let mut sample = Sample {
            point: number,
            time_s: 1.0,
            ..Sample::default()
        };
        let (bytes, counted) = (point.bytes_per_s as u64, &mut sample.interval);
        let read = bytes * u64::from(point.workload.read_percent) / 100;
        let size = point.workload.block_bytes.min(128 << 10);
        (counted.seconds, counted.busy_ms) = (1.0, 1000);
        (counted.read_sectors, counted.write_sectors) = (read / 512, 2 * (bytes - read) / 512);
        (counted.reads, counted.writes) = (read / size, 2 * (bytes - read) / size);
        dataset.samples.push(sample);
        dataset.points.push(Point {
            point: number,
            ..point
        });
    }
    dataset
}

pub(crate) fn save(lab: &Lab, folder: &str, points: impl IntoIterator<Item = Point>) {
    dataset(points).write(&lab.path(folder)).unwrap();
}

pub(crate) fn labeled(points: impl IntoIterator<Item = Point>) -> Lab {
    let lab = Lab::new();
    save(&lab, "d", points);
    lab.run(&["d"]).success();
    lab
}

/// The labels in order, with `?` for none.
fn labels(lab: &Lab) -> String {
    let mark = |saturated: Option<bool>| saturated.map_or('?', |is| if is { '1' } else { '0' });
    lab.labeled()
        .iter()
        .map(|sample| mark(sample.saturated))
        .collect()
}

#[test]
fn samples_are_saturated_from_the_critical_load_or_95_percent_of_the_wall() {
    let lab = labeled(
        curve(4e8)
            .into_iter()
            .chain([3.6e8, 3.9e8, 5e8].map(offered)),
    );
    assert_eq!(labels(&lab), "001111011");
    assert_has(
        &lab.output("report.html"),
        "%util reached 99 at as little as 25% of a wall",
    );
}

#[test]
fn without_a_wall_only_what_is_clearly_under_it_gets_a_label() {
    let rising = [1, 2, 4, 8].map(|load| point(load, 1e8 * f64::from(load)));
    let lab = labeled(rising.into_iter().chain([2e8, 9e8].map(offered)));
    let wall = &lab.walls()[0];
    assert_eq!(
        (wall.status, wall.wall_bytes_per_s),
        (Status::NotReached, None)
    );
    assert_eq!(labels(&lab), "000?0?");
    assert!((7.5e8..=8e8).contains(&wall.at_least_bytes_per_s.unwrap()));
}

#[test]
fn an_excluded_point_is_listed_and_not_used() {
    let cached = Point {
        findings: vec![Finding::BytesMissing],
        ..point(64, 9e9)
    };
    let lab = labeled(curve(4e8).into_iter().chain([cached]));
    assert_eq!(
        (lab.walls()[0].status, &*labels(&lab)),
        (Status::Reached, "001111")
    );
    assert_has(&lab.output("report.html"), "never reached the device");
}

#[test]
fn only_the_last_pass_counts_and_drift_in_it_is_unstable() {
    let drifted = || {
        curve(9e8).into_iter().chain([Point {
            findings: vec![Finding::Drift],
            ..point(8, 4e8)
        }])
    };
    let lab = labeled(drifted());
    assert_eq!(
        (lab.walls()[0].status, &*labels(&lab)),
        (Status::Unstable, "???????")
    );
    assert!((3e8..=4e8).contains(&lab.walls()[0].at_least_bytes_per_s.unwrap()));

    let again = curve(4e8)
        .into_iter()
        .map(|point| Point { pass: 1, ..point });
    let lab = labeled(drifted().chain(again));
    assert!((lab.walls()[0].wall_bytes_per_s.unwrap() / 4e8 - 1.0).abs() < 0.01);
    assert_eq!(labels(&lab), "001111");
}

#[test]
fn a_drive_that_wanders_has_wide_intervals_even_on_its_calm_curves() {
    let mut restless = [curve(3.85e8), curve(4.15e8)].concat();
    restless
        .iter_mut()
        .for_each(|point| point.workload.block_bytes = 8192);
    let calm = labeled(curve(4e8)).walls().remove(0);
    let beside = labeled([curve(4e8), restless].concat()).walls().remove(0);
    assert!(calm.wall_low_bytes_per_s.unwrap() > 3.9e8);
    assert!(beside.wall_low_bytes_per_s.unwrap() < 3.4e8);
}

#[test]
fn a_cliff_in_passes_that_were_measured_again_is_not_wander() {
    let measured_twice = |block_bytes| {
        let drifted = Point {
            findings: vec![Finding::Drift],
            ..point(32, 4e8)
        };
        let first = curve(12e8).into_iter().chain([point(32, 4e8), drifted]);
        let again = curve(4e8).into_iter().chain([point(32, 4e8)]);
        let points = first.chain(again.map(|point| Point { pass: 1, ..point }));
        points.update(move |point| point.workload.block_bytes = block_bytes)
    };
    let walls = labeled([4096, 8192].into_iter().flat_map(measured_twice)).walls();
    assert_eq!(walls.len(), 2);
    for wall in walls {
        assert_eq!(wall.status, Status::Reached);
        assert!(wall.wall_low_bytes_per_s.unwrap() > 3.9e8);
    }
}

#[test]
fn fetched_folders_keep_drives_of_one_model_apart_and_show_real_differences() {
    let lab = Lab::new();
    for (host, wall) in [("a", 4e8), ("b", 4.001e8), ("c", 3e8)] {
        save(&lab, &format!("fetched/{host}/nvme0"), curve(wall));
    }
    lab.run(&["fetched", "fetched/a/nvme0"]).success();
    let names: Vec<_> = lab.walls().into_iter().map(|wall| wall.drive).collect();
    assert_eq!(names, ["ssd (a/nvme0)", "ssd (b/nvme0)", "ssd (c/nvme0)"]);
    let report = lab.output("report.html");
    assert_has(
        &report,
        "ssd (b/nvme0) is the fastest and ssd (c/nvme0) the slowest",
    );
    assert_has(
        &report,
        "ssd (a/nvme0) is better than ssd (c/nvme0): it is faster for random read 4 KiB, by 33%",
    );
}

#[test]
fn a_batch_is_ranked_though_its_slowest_drive_ran_another_plan() {
    let lab = Lab::new();
    for (host, wall) in [("a", 4e8), ("b", 32e8), ("c", 4e8), ("d", 2e8)] {
        save(&lab, &format!("rack/{host}"), curve(wall));
    }
    for (host, wall) in [("e", 1e6), ("f", 1e7)] {
        let writes = curve(wall)
            .into_iter()
            .update(|point| point.workload.read_percent = 0);
        save(&lab, &format!("rack/{host}"), writes);
    }
    lab.run(&["rack"]).success();
    let report = lab.output("report.html");
    assert_has(
        &report,
        "Of 6 drives, ssd (b) is the fastest. ssd (b) is better than ssd (d)",
    );
    assert_has(&report, "-50.0% (random read 4 KiB)");
}

#[test]
fn neither_a_spreadsheet_nor_the_thread_count_changes_a_byte() {
    let lab = labeled(curve(412_345_678.5).into_iter().chain([offered(1e8)]));
    let outputs = || ["walls.csv", "labeled.csv", "report.html"].map(|name| lab.output(name));
    let before = outputs();
    for name in ["d/points.csv", "d/samples.csv"] {
        let text = std::fs::read_to_string(lab.path(name)).unwrap();
        let german = text
            .replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n");
        std::fs::write(lab.path(name), format!("\u{feff}{german}")).unwrap();
    }
    lab.command(&["d"])
        .env("RAYON_NUM_THREADS", "1")
        .assert()
        .success();
    assert_eq!(outputs(), before);
}

#[test]
fn another_datasets_walls_are_not_replaced() {
    let lab = Lab::new();
    save(&lab, "d", curve(4e8));
    save(&lab, "out", curve(3e8));
    assert_has(&lab.refusal(&["d"]), "holds another dataset");
    lab.run(&["out"]).success();
}

#[test]
fn a_folder_of_fio_results_is_sent_to_import() {
    assert_has(&Lab::new().refusal(&["."]), "ssd-harness import");
}

#[test]
fn a_wall_tells_how_the_kernel_counted_it() {
    let large_writes = curve(4e8).into_iter().update(|point| {
        (point.workload.read_percent, point.workload.block_bytes) = (0, 512 << 10);
    });
    let counted = |wall: &Wall| {
        let figures = [
            wall.kernel_request_bytes,
            wall.kernel_bytes_per_byte,
            wall.kernel_read_ratio,
        ];
        figures.map(|figure| ssdwall_report::significant(figure.unwrap()))
    };
    let walls = labeled(curve(4e8).into_iter().chain(large_writes)).walls();
    assert_eq!(counted(&walls[0]), ["4096", "1", "1"]);
    assert_eq!(counted(&walls[1])[1..], ["2", "0"]);
    assert!((walls[1].kernel_request_bytes.unwrap() / 131_072.0 - 1.0).abs() < 1e-3);
}

#[test]
fn the_datasheets_latencies_are_those_of_a_known_queue() {
    // One server with random arrivals: the mean is the service time over the idle share.
    let timed = |share: f64| Point {
        latency_mean_ms: Some(0.1 / (1.0 - share)),
        latency_p99_ms: Some(0.46 / (1.0 - share)),
        ..offered(4e8 * share)
    };
    let with_arrivals = |shares: &[f64]| {
        let points = curve(4e8)
            .into_iter()
            .chain(shares.iter().copied().map(timed));
        labeled(points).walls().remove(0)
    };
    let is_near = |ms: Option<f64>, truth: f64| (ms.unwrap() / truth - 1.0).abs() < 0.02;
    let wall = with_arrivals(&[0.25, 0.55, 0.85, 1.2]);
    assert!(
        is_near(wall.at_50_mean_ms, 0.2) && is_near(wall.at_90_p99_ms, 4.6),
        "{wall:?}"
    );
    assert!(is_near(wall.wall_iops, 4e8 / 4096.0) && is_near(wall.unloaded_mean_ms, 0.04096));
    for too_low in [&[][..], &[0.25, 0.55]] {
        let wall = with_arrivals(too_low);
        assert_eq!(wall.arrivals, Some(ssdwall_dataset::Arrivals::ClosedLoop));
        assert!(is_near(wall.at_90_mean_ms, 0.04096), "{wall:?}");
    }
}
