//! `ssd-harness import`, on what real fio writes and on published results.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use itertools::Itertools;
use labeler::TestedDrive;
use labeler::wall::Method;
use serde_json::{Value, json};
use ssdwall_dataset::{Dataset, Finding, Point, Status, Wall};
use tempfile::TempDir;

/// A folder with `in` for results and `out` for the dataset.
struct Lab(TempDir);

impl Lab {
    fn new() -> Self {
        let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::create_dir(dir.path().join("in")).unwrap();
        Self(dir)
    }

    fn save(&self, name: &str, text: impl ToString) {
        fs::write(self.0.path().join("in").join(name), text.to_string()).unwrap();
    }

    /// What real fio prints for a short run with `options`.
    fn fio(&self, options: &str) -> String {
        let common = "--output-format=json --filename=scratch --size=4m --direct=1 --time_based --runtime=200ms";
        let args = common.split(' ').chain(options.split(' '));
        duct::cmd("fio", args).dir(self.0.path()).read().unwrap()
    }

    /// Without a `PATH`, to show that import runs no other program.
    fn run(&self, input: &Path) -> Assert {
        self.run_with(input, "")
    }

    fn run_with(&self, input: &Path, flags: &str) -> Assert {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ssd-harness"));
        command
            .current_dir(&self.0)
            .env("PATH", "")
            .arg("import")
            .arg(input)
            .args(flags.split_whitespace());
        command.args(["--drive", "d", "--out", "out"]).assert()
    }

    fn import(&self, input: impl AsRef<Path>) -> Dataset {
        self.import_with(input, "")
    }

    fn import_with(&self, input: impl AsRef<Path>, flags: &str) -> Dataset {
        self.run_with(input.as_ref(), flags).success();
        Dataset::read(&self.0.path().join("out")).unwrap()
    }

    fn left_out(&self) -> String {
        fs::read_to_string(self.0.path().join("out/left-out.csv")).unwrap()
    }
}

/// Each point as `workload, load in jobs`.
fn outline(dataset: &Dataset) -> Vec<String> {
    let points = dataset.points.iter();
    points
        .map(|p| format!("{}, {} in {}", p.workload, p.load, p.jobs))
        .collect()
}

/// 10 s of 1,000 reads a second at depth 4, after a ramp of 10 s.
fn result(options: Value, disk: Value) -> Value {
    let times = json!({"mean": 4e6});
    let direction = |ios: u64| {
        json!({"io_bytes": ios * 4096, "io_kbytes": ios * 4, "iops": ios / 10,
        "total_ios": ios, "runtime": 10_000, "lat_ns": times, "clat_ns": times})
    };
    let mut counters = json!({"name": "sda", "read_ios": 20_000, "write_ios": 0, "read_merges": 0,
        "write_merges": 0, "read_ticks": 80_000, "write_ticks": 0, "util": 100.0});
    for (name, value) in disk.as_object().unwrap() {
        counters[name] = value.clone();
    }
    json!({
        "fio version": "fio-3.33",
        "global options": {"ioengine": "libaio", "direct": "1", "iodepth": "4", "ramp_time": "10s"},
        "jobs": [{"jobname": "j", "groupid": 0, "error": 0, "job options": options,
            "read": direction(10_000), "write": direction(0), "usr_cpu": 60.0, "sys_cpu": 39.0}],
        "disk_util": [counters],
    })
}

fn imported(options: Value, disk: Value) -> Dataset {
    let lab = Lab::new();
    lab.save("r", result(options, disk));
    lab.import("in")
}

#[test]
fn global_options_and_defaults_apply_whatever_the_files_are_called() {
    let lab = Lab::new();
    lab.save("a.txt", lab.fio("--name=defaults"));
    lab.save(
        "b",
        lab.fio("--ioengine=libaio --iodepth=4 --rw=randread --name=clones --numjobs=2"),
    );
    lab.save(
        "c.json",
        lab.fio("--name=capped --rw=randread --bs=16k --iodepth=8"),
    );
    let mixed =
        "--name=summed --ioengine=libaio --rw=randrw --rwmixwrite=30 --numjobs=3 --group_reporting";
    lab.save("randread-1-1.json", lab.fio(mixed));
    let expected = [
        "random 70% read 4 KiB, 3 in 3",
        "random read 4 KiB, 8 in 2",
        "random read 16 KiB, 1 in 1",
        "sequential read 4 KiB, 1 in 1",
    ];
    assert_eq!(outline(&lab.import("in")), expected);
}

