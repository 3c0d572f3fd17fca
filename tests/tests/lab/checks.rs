//! No point is used unless it is real (field reports 4, 5, 7, 9, 11, 13, 14, 16, 18, 19 and 24).

use std::fs::{self, File};

use duct::cmd;
use model_drive::{ModelDrive, Settings};
use ssdwall_dataset::{Finding, Point, Status};

use crate::support::{Lab, ONE_CURVE, Transcript};

fn drive() -> ModelDrive {
    ModelDrive::start(&Settings::default()).unwrap()
}

/// Runs one curve at `loads`, with fio's runs tampered with by these shell lines.
fn tampered(lines: &str, loads: &str) -> (Transcript, Vec<Point>, Lab) {
    let (lab, drive) = (Lab::new(), drive());
    lab.before_each_point(lines);
    let transcript = lab.sweep(drive.path(), &format!("{ONE_CURVE} --loads {loads}"));
    (transcript, lab.dataset().points, lab)
}

fn all_have(points: &[Point], finding: Finding) -> bool {
    !points.is_empty() && points.iter().all(|point| point.findings == [finding])
}

#[test]
#[ignore = "needs root"]
fn reads_of_holes_are_not_taken_for_a_fast_drive() {
    let (lab, drive) = (Lab::new(), drive());
    let mounted = lab.ext4_on(drive.path());
    let sparse = mounted.0.join("sparse");
    File::create(&sparse).unwrap().set_len(32 << 20).unwrap();
    lab.sweep(&sparse, ONE_CURVE)
        .failed()
        .saying("the file has holes");
    assert!(all_have(&lab.dataset().points, Finding::BytesMissing));
}

#[test]
#[ignore = "needs root"]
fn reading_never_written_space_is_said_in_the_report() {
    let (transcript, _, lab) = tampered(":", "1");
    transcript.succeeded();
    assert!(
        lab.report()
            .contains("100% of the target read as never-written")
    );
}

#[test]
#[ignore = "needs root"]
fn a_depth_that_the_kernel_never_sees_gives_no_wall() {
    let (transcript, mut points, lab) = tampered("option ioengine psync; option iodepth 1", "1,16");
    transcript.succeeded().saying("the host, and not the drive");
    points.retain(|point| point.load == 16);
    assert!(points.iter().all(|point| point.has(Finding::QueueShort)));
    assert_eq!(lab.walls()[0].status, Status::HostLimited);
}

#[test]
#[ignore = "needs root"]
fn a_job_out_of_cpu_is_flagged_and_gets_company() {
    let spin = "option iodepth_batch_complete_min 0";
    let (transcript, points, _) = tampered(spin, "16");
    transcript.succeeded();
    // Where the job must share its core, the short queue gives it away in place of its CPU time.
    assert!(points[0].jobs == 1 && points[0].has(Finding::HostLimited));
    assert_eq!((points[1].load, points[1].jobs), (16, 2));
}

#[test]
#[ignore = "needs root"]
fn a_run_that_ends_early_is_rejected() {
    let (transcript, points, _) = tampered("option runtime 150ms", "4");
    transcript.failed().saying("ended early");
    assert!(all_have(&points, Finding::EndedEarly));
}

#[test]
#[ignore = "needs root"]
fn a_script_around_fio_and_its_messages_do_no_harm() {
    let (transcript, points, lab) = tampered(
        r#"echo 'note: {braces} and all'; $FIO "$@" <<< "$JOB"; exit"#,
        "4",
    );
    transcript.succeeded();
    assert_eq!(points[0].findings, []);
    let log = lab
        .path("out")
        .join(&points[0].source)
        .with_extension("log");
    assert!(fs::read_to_string(log).unwrap().contains("{braces}"));
}

