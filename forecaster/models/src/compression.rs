//! A scale on which idle intervals and thousandfold bursts can both be learned.

use serde::{Deserialize, Serialize};

use crate::stats;

/// `asinh(value / typical)`: linear near zero, logarithmic far above the typical load.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Compression {
    typical: f64,
}

impl Compression {
    /// Takes the median of the values above zero as typical.
    pub(crate) fn fit(values: &[f64]) -> Self {
        Self {
            typical: stats::median(values.iter().copied().filter(|&value| value > 0.0))
                .unwrap_or(1.0),
        }
    }

    pub(crate) fn apply(self, value: f64) -> f64 {
        (value / self.typical).asinh()
    }

    pub(crate) fn apply_all(self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.apply(value)).collect()
    }

    pub(crate) fn undo(self, compressed: f64) -> f64 {
        compressed.max(0.0).sinh() * self.typical
    }
}
