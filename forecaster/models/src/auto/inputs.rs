//! What is known at an origin about a point some leads ahead. Nothing here reads a value after the origin.

use crate::stats;

/// Positions in a row: the last value, and three means that fade ever more slowly.
pub(super) const SMOOTHED: std::ops::Range<usize> = 0..4;
/// Position in a row: the second of those means.
pub(super) const SLOW_MEAN: usize = 2;
/// Position in a row: the value before the last.
const PREVIOUS: usize = 4;
/// Position in a row: the median of the last [`LONG`] values.
pub(super) const LONG_MEDIAN: usize = 13;
/// A row starts with this many levels of the recent load.
pub(super) const RECENT: usize = 15;
/// Then come this many levels for each cycle, of which the first is its usual value.
pub(super) const PER_CYCLE: usize = 10;
/// The lengths, in points, of the stretches whose quantiles are taken.
const SHORT: usize = 24;
const LONG: usize = 300;
/// How many earlier cycles are looked at. Of short ones, as many as fill twice [`SHORT`].
const CYCLES: usize = 4;

/// A point to forecast.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Query {
    pub origin: usize,
    /// 1 for the point that follows the origin.
    pub lead: usize,
}

/// The summaries of a compressed series at every origin, so that a row only has to look them up.
pub(super) struct Inputs {
    /// Compressed, with gaps filled.
    pub values: Vec<f32>,
    recent: Vec<[f32; RECENT]>,
    /// The size of recent steps, and the lengths of the present burst and the present lull.
    bursts: Vec<[f32; 3]>,
    cycles: Vec<Cycle>,
}

struct Cycle {
    period: usize,
    /// For each point from the second cycle on, what earlier cycles had there.
    earlier: Vec<[f32; PER_CYCLE - 2]>,
    /// For each point, how far the load lay above the usual: of late, and at that point.
    offsets: Vec<[f32; 2]>,
}

impl Inputs {
    /// How many values before its origin a row depends on, but for what the slowest mean has all but forgotten.
    pub(super) fn memory(periods: &[usize]) -> usize {
        2 * LONG + (CYCLES + 1) * periods.iter().max().unwrap_or(&0)
    }

    /// A value above `burst` counts as part of one.
    pub(super) fn new(values: Vec<f32>, periods: &[usize], burst: f32) -> Self {
        let back = |at: usize, steps: usize| values[at.saturating_sub(steps)];
        let [fast, slow, slowest] =
            [0.3, 0.08, 0.02].map(|rate| smoothed(values.iter().copied(), rate));
        let middle = rolling_quantiles(&values, 5);
        let [extremes, short, long] =
            [8, SHORT, LONG].map(|length| rolling_quantiles(&values, length));
        let recent = (0..values.len()).map(|at| {
            let ([lowest, _, highest], short, long) = (extremes[at], short[at], long[at]);
            let last = [
                values[at],
                fast[at],
                slow[at],
                slowest[at],
                back(at, 1),
                back(at, 2),
                middle[at][1],
                lowest,
                highest,
            ];
            let mut levels = last.into_iter().chain(short).chain(long);
            std::array::from_fn(|_| levels.next().unwrap_or_default())
        });

        let steps = (0..values.len()).map(|at| (values[at] - back(at, 1)).abs());
        let (mut run, mut lull) = (0.0, 0.0_f32);
        let bursts = smoothed(steps, 0.1)
            .into_iter()
            .zip(&values)
            .map(|(step, &value)| {
                (run, lull) = if value > burst {
                    (run + 1.0, 0.0)
                } else {
                    (0.0, lull + 1.0)
                };
                [step, run, lull.min(2.0 * LONG as f32)]
            });
        Self {
            recent: recent.collect(),
            bursts: bursts.collect(),
            cycles: periods
                .iter()
                .map(|&period| Cycle::new(&values, period))
                .collect(),
            values,
        }
    }

