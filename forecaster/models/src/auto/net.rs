//! A small network that gives the quantiles at any lead, trained on their pinball loss.
//!
//! It is a linear model with one hidden layer beside it, and so can follow a load past all that it has seen.

use fastrand::Rng;
use itertools::izip;
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, PER_CYCLE, Query, RECENT};
use crate::forecast::QUANTILES;
use crate::stats;

const HIDDEN: usize = 32;
/// A layer's units, then its linear part's three outputs, then padding for vector instructions.
const UNITS: usize = HIDDEN + 8;
const BATCH: usize = 32;
/// Updates for a series of 250 points. Longer ones get more, but far fewer for each point.
const UPDATES: f64 = 300.0;
const LEARNING_RATE: f32 = 0.015;
const WEIGHT_DECAY: f32 = 0.3;
/// The outer quantiles have the smaller gradients.
const LOSS_WEIGHTS: [f32; 3] = [2.0, 1.0, 2.0];
/// The share of examples whose lead is drawn evenly. The others' is drawn evenly in its logarithm.
const EVEN_LEADS: f32 = 0.3;
/// How often each of the recent levels is divided by the fourth root of the lead. The shorter its span, the sooner it
/// says nothing.
const FADING: [i32; RECENT] = [2, 2, 1, 0, 2, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Net {
    /// The position in a row of the level from which it measures the others, and its forecasts.
    anchor: usize,
    /// The mean and the standard deviation of the training values.
    mean: f32,
    unit: f32,
    /// [`UNITS`] weights for each input, and then for each quantile.
    weights: Vec<f32>,
}

impl Net {
    /// Learns to forecast the rising `targets` from up to `reach` leads before them.
    pub(super) fn fit(
        inputs: &Inputs,
        targets: &[usize],
        reach: usize,
        anchor: usize,
        seed: u64,
    ) -> Self {
        let seen: Vec<f64> = targets.iter().map(|&at| inputs.values[at].into()).collect();
        let mut net = Self {
            anchor,
            mean: stats::mean(seen.iter().copied()) as f32,
            unit: stats::deviation(&seen).max(1e-7) as f32,
            weights: Vec::new(),
        };
        let (mut rng, mut pass) = (Rng::with_seed(seed), Pass::default());
        net.scale(inputs, Query { origin: 1, lead: 1 }, &mut pass);
        let width = pass.scaled.len();
        let weight = |at: usize| {
            f32::from(at % UNITS < HIDDEN && at / UNITS < width) * 3.0 * (rng.f32() - 0.5)
                / (width as f32).sqrt()
        };
        net.weights = (0..(width + 3) * UNITS).map(weight).collect();
        // The first input is constant, so the interval starts at a standard deviation each way.
        net.weights[HIDDEN..][..3].copy_from_slice(&[-1.0, 0.0, 1.0]);

        let updates = (UPDATES * (targets.len() as f64 / 200.0).powf(0.4)) as i32;
        let [mut slopes, mut means, mut squares] = [(); 3].map(|()| vec![0.0; net.weights.len()]);
        for update in 0..updates {
            slopes.fill(0.0);
            for _ in 0..BATCH {
                // The power favours recent targets.
                let target = targets
                    [targets.len() - 1 - (rng.f64().powf(1.3) * targets.len() as f64) as usize];
                let furthest = reach.min(target);
                let lead = match rng.f32() < EVEN_LEADS {
                    true => rng.usize(1..=furthest),
                    false => ((furthest as f64 + 1.0).powf(rng.f64()) as usize).min(furthest),
                };
                let quantiles = net.run(
                    inputs,
                    Query {
                        origin: target + 1 - lead,
                        lead,
                    },
                    &mut pass,
                );
                net.add_slopes(&pass, quantiles, inputs.values[target], &mut slopes);
            }
            // Adam (Kingma and Ba, 2015), with a rate that falls to zero, and decay of all but the linear part.
            let rate = LEARNING_RATE * (1.0 - update as f32 / updates as f32);
            let warmth = 1.0 - 0.99_f32.powi(update + 1);
            for (at, weight, slope, mean, square) in
                izip!(0.., &mut net.weights, &slopes, &mut means, &mut squares)
            {
                *mean += 0.1 * (slope - *mean);
                *square += 0.01 * (slope * slope - *square);
                let decay = if at % UNITS < HIDDEN {
                    WEIGHT_DECAY * *weight
                } else {
                    0.0
                };
                *weight -= rate * (*mean / ((*square / warmth).sqrt() + 1e-6) + decay);
            }
        }
        // More digits would only lengthen the model's file.
        net.weights
            .iter_mut()
            .for_each(|weight| *weight = (*weight * 1e4).round() / 1e4);
        net
    }

    /// The compressed quantiles of each query.
    pub(super) fn quantiles(&self, inputs: &Inputs, queries: &[Query]) -> Vec<[f32; 3]> {
        let mut pass = Pass::default();
        let sorted = |&query: &Query| {
            let mut quantiles = self.run(inputs, query, &mut pass);
            quantiles.sort_by(f32::total_cmp);
            quantiles
        };
        queries.iter().map(sorted).collect()
    }

    fn scale(&self, inputs: &Inputs, query: Query, Pass { row, scaled, .. }: &mut Pass) {
        row.clear();
        inputs.add_row(query, row);
        let (levels, others) = row.split_at(inputs.levels());
        let &[step, run, _lead, lull, _last_step] = others else {
            unreachable!("a row ends with five numbers")
        };
        let (step, run, lull) = (step / self.unit, run.min(50.0) / 10.0, lull.ln() / 4.0);
        let fade = (query.lead as f32).sqrt().sqrt().recip();
        let (near, nearest) = (fade.powi(2), fade.powi(4));
        let anchor = levels[self.anchor];
        let height = (anchor - self.mean) / self.unit;
        let above = |level: f32| (level - anchor) / self.unit;
        scaled.clear();
        scaled.extend([
            1.0,
            near,
            nearest,
            height,
            height * near,
            step,
            step * near,
            run * near,
            lull,
            above(levels[0]) * nearest,
        ]);
        scaled.extend(
            levels
                .iter()
                .zip(FADING)
                .map(|(&level, times)| above(level) * fade.powi(times)),
        );
        for cycle in levels[RECENT..].as_chunks::<PER_CYCLE>().0 {
            let [earlier @ .., of_late, latest] = *cycle;
            let offset = |level: f32| (level - earlier[0]) / self.unit;
            scaled.extend(earlier.map(|level| 0.5 * above(level)));
            scaled.extend([
                offset(of_late) * near,
                offset(latest) * nearest,
                above(earlier[1]) * nearest,
            ]);
        }
    }

    fn run(&self, inputs: &Inputs, query: Query, pass: &mut Pass) -> [f32; 3] {
        self.scale(inputs, query, pass);
        let (first, second) = self
            .weights
            .as_chunks::<UNITS>()
            .0
            .split_at(pass.scaled.len());
        let mut units = [0.0; UNITS];
        for (&input, weights) in pass.scaled.iter().zip(first) {
            add_scaled(&mut units, input, weights);
        }
        pass.hidden = std::array::from_fn(|unit| units[unit].max(0.0));
        std::array::from_fn(|output| {
            let bent: f32 = pass
                .hidden
                .iter()
                .zip(&second[output])
                .map(|(unit, weight)| unit * weight)
                .sum();
            pass.row[self.anchor] + self.unit * (units[HIDDEN + output] + bent)
        })
    }

    fn add_slopes(&self, pass: &Pass, quantiles: [f32; 3], truth: f32, slopes: &mut [f32]) {
        let (first, second) = slopes
            .as_chunks_mut::<UNITS>()
            .0
            .split_at_mut(pass.scaled.len());
        let weights = &self.weights.as_chunks::<UNITS>().0[pass.scaled.len()..];
        let mut units = [0.0; UNITS];
        for output in 0..3 {
            let slope =
                LOSS_WEIGHTS[output] * (f32::from(quantiles[output] > truth) - QUANTILES[output]);
            add_scaled(&mut second[output], slope, &pass.hidden);
            add_scaled(&mut units[..HIDDEN], slope, &weights[output]);
            units[HIDDEN + output] = slope;
        }
        units
            .iter_mut()
            .zip(pass.hidden)
            .for_each(|(slope, unit)| *slope *= f32::from(unit > 0.0));
        for (&input, slopes) in pass.scaled.iter().zip(first) {
            add_scaled(slopes, input, &units);
        }
    }
}

/// One example on its way through the network.
#[derive(Default)]
struct Pass {
    row: Vec<f32>,
    scaled: Vec<f32>,
    hidden: [f32; HIDDEN],
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut()
        .zip(values)
        .for_each(|(sum, value)| *sum += factor * value);
}
