//! The models that are blended.

use serde::{Deserialize, Serialize};
use ssdwall_svm::Svm;
use ssdwall_trees::Ensemble;

use super::features::{Anchor, Features};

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

/// Rounded, as the rows that the SVR holds were.
fn scaled(rows: &[f64], scales: &[f64]) -> Vec<f64> {
    rows.iter()
        .zip(scales.iter().cycle())
        .map(|(value, scale)| (1e3 * value * scale).round() / 1e3)
        .collect()
}
