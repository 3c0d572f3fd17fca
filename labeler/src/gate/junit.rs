//! The gate's checks as JUnit XML, which CI servers show as tests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use maud::{Html, html};
use ssdwall_output::{Folder, Results};

use super::check::{Check, Verdict};

/// A file that the XML may be written to.
#[derive(Debug)]
pub struct JunitFile {
    dir: PathBuf,
    name: String,
}

impl JunitFile {
    /// Fails if `path` is a file that ssdwall did not write.
    pub fn claim(path: &Path) -> Result<Self> {
        let name = path.file_name().and_then(|name| name.to_str());
        let file = Self {
            name: name.context("--junit needs the name of a file")?.to_owned(),
            dir: std::path::absolute(path)?.with_file_name(""),
        };
        file.folder().map(|_| file)
    }

    /// It is claimed anew for the write, since the other results may have gone into the same folder.
    fn folder(&self) -> Result<Folder> {
        let inputs = std::slice::from_ref(&self.dir);
        Folder::claim(&self.dir, Results::Lab, &[&self.name], inputs).context("--junit")
    }

    /// Writes a suite for each drive's checks against `reference`.
    pub(super) fn write(&self, reference: &str, drives: &[(String, Vec<Check>)]) -> Result<()> {
        let xml = html! {
            (Html::from_already_escaped_const("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            testsuites name="ssd-labeler" {
                @for (name, checks) in drives { (suite(&format!("{name} against {reference}"), checks)) }
            }
        };
        let xml = xml.into_string();
        let text = ssdwall_report::fit_for_xml(&xml);
        self.folder()?
            .write(&self.name, |out| Ok(writeln!(out, "{text}")?))
    }
}

fn suite(name: &str, checks: &[Check]) -> Html {
    let count = |verdict| super::count(checks, verdict);
    html! {
        testsuite name=(name) tests=(checks.len()) failures=(count(Verdict::Failed)) errors="0"
            skipped=(count(Verdict::Skipped)) {
            @for check in checks {
                // A test's name must not change from run to run, as a matched rate does.
                @let kind = check.measure.split(' ').next().unwrap_or_default();
                @let [old, new] = &check.figures;
                @let change = check.change().map_or_default(|change| format!(", {change}"));
                @let message = format!("{}: old {old}, new {new}{change}", check.measure);
                "\n"
                testcase classname=(name) name={ (check.workload) ": " (kind) } {
                    @match check.verdict {
                        Verdict::Failed => failure message=(message) {},
                        Verdict::Skipped => skipped message=(message) {},
                        Verdict::Passed => system-out { (message) },
                    }
                }
            }
        }
    }
}
