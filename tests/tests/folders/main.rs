//! No program replaces or removes a file in `--out` that ssdwall did not write.
//! `first-release` is what ssd-labeler 0.1.0 made of `curves.csv`: never write it anew.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use duct::cmd;
use tempfile::TempDir;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/folders");
const SWEEP: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../classifier/tests/cli/format-1"
);
const LABEL: &str = "ssd-labeler curves.csv";

/// Each command, with the files that it writes or removes.
const COMMANDS: [(&str, &str); 7] = [
    (
        LABEL,
        "report.html walls.csv labeled.csv comparison.csv figures/figure-01-plan.svg",
    ),
    (
        "ssd-classifier train sweep",
        "report.html metrics.csv scores.csv model.json model-report.html",
    ),
    ("ssd-classifier predict sweep --model sweep", "report.html"),
    (
        "ssd-forecaster evaluate load.csv --models seasonal",
        "report.html metrics.csv folds.csv forecasts.csv outlook.csv evaluation-report.html",
    ),
    (
        "ssd-forecaster train load.csv --model seasonal",
        "model.json",
    ),
    (
        "ssd-forecaster tune load.csv --max-hidden 8",
        "report.html tuning.csv",
    ),
    (
        "ssd-harness import fio.json --drive a",
        "report.html manifest.json points.csv left-out.csv walls.csv scores.csv",
    ),
];

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch.copy(SWEEP, "sweep");
        scratch.copy(&format!("{HERE}/curves.csv"), "curves.csv");
        let rows: String = (0..200)
            .map(|time| format!("{time},{}\n", time % 7))
            .collect();
        scratch.write("load.csv", &format!("time,value\n{rows}"));
        scratch.copy(&format!("{HERE}/fio.json"), "fio.json");
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn copy(&self, from: &str, name: &str) {
        cmd!("cp", "-r", from, self.path(name)).run().unwrap();
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Every file under `out`, with its contents.
    fn files(&self, out: &str) -> BTreeMap<String, Vec<u8>> {
        let names = cmd!("find", self.path(out), "-type", "f").read().unwrap();
        names
            .lines()
            .map(|name| (name.to_owned(), fs::read(name).unwrap()))
            .collect()
    }

    fn run(&self, command: &str, out: &str) -> Result<(), String> {
        let (name, arguments) = command.split_once(' ').unwrap();
        let program = Path::new(env!("CARGO_BIN_EXE_model-drive")).with_file_name(name);
        let command = cmd(program, arguments.split(' ').chain(["--out", out])).dir(self.0.path());
        let output = command
            .stdout_null()
            .stderr_capture()
            .unchecked()
            .run()
            .unwrap();
        match output.status.success() {
            true => Ok(()),
            false => Err(String::from_utf8_lossy_owned(output.stderr)),
        }
    }

    #[track_caller]
    fn refuses(&self, command: &str, out: &str, name: &str) {
        let before = self.files(out);
        let error = self.run(command, out).expect_err(name);
        assert!(error.contains(name), "{command}: no `{name}` in: {error}");
        assert!(self.files(out) == before, "{command} changed {out}");
    }
}

#[test]
fn a_users_file_is_named_and_nothing_is_written() {
    let scratch = Scratch::new();
    for (index, (command, names)) in COMMANDS.into_iter().enumerate() {
        for name in names.split(' ') {
            let out = format!("{index}-{name}").replace(['/', '.'], "-");
            scratch.write(&format!("{out}/{name}"), "my own notes\n");
            scratch.refuses(command, &out, name);
        }
    }
}

#[test]
fn a_rerun_replaces_its_own_files_until_a_user_has_changed_them() {
    let scratch = Scratch::new();
    for (index, (command, names)) in COMMANDS.into_iter().enumerate() {
        let out = format!("out-{index}");
        let plan = format!("{out}/figures/figure-plan.svg");
        scratch.write(&plan, "<svg/>");
        scratch.run(command, &out).unwrap();
        scratch.run(command, &out).unwrap();
        assert!(scratch.path(&plan).exists(), "{command}");

        let is_written = |name: &&str| scratch.path(&out).join(name).exists();
        let name = names.split(' ').find(is_written).unwrap();
        let text = fs::read_to_string(scratch.path(&out).join(name)).unwrap();
        scratch.write(&format!("{out}/{name}"), &format!("{text}\n"));
        scratch.refuses(command, &out, name);
    }
}

#[test]
fn results_of_another_kind_are_not_mixed_in() {
    let scratch = Scratch::new();
    scratch.run(LABEL, "walls").unwrap();
    for (command, _) in &COMMANDS[2..] {
        scratch.refuses(command, "walls", "belongs to other results");
    }
}

#[test]
fn a_folder_from_the_first_release_takes_a_rerun_and_keeps_a_users_file() {
    let scratch = Scratch::new();
    scratch.copy(&format!("{HERE}/first-release"), "old");
    scratch.write("old/figures/figure-09-plan.svg", "<svg/>");
    scratch.refuses(LABEL, "old", "figure-09-plan.svg");
    fs::remove_file(scratch.path("old/figures/figure-09-plan.svg")).unwrap();
    scratch.run(LABEL, "old").unwrap();
    scratch.run(LABEL, "old").unwrap();

    scratch.write("sweep/metrics.csv", "week,errors\n1,0\n");
    scratch.run("ssd-labeler sweep", "sweep").unwrap();
    scratch.refuses("ssd-classifier train sweep", "sweep", "metrics.csv");
    fs::remove_file(scratch.path("sweep/metrics.csv")).unwrap();
    scratch.run("ssd-classifier train sweep", "sweep").unwrap();
}

#[test]
fn a_table_like_the_first_releases_is_not_its_own_without_a_page() {
    let scratch = Scratch::new();
    scratch.copy(&format!("{HERE}/first-release"), "old");
    fs::create_dir(scratch.path("mine")).unwrap();
    fs::rename(
        scratch.path("old/walls.csv"),
        scratch.path("mine/walls.csv"),
    )
    .unwrap();
    scratch.refuses(LABEL, "mine", "walls.csv");
}

#[test]
fn the_report_on_a_model_outlives_any_number_of_labellings() {
    let scratch = Scratch::new();
    let read = |name| fs::read_to_string(scratch.path("sweep").join(name)).unwrap();
    scratch.run("ssd-classifier train sweep", "sweep").unwrap();
    let on_the_model = read("report.html");
    for _ in 0..2 {
        scratch.run("ssd-labeler sweep", "sweep").unwrap();
        assert!(read("model-report.html") == on_the_model && read("report.html") != on_the_model);
    }
}