#[test]
fn groups_in_turn_are_points_and_groups_at_once_are_not() {
    let lab = Lab::new();
    lab.save(
        "turn",
        lab.fio("--name=a --bs=4k --name=b --stonewall --bs=8k"),
    );
    lab.save(
        "once",
        lab.fio("--runtime=2 --name=a --rate_iops=50 --name=b --new_group --rate_iops=50"),
    );
    lab.save("idle", lab.fio("--name=a --ioengine=null"));
    lab.save(
        "depths",
        lab.fio("--ioengine=libaio --group_reporting --name=a --iodepth=32 --name=b --iodepth=1"),
    );
    lab.save("unlike", lab.fio("--name=a --bs=4k --name=b --bs=64k"));
    let dataset = lab.import("in");
    assert_eq!(
        outline(&dataset),
        [
            "sequential read 4 KiB, 1 in 1",
            "sequential read 8 KiB, 1 in 1"
        ]
    );
    assert!(dataset.samples.is_empty(), "disk_util spans both groups");
    assert!(
        lab.left_out().contains("at the same time") && lab.left_out().contains("did not all run")
    );
}

#[test]
fn failed_interrupted_copied_and_foreign_files_are_listed_and_left_out() {
    let (lab, good) = (Lab::new(), result(json!({}), json!({})).to_string());
    lab.save("a-good", format!("note: something harmless\n{good}"));
    let bad = [
        ("copy", good.clone(), "the same run as in"),
        (
            "signal",
            format!("fio: terminating on signal 2\n{good}"),
            "interrupted",
        ),
        (
            "error",
            good.replace("\"error\":0", "\"error\":5"),
            "error 5",
        ),
        ("cut", good[..200].to_owned(), "not a whole fio result"),
        (
            "no-latency",
            good.replace("lat_ns", "lat_ps"),
            "missing field",
        ),
        (
            "short",
            result(json!({"time_based": "1", "runtime": "1m"}), json!({})).to_string(),
            "10 of 60 s",
        ),
        (
            "sizes",
            result(json!({"bssplit": "4k/50:8k/50"}), json!({})).to_string(),
            "bssplit",
        ),
        ("notes", "buy more drives".to_owned(), "no fio result"),
    ];
    bad.iter().for_each(|(name, text, _)| lab.save(name, text));
    fs::File::create(lab.0.path().join("in/image"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    assert_eq!(lab.import("in").points.len(), 1);
    let left_out = lab.left_out();
    for (name, _, reason) in bad
        .into_iter()
        .chain([("image", String::new(), "limit of 256 MiB")])
    {
        let listed = |line: &str| line.starts_with(&format!("in/{name},")) && line.contains(reason);
        assert!(left_out.lines().any(listed), "{name} in {left_out}");
    }
}

#[test]
fn a_sample_allows_for_the_ramp_and_for_a_wrap() {
    for ticks in [
        json!(80_000),
        json!(80_000 - (1_i64 << 32)),
        json!(u64::MAX - (1 << 32) + 80_001),
    ] {
        let seen = imported(json!({}), json!({"read_ticks": ticks})).samples[0]
            .interval
            .statistics();
        assert_eq!(
            (seen.iops, seen.bytes_per_s, seen.queue_size),
            (1000.0, 4_096_000.0, 4.0)
        );
    }
}

#[test]
fn counters_that_are_zero_or_someone_elses_give_no_sample() {
    for disk in [
        json!({"read_ticks": 0, "util": 0.0}),
        json!({"read_ios": 0}),
        json!({"write_ios": 50_000}),
    ] {
        let dataset = imported(json!({}), disk);
        assert_eq!((dataset.points.len(), dataset.samples.len()), (1, 0));
    }
}

#[test]
fn options_decide_what_a_run_says_of_the_drive() {
    let point = |options| imported(options, json!({"read_ios": 0})).points.remove(0);
    assert_eq!(point(json!({})).findings, [Finding::HostLimited]);
    assert_eq!(point(json!({"hipri": "1"})).findings, []);
    assert!(point(json!({"direct": "0"})).has(Finding::BytesMissing));
    assert!(point(json!({"filename": "sparse"})).has(Finding::BytesMissing));
    assert!(!point(json!({"filename": "/dev/nvme0n1"})).is_excluded());
    let in_order = point(json!({"rw": "randread", "percentage_random": "0"}));
    assert_eq!(in_order.workload.kind(), "sequential read");
    assert_eq!(
        point(json!({"ioengine": "io_uring", "iodepth": "3"})).load,
        4
    );
    assert_eq!(
        point(json!({"rate_iops": "1000,5"})).offered_bytes_per_s,
        Some(4_096_000.0)
    );
}

#[test]
fn another_drives_labels_or_a_model_are_never_mixed_with_an_import() {
    for name in ["walls.csv", "labeled.csv", "model.json"] {
        let lab = Lab::new();
        fs::create_dir(lab.0.path().join("out")).unwrap();
        fs::write(lab.0.path().join("out").join(name), "theirs").unwrap();
        let refusal = lab.run(Path::new("in")).code(1);
        assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains("another --out"));
    }
}

#[test]
fn a_sweep_is_never_replaced() {
    let (lab, mut sweep) = (Lab::new(), Dataset::default());
    sweep.manifest.plan = json!({});
    sweep.write(&lab.0.path().join("out")).unwrap();
    lab.save("r", result(json!({}), json!({})));
    lab.run(Path::new("in")).code(1);
    assert!(
        Dataset::read(&lab.0.path().join("out"))
            .unwrap()
            .points
            .is_empty()
    );
}

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fio-results")
        .join(name)
}