#[test]
#[ignore = "needs root"]
fn a_crashed_fio_is_recorded_and_retried() {
    let crash_once = "ulimit -c 0; mkdir crashed 2>/dev/null && (sleep 0.2; kill -SEGV $$) &";
    let (transcript, points, _) = tampered(crash_once, "4");
    transcript.succeeded().saying("Excluded point 1");
    assert!(all_have(&points[..1], Finding::FioFailed));
    assert_eq!((points[1].load, &points[1].findings[..]), (4, &[][..]));
}

#[test]
#[ignore = "needs root"]
fn a_failure_that_fio_exits_zero_on_is_still_a_failure() {
    let (transcript, points, _) = tampered("echo 'fio: pid=7, got signal=11'", "4");
    transcript.failed().saying("got signal=11");
    assert!(all_have(&points, Finding::FioFailed));
}

#[test]
#[ignore = "needs root"]
fn output_without_latencies_stops_the_sweep_at_its_first_point() {
    let renamed = r#"$FIO "$@" <<< "$JOB" | sed s/lat_ns/lat_ps/; exit"#;
    let (transcript, points, _) = tampered(renamed, "1,2,4");
    transcript.failed().saying("lat");
    assert!(all_have(&points, Finding::FioFailed) && points.iter().all(|p| p.load == 4));
}

#[test]
#[ignore = "needs root"]
fn counters_that_stand_still_stop_the_sweep() {
    let (lab, drive) = (Lab::new(), drive());
    let elsewhere = lab.loop_device("disk", 128);
    lab.before_each_point(&format!("option filename {}", elsewhere.path().display()));
    lab.sweep(drive.path(), ONE_CURVE)
        .failed()
        .saying("counts its I/O on another device");

    let accounting = elsewhere.sysfs().join("queue/iostats");
    fs::write(&accounting, "0").unwrap();
    let transcript = lab.sweep(elsewhere.path(), ONE_CURVE);
    fs::write(&accounting, "1").unwrap();
    transcript.failed().saying("queue/iostats");
}

#[test]
#[ignore = "needs root"]
fn points_are_excluded_while_someone_else_uses_the_drive() {
    let (lab, drive) = (Lab::new(), drive());
    let file = format!("--filename={}", drive.path().display());
    let flags = "--readonly --thread --name=other --direct=1 --bs=16k --time_based --runtime=60";
    let other = cmd("fio", flags.split(' ').chain([file.as_str()]))
        .stdout_null()
        .unchecked();
    let other = other.start().unwrap();
    let transcript = lab.sweep(drive.path(), &format!("{ONE_CURVE} --loads 4"));
    other.kill().and(other.wait()).unwrap();
    transcript.saying("no usable point, as something else was using the drive");
    assert!(all_have(&lab.dataset().points, Finding::OtherIo));
}

#[test]
#[ignore = "needs root"]
fn threads_add_up_every_load_is_run_and_the_ramp_is_left_out() {
    let settings = Settings {
        read_ms: 20.0,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    lab.write(
        "plan.toml",
        "load_by = 'threads'\nramp_seconds = 0.4\nmin_seconds = 2\nmax_seconds = 2\npatterns = ['sequential']",
    );
    lab.sweep(
        drive.path(),
        &format!("{ONE_CURVE} --plan plan.toml --loads 1,3,5"),
    )
    .succeeded();
    let dataset = lab.dataset();
    for load in [1, 3, 5] {
        let point = dataset
            .points
            .iter()
            .find(|point| point.load == load)
            .unwrap();
        assert_eq!(point.jobs, load);
        // By Little's law, which holds however long the host keeps a request.
        let outstanding = point.iops * point.latency_mean_ms.unwrap() / 1e3;
        assert!(
            (outstanding / f64::from(load) - 1.0).abs() < 0.07,
            "{point:?}"
        );
        assert!(
            (20.0..22.4).contains(&point.latency_p50_ms.unwrap()),
            "{point:?}"
        );
    }
    assert!(dataset.samples.len() >= 9);
    assert!(
        dataset
            .samples
            .iter()
            .all(|s| s.time_s - s.interval.seconds >= 0.399)
    );
}