    /// How many of a row's numbers are levels of the load. The others follow them.
    pub(super) fn levels(&self) -> usize {
        RECENT + PER_CYCLE * self.cycles.len()
    }

    /// Appends the row of `query`: the levels, the size of recent steps, the length of the present burst,
    /// the lead, the length that the present lull would have by then, and the last step.
    pub(super) fn add_row(&self, Query { origin, lead }: Query, row: &mut Vec<f32>) {
        let recent = &self.recent[origin - 1];
        row.extend(recent);
        for Cycle {
            period,
            earlier,
            offsets,
        } in &self.cycles
        {
            // The first point after the origin with the target's place in the cycle.
            let alike = (origin + (lead - 1) % period).checked_sub(*period);
            let levels = alike.map_or([recent[LONG_MEDIAN]; _], |at| earlier[at]);
            row.extend(levels);
            row.extend(offsets[origin - 1].map(|offset| levels[0] + offset));
        }
        let [step, run, lull] = self.bursts[origin - 1];
        row.extend([
            step,
            run,
            lead as f32,
            lull + lead as f32,
            recent[0] - recent[PREVIOUS],
        ]);
    }
}

impl Cycle {
    fn new(values: &[f32], period: usize) -> Self {
        // A nightly job may start half an hour early or late.
        let jitter = (period / 48).max(1);
        let summary = |latest: usize| {
            let points = (0..=latest).rev().step_by(period);
            let same = points
                .clone()
                .take(CYCLES.max(2 * SHORT / period))
                .map(|at| values[at]);
            let near = points
                .take(CYCLES)
                .flat_map(|at| &values[at.saturating_sub(jitter)..=latest.min(at + jitter)]);
            let usual = stats::median(same.clone().map(f64::from)).unwrap_or_default() as f32;
            let ([mean, low, high], [near_mean, near_low, near_high]) =
                (mean_and_range(same), mean_and_range(near.copied()));
            [
                usual,
                mean,
                values[latest],
                low,
                high,
                near_mean,
                near_low,
                near_high,
            ]
        };
        let earlier: Vec<_> = (0..values.len()).map(summary).collect();
        let offset = |at: usize| {
            at.checked_sub(period)
                .map_or(0.0, |before| values[at] - earlier[before][0])
        };
        let offsets = smoothed((0..values.len()).map(offset), 0.15)
            .into_iter()
            .zip(0..);
        Self {
            period,
            offsets: offsets.map(|(of_late, at)| [of_late, offset(at)]).collect(),
            earlier,
        }
    }
}

fn mean_and_range(values: impl Iterator<Item = f32>) -> [f32; 3] {
    let (count, sum, low, high) = values.fold(
        (0.0, 0.0, f32::MAX, 0.0_f32),
        |(count, sum, low, high), value| {
            (count + 1.0, sum + value, low.min(value), high.max(value))
        },
    );
    [sum / count, low, high]
}

/// Exponential smoothing that starts as a plain mean.
fn smoothed(values: impl Iterator<Item = f32>, rate: f32) -> Vec<f32> {
    let mut level = 0.0;
    let next = |(index, value): (usize, f32)| {
        level += rate.max(1.0 / (index + 1) as f32) * (value - level);
        level
    };
    values.enumerate().map(next).collect()
}

/// The 5th, 50th and 95th percentile of the `length` values that end at each point.
fn rolling_quantiles(values: &[f32], length: usize) -> Vec<[f32; 3]> {
    let mut sorted: Vec<f32> = Vec::new();
    let next = |(at, &value): (usize, &f32)| {
        if let Some(oldest) = at.checked_sub(length) {
            sorted.remove(sorted.partition_point(|&other| other < values[oldest]));
        }
        sorted.insert(sorted.partition_point(|&other| other < value), value);
        [0.05, 0.5, 0.95].map(|share| sorted[(share * sorted.len() as f32) as usize])
    };
    values.iter().enumerate().map(next).collect()
}