fn wall(dataset: Dataset) -> Wall {
    let drive = TestedDrive::new(dataset, Method::Sustained);
    drive.walls().exactly_one().ok().unwrap()
}

fn refusal(run: Assert) -> String {
    String::from_utf8_lossy(&run.code(1).get_output().stderr).into_owned()
}

#[test]
fn a_sweep_in_text_or_terse_output_has_its_wall() {
    let lab = Lab::new();
    assert!(refusal(lab.run(&case("sweep.terse"))).contains("--rw randread"));
    for (name, flags) in [
        ("sweep.txt", ""),
        ("sweep.terse", "--rw randread"),
        ("sweep.terse", "--rw randread --iodepth 1,2,4,8,16,32,64"),
    ] {
        let dataset = lab.import_with(case(name), flags);
        let expected = [1, 2, 4, 8, 16, 32, 64].map(|n| format!("random read 4 KiB, {n} in 1"));
        assert_eq!(outline(&dataset), expected, "{name} {flags}");
        assert_eq!(dataset.points[6].bytes_per_s, 327_680_000.0);
        assert_eq!(wall(dataset).critical_load, Some(16));
    }
}

#[test]
fn flags_that_contradict_terse_output_are_named() {
    let lab = Lab::new();
    let run = |flags| lab.run_with(&case("sweep.terse"), flags);
    assert!(refusal(run("--rw randread --iodepth 1,2")).contains("2 values for 7 runs"));
    assert!(refusal(run("--rw randwrite")).contains("did not all run"));
    run("--rw randread --iodepth 8").success();
    assert!(lab.left_out().contains("a depth of 64 a job, not 8"));
    assert!(lab.left_out().contains("of its load of 8 was outstanding"));
}

