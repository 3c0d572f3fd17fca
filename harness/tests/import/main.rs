//! `ssd-harness import`, on what real fio writes and on published results.

mod json;
mod published;
mod text;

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
