//! What the terminal shows of a run.

use std::fmt;
use std::path::PathBuf;

use crate::drive::TestedDrive;
use crate::report::{self, Datasheet};

/// More curves than this are left to `walls.csv`.
const MAX_LISTED: usize = 100;

/// The outcome of [`crate::run`]. It displays as a table of walls and the finding.
#[derive(Debug)]
pub struct Summary {
    /// The drives, with their walls.
    pub drives: Vec<TestedDrive>,
    /// The page that was written.
    pub report: PathBuf,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let curves: usize = self.drives.iter().map(|drive| drive.curves.len()).sum();
        for drive in self.drives.iter().filter(|_| curves <= MAX_LISTED) {
            writeln!(f, "{drive}")?;
        }
        f.write_str(&self.closing())
    }
}

impl Summary {
    /// The finding, and where the report is.
    pub fn closing(&self) -> String {
        let finding = report::finding(&self.drives);
        format!("{finding}\nReport: {}", self.report.display())
    }
}

/// Its name, its datasheet, and its cautions.
impl fmt::Display for TestedDrive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.name)?;
        let sheet = Datasheet::new(self);
        write!(f, "{}", sheet.table)?;
        sheet
            .latency_note
            .iter()
            .try_for_each(|note| writeln!(f, "{note}"))?;
        let upper_bounds = self.upper_bound_note();
        let mut notes = upper_bounds.iter().chain(&self.dataset.manifest.gaps);
        notes.try_for_each(|note| writeln!(f, "Note: {note}"))
    }
}
