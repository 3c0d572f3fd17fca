//! The augmented Dickey-Fuller test with a constant, its lags chosen by AIC.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::least_squares::{cholesky, gram};
use crate::stats::{self, dot};

/// A longer series is tested on this many of its latest values.
const MAX_VALUES: usize = 50_000;

/// The outcome of the test. Its null hypothesis is a unit root.
#[derive(Clone, Copy, Debug)]
pub struct DickeyFuller {
    /// The t statistic of the lagged level.
    pub statistic: f64,
    /// MacKinnon's (1994) approximate p-value.
    pub p_value: f64,
    /// Lagged differences in the regression.
    pub lags: usize,
}

impl DickeyFuller {
    /// Tests a series. There is no outcome if it is very short, or if the regression fits exactly.
    pub fn of(values: &[f64]) -> Option<Self> {
        let mut levels: Vec<f64> =
            stats::observed(&values[values.len().saturating_sub(MAX_VALUES)..]).collect();
        let centre = stats::mean(levels.iter().copied());
        levels.iter_mut().for_each(|level| *level -= centre);
        let schwert = (12.0 * (levels.len() as f64 / 100.0).powf(0.25)).ceil() as usize;
        let max_lags = schwert.min((levels.len() / 2).checked_sub(3)?);
        let steps = stats::differences(&levels);

        let (explained, mut unexplained) = regress(&levels, &steps, max_lags, 1);
        let rows = (steps.len() - max_lags) as f64;
        unexplained += dot(&explained[2..], &explained[2..]);
        let scores = (0..=max_lags).map(|lags| {
            let score = rows * unexplained.ln() + 2.0 * lags as f64;
            unexplained -= explained.get(lags + 2).map_or(0.0, |part| part * part);
            (lags, score)
        });
        let (lags, _) = scores.min_by(|a, b| a.1.total_cmp(&b.1))?;

        // With the level as the last column, its part over the residual deviation is its t statistic.
        let (explained, unexplained) = regress(&levels, &steps, lags, lags + 1);
        let statistic =
            explained[lags + 1] / (unexplained / (steps.len() - 2 * lags - 2) as f64).sqrt();
        statistic.is_finite().then(|| Self {
            statistic,
            p_value: p_value(statistic),
            lags,
        })
    }

    /// Whether a unit root is rejected at the 5% level.
    pub fn is_stationary(&self) -> bool {
        self.p_value < 0.05
    }
}

/// Regresses the steps on a constant and their lags, with the level as column `level_at`.
/// Returns the signed length that each column explains beyond those before it, and the residual sum of squares.
fn regress(levels: &[f64], steps: &[f64], lags: usize, level_at: usize) -> (Vec<f64>, f64) {
    let target = &steps[lags..];
    let ones = vec![1.0; target.len()];
    let mut columns = vec![ones.as_slice()];
    columns.extend((1..=lags).map(|lag| &steps[lags - lag..][..target.len()]));
    columns.insert(level_at, &levels[lags..][..target.len()]);
    columns.push(target);
    let mut explained = cholesky(gram(&columns)).swap_remove(lags + 2);
    let residual = explained.remove(lags + 2);
    (explained, residual * residual)
}

fn p_value(statistic: f64) -> f64 {
    let t = statistic.clamp(-18.83, 2.74);
    Normal::standard().cdf(if t <= -1.61 {
        2.1659 + t * (1.4412 + t * 0.038269)
    } else {
        1.7339 + t * (0.93202 + t * (-0.12745 - t * 0.010368))
    })
}