#[test]
fn every_format_of_one_run_gives_the_same_point() {
    let mixed =
        "--name=j --ioengine=libaio --iodepth=4 --rw=randrw --rwmixread=70 --bs=12k --numjobs=2";
    for (version, grouping) in [
        (2, " --group_reporting"),
        (3, ""),
        (4, " --group_reporting"),
        (5, ""),
    ] {
        let lab = Lab::new();
        let formats = format!("--output-format=terse,json,normal --terse-version={version}");
        let all = lab.fio(&format!("{formats} --lat_percentiles=1 {mixed}{grouping}"));
        let (before, rest) = all.split_once("{\n").unwrap();
        let (json, after) = rest.split_once("\n}\n").unwrap();
        let (terse, announcement): (Vec<_>, Vec<_>) = before.lines().partition(|l| l.contains(';'));
        lab.save("json", format!("{{{json}}}"));
        lab.save("terse", terse.join("\r\n"));
        lab.save("text", format!("{}\n{after}", announcement.join("\n")));
        let flags = format!(
            "--direct --rate-limited --rw randrw --iodepth 4 --numjobs 2 --lines-per-run {}",
            terse.len()
        );
        let [json, terse, text] = ["in/json", "in/terse", "in/text"]
            .map(|name| lab.import_with(name, &flags).points.remove(0));
        for other in [terse, text] {
            let place = format!("{other:?} against {json:?}");
            assert_eq!(
                (other.workload.block_bytes, other.jobs),
                (12_288, 2),
                "{place}"
            );
            assert!(other.workload.read_percent.abs_diff(70) <= 10, "{place}");
            let figures = |point: &Point| {
                let p99 = point.write_histogram.as_ref().unwrap().percentile_ms(99.0);
                [
                    point.bytes_per_s,
                    point.iops,
                    point.read_mean_ms.unwrap(),
                    p99,
                ]
            };
            // Text rounds a percentile to two digits at worst.
            let tolerances = [0.01, 0.01, 0.01, 0.5];
            for (a, b, tolerance) in itertools::izip!(figures(&other), figures(&json), tolerances) {
                assert!((a / b - 1.0).abs() < tolerance, "{place}");
            }
        }
    }
}

#[test]
fn the_text_of_fio_2_is_read_and_checked() {
    let (lab, text) = (Lab::new(), fs::read_to_string(case("fio-2.txt")).unwrap());
    let dataset = lab.import(case("fio-2.txt"));
    assert_eq!(outline(&dataset), ["random 75% read 8 KiB, 64 in 2"]);
    let point = &dataset.points[0];
    assert_eq!((point.iops, point.bytes_per_s), (20_000.0, 163_840_000.0));
    assert_eq!(
        (point.read_mean_ms, point.write_mean_ms),
        (Some(1.0), Some(9.8))
    );
    assert_eq!(
        point.write_histogram.as_ref().unwrap().percentile_ms(99.0),
        23.007
    );
    assert_eq!(dataset.samples[0].interval.reads, 449_850);

    let changed = |from, to| text.replace(from, to);
    for (changed, reason) in [
        (
            changed(
                "\nmix: (groupid",
                "fio: terminating on signal 2\nmix: (groupid",
            ),
            "interrupted",
        ),
        (
            changed("err= 0", "err= 5 (file:io_u.c:1581, func=io_u error)"),
            "error 5",
        ),
        (changed("8K-8K/8K", "4K-64K/4K"), "bsrange"),
        (changed("libaio", "null"), "no I/O to a drive"),
        (
            text[..text.find("  cpu").unwrap()].to_owned(),
            "not a whole fio result",
        ),
    ] {
        lab.save("r", changed);
        let refusal = refusal(lab.run(Path::new("in")));
        assert!(refusal.contains(reason), "{refusal}");
    }
    lab.save("r", changed("ios=449850/149950", "ios=12/900"));
    assert!(lab.import("in").points[0].has(Finding::BytesMissing));
    assert!(!lab.import_with("in", "--direct").points[0].is_excluded());
}

#[test]
fn a_rate_limit_that_text_does_not_record_never_passes_for_a_wall() {
    let lab = Lab::new();
    let options = "--output-format=normal --name=j --ioengine=libaio --iodepth=64 --rate_iops=50";
    lab.save("r", lab.fio(options));
    assert!(refusal(lab.run(Path::new("in"))).contains("--rate-limited"));
    assert!(lab.import_with("in", "--rate-limited").points[0].is_open_loop());
}

#[test]
fn terse_lines_that_could_be_jobs_or_repeats_need_a_flag() {
    let (lab, sweep) = (Lab::new(), fs::read_to_string(case("sweep.terse")).unwrap());
    let line = sweep.lines().nth(3).unwrap();
    lab.save("r", format!("{line}\n{}", line.replace("114.28", "114.29")));
    assert!(refusal(lab.run_with(Path::new("in"), "--rw randread")).contains("--lines-per-run"));
    let read = |flags| outline(&lab.import_with("in", flags));
    assert_eq!(
        read("--rw randread --lines-per-run 2"),
        ["random read 4 KiB, 16 in 2"]
    );
    assert_eq!(read("--rw randread --lines-per-run 1").len(), 2);
}

