//! The default model: a blend of boosted trees, an SVR and two baselines, weighted on the validation part.

mod features;
mod member;

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::{MIN_TRAINING, Settings, rolling, season, stats};
use features::{Anchor, Features};
use member::{Learner, Member};

const MEMBERS: [(Learner, Anchor); 8] = [
    (Learner::Svr, Anchor::Last),
    (Learner::Trees, Anchor::Zero),
    (Learner::Trees, Anchor::Last),
    (Learner::Trees, Anchor::Smoothed),
    (Learner::Trees, Anchor::Usual),
    (Learner::Trees, Anchor::UsualStep),
    (Learner::Nothing, Anchor::Last),
    (Learner::Nothing, Anchor::Usual),
];
/// Members learn from this many of the latest points.
const MAX_EXAMPLES: usize = 30_000;
/// A member's weight falls with this power of its validation error.
const CHOOSINESS: i32 = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Auto {
    compression: Compression,
    /// The highest compressed value seen.
    peak: f64,
    periods: Vec<usize>,
    members: Vec<Member>,
    weights: Vec<f64>,
}

impl Auto {
    /// Trains the members on the values before `validation`, and weighs them on the rest.
    pub(crate) fn fit(values: &[f64], validation: usize, settings: &Settings) -> Self {
        let compression = Compression::fit(values);
        let mut auto = Self {
            compression,
            peak: compression.apply(stats::observed(values).fold(0.0, f64::max)),
            periods: season::periods(values, settings),
            members: Vec::new(),
            weights: Vec::new(),
        };
        // The weights must have seen a whole cycle, or they would miss its one burst.
        let cycle = auto
            .periods
            .iter()
            .filter(|&&period| period <= values.len() / 4)
            .max();
        let earlier = validation.min(values.len() - cycle.unwrap_or(&0));
        let is_enough = stats::observed(&values[..earlier]).count() >= MIN_TRAINING;
        let validation = if is_enough { earlier } else { validation };
        auto.train(&values[..validation], settings.seed);
        let (examples, next) = auto.examples(values, validation..values.len());
        let error = |member: &Member| {
            let pairs = member.predict(&examples).into_iter().zip(&next);
            let load = |compressed: f64| compression.undo(compressed.min(auto.peak));
            stats::mean(pairs.map(|(forecast, &next)| (load(forecast) - load(next)).abs()))
                .max(f64::MIN_POSITIVE)
        };
        let errors: Vec<f64> = auto.members.par_iter().map(error).collect();
        let least = errors.iter().copied().fold(f64::MAX, f64::min);
        let weights = errors.iter().map(|error| (least / error).powi(CHOOSINESS));
        let total: f64 = weights.clone().sum();
        auto.weights = weights.map(|weight| weight / total).collect();
        auto
    }

    /// Trains the members afresh on all of `values`. Their weights stay.
    pub(crate) fn train(&mut self, values: &[f64], seed: u64) {
        let (examples, next) = self.examples(values, 1..values.len());
        let fit = |&(learner, anchor): &(Learner, Anchor)| {
            Member::fit(learner, anchor, &examples, &next, seed)
        };
        self.members = MEMBERS.par_iter().with_max_len(1).map(fit).collect();
    }

    fn examples(&self, values: &[f64], range: Range<usize>) -> (Vec<Features>, Vec<f64>) {
        let compressed = self.prepare(values);
        let targets = rolling::targets(values, range, MAX_EXAMPLES).into_par_iter();
        targets
            .map(|at| {
                (
                    Features::new(&compressed[..at], &self.periods),
                    compressed[at],
                )
            })
            .unzip()
    }

    fn prepare(&self, values: &[f64]) -> Vec<f64> {
        self.compression.apply_all(&stats::carry_forward(values))
    }

    pub(crate) fn paths(&self, values: &[f64], origins: &[usize], horizon: usize) -> Vec<Vec<f64>> {
        let mut paths = rolling::paths(
            &self.prepare(values),
            origins,
            horizon,
            self.memory(),
            |pasts| {
                let examples = pasts
                    .iter()
                    .map(|past| Features::new(past, &self.periods))
                    .collect_vec();
                let opinions = self
                    .members
                    .iter()
                    .map(|member| member.predict(&examples))
                    .collect_vec();
                let blend = |(index, past): (usize, &&[f64])| {
                    let opinions = opinions
                        .iter()
                        .map(|opinions| opinions[index])
                        .zip(self.weights.iter().copied());
                    rolling::bounded(middle_mean(opinions), past, self.peak)
                };
                pasts.iter().enumerate().map(blend).collect()
            },
        );
        paths
            .iter_mut()
            .flatten()
            .for_each(|value| *value = self.compression.undo(*value));
        paths
    }

    pub(crate) fn memory(&self) -> usize {
        features::memory(&self.periods)
    }

    pub(crate) fn summary(&self) -> String {
        let share = |learner| {
            let weights = MEMBERS
                .iter()
                .zip(&self.weights)
                .filter(|(member, _)| member.0 == learner);
            100.0 * weights.map(|(_, weight)| weight).sum::<f64>()
        };
        let [trees, svr, baselines] = [Learner::Trees, Learner::Svr, Learner::Nothing].map(share);
        let cycles = match self.periods.as_slice() {
            [] => "no cycle".to_owned(),
            periods => format!("cycles of {} points", periods.iter().join(", ")),
        };
        format!("trees {trees:.0}%, SVR {svr:.0}%, baselines {baselines:.0}%; {cycles}")
    }
}

/// The mean of the middle half, by weight, of some values. One wild member cannot move it.
fn middle_mean(weighted: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut below = 0.0_f64;
    let part = |(value, weight): (f64, f64)| {
        let before = below.clamp(0.25, 0.75);
        below += weight;
        2.0 * value * (below.clamp(0.25, 0.75) - before)
    };
    weighted
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .map(part)
        .sum()
}
