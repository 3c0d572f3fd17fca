//! The models that are blended.

use serde::{Deserialize, Serialize};
use ssdwall_svm::Svm;
use ssdwall_trees::{Ensemble, Loss};

use super::features::{Anchor, Features};
use crate::stats;

/// How a member learns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Learner {
    /// It forecasts its anchor.
    Nothing,
    Svr,
    Trees,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    anchor: Anchor,
    learned: Learned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Learned {
    Nothing,
    Svr {
        svm: Svm,
        scales: Vec<f64>,
        unit: f64,
    },
    Trees(Ensemble),
}

impl Member {
    pub(super) fn fit(
        learner: Learner,
        anchor: Anchor,
        examples: &[Features],
        next: &[f64],
        seed: u64,
    ) -> Self {
        let rows = rows(examples, anchor);
        let width = rows.len() / examples.len();
        let steps: Vec<f64> = examples
            .iter()
            .zip(next)
            .map(|(features, next)| next - features.anchor(anchor))
            .collect();
        let learned = match learner {
            Learner::Nothing => Learned::Nothing,
            Learner::Svr => svr(&rows, width, &steps),
            Learner::Trees => trees(&rows, width, &steps, seed),
        };
        Self { anchor, learned }
    }

    pub(super) fn predict(&self, examples: &[Features]) -> Vec<f64> {
        let rows = rows(examples, self.anchor);
        let steps = match &self.learned {
            Learned::Nothing => vec![0.0; examples.len()],
            Learned::Svr { svm, scales, unit } => svm
                .predict(&scaled(&rows, scales))
                .iter()
                .map(|step| step * unit)
                .collect(),
            Learned::Trees(trees) => trees.predict(&rows),
        };
        examples
            .iter()
            .zip(steps)
            .map(|(features, step)| features.anchor(self.anchor) + step)
            .collect()
    }
}

fn rows(examples: &[Features], anchor: Anchor) -> Vec<f64> {
    examples
        .iter()
        .flat_map(|features| features.row(anchor))
        .collect()
}

/// Rounded, since the SVR keeps these rows and all their digits would double the model's file.
fn scaled(rows: &[f64], scales: &[f64]) -> Vec<f64> {
    rows.iter()
        .zip(scales.iter().cycle())
        .map(|(value, scale)| (1e3 * value * scale).round() / 1e3)
        .collect()
}

fn trees(rows: &[f64], width: usize, steps: &[f64], seed: u64) -> Learned {
    let params = ssdwall_trees::Params {
        rounds: 200,
        learning_rate: 0.07,
        max_depth: 6,
        // A week of load holds only seven nightly bursts, and they must fit in a leaf.
        min_leaf: (steps.len() / 400).clamp(3, 8),
        feature_share: 0.4,
        bins: 128,
        seed,
        ..ssdwall_trees::Params::new(Loss::Absolute)
    };
    Learned::Trees(Ensemble::fit(rows, width, steps, &params))
}

/// An RBF kernel counts every input alike, so each is scaled by its correlation with the step.
fn svr(rows: &[f64], width: usize, steps: &[f64]) -> Learned {
    const MAX_ROWS: usize = 4_000;
    let skipped = steps.len().saturating_sub(MAX_ROWS);
    let (rows, steps) = (&rows[skipped * width..], &steps[skipped..]);
    let (centre, unit) = (
        stats::mean(steps.iter().copied()),
        stats::deviation(steps).max(1e-9),
    );
    let relevance_and_scale = |column: usize| {
        let inputs: Vec<f64> = rows[column..].iter().step_by(width).copied().collect();
        let deviation = stats::deviation(&inputs).max(1e-6);
        let covariance = stats::mean(
            inputs
                .iter()
                .zip(steps)
                .map(|(input, step)| input * (step - centre)),
        );
        let relevance = (covariance / (deviation * unit)).abs().min(1.0) + 0.05;
        (
            relevance,
            if deviation > 1e-6 {
                relevance / deviation
            } else {
                0.0
            },
        )
    };
    let (relevances, scales): (Vec<f64>, Vec<f64>) = (0..width).map(relevance_and_scale).unzip();
    let gamma = 0.3 / stats::dot(&relevances, &relevances);
    let params = ssdwall_svm::Params {
        tolerance: 0.01,
        ..ssdwall_svm::Params::new(1.0, gamma)
    };
    let svm = Svm::regressor(
        &scaled(rows, &scales),
        width,
        &scaled(steps, &[unit.recip()]),
        0.03,
        &params,
    );
    Learned::Svr { svm, scales, unit }
}
