//! ARIMA by exact maximum likelihood: d from the Dickey-Fuller test, p and q by a stepwise search on AIC.

mod filter;

use derive_more::Display;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::least_squares::minimise;
use crate::stationarity::DickeyFuller;
use crate::stats;
use filter::Filter;
pub use filter::MAX_ORDER;

/// The highest d.
pub const MAX_DIFFERENCES: usize = 2;

/// The orders of a model.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[display("ARIMA({p},{d},{q})")]
pub struct Order {
    /// Autoregressive terms.
    pub p: usize,
    /// Differences. Only a model without any has a mean.
    pub d: usize,
    /// Moving-average terms.
    pub q: usize,
}

/// A fitted model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arima {
    /// Its orders.
    pub order: Order,
    /// Akaike's information criterion.
    pub aic: f64,
    centre: f64,
    spread: f64,
    /// The AR terms, then the MA terms (both as `coefficients` takes them), then the mean in spreads from the centre.
    parameters: Vec<f64>,
}

impl Arima {
    /// Fits a model of the given orders.
    pub fn fit(values: &[f64], order: Order) -> Self {
        Self::blank(values, order.d)
            .grown_to(order)
            .refitted(values)
    }

    /// Chooses the orders and fits the model.
    ///
    /// Bursts make the Dickey-Fuller test call a shifting load stationary. Where it does, one difference
    /// is tried too, and kept if its absolute errors are smaller.
    pub fn search(values: &[f64]) -> Self {
        let d = differences_needed(values);
        if d > 0 {
            return Self::search_at(values, d);
        }
        let (level, differenced) =
            rayon::join(|| Self::search_at(values, 0), || Self::search_at(values, 1));
        let origins = (1..values.len()).collect_vec();
        let error = |model: &Self| {
            let paths = model.paths(values, &origins, 1);
            let errors = paths
                .iter()
                .zip(&origins)
                .map(|(path, &origin)| (values[origin] - path[0].max(0.0)).abs());
            stats::mean(errors.filter(|error| !error.is_nan()))
        };
        if error(&differenced) < error(&level) {
            differenced
        } else {
            level
        }
    }

    /// Hyndman and Khandakar's (2008) stepwise search for p and q.
    fn search_at(values: &[f64], d: usize) -> Self {
        let blank = Self::blank(values, d);
        let mut best = blank.clone().refitted(values);
        let mut tried = vec![best.order];
        let mut starts: Vec<Self> = [(2, 2), (1, 0), (0, 1)]
            .map(|(p, q)| blank.grown_to(Order { p, d, q }))
            .into();
        loop {
            tried.extend(starts.iter().map(|start| start.order));
            let fitted: Vec<Self> = starts
                .into_par_iter()
                .map(|start| start.refitted(values))
                .collect();
            match fitted
                .into_iter()
                .filter(|model| model.aic < best.aic)
                .min_by(|a, b| a.aic.total_cmp(&b.aic))
            {
                Some(better) => best = better,
                None => return best,
            }
            let near = |order: usize| order.saturating_sub(1)..=MAX_ORDER.min(order + 1);
            let neighbours =
                iproduct!(near(best.order.p), near(best.order.q)).map(|(p, q)| Order { p, d, q });
            starts = neighbours
                .filter(|order| !tried.contains(order))
                .map(|order| best.grown_to(order))
                .collect();
        }
    }

    /// The same orders, fitted to `values` starting from this model's parameters.
    #[must_use]
    pub fn refitted(mut self, values: &[f64]) -> Self {
        let count = (stats::observed(values).count() - self.order.d) as f64;
        let mut parameters = std::mem::take(&mut self.parameters);
        // Stop when a step adds less than 0.001 to the log-likelihood.
        let squares = minimise(&mut parameters, 0.002 / count, |parameters| {
            self.residuals(parameters, values)
        });
        let variance = (squares / count * self.spread.powi(2)).max(f64::MIN_POSITIVE);
        let aic = count * ((std::f64::consts::TAU * variance).ln() + 1.0)
            + 2.0 * (parameters.len() + 1) as f64;
        Self {
            aic,
            parameters,
            ..self
        }
    }

