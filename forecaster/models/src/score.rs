//! Errors of forecasts, and whether two models' errors really differ.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::forecast::Forecast;
use crate::stats::{self, mean};

/// The errors of some forecasts. Gaps are not scored. A measure that is undefined is NaN.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Score {
    /// Points scored.
    #[serde(rename = "test_points")]
    pub points: usize,
    /// Root mean squared error.
    pub rmse: f64,
    /// Mean absolute error.
    pub mae: f64,
    /// Mean absolute error as a share of the truth (0.18 is 18%), where that is not zero.
    pub mape: f64,
    /// `mae` over the mean step between neighbouring values before the test part (Hyndman and Koehler, 2006).
    pub mase: f64,
    /// Points left out of `mape`.
    #[serde(rename = "mape_zeros_skipped")]
    pub zeros: usize,
    /// The share of true values inside their intervals.
    pub coverage: f64,
}

impl Score {
    /// Scores forecasts of `actual`, which follows `past`.
    pub fn of(past: &[f64], actual: &[f64], forecasts: &[Forecast]) -> Self {
        let scored = actual
            .iter()
            .zip(forecasts)
            .filter(|(actual, _)| !actual.is_nan());
        let errors = scored
            .clone()
            .map(|(&actual, forecast)| (actual, (actual - forecast.value).abs()));
        let mae = mean(errors.clone().map(|(_, error)| error));
        let step = mean(stats::observed(&stats::differences(past)).map(f64::abs));
        Self {
            points: scored.clone().count(),
            rmse: mean(errors.clone().map(|(_, error)| error * error)).sqrt(),
            mae,
            mape: mean(
                errors
                    .clone()
                    .filter(|&(actual, _)| actual != 0.0)
                    .map(|(actual, error)| error / actual),
            ),
            zeros: errors.filter(|&(actual, _)| actual == 0.0).count(),
            mase: if step > 0.0 { mae / step } else { f64::NAN },
            coverage: mean(scored.map(|(actual, forecast)| {
                f64::from((forecast.lower..=forecast.upper).contains(actual))
            })),
        }
    }
}

/// The two-sided p-value of the Diebold-Mariano test that two models have the same mean absolute error.
///
/// The variance is Newey and West's, and the correction for short tests is Harvey, Leybourne and Newbold's.
pub fn diebold_mariano(
    actual: &[f64],
    first: &[Forecast],
    second: &[Forecast],
    horizon: usize,
) -> f64 {
    let gaps = itertools::izip!(actual, first, second)
        .map(|(actual, a, b)| (actual - a.value).abs() - (actual - b.value).abs());
    let gaps: Vec<f64> = gaps.filter(|gap| !gap.is_nan()).collect();
    let (count, steps) = (gaps.len() as f64, horizon as f64);
    let centre = mean(gaps.iter().copied());
    let Ok(student) = StudentsT::new(0.0, 1.0, count - 1.0) else {
        return 1.0;
    };
    if centre == 0.0 || horizon >= gaps.len() {
        return 1.0;
    }
    let lags = (horizon - 1).max(count.cbrt().ceil() as usize);
    let correlations = stats::autocorrelation(&gaps, lags)
        .into_iter()
        .enumerate()
        .skip(1);
    let inflation = 1.0
        + 2.0
            * correlations
                .map(|(lag, r)| r * (1.0 - lag as f64 / (lags + 1) as f64))
                .sum::<f64>();
    let variance = mean(gaps.iter().map(|gap| (gap - centre).powi(2))) * inflation / count;
    let correction = (count + 1.0 - 2.0 * steps + steps * (steps - 1.0) / count) / count;
    2.0 * student.sf(centre.abs() * (correction / variance).sqrt())
}
