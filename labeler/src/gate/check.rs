//! One comparison that the gate makes.

use std::cmp::Ordering;

use ssdwall_dataset::{LatencyWall, Status, Workload};
use ssdwall_report::bandwidth;

use crate::compare::{had_its_chance, inside_target};
use crate::curve::LoadCurve;
use crate::report::latency_wall_cell;
use crate::wall::Bounded;

/// The gate asks only whether a figure is worse, so 95% sure is this many standard deviations.
pub(super) const ONE_SIDED: f64 = 1.645;
/// A wall's own 95% interval reaches this many to each side.
pub(super) const TWO_SIDED: f64 = 1.96;

/// In the order of a CI log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Failed,
    /// The old drive has no figure to hold the new one to.
    Skipped,
    Passed,
}

#[derive(Debug)]
pub(super) struct Check {
    pub workload: Workload,
    pub measure: String,
    /// The old and the new figure, or why there is none.
    pub figures: [String; 2],
    /// The new figure over the old.
    pub ratio: Option<Bounded<f64>>,
    /// By what share the new figure is surely worse. It is negative if it may be better.
    pub worse_by: f64,
    pub verdict: Verdict,
}

impl Check {
    pub(super) fn by_gravity(&self, other: &Self) -> Ordering {
        (self.verdict.cmp(&other.verdict)).then(other.worse_by.total_cmp(&self.worse_by))
    }

    pub(super) fn change(&self) -> Option<String> {
        let Bounded { value, low, high } = self.ratio?;
        let [value, low, high] = [value, low, high].map(|ratio| 100.0 * (ratio - 1.0));
        Some(format!("{value:+.1}% ({low:+.1}% to {high:+.1}%)"))
    }

    pub(super) fn row(&self) -> Vec<String> {
        let verdict = match self.verdict {
            Verdict::Failed => "FAIL",
            Verdict::Skipped => "skip",
            Verdict::Passed => "ok",
        };
        let start = [
            verdict.to_owned(),
            self.workload.to_string(),
            self.measure.clone(),
        ];
        itertools::chain!(start, self.figures.clone(), self.change()).collect()
    }
}

/// The ratio of two independent figures, between bounds that each hold 19 times in 20.
pub(super) fn ratio(new: Bounded<f64>, old: Bounded<f64>) -> Bounded<f64> {
    let spread = |a: f64, b: f64| (a.ln().hypot(b.ln()) * ONE_SIDED / TWO_SIDED).exp();
    let value = new.value / old.value;
    Bounded {
        value,
        low: value / spread(new.value / new.low, old.high / old.value),
        high: value * spread(new.high / new.value, old.value / old.low),
    }
}

/// The new wall against the old. `new` is `None` if the workload was not run again.
pub(super) fn wall(old: &LoadCurve, new: Option<&LoadCurve>, tolerance: f64) -> Check {
    let is_comparable = |new: &&LoadCurve| had_its_chance(new, old) && old.estimate.top.low > 0.0;
    let ratio = new
        .filter(is_comparable)
        .map(|new| ratio(new.estimate.top, old.estimate.top));
    let worse_by = ratio.map_or(0.0, |ratio| 1.0 - ratio.high);
    let verdict = match new.map(|new| new.estimate) {
        None => Verdict::Failed,
        _ if worse_by > tolerance => Verdict::Failed,
        Some(new) if old.estimate.wall().is_some() && new.wall().is_none() => {
            // A drive that has become too fast to fill has lost nothing.
            let is_as_fast = new.top.value >= (1.0 - tolerance) * old.estimate.top.value;
            match is_as_fast && new.status != Status::Unstable {
                true => Verdict::Passed,
                false => Verdict::Failed,
            }
        }
        _ if old.estimate.wall().is_none() => Verdict::Skipped,
        _ => Verdict::Passed,
    };
    let figure = |curve: &LoadCurve| match curve.estimate.status {
        Status::Reached => curve.wall_in_words(),
        status if curve.levels.is_empty() => status.to_string(),
        status => format!("{status}, at least {}", bandwidth(curve.estimate.top.low)),
    };
    Check {
        workload: old.workload,
        measure: "wall".to_owned(),
        figures: [figure(old), new.map_or("not run".to_owned(), figure)],
        ratio: ratio.filter(|_| verdict != Verdict::Skipped),
        worse_by,
        verdict,
    }
}

/// The IOPS inside a latency target, against the old drive's.
pub(super) fn latency_wall(old: &LatencyWall, new: &LatencyWall, tolerance: f64) -> Check {
    let rates = inside_target(new).zip(inside_target(old).filter(|_| old.iops.is_some()));
    let ratio = rates.map(|(new, old)| ratio(new, old));
    let worse_by = ratio.map_or(0.0, |ratio| 1.0 - ratio.high);
    Check {
        workload: old.workload,
        measure: format!("{} IOPS", old.target),
        figures: [old, new].map(latency_wall_cell),
        ratio: ratio.filter(|_| new.iops.is_some()),
        worse_by,
        verdict: match (old.iops, new.iops) {
            (None, _) => Verdict::Skipped,
            // The old figure is known so poorly that no new one could fail.
            _ if ratio.is_some_and(|ratio| ratio.high.is_infinite()) && new.iops.is_some() => {
                Verdict::Skipped
            }
            (_, Some(_)) if worse_by <= tolerance => Verdict::Passed,
            _ => Verdict::Failed,
        },
    }
}
