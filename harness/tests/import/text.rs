//! fio's default and terse output.

use super::*;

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
fn terse_reads_and_writes_of_two_sizes_are_not_taken_for_their_mean() {
    let lab = Lab::new();
    let job = "--output-format=terse --name=j --rw=randrw --bs=4k,16k";
    lab.save("terse", lab.fio(job));
    let run = lab.run_with(Path::new("in"), "--rw randrw --direct");
    assert!(refusal(run).contains("its reads and writes differ in size"));
}

#[test]
fn unified_reporting_is_read_unless_it_hides_a_mix() {
    for format in ["json", "normal"] {
        let lab = Lab::new();
        let save = |mode, unified| {
            let job =
                format!("--group_reporting --unified_rw_reporting={unified} --name=j --rw={mode}");
            lab.save("r", lab.fio(&format!("--output-format={format} {job}")));
        };
        for (mode, unified, reads_and_writes) in [
            ("randwrite", "mixed", [false, true]),
            ("read", "mixed", [true, false]),
            ("randrw", "both", [true, true]),
        ] {
            save(mode, unified);
            let point = lab.import_with("in", "--direct").points.remove(0);
            let means = [point.read_mean_ms, point.write_mean_ms];
            assert_eq!(means.map(|mean| mean.is_some()), reads_and_writes);
            assert!((point.bytes_per_s / point.iops / 4096.0 - 1.0).abs() < 0.02);
        }
        for mix in ["randrw", "read --name=k --rw=write"] {
            save(mix, "mixed");
            assert!(refusal(lab.run(Path::new("in"))).contains("unified_rw_reporting=both"));
        }
    }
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
fn interim_terse_reports_are_one_run() {
    let lab = Lab::new();
    let job = "--name=j --rw=randread --runtime=2500ms --status-interval=1 --output-format=terse";
    lab.save("r", lab.fio(job));
    assert_eq!(
        lab.import_with("in", "--rw randread --direct").points.len(),
        1
    );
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
