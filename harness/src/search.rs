//! Chooses the next load of a curve from what is measured so far.

use labeler::wall::{self, Estimate, Level, LoadRun, Method, SATURATED_SHARE};
use ssdwall_dataset::Status;

/// The critical load is bracketed to within one request, or this share of itself.
const RESOLUTION: f64 = 0.12;
/// The critical load is in doubt while its interval reaches further than one request, or this share of it.
const LOAD_TOLERANCE: f64 = 0.15;
/// The wall is in doubt while its interval is wider than this share of it.
const WALL_TOLERANCE: f64 = 0.06;
/// More runs of one load than this would tell little.
const MAX_REPEATS: usize = 3;
/// The far probe asks for about this much work at once, so that it ends promptly.
const FAR_SECONDS: f64 = 0.15;

/// One curve so far.
pub(crate) struct LoadSearch<'a> {
    runs: &'a [LoadRun],
    levels: Vec<Level>,
    estimate: Estimate,
    space: SearchSpace,
}

/// What a search may try, and what it knows beforehand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchSpace {
    pub(crate) highest_load: u32,
    /// Loads are multiples of the jobs that share them.
    pub(crate) jobs: u32,
    pub(crate) block_bytes: u64,
    /// The neighbouring block size's [`LoadSearch::softness`].
    pub(crate) softness: f64,
}

impl<'a> LoadSearch<'a> {
    pub(crate) fn new(runs: &'a [LoadRun], space: SearchSpace) -> Self {
        Self {
            runs,
            levels: wall::levels(runs),
            estimate: wall::find(runs, Method::Sustained),
            space,
        }
    }

    /// The next probe that the curve needs in any case: its ends, its knee, and both sides of that.
    pub(crate) fn needed(&self) -> Option<u32> {
        match self.levels[..] {
            [] => Some(1),
            [alone] => self.unmeasured(self.far_load(alone)),
            _ => (self.beyond().or_else(|| self.past_the_noise()))
                .or_else(|| self.within_the_gap())
                .or_else(|| self.near_knee(2.0))
                .or_else(|| self.on_the_rise()),
        }
    }

    /// The probe that would do most to settle what is in doubt, if anything is.
    pub(crate) fn doubtful(&self) -> Option<u32> {
        let Estimate { status, top, knee } = self.estimate;
        let highest = self.levels.last()?.load;
        let reach = (LOAD_TOLERANCE * f64::from(knee.value)).max(1.0) as u32;
        let plateau = [2 * knee.value, 3 * knee.value, highest];
        let candidates = match status {
            Status::HostLimited => return None,
            Status::NotReached if highest < self.space.highest_load.min(8 * knee.value) => {
                vec![2 * highest]
            }
            Status::NotReached if knee.value == highest => return None,
            Status::NotReached | Status::Unstable => plateau.to_vec(),
            _ if top.high - top.low > WALL_TOLERANCE * top.value => plateau.to_vec(),
            _ if knee.high > knee.value + reach => vec![knee.value + reach, knee.value],
            _ if knee.low + reach < knee.value => vec![knee.value - reach - 1, knee.value - reach],
            _ => return None,
        };
        let loads = candidates.into_iter().map(|load| self.runnable(load));
        let load = loads.min_by_key(|&load| self.runs(load))?;
        (self.runs(load) < MAX_REPEATS).then_some(load)
    }

    /// The critical load over the least that Little's law allows: 1 for a sharp knee.
    pub(crate) fn softness(&self) -> Option<f64> {
        let critical = f64::from(self.estimate.critical_load()?.value);
        Some(((critical - 0.5) / (SATURATED_SHARE * self.corner())).clamp(1.0, 4.0))
    }

    fn runs(&self, load: u32) -> usize {
        self.runs.iter().filter(|r| r.load == load).count()
    }

    fn runnable(&self, load: u32) -> u32 {
        let load = load.clamp(1, self.space.highest_load);
        load - load % self.jobs_at(load)
    }

    fn unmeasured(&self, load: u32) -> Option<u32> {
        Some(self.runnable(load)).filter(|&load| self.runs(load) == 0)
    }

    /// A load far past any likely knee comes second, so that a first plateau fools nobody.
    fn far_load(&self, alone: Level) -> u32 {
        let iops = alone.bytes_per_s / self.space.block_bytes as f64;
        1 << ((iops * FAR_SECONDS) as u32).clamp(128, 256).ilog2()
    }

    /// The load at which the top would be reached if no request ever waited (Little's law).
    fn corner(&self) -> f64 {
        let per_request = |level: &Level| level.bytes_per_s / f64::from(level.load);
        let rising = (self.levels.iter()).filter(|l| l.load < self.estimate.knee.value.max(2));
        self.estimate.top.value / rising.map(per_request).fold(f64::MIN_POSITIVE, f64::max)
    }

    /// The highest measured level under the knee.
    fn below(&self) -> Option<&Level> {
        (self.levels.iter()).rfind(|level| level.load < self.estimate.knee.value)
    }

