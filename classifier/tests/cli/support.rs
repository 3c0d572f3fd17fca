//! A scratch folder to run the program in.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use ssdwall_dataset::{Labeled, Manifest};
use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_ssd-classifier");

/// Inputs that once went wrong.
pub(crate) const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/cases");

/// A row of CSV, by column.
pub(crate) type Row = HashMap<String, String>;

pub(crate) struct Lab(TempDir);

impl Lab {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `out/model.json` trained on `samples` of the drive model `Acme 1`, under Linux 6.1.
    pub(crate) fn trained(samples: &[Labeled]) -> Self {
        let lab = Self::new();
        lab.dataset("data", "Acme 1", samples);
        lab.run("train data --out out").success();
        lab
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn table(&self, name: &str, samples: &[Labeled]) {
        ssdwall_table::write::<Labeled>(&self.path(name), samples).unwrap();
    }

    pub(crate) fn dataset(&self, dir: &str, model: &str, samples: &[Labeled]) {
        self.table(&format!("{dir}/labeled.csv"), samples);
        let mut manifest = Manifest {
            kernel_version: Some("6.1".into()),
            ..Manifest::default()
        };
        manifest.drive.model = Some(model.into());
        manifest.write(&self.path(dir)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        ssdwall_table::write_atomically(&self.path(name), |out| Ok(out.write_all(text.as_ref())?))
            .unwrap();
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Assert {
        self.command(arguments).assert()
    }

    /// The figure in `column` of `out/metrics.csv`.
    pub(crate) fn metric(&self, io_type: &str, model: &str, column: &str) -> f64 {
        let metrics = rows(&self.read("out/metrics.csv"));
        number(
            metrics
                .iter()
                .find(|row| row["io_type"] == io_type && row["model"] == model)
                .unwrap(),
            column,
        )
    }
}

pub(crate) fn rows(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[track_caller]
pub(crate) fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

pub(crate) fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

/// The CSV that a successful run printed.
pub(crate) fn printed(run: Assert) -> Vec<Row> {
    rows(&String::from_utf8_lossy(&run.success().get_output().stdout))
}

#[track_caller]
pub(crate) fn says(run: Assert, words: &str) -> Assert {
    let said = String::from_utf8_lossy(&run.get_output().stderr);
    assert!(said.contains(words), "no `{words}` in: {said}");
    run
}
