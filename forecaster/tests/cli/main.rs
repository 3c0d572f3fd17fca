//! `ssd-forecaster` as its users run it.

mod capacity;
mod evaluate;
mod exports;
mod guesses;
mod parsers;
mod predict;
mod published;
mod snapshots;
mod tables;
mod traces;
mod walls;

use std::collections::HashMap;
use std::path::PathBuf;

use assert_cmd::Command;
use tempfile::TempDir;

type Row = HashMap<String, String>;

/// A scratch folder in which commands run.
struct Lab(TempDir);

impl Lab {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let lab = Self::new();
        lab.write(name, contents);
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ssd-forecaster"));
        command
            .current_dir(self.0.path())
            .args(line.split_whitespace());
        command
    }

    /// The stdout and stderr of a command that succeeds.
    #[track_caller]
    fn outputs(&self, line: &str) -> (String, String) {
        let output = self.command(line).assert().success().get_output().clone();
        (
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.outputs(line).0
    }

    /// Checks that a command fails with a message that holds `cause`, in 1 GB of memory and 20 s.
    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) {
        let mut capped = Command::new("prlimit");
        capped
            .args(["--data=1000000000", env!("CARGO_BIN_EXE_ssd-forecaster")])
            .args(line.split_whitespace());
        let outcome = capped
            .current_dir(self.0.path())
            .timeout(std::time::Duration::from_secs(20))
            .assert()
            .code(1);
        let message = String::from_utf8_lossy(&outcome.get_output().stderr);
        assert!(message.contains(cause), "`{cause}` is not in: {message}");
    }
}

fn rows(table: &str) -> Vec<Row> {
    csv::Reader::from_reader(table.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// A table of minutes: about 100 MB/s, and about 900 MB/s in the last two of every twenty.
fn bursty(minutes: std::ops::Range<u64>) -> String {
    let row = |minute: u64| {
        let level = if minute % 20 >= 18 { 900.0 } else { 100.0 };
        format!(
            "{},{:.1}\n",
            60 * minute,
            level * (0.95 + 0.1 * fastrand::Rng::with_seed(minute).f64())
        )
    };
    "time,value\n".to_owned() + &minutes.map(row).collect::<String>()
}

#[test]
fn each_help_ends_with_an_example() {
    for command in [
        "", "capacity", "series", "evaluate", "train", "predict", "watch", "tune", "paper",
    ] {
        let help = Lab::new().run(&format!("{command} --help"));
        assert!(
            help.lines()
                .last()
                .unwrap()
                .starts_with(&format!("  ssd-forecaster {command}")),
            "{help}"
        );
    }
}
