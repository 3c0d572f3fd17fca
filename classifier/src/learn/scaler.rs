//! Standardisation.

use serde::{Deserialize, Serialize};

/// Brings each feature to a mean of 0 and a standard deviation of 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    /// Each feature's mean, and the factor that follows its subtraction.
    features: Vec<(f64, f64)>,
}

impl Scaler {
    /// Learns from `rows`. A feature that is constant there is scaled to zero everywhere.
    pub fn fit(rows: &[f64], width: usize) -> Self {
        let count = (rows.len() / width).max(1) as f64;
        let feature = |index: usize| {
            let values = || rows.chunks_exact(width).map(move |row| row[index]);
            let mean = values().sum::<f64>() / count;
            let deviation =
                (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
            (
                mean,
                if deviation > 1e-9 * mean.abs() {
                    deviation.recip()
                } else {
                    0.0
                },
            )
        };
        Self {
            features: (0..width).map(feature).collect(),
        }
    }

    /// Features in a row.
    pub fn width(&self) -> usize {
        self.features.len()
    }

    /// The rows, standardised.
    pub fn apply(&self, rows: &[f64]) -> Vec<f64> {
        let pairs = rows.iter().zip(self.features.iter().cycle());
        pairs
            .map(|(value, (mean, factor))| (value - mean) * factor)
            .collect()
    }
}
