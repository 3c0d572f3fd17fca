//! fio's JSON results, and the checks that every run goes through.

use super::*;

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
