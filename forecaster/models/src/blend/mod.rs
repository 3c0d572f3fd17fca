//! The `auto` of format 1: a blend of boosted trees, an SVR and two baselines. Stored ones still forecast; none is
//! trained.

mod features;
mod member;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::{rolling, stats};
use features::Features;
use member::Member;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Blend {
    compression: Compression,
    /// The highest compressed value seen.
    peak: f64,
    periods: Vec<usize>,
    members: Vec<Member>,
    weights: Vec<f64>,
}

impl Blend {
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
