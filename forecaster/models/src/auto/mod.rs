//! The default model. It forecasts each lead's median and interval directly, as the mean of a forest's and some
//! networks'.

mod forest;
mod inputs;
mod net;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::forecast::Forecast;
use crate::{Days, MIN_DAYS, Settings, rolling, season, stats};
pub(crate) use inputs::Query;
use inputs::{Inputs, LONG_MEDIAN, SLOW_MEAN};
use net::Net;

/// It learns from this many of the latest points, which a model's file holds.
pub(crate) const MEMORY: usize = 16_384;
/// The first lead of each forest. What matters one step ahead does not a day ahead.
const FIRST_LEADS: [usize; 5] = [1, 2, 5, 17, 300];
/// The networks' part in the forecasts of each. One step ahead, the forest's sharp cases count for more.
const NET_SHARES: [f32; 5] = [0.15, 0.4, 0.5, 0.5, 0.5];
/// Where the two disagree on an end of the interval, it moves this far from their mean to the lower one.
/// A burst that only one of them expects seldom comes, and a lull often does.
const LEAN: f32 = 0.6;
/// The level from which each network measures the others.
const NET_ANCHORS: [usize; 2] = [LONG_MEDIAN, SLOW_MEAN];
/// Compression is about linear up to this share of the usual load, and logarithmic above it.
const LINEAR_UP_TO: f32 = 0.5;
/// A forecast may lie this far above the highest load so far: about a tenth, after compression.
const HEADROOM: f32 = 0.1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Auto {
    periods: Vec<usize>,
    /// The furthest lead that it was trained for.
    pub reach: usize,
    /// If further leads repeat those up to `reach`, in step with the growth of the daily peaks.
    pub repeats: Option<Days>,
    seed: u64,
    /// Values are compressed to `asinh(value / typical)`.
    typical: f32,
    /// The compressed value from which a load counts as a burst.
    burst: f32,
    nets: Vec<Net>,
}

impl Auto {
    pub(crate) fn fit(values: &[f64], horizon: usize, settings: &Settings) -> Self {
        let days = Days::of(&settings.calendar)
            .filter(|days| stats::observed(&days.peaks(values)).count() >= MIN_DAYS);
        // In single precision, as a model's file holds them.
        let values = latest(values)
            .iter()
            .map(|&value| f64::from(value as f32))
            .collect_vec();
        let busy =
            stats::median(values.iter().copied().filter(|&value| value > 0.0)).unwrap_or(1.0);
        let typical = LINEAR_UP_TO * busy.max(stats::mean(stats::observed(&values))) as f32;
        let [middle, top] =
            [50, 99].map(|percent| (stats::percentile(&values, percent) as f32 / typical).asinh());
        let periods = season::periods(&values, settings);
        let shape = |days: &Days| {
            if days.points > 1 && periods.contains(&(7 * days.points)) {
                7 * days.points
            } else {
                days.points
            }
        };
        let repeats = days.filter(|days| horizon > shape(days));
        let reach = repeats.as_ref().map_or(horizon, shape);
        let mut auto = Self {
            periods,
            repeats,
            reach,
            seed: settings.seed,
            typical,
            burst: middle.midpoint(top),
            nets: Vec::new(),
        };
        let (inputs, targets) = (auto.inputs(&values), auto.targets(&values));
        let fit = |(index, anchor): (usize, usize)| {
            Net::fit(
                &inputs,
                &targets,
                reach,
                anchor,
                auto.seed ^ (index as u64) << 32,
            )
        };
        auto.nets = NET_ANCHORS.into_par_iter().enumerate().map(fit).collect();
        auto
    }

    fn inputs(&self, values: &[f64]) -> Inputs {
        let compress = |value: f64| (value as f32 / self.typical).asinh();
        Inputs::new(
            stats::carry_forward(values)
                .into_iter()
                .map(compress)
                .collect(),
            &self.periods,
            self.burst,
        )
    }

    /// The points to learn from. Those of the first cycle have no earlier one to show, and are left out if they can be
    /// spared.
    fn targets(&self, values: &[f64]) -> Vec<usize> {
        let mut targets = rolling::targets(values, 1..values.len(), MEMORY);
        let cycle = self.periods.iter().copied().max().unwrap_or(0);
        targets.drain(
            ..targets
                .partition_point(|&at| at < cycle)
                .min(targets.len() / 3),
        );
        targets
    }

    /// Forecasts by the networks alone, which takes a fraction of the time. Origins rise.
    pub(crate) fn quick_forecasts(&self, values: &[f64], queries: &[Query]) -> Vec<Forecast> {
        let first = queries.first().map_or(0, |query| {
            query.origin.saturating_sub(Inputs::memory(&self.periods))
        });
        let first = values[..=first]
            .iter()
            .rposition(|value| !value.is_nan())
            .unwrap_or(0);
        let (inputs, queries) = (self.inputs(&values[first..]), shifted(queries, first));
        self.expand(&inputs, &queries, self.by_nets(&inputs, &queries))
    }

