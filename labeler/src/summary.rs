//! What the terminal shows of a run.

use std::fmt;
use std::path::PathBuf;

use ssdwall_report::TextTable;

use crate::Drive;
use crate::report::{self, WALL_HEADINGS, wall_row};

/// More curves than this are left to `walls.csv`.
const MAX_LISTED: usize = 100;

/// The outcome of [`crate::run`]. It displays as a table of walls and the finding.
#[derive(Debug)]
pub struct Summary {
    /// The drives, with their walls.
    pub drives: Vec<Drive>,
    /// The page that was written.
    pub report: PathBuf,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self
            .drives
            .iter()
            .map(|drive| drive.curves.len())
            .sum::<usize>()
            <= MAX_LISTED
        {
            self.drives
                .iter()
                .try_for_each(|drive| writeln!(f, "{drive}"))?;
        }
        writeln!(f, "{}", report::finding(&self.drives))?;
        write!(f, "Report: {}", self.report.display())
    }
}

/// Its name, a table of its walls, and its cautions.
impl fmt::Display for Drive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.name.replace(char::is_control, " "))?;
        let rows = self.curves.iter().map(|curve| wall_row(curve).into());
        write!(f, "{}", TextTable::new(WALL_HEADINGS, rows))?;
        let gaps = &self.dataset.manifest.gaps;
        gaps.iter().try_for_each(|note| writeln!(f, "Note: {note}"))
    }
}
