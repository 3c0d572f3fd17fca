//! `ssd-labeler` through its command line.

mod datasets;
mod export;
mod foreign_tables;
mod gate;
mod pages;
mod stored;
mod tables;
mod targets;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use ssdwall_dataset::{Labeled, Wall};
use tempfile::TempDir;

/// A scratch folder to run in.
struct Lab(TempDir);

impl Lab {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("ssd-labeler");
        command
            .current_dir(self.0.path())
            .args(args)
            .args(["--out", "out"]);
        command
    }

    fn run(&self, args: &[&str]) -> Assert {
        self.command(args).assert()
    }

    /// The message of a run that must fail cleanly.
    fn refusal(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.run(args).code(1).get_output().stderr).into_owned()
    }

    /// What a run that must succeed prints.
    fn stdout(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.run(args).success().get_output().stdout).into_owned()
    }

    fn output(&self, name: &str) -> String {
        std::fs::read_to_string(self.path("out").join(name)).unwrap()
    }

    fn walls(&self) -> Vec<Wall> {
        ssdwall_table::read(&self.path("out/walls.csv")).unwrap()
    }

    fn labeled(&self) -> Vec<Labeled> {
        ssdwall_table::read(&self.path("out/labeled.csv")).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in: {text:.2000}");
}