    /// For each origin, in rising order, the `horizon` values that follow `values[..origin]`.
    pub fn paths(&self, values: &[f64], origins: &[usize], horizon: usize) -> Vec<Vec<f64>> {
        let (mut filter, mut taken) = (self.filter(&self.parameters), 0);
        let path = |&origin: &usize| {
            for &value in &values[taken..origin] {
                filter.take(value);
            }
            taken = origin;
            let mut ahead = filter.clone();
            let step = |_| {
                let forecast = ahead.forecast();
                ahead.take(f64::NAN);
                forecast
            };
            (0..horizon).map(step).collect()
        };
        origins.iter().map(path).collect()
    }

    fn blank(values: &[f64], d: usize) -> Self {
        let spread = stats::deviation(values);
        Self {
            order: Order { p: 0, d, q: 0 },
            aic: f64::INFINITY,
            centre: stats::mean(stats::observed(values)),
            spread: if spread > 0.0 { spread } else { 1.0 },
            parameters: vec![0.0; usize::from(d == 0)],
        }
    }

    /// A starting point for other orders. A term that is added starts at zero, which changes nothing.
    fn grown_to(&self, order: Order) -> Self {
        let (ar, ma, mean) = self.parts(&self.parameters);
        let sized = |terms: &[f64], size| {
            terms
                .iter()
                .copied()
                .pad_using(size, |_| 0.0)
                .take(size)
                .collect_vec()
        };
        Self {
            order,
            parameters: [&sized(ar, order.p), &sized(ma, order.q), mean].concat(),
            ..*self
        }
    }

    fn parts<'a>(&self, parameters: &'a [f64]) -> (&'a [f64], &'a [f64], &'a [f64]) {
        let (ar, rest) = parameters.split_at(self.order.p);
        let (ma, mean) = rest.split_at(self.order.q);
        (ar, ma, mean)
    }

    fn filter(&self, parameters: &[f64]) -> Filter {
        let (ar, ma, mean) = self.parts(parameters);
        let ma: Vec<f64> = coefficients(ma).iter().map(|term| -term).collect();
        Filter::new(
            &coefficients(ar),
            self.order.d,
            &ma,
            self.centre + self.spread * mean.first().unwrap_or(&0.0),
        )
    }

    /// Errors scaled so that their least squares is the exact maximum likelihood (Ansley, 1979).
    fn residuals(&self, parameters: &[f64], values: &[f64]) -> Vec<f64> {
        let mut filter = self.filter(parameters);
        let mut residuals = Vec::with_capacity(values.len());
        let mut values = values.iter();
        let mut variances = 1.0;
        while !filter.settled
            && let Some(&value) = values.next()
        {
            let variance = filter.variance;
            if let Some(error) = filter.take(value) {
                residuals.push(error / variance.sqrt());
                variances *= variance;
            }
        }
        residuals.extend(values.filter_map(|&value| filter.take(value)));
        let scale = variances.powf(0.5 / residuals.len() as f64) / self.spread;
        residuals.iter_mut().for_each(|residual| *residual *= scale);
        residuals
    }
}

/// Maps any numbers to the coefficients of a stable polynomial, by way of partial autocorrelations (Jones, 1980).
fn coefficients(parameters: &[f64]) -> Vec<f64> {
    parameters.iter().fold(Vec::new(), |lower, parameter| {
        let partial = 0.9999 * parameter.sin();
        lower
            .iter()
            .zip(lower.iter().rev())
            .map(|(term, mirrored)| term - partial * mirrored)
            .chain([partial])
            .collect()
    })
}

fn differences_needed(values: &[f64]) -> usize {
    let differenced = std::iter::successors(Some(values.to_vec()), |values| {
        Some(stats::differences(values))
    });
    let wanders =
        |values: &Vec<f64>| DickeyFuller::of(values).is_some_and(|test| !test.is_stationary());
    differenced
        .take(MAX_DIFFERENCES)
        .take_while(wanders)
        .count()
}