    /// Forecasts by the networks and a forest that learns from `values[..known]`. No origin lies before that.
    pub(crate) fn forecasts(
        &self,
        values: &[f64],
        known: usize,
        queries: &[Query],
    ) -> Vec<Forecast> {
        /// Bounds the memory of the leaves held at once.
        const AT_ONCE: usize = 8_192;
        let first = known - latest(&values[..known]).len();
        let (inputs, queries) = (self.inputs(&values[first..]), shifted(queries, first));
        let targets = self.targets(&values[first..known]);
        let band = |query: &Query| {
            FIRST_LEADS.partition_point(|&first| first <= query.lead.min(self.reach))
        };
        let mut blended = Vec::new();
        for queries in queries
            .chunk_by(|a, b| band(a) == band(b))
            .flat_map(|alike| alike.chunks(AT_ONCE))
        {
            let band = band(&queries[0]);
            let leads = FIRST_LEADS[band - 1]
                ..=FIRST_LEADS
                    .get(band)
                    .map_or(self.reach, |next| self.reach.min(next - 1));
            let share = NET_SHARES[band - 1];
            let by_forest = forest::quantiles(&inputs, &targets, leads, queries, self.seed);
            let blend = |(anchors, nets): ([[f32; 3]; _], [f32; 3])| {
                // The median, since a burst's ratio to a lull, applied to another burst, makes one anchor's forecast
                // wild.
                let forest = |at: usize| {
                    stats::median(anchors.iter().map(|quantiles| quantiles[at].into()))
                        .unwrap_or_default()
                };
                let mean = |at: usize| share * nets[at] + (1.0 - share) * forest(at) as f32;
                let end =
                    |at: usize| mean(at) + LEAN * (nets[at].min(forest(at) as f32) - mean(at));
                [end(0), mean(1), end(2).max(mean(1))]
            };
            blended.extend(
                by_forest
                    .into_iter()
                    .zip(self.by_nets(&inputs, queries))
                    .map(blend),
            );
        }
        self.expand(&inputs, &queries, blended)
    }

    fn by_nets(&self, inputs: &Inputs, queries: &[Query]) -> Vec<[f32; 3]> {
        let each: Vec<_> = self
            .nets
            .par_iter()
            .map(|net| net.quantiles(inputs, queries))
            .collect();
        let mean = |query: usize| {
            [0, 1, 2]
                .map(|at| each.iter().map(|net| net[query][at]).sum::<f32>() / each.len() as f32)
        };
        (0..queries.len()).map(mean).collect()
    }

    /// Bounds compressed quantiles by what the load has done, and undoes the compression.
    fn expand(
        &self,
        inputs: &Inputs,
        queries: &[Query],
        quantiles: Vec<[f32; 3]>,
    ) -> Vec<Forecast> {
        let values = inputs
            .values
            .iter()
            .map(|&value| f64::from(value))
            .collect_vec();
        let mut peak = 0.0_f64;
        let peaks = values
            .iter()
            .map(|&value| {
                peak = peak.max(value);
                peak
            })
            .collect_vec();
        let forecast = |(query, [lower, middle, upper]): (&Query, [f32; 3])| {
            let past = &values[..query.origin];
            let peak_before_run = rolling::young_run(past).map(|run| peaks[past.len() - 1 - run]);
            let floor = peak_before_run
                .and_then(|peak| rolling::settled_level(past, peak))
                .unwrap_or(0.0) as f32;
            let load = |compressed: f32, floor| {
                f64::from(
                    compressed
                        .clamp(floor, peaks[past.len() - 1] as f32 + HEADROOM)
                        .sinh()
                        * self.typical,
                )
            };
            Forecast {
                value: load(middle, floor),
                lower: load(lower, 0.0),
                upper: load(upper, floor),
            }
        };
        queries.iter().zip(quantiles).map(forecast).collect()
    }

    pub(crate) fn summary(&self) -> String {
        match self.periods.as_slice() {
            [] => "no cycle".to_owned(),
            periods => format!("cycles of {} points", periods.iter().join(", ")),
        }
    }
}

/// The values that a model learns from: the latest [`MEMORY`] up to the last that is no gap, and any gap after it.
fn latest(values: &[f64]) -> &[f64] {
    let last = values
        .iter()
        .rposition(|value| !value.is_nan())
        .unwrap_or(0);
    &values[(last + 1).saturating_sub(MEMORY)..]
}

fn shifted(queries: &[Query], first: usize) -> Vec<Query> {
    queries
        .iter()
        .map(|&query| Query {
            origin: query.origin - first,
            ..query
        })
        .collect()
}