#[test]
fn a_depth_that_submission_blocked_gives_no_wall_unless_the_kernels_queue_was_full() {
    let sweep = |blocks_from: u32| {
        let lab = Lab::new();
        for depth in [1, 4, 16, 64, 256] {
            let mut run = result(json!({"iodepth": depth.to_string()}), json!({}));
            let job = &mut run["jobs"][0];
            job["usr_cpu"] = json!(1.0);
            job["read"]["lat_ns"]["mean"] = json!(1e6 * f64::from(depth));
            job["read"]["slat_ns"] =
                json!({"mean": if depth >= blocks_from { 9.8e5 } else { 5e3 }});
            run["disk_util"] = json!([]);
            lab.save(&depth.to_string(), run);
        }
        lab.import("in")
    };
    let blocked = sweep(1);
    assert!(blocked.manifest.gaps[0].contains("blocked in submission"));
    assert!(blocked.points.iter().all(|point| point.load == 1));
    assert_eq!(wall(blocked).status, Status::NotReached);
    assert_eq!(wall(sweep(64)).status, Status::Reached);
}

fn published(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA")).join(folder)
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn every_version_and_mode_of_fio_is_read() {
    let lab = Lab::new();
    let dataset = lab.import(published("fio-output"));
    assert_eq!(
        (dataset.points.len(), lab.left_out().lines().count() - 1),
        (11, 5)
    );
    // The other one blocked in submission.
    let timed = dataset
        .points
        .iter()
        .filter(|p| p.latency_mean_ms > Some(0.0));
    assert_eq!(timed.count(), 10);
    let servers = outline(&dataset)
        .into_iter()
        .filter(|p| p == "sequential read 4 KiB, 160 in 5");
    assert_eq!(servers.count(), 2);
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn published_sweeps_come_out_as_their_plots_read() {
    // Model-labelled from the plots: megabytes per second and critical load, or why there is no wall.
    let expected = [
        (
            "samsung-860pro__m1015",
            "random read 4 KiB",
            Ok((304.0, 32)),
        ),
        (
            "samsung-860pro__p420i",
            "random read 4 KiB",
            Ok((278.0, 16)),
        ),
        (
            "samsung-860pro__p420i",
            "random write 4 KiB",
            Ok((197.0, 8)),
        ),
        (
            "samsung-980pro__jobs-x-qd",
            "random read 4 KiB",
            Ok((3190.0, 256)),
        ),
        (
            "samsung-980pro__qd128-jobs-none",
            "random read 4 KiB",
            Ok((3190.0, 384)),
        ),
        (
            "samsung-980pro__vary-bs",
            "random read 4 KiB",
            Err(Status::HostLimited),
        ),
        (
            "samsung-980pro__vary-bs",
            "random read 16 KiB",
            Ok((2211.0, 64)),
        ),
        (
            "intel-s4610__p420-hba",
            "random read 4 KiB",
            Ok((212.0, 16)),
        ),
        (
            "crucial-250gb__sata300-run1",
            "random write 4 KiB",
            Ok((32.5, 1)),
        ),
        (
            "ceph-rbd-hdd__krbd",
            "random read 4 KiB",
            Err(Status::NotReached),
        ),
        ("unnamed-sdf__fio2", "random read 4 KiB", Ok((216.0, 16))),
        ("nvme-a__lbaf3", "sequential write 64 KiB", Ok((1250.0, 1))),
        ("nvme-b__lbaf0", "sequential write 4 KiB", Ok((3055.0, 32))),
        ("zns-a__lbaf0", "sequential read 2 KiB", Ok((924.0, 8))),
        ("zns-a__lbaf0", "sequential read 64 KiB", Ok((3257.0, 32))),
    ];
    for (set, workload, reading) in expected {
        let drive = TestedDrive::new(
            Lab::new().import(published("fio-sweeps").join(set)),
            Method::Sustained,
        );
        let curve = drive
            .curves
            .iter()
            .find(|c| c.workload.to_string() == workload)
            .unwrap();
        let (found, place) = (
            curve.estimate,
            format!("{set}, {workload}: {:?}", curve.estimate),
        );
        assert_eq!(
            found.status,
            reading.err().unwrap_or(Status::Reached),
            "{place}"
        );
        if let Ok((megabytes, load)) = reading {
            assert!(
                (found.top.value / 1e6 / megabytes - 1.0).abs() < 0.02,
                "{place}"
            );
            assert_eq!(found.knee.value, load, "{place}");
        }
    }
}
