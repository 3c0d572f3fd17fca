//! The firmware gate: fails a drive that is worse than the first one given.

mod check;
mod junit;
mod tail;

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain, iproduct};
use ssdwall_report::TextTable;

use crate::compare;
use crate::drive::TestedDrive;
use check::{Check, Verdict};

pub use junit::JunitFile;

/// The CI log gets this many checks: the failed ones, and then the nearest misses.
const MAX_LISTED: usize = 20;

/// The share by which a drive may be worse.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance(f64);

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim_end_matches('%').trim().parse::<f64>() {
            Ok(share) if share > 0.0 && share < 1.0 && !text.ends_with('%') => {
                Err("that could be a share or a percentage: write it with its sign, as in 5%")
            }
            Ok(percent @ 0.0..100.0) => Ok(Self(percent / 100.0)),
            _ => Err("write a percentage under 100, such as 5%"),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", ssdwall_report::significant(100.0 * self.0))
    }
}

/// The checks of each later drive against the first. It displays as a table for a CI log.
#[derive(Debug)]
pub struct Gate {
    reference: String,
    tolerance: Tolerance,
    /// Each later drive's name and checks.
    drives: Vec<(String, Vec<Check>)>,
}

impl Gate {
    /// Fails if there is nothing to compare, since such a gate could never fail.
    pub fn new(drives: &[TestedDrive], tolerance: Tolerance) -> Result<Self> {
        let [old, newer @ ..] = drives else {
            anyhow::bail!("there are no drives");
        };
        ensure!(
            !newer.is_empty(),
            "--fail-if-worse compares two drives, and the inputs hold only {}: give the old dataset \
             and then the new one",
            old.name
        );
        let mut gate = Self {
            reference: old.name.clone(),
            tolerance,
            drives: Vec::new(),
        };
        for new in newer {
            let pairs = old
                .curves
                .iter()
                .map(|curve| (curve, new.curve(curve.workload)));
            let walls = pairs
                .clone()
                .map(|(old, new)| check::wall(old, new, tolerance.0));
            let both = pairs.filter_map(|(old, new)| Some((old, new?)));
            let targets = iproduct!(compare::targets([old, new]), &old.curves);
            let latency_walls = targets.filter_map(|(target, curve)| {
                let [old, new] = [old, new].map(|drive| drive.latency_wall(curve.workload, target));
                Some(check::latency_wall(&old?, &new?, tolerance.0))
            });
            let checks =
                chain!(walls, latency_walls, tail::checks(both, tolerance.0)).collect_vec();
            ensure!(
                checks.iter().any(|check| check.verdict != Verdict::Skipped),
                "{} and {} have nothing that can be compared: {0} has no wall",
                old.name,
                new.name
            );
            gate.drives.push((new.name.clone(), checks));
        }
        Ok(gate)
    }

    /// Writes every check to `file`.
    pub fn write_junit(&self, file: &JunitFile) -> Result<()> {
        file.write(&self.reference, &self.drives)
    }

    /// Whether any check failed.
    pub fn has_failed(&self) -> bool {
        self.drives
            .iter()
            .any(|(_, checks)| count(checks, Verdict::Failed) > 0)
    }
}

fn count(checks: &[Check], verdict: Verdict) -> usize {
    checks
        .iter()
        .filter(|check| check.verdict == verdict)
        .count()
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, checks) in &self.drives {
            let worst_first = checks.iter().sorted_by(|a, b| a.by_gravity(b));
            let header = [
                "Result",
                "Workload",
                "Measure",
                "Old",
                "New",
                "Change (interval)",
            ];
            let rows = worst_first.take(MAX_LISTED).map(Check::row);
            write!(f, "\n{}", TextTable::new(header, rows))?;
            if let Some(others @ 1..) = checks.len().checked_sub(MAX_LISTED) {
                writeln!(f, "... and {others} more")?;
            }
            let (reference, tolerance) = (&self.reference, self.tolerance);
            let made = checks.len() - count(checks, Verdict::Skipped);
            match count(checks, Verdict::Failed) {
                0 => writeln!(
                    f,
                    "PASS: {name} passed all {made} checks against {reference}, at a tolerance of {tolerance}."
                ),
                failed => writeln!(
                    f,
                    "FAIL: {name} failed {failed} of {made} checks against {reference}, at a tolerance of {tolerance}."
                ),
            }?;
        }
        Ok(())
    }
}
