//! Support vector regression on sliding windows.

use serde::{Deserialize, Serialize};
use ssdwall_svm::{Params, Svm};

use crate::windows::Windows;
use crate::{Settings, stats};

/// The work of a fit grows with the square of its windows, so it takes only the latest.
const MAX_WINDOWS: usize = 8_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Svr(Svm);

impl Svr {
    pub(crate) fn fit(windows: &Windows, training: &[f64], settings: &Settings) -> Self {
        let examples = windows.examples(training, 0..training.len(), MAX_WINDOWS);
        let (inputs, targets) = (widened(&examples.inputs), widened(&examples.targets));
        // As scikit-learn's "scale".
        let by_variance = || {
            (examples.width as f64 * stats::deviation(&inputs).powi(2))
                .max(1e-9)
                .recip()
        };
        let params = Params::new(
            settings.svr_c,
            settings.svr_gamma.unwrap_or_else(by_variance),
        );
        Self(Svm::regressor(
            &inputs,
            examples.width,
            &targets,
            settings.svr_epsilon,
            &params,
        ))
    }

    pub(crate) fn predict(&self, inputs: &[f32]) -> Vec<f32> {
        self.0
            .predict(&widened(inputs))
            .into_iter()
            .map(|value| value as f32)
            .collect()
    }
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}
