//! The lab job as far as it goes without root: real fio, on the drive that holds the checkout.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use ssdwall_dataset::Dataset;
use tempfile::TempDir;

fn scratch() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn harness(dir: &TempDir, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ssd-harness"));
    command.current_dir(dir).args(flags.split_whitespace());
    command
}

#[track_caller]
fn assert_says(run: Assert, words: &str) {
    let output = run.get_output();
    let text = [&output.stdout[..], &output.stderr].concat();
    let text = String::from_utf8_lossy(&text);
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}

fn is_empty(dir: impl AsRef<Path>) -> bool {
    fs::read_dir(dir).unwrap().next().is_none()
}

#[test]
fn a_short_sweep_reports_its_curve_says_why_it_has_no_model_and_leaves_no_scratch_file() {
    let dir = scratch();
    let plan = "scratch_size = '64m'\nhold_seconds = 0\nblock_sizes = ['4k']\nread_percents = [100]\nloads = [1]";
    fs::write(dir.path().join("plan.toml"), plan).unwrap();
    let run = harness(&dir, "--plan plan.toml --out out").assert();
    assert_says(run.success(), "No model was trained");
    let dataset = Dataset::read(&dir.path().join("out")).unwrap();
    let point = dataset.points.iter().find(|p| !p.is_excluded()).unwrap();
    let sample = dataset
        .samples
        .iter()
        .find(|s| s.point == point.point)
        .unwrap();
    assert!(sample.interval.reads > 0 && point.latency_p99_ms > Some(0.0));
    assert!(
        dir.path().join("out/walls.csv").exists() && dir.path().join("out/report.html").exists()
    );
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
}

#[test]
fn a_dry_run_prints_the_plan_and_makes_nothing() {
    let dir = scratch();
    for words in ["48 curves", "Duration", "Writes    at most"] {
        assert_says(
            harness(&dir, "--plan paper --dry-run").assert().success(),
            words,
        );
    }
    assert!(is_empty(&dir));
}

#[test]
fn a_scratch_file_that_would_fit_in_a_drives_memory_is_refused() {
    let dir = scratch();
    fs::write(dir.path().join("plan.toml"), "scratch_size = '2m'").unwrap();
    assert_says(
        harness(&dir, "--plan plan.toml").assert().code(1),
        "needs at least 64 MiB",
    );
}

#[test]
fn a_mistyped_path_creates_nothing() {
    let dir = scratch();
    for flags in ["--target nvme0n9", "--target nvme0n9 --destroy nvme0n9"] {
        assert_says(harness(&dir, flags).assert().code(1), "no target nvme0n9");
    }
    assert!(is_empty(&dir));
}

#[test]
fn without_fio_the_error_gives_the_install_line() {
    let dir = scratch();
    assert_says(
        harness(&dir, "").env("PATH", dir.path()).assert().code(1),
        "apt-get install fio",
    );
}

#[test]
fn a_folder_with_other_results_is_left_alone() {
    let dir = scratch();
    fs::write(dir.path().join("points.csv"), "mine").unwrap();
    assert_says(
        harness(&dir, "--out .").assert().code(1),
        "points.csv is not as ssdwall wrote it",
    );
    assert_eq!(fs::read(dir.path().join("points.csv")).unwrap(), b"mine");
}

#[test]
fn wrong_flags_are_named() {
    let dir = scratch();
    for (flags, code, words) in [
        ("--destroy x", 2, "--target"),
        ("--patterns zigzag", 2, "`random` or `sequential`"),
        ("--block-sizes 4q", 2, "`4q` is not a size"),
        ("--block-sizes 1000", 1, "no multiple"),
        ("--hold soon", 2, "--hold"),
        ("--loads 0", 2, "--loads"),
        ("--plan fast", 1, "quick, full, paper"),
        (
            "--target /dev/null",
            1,
            "not a folder, a file or a block device",
        ),
    ] {
        assert_says(harness(&dir, flags).assert().code(code), words);
    }
    assert!(is_empty(&dir));
}