    /// Where the critical load probably is.
    fn guess(&self) -> f64 {
        let (corner, knee) = (self.corner(), f64::from(self.estimate.knee.value));
        let least = SATURATED_SHARE * corner;
        match self.below() {
            None => 1.0,
            Some(_) if self.levels.len() == 2 => (least * self.space.softness).min(knee),
            // A drive that batches its work beats Little's law: go down in growing steps.
            Some(below) if below.load == 1 => least * (knee / least).min(1.0).powi(3),
            Some(below) => {
                let load = f64::from(below.load);
                let share = below.bytes_per_s / self.estimate.top.value;
                // After a false plateau the shape says little, and the gap is halved instead.
                (corner * critical_on_shape_through(load / corner, share)).min((load * knee).sqrt())
            }
        }
    }

    /// A higher load, if the measured ones end too near the knee to show a plateau.
    fn beyond(&self) -> Option<u32> {
        let (guess, highest) = (self.guess(), self.levels.last()?.load);
        let load = self.unmeasured((2 * highest).max((4.0 * guess) as u32).next_power_of_two())?;
        (2.0 * guess > f64::from(highest)).then_some(load)
    }

    /// A much higher load, if noise hides whether the curve has levelled off and the drive is fast
    /// enough to get through it. That is worth more than a finer knee.
    fn past_the_noise(&self) -> Option<u32> {
        let highest = self.levels.last()?.load;
        let load = self
            .unmeasured(4 * highest)
            .filter(|_| highest < 8 * self.estimate.knee.value)?;
        let iops = self.estimate.top.value / self.space.block_bytes as f64;
        let is_in_doubt = self.estimate.status == Status::NotReached && self.levels.len() >= 4;
        (is_in_doubt && f64::from(load) <= iops * FAR_SECONDS).then_some(load)
    }

    fn within_the_gap(&self) -> Option<u32> {
        let (below, knee) = (self.below()?.load, self.estimate.knee.value);
        let step = |load: u32| ((RESOLUTION * f64::from(load)) as u32).max(self.jobs_at(load));
        let is_still_rising = 2.0 * self.guess() > f64::from(self.space.highest_load);
        // There is no use in a bracket much finer than the noise allows. Below its lowest measured
        // load, the knee's interval shows a gap and not noise.
        let lowest = self
            .levels
            .iter()
            .find(|l| l.load >= self.estimate.knee.low)?;
        let interval = f64::from(self.estimate.knee.high) / f64::from(lowest.load);
        let is_in_the_noise = (f64::from(knee) / f64::from(below)).powi(3) < interval;
        if knee - below <= step(knee)
            || is_in_the_noise
            || (is_still_rising && self.estimate.wall().is_none())
        {
            return None;
        }
        let guess = (self.guess().ceil() as u32).max(below + step(below));
        self.unmeasured(guess.min(knee - step(knee)))
    }

    fn jobs_at(&self, load: u32) -> u32 {
        self.space.jobs.min(1 << load.ilog2())
    }

    /// A load well under the knee, unless there are enough to train on.
    fn on_the_rise(&self) -> Option<u32> {
        let rising = (self.levels).partition_point(|level| level.load < self.estimate.knee.value);
        self.near_knee(0.5).filter(|_| rising < 3)
    }

    /// A load at about this many times the knee, if there is none yet.
    fn near_knee(&self, times: f64) -> Option<u32> {
        let load = times * f64::from(self.estimate.knee.value);
        let is_near = |level: &Level| (0.72..1.5).contains(&(f64::from(level.load) / load));
        (self.unmeasured(load as u32)).filter(|_| !self.levels.iter().any(is_near))
    }
}

/// Of the curves `share = load / (1 + load^p)^(1/p)`, with loads in units of the corner, takes the
/// one through this point, and returns its critical load.
fn critical_on_shape_through(load: f64, share: f64) -> f64 {
    let mut sharpnesses = std::iter::successors(Some(0.5), |p| Some(p * 1.05)).take(100);
    let reaches = |p: &f64| load / (1.0 + load.powf(*p)).powf(1.0 / p) >= share;
    let p = sharpnesses.find(reaches).unwrap_or(64.0);
    (SATURATED_SHARE.powf(-p) - 1.0).powf(-1.0 / p)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unmeasured_loads_under_the_knee_are_not_taken_for_noise() {
        let measured = [
            (1, 1.06, 0.05),
            (128, 13.01, 0.32),
            (12, 12.52, 0.3),
            (11, 11.4, 0.3),
            (24, 13.01, 0.27),
        ];
        let runs = measured.map(|(load, bytes_per_s, error)| LoadRun {
            load,
            jobs: 1,
            bytes_per_s,
            error: Some(error),
            host_limited: false,
        });
        let space = SearchSpace {
            highest_load: 1024,
            jobs: 1,
            block_bytes: 16_384,
            softness: 1.0,
        };
        let search = LoadSearch::new(&runs, space);
        assert_eq!(
            (search.estimate.knee.low, search.estimate.knee.value),
            (2, 24)
        );
        let next = search.needed();
        std::assert_matches!(next, Some(13..=17));
    }
}
