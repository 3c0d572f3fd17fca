//! However a sweep ends, it keeps its points, leaves no fio, and resumes (field report 15).

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use duct::cmd;
use itertools::Itertools;
use model_drive::{ModelDrive, Settings};
use rustix::process::{Pid, Signal, kill_process};
use ssdwall_dataset::Dataset;

use crate::support::{Lab, ONE_CURVE, Transcript};

const LOADS: [u32; 6] = [1, 2, 4, 6, 16, 32];

fn flags() -> String {
    format!(
        "{ONE_CURVE} --loads {}",
        LOADS.map(|load| load.to_string()).join(",")
    )
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let pause = |_: &u32| sleep(Duration::from_millis(10));
    assert!(
        (0..1000).inspect(pause).any(|_| is_so()),
        "waited 10 s in vain"
    );
}

/// Finishes the sweep, which must keep what it has and run only what it lacks.
#[track_caller]
fn assert_resumes(lab: &Lab, target: &Path) {
    let before = lab.dataset().points;
    assert!((1..LOADS.len()).contains(&before.len()), "{}", before.len());
    assert!(lab.dataset().manifest.gaps[0].contains("has not finished"));
    lab.sweep(target, &flags()).succeeded().saying("resuming");
    assert!(!lab.report().contains("has not finished"));
    let after = lab.dataset().points;
    assert_eq!(after[..before.len()], before);
    let mut loads: Vec<_> = after
        .iter()
        .filter(|p| !p.is_excluded())
        .map(|p| p.load)
        .collect();
    loads.sort_unstable();
    // One load is repeated to check for drift, and once more if that run differs.
    let repeats = loads.len() - LOADS.len();
    assert!(
        (1..=2).contains(&repeats) && loads.iter().duplicates().count() == 1,
        "{loads:?}"
    );
    loads.dedup();
    assert_eq!(loads, LOADS);
}

#[test]
#[ignore = "needs root"]
fn a_signal_loses_no_point_and_leaves_no_fio() {
    for (signal, code) in [
        (Signal::INT, Some(130)),
        (Signal::TERM, Some(130)),
        (Signal::KILL, None),
    ] {
        let (lab, drive) = (Lab::new(), ModelDrive::start(&Settings::default()).unwrap());
        // Left alone, this fio would run for a minute, and it is not the harness's own child.
        lab.before_each_point(
            r#"option runtime 60; $FIO "$@" <<< "$JOB" & echo $! >> pids; wait $!; exit"#,
        );
        let pids = || fs::read_to_string(lab.path("pids")).unwrap_or_default();
        let sweep = lab.harness(drive.path(), &flags()).start().unwrap();
        wait_until(|| pids().lines().count() == 3);
        sleep(Duration::from_millis(250));
        kill_process(Pid::from_raw(sweep.pids()[0] as i32).unwrap(), signal).unwrap();
        assert_eq!(Transcript::of(sweep.wait().unwrap()).code, code);
        // A zombie has no program.
        let is_running = |pid: &str| Path::new("/proc").join(pid).join("exe").exists();
        wait_until(|| !pids().lines().any(is_running));
        assert_resumes(&lab, drive.path());
    }
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_loses_no_point() {
    let (lab, drive) = (Lab::new(), ModelDrive::start(&Settings::default()).unwrap());
    let small = lab.mount("out", "-t tmpfs -o size=60k", "none");
    lab.sweep(drive.path(), &flags())
        .failed()
        .saying("No space left")
        .saying("resumes it");
    cmd!("mount", "-o", "remount,size=16m", &small.0)
        .run()
        .unwrap();
    assert_resumes(&lab, drive.path());
}

#[test]
#[ignore = "needs root"]
fn a_finished_search_is_not_run_again_and_its_folder_takes_nothing_else() {
    let (lab, drive) = (Lab::new(), ModelDrive::start(&Settings::default()).unwrap());
    let flags = "--block-sizes 4k,64k --hold 2s --no-train";
    lab.sweep(drive.path(), flags).succeeded();
    let (Dataset { points, .. }, report) = (lab.dataset(), lab.report());
    lab.sweep(drive.path(), flags).succeeded();

    lab.sweep(drive.path(), ONE_CURVE)
        .failed()
        .saying("another plan (block_sizes");
    lab.sweep(drive.path(), &format!("{flags} --seed 5"))
        .failed()
        .saying("another plan (seed");
    let twin = ModelDrive::start(&Settings::default()).unwrap();
    lab.sweep(twin.path(), flags)
        .failed()
        .saying("another drive");
    assert_eq!(lab.dataset().points, points);
    assert!(lab.report() == report);
}
