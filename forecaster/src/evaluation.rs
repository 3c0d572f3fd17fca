//! Backtests several models on a series, and says which differences are real.

use std::ops::Range;

use anyhow::{Context, Result};
use forecaster_models::{
    Epoch, Fold, Forecast, Kind, Score, Settings, backtest, diebold_mariano, stats,
};
use itertools::Itertools;
use rayon::prelude::*;

use crate::outlook::Outlook;
use crate::series::Series;

/// A difference with a higher p-value is a tie.
pub(crate) const SIGNIFICANT: f64 = 0.05;

/// The models' results on one series.
pub(crate) struct Evaluation {
    /// The series.
    pub series: Series,
    /// Its splits. There is at least one.
    pub folds: Vec<Fold>,
    /// How many points ahead each forecast was made.
    pub horizon: usize,
    /// The cycles found before the test part, in points.
    pub periods: Vec<usize>,
    /// `naive` first, then `seasonal` and the others.
    pub results: Vec<ModelResult>,
    /// The forecast past the series' end, if a wall was given.
    pub outlook: Option<Outlook>,
}

/// One model's forecasts of the test points.
pub(crate) struct ModelResult {
    /// The model.
    pub kind: Kind,
    /// What its last fit chose.
    pub summary: String,
    /// Its last fit's losses, if it is a network.
    pub curve: Vec<Epoch>,
    /// One for each test point.
    pub forecasts: Vec<Forecast>,
    /// The forecasts' errors.
    pub score: Score,
}

/// `p = 0.042`, or `p < 0.001`.
pub(crate) fn p_value_text(p_value: f64) -> String {
    if p_value < 0.001 {
        "p < 0.001".into()
    } else {
        format!("p = {p_value:.3}")
    }
}

impl Evaluation {
    /// Backtests the two baselines and `kinds`.
    pub(crate) fn run(
        series: Series,
        folds: Vec<Fold>,
        horizon: usize,
        kinds: &[Kind],
        settings: &Settings,
    ) -> Result<Self> {
        let periods =
            forecaster_models::periods(&series.values[..folds[0].validation.end], settings);
        let mut evaluation = Self {
            series,
            folds,
            horizon,
            periods,
            results: Vec::new(),
            outlook: None,
        };
        let kinds = [Kind::Naive, Kind::Seasonal]
            .iter()
            .chain(kinds)
            .copied()
            .unique()
            .collect_vec();
        let result = |kind: Kind| {
            let backtest = backtest(
                kind,
                &evaluation.series.values,
                &evaluation.folds,
                horizon,
                settings,
            )?;
            Ok(ModelResult {
                kind,
                summary: backtest.model.summary(),
                curve: backtest.model.training_curve().to_vec(),
                score: evaluation.score(&backtest.forecasts, evaluation.test()),
                forecasts: backtest.forecasts,
            })
        };
        let results: Vec<Result<ModelResult>> = kinds.into_par_iter().map(result).collect();
        evaluation.results = results.into_iter().try_collect()?;
        stats::observed(evaluation.actual())
            .next()
            .context("the test part is all gaps; raise --test")?;
        Ok(evaluation)
    }

    /// The test points of all folds.
    pub(crate) fn test(&self) -> Range<usize> {
        self.folds[0].test.start..self.series.values.len()
    }

    /// The true values of the test points.
    pub(crate) fn actual(&self) -> &[f64] {
        &self.series.values[self.test()]
    }

    /// Scores a model's forecasts over some of the test points.
    pub(crate) fn score(&self, forecasts: &[Forecast], part: Range<usize>) -> Score {
        let values = &self.series.values;
        Score::of(
            &values[..part.start],
            &values[part.clone()],
            &forecasts[part.start - self.test().start..],
        )
    }

    /// The last-value forecast.
    pub(crate) fn naive(&self) -> &ModelResult {
        &self.results[0]
    }

    /// The model with the lowest mean absolute error.
    pub(crate) fn best(&self) -> &ModelResult {
        self.results
            .iter()
            .min_by(|a, b| a.score.mae.total_cmp(&b.score.mae))
            .unwrap_or(self.naive())
    }

    /// The Diebold-Mariano test of two models' absolute errors; `None` if they are the same model.
    pub(crate) fn p_value(&self, a: &ModelResult, b: &ModelResult) -> Option<f64> {
        (a.kind != b.kind)
            .then(|| diebold_mariano(self.actual(), &a.forecasts, &b.forecasts, self.horizon))
    }

    /// Whether the difference between two models' absolute errors could be chance.
    pub(crate) fn is_tie(&self, a: &ModelResult, b: &ModelResult) -> bool {
        self.p_value(a, b).is_some_and(|p| p >= SIGNIFICANT)
    }

    /// The outcome in a sentence or two.
    pub(crate) fn verdict(&self) -> String {
        let (best, naive) = (self.best(), self.naive());
        let mut verdict = format!("{} has the lowest mean absolute error", best.kind);
        if best.kind != naive.kind {
            verdict += &format!(
                ", {:.1}% below the last value's",
                100.0 * (1.0 - best.score.mae / naive.score.mae)
            );
        }
        let tied = self
            .results
            .iter()
            .filter(|result| self.is_tie(result, best));
        let tied = match &tied.map(|result| result.kind).collect_vec()[..] {
            [] => return format!("{verdict}. Its lead over every other model is significant."),
            [only] => only.to_string(),
            [others @ .., last] => format!("{} and {last}", others.iter().join(", ")),
        };
        format!(
            "{verdict}. It is a tie with {tied}: on {} test points, the difference could be chance.",
            best.score.points
        )
    }
}
