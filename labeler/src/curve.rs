//! One workload's points on one drive: which of them count, and how each is labelled.

use itertools::Itertools;
use ssdwall_dataset::{Bound, Finding, Point, Status, Wall, Workload};
use ssdwall_report::bandwidth;

use crate::wall::{self, Bounded, Estimate, Level, LoadRun, Method, SATURATED_SHARE};

/// Under this share of its usual wall a drive has room, even if its speed wanders.
const CLEARLY_UNDER_SHARE: f64 = 0.9;

/// A workload's bandwidth against load, and what that shows.
#[derive(Clone, Debug)]
pub struct LoadCurve {
    /// What was run.
    pub workload: Workload,
    /// The points that say something of the drive: neither excluded, nor measured again after drift.
    pub points: Vec<Point>,
    /// The bandwidth at each load.
    pub levels: Vec<Level>,
    /// The wall and the critical load, if there are any.
    pub estimate: Estimate,
    /// Whether the wall that lasts may be lower, since it was measured in a way that flatters flash.
    pub is_upper_bound: bool,
}

impl LoadCurve {
    /// Finds the wall among `points`, which all ran `workload`.
    pub fn new(workload: Workload, points: &[&Point], method: Method) -> Self {
        let mut curve = Self::without_estimate(workload, points);
        curve.estimate = wall::find(&curve.runs(), method);
        let drifted = |point: &&Point| point.has(Finding::Drift);
        if curve.levels.is_empty() || last_pass(points).iter().any(drifted) {
            curve.estimate.status = Status::Unstable;
        }
        if curve.estimate.status == Status::Unstable {
            // No fit can be trusted, but the drive did give what its slowest run at the top gave.
            let slowest = curve.slowest_from(curve.estimate.knee.value);
            curve.estimate.top.low = curve.estimate.top.low.min(slowest);
        }
        curve
    }

    /// The curve through `points`, with the answer that an earlier labelling gave.
    pub(crate) fn with_wall(wall: &Wall, points: &[&Point]) -> Self {
        let mut curve = Self::without_estimate(wall.workload, points);
        let last = curve.levels.last().map_or(0, |level| level.load);
        let at_least = (wall.at_least_bytes_per_s).unwrap_or(curve.slowest_from(last));
        let top = wall.wall_bytes_per_s.unwrap_or(at_least);
        let knee = wall.critical_load.unwrap_or(last);
        curve.estimate = Estimate {
            status: wall.status,
            top: Bounded::around(top, wall.wall_low_bytes_per_s, wall.wall_high_bytes_per_s),
            knee: Bounded::around(knee, wall.critical_load_low, wall.critical_load_high),
        };
        curve.is_upper_bound = wall.upper_bound;
        curve
    }

    fn without_estimate(workload: Workload, points: &[&Point]) -> Self {
        let used = last_pass(points).into_iter().filter(|p| !p.is_excluded());
        let mut curve = Self {
            workload,
            points: used.cloned().collect(),
            levels: Vec::new(),
            estimate: Estimate::default(),
            is_upper_bound: false,
        };
        curve.levels = wall::levels(&curve.runs());
        curve
    }

    /// Its top for people, marked if that is only an upper bound on the wall.
    pub(crate) fn wall_in_words(&self) -> String {
        Bound::of(true, self.is_upper_bound).qualify(bandwidth(self.estimate.top.value))
    }

    pub(crate) fn closed_loop(&self) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(|point| !point.is_open_loop())
    }

    fn runs(&self) -> Vec<LoadRun> {
        self.closed_loop().map(LoadRun::from).collect()
    }

    fn slowest_from(&self, load: u32) -> f64 {
        let runs = self.closed_loop().filter(|point| point.load >= load);
        runs.map(|p| p.bytes_per_s).reduce(f64::min).unwrap_or(0.0)
    }

    /// Whether the drive was saturated during `point`, if that can be known.
    pub fn label(&self, point: &Point) -> Option<bool> {
        let Estimate { status, top, knee } = self.estimate;
        let (is_under, is_over) = match point.offered_bytes_per_s {
            // Whatever its wall was at that moment, the drive was at it.
            Some(_) if point.has(Finding::FellBehind) => (false, true),
            Some(offered) => (
                point.bytes_per_s
                    < (SATURATED_SHARE * top.low).max(CLEARLY_UNDER_SHARE * top.value)
                    && offered < SATURATED_SHARE * top.value,
                offered.max(point.bytes_per_s) >= SATURATED_SHARE * top.high,
            ),
            // Where the critical load is in doubt, the point's own bandwidth may bear out the estimate.
            None => {
                let share = point.bytes_per_s / top.value;
                let has_wall = status == Status::Reached;
                let least_share = if point.load >= 2 * knee.value {
                    CLEARLY_UNDER_SHARE
                } else {
                    SATURATED_SHARE
                };
                (
                    point.load < knee.low
                        || (has_wall && point.load < knee.value && share < CLEARLY_UNDER_SHARE),
                    point.load >= knee.high || (point.load >= knee.value && share >= least_share),
                )
            }
        };
        // A host that ran out of CPU never put its whole load on the drive.
        let held_back =
            point.has(Finding::HostLimited) && point.bytes_per_s < SATURATED_SHARE * top.low;
        match status {
            Status::Unstable => None,
            _ if is_under => Some(false),
            Status::Reached if is_over && !held_back => Some(true),
            _ => None,
        }
    }
}

/// `points` without the closed-loop passes that were measured again after the drive drifted.
fn last_pass<'a>(points: &[&'a Point]) -> Vec<&'a Point> {
    let closed_loop = points.iter().filter(|point| !point.is_open_loop());
    let last = closed_loop.map(|point| point.pass).max();
    let counts = |point: &&Point| point.is_open_loop() || Some(point.pass) == last;
    points.iter().copied().filter(counts).collect_vec()
}
