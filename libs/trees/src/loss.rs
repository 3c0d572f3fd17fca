//! What boosting minimises.

/// A loss function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// Log loss of targets that are 0 or 1; predictions are log odds.
    Logistic,
    /// Squared error; predicts the mean.
    Squared,
}

impl Loss {
    pub(crate) fn best_constant(self, targets: &[f64]) -> f64 {
        let (sum, count) = (targets.iter().sum::<f64>(), targets.len() as f64);
        match self {
            // Half a row of each class keeps the odds finite.
            Self::Logistic => ((sum + 0.5) / (count - sum + 0.5)).ln(),
            Self::Squared => sum / count.max(1.0),
        }
    }

    /// How fast the loss falls as the prediction rises, and its curvature.
    pub(crate) fn descent(self, target: f64, prediction: f64) -> (f64, f64) {
        match self {
            Self::Logistic => {
                let probability = 1.0 / (1.0 + (-prediction).exp());
                (target - probability, probability * (1.0 - probability))
            }
            Self::Squared => (target - prediction, 1.0),
        }
    }
}
