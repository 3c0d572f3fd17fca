//! What boosting minimises.

/// A loss function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// Log loss of targets that are 0 or 1; predictions are log odds.
    Logistic,
    /// Squared error; predicts the mean.
    Squared,
    /// Absolute error; predicts the median.
    Absolute,
    /// Pinball loss; predicts this quantile, between 0 and 1.
    Quantile(f64),
}

impl Loss {
    /// The level of a loss without curvature, whose leaves are quantiles of the residuals.
    pub(crate) fn level(self) -> Option<f64> {
        match self {
            Self::Logistic | Self::Squared => None,
            Self::Absolute => Some(0.5),
            Self::Quantile(level) => Some(level),
        }
    }

    pub(crate) fn best_constant(self, targets: &[f64]) -> f64 {
        let (sum, count) = (targets.iter().sum::<f64>(), targets.len() as f64);
        match self.level() {
            Some(level) => quantile(targets.to_vec(), level),
            // Half a row of each class keeps the odds finite.
            None if self == Self::Logistic => ((sum + 0.5) / (count - sum + 0.5)).ln(),
            None => sum / count.max(1.0),
        }
    }

    /// How fast the loss falls as the prediction rises, and its curvature.
    pub(crate) fn descent(self, target: f64, prediction: f64) -> (f64, f64) {
        match self.level() {
            Some(level) if target > prediction => (level, 1.0),
            Some(level) if target < prediction => (level - 1.0, 1.0),
            Some(_) => (0.0, 1.0),
            None if self == Self::Logistic => {
                let probability = 1.0 / (1.0 + (-prediction).exp());
                (target - probability, probability * (1.0 - probability))
            }
            None => (target - prediction, 1.0),
        }
    }
}

/// The smallest value that at least this share of the values do not exceed; zero without values.
pub(crate) fn quantile(mut values: Vec<f64>, level: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = ((level * values.len() as f64).ceil() as usize).clamp(1, values.len());
    *values.select_nth_unstable_by(rank - 1, f64::total_cmp).1
}
