//! Any fitted model.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::auto::{self, Auto, Query};
use crate::blend::Blend;
use crate::network::{Cell, Network, Shape};
use crate::svr::Svr;
use crate::windows::Windows;
use crate::{Arima, Epoch, Error, Kind, MIN_TRAINING, Settings, season, stats};

/// A network learns from this many of the latest windows.
const MAX_WINDOWS: usize = 20_000;
/// ARIMA learns from this many of the latest values.
const MAX_ARIMA_VALUES: usize = 50_000;

/// A fitted model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model(Method);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    /// The value one period ago.
    Repeat {
        period: usize,
    },
    Arima {
        arima: Arima,
        refit: bool,
    },
    Svr {
        windows: Windows,
        svr: Svr,
    },
    Network {
        windows: Windows,
        network: Network,
        curve: Vec<Epoch>,
    },
    #[serde(rename = "direct")]
    Auto(Auto),
    #[serde(rename = "auto")]
    Blend(Box<Blend>),
}

impl Model {
    /// Learns from the values before `validation`; the rest only guide its choices. `auto` learns from all.
    pub(crate) fn fit(
        kind: Kind,
        values: &[f64],
        validation: usize,
        horizon: usize,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let training = &values[..validation];
        let windows = || {
            Windows::fit(training, settings)
                .and_then(|windows| windows.check(values).map(|()| windows))
        };
        Ok(Self(match kind {
            Kind::Naive => Method::Repeat { period: 1 },
            Kind::Seasonal => Method::Repeat {
                period: season::baseline_period(values, settings),
            },
            Kind::Arima => {
                let values = latest(values);
                let arima = settings
                    .order
                    .map_or_else(|| Arima::search(values), |order| Arima::fit(values, order));
                Method::Arima {
                    arima,
                    refit: false,
                }
            }
            Kind::Svr => {
                let windows = windows()?;
                Method::Svr {
                    svr: Svr::fit(&windows, training, settings),
                    windows,
                }
            }
            Kind::Rnn | Kind::Lstm => {
                let windows = windows()?;
                let cell = if kind == Kind::Lstm {
                    Cell::Lstm
                } else {
                    Cell::Simple
                };
                let shape = Shape {
                    cell,
                    channels: windows.channels(),
                    hidden: settings.hidden,
                    layers: settings.layers,
                };
                let examples = windows.examples(training, 0..validation, MAX_WINDOWS);
                let held_out = windows.examples(values, validation..values.len(), MAX_WINDOWS / 5);
                // From inside the pool, a batch is shared out without waking a thread.
                let (network, curve) = rayon::scope(|_| {
                    Network::train(
                        shape,
                        &examples,
                        &held_out,
                        &settings.training,
                        settings.seed,
                    )
                });
                Method::Network {
                    windows,
                    network,
                    curve,
                }
            }
            Kind::Auto => Method::Auto(Auto::fit(values, horizon, settings)),
        }))
    }

    /// Learns from the validation part too, where the kind of model allows it.
    pub(crate) fn finish(&mut self, values: &[f64], settings: &Settings) {
        if let Method::Arima { arima, refit } = &mut self.0 {
            (*arima, *refit) = (arima.clone().refitted(latest(values)), settings.refit);
        }
    }

    /// For each origin, the `horizon` values that follow `values[..origin]`. Origins rise, and each has a value before
    /// it.
    pub fn paths(
        &self,
        values: &[f64],
        origins: &[usize],
        horizon: usize,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let values = &values[..origins.last().copied().unwrap_or(0)];
        let mut paths = match &self.0 {
            &Method::Repeat { period } => {
                let filled = stats::carry_forward(values);
                let path = |&origin: &usize| {
                    (0..horizon)
                        .map(|lead| season::back(&filled[..origin], period - lead % period))
                        .collect()
                };
                origins.iter().map(path).collect()
            }
            Method::Arima {
                arima,
                refit: false,
            } => arima.paths(values, origins, horizon),
            Method::Arima { arima, refit: true } => refitted_paths(arima, values, origins, horizon),
            Method::Svr { windows, svr } => {
                windows.check(values)?;
                windows.paths(values, origins, horizon, |inputs| svr.predict(inputs))
            }
            Method::Network {
                windows, network, ..
            } => {
                windows.check(values)?;
                windows.paths(values, origins, horizon, |inputs| {
                    network.predict(inputs, windows.width())
                })
            }
            Method::Auto(auto) => {
                let leads = |&origin: &usize| (1..=horizon).map(move |lead| Query { origin, lead });
                let forecasts =
                    auto.quick_forecasts(values, &origins.iter().flat_map(leads).collect_vec());
                forecasts
                    .chunks(horizon)
                    .map(|path| path.iter().map(|forecast| forecast.value).collect())
                    .collect()
            }
            Method::Blend(blend) => blend.paths(values, origins, horizon),
        };
        paths
            .iter_mut()
            .flatten()
            .for_each(|value| *value = value.max(0.0));
        Ok(paths)
    }

    /// The model, if it forecasts intervals itself and needs no errors for them.
    pub(crate) fn as_auto(&self) -> Option<&Auto> {
        match &self.0 {
            Method::Auto(auto) => Some(auto),
            _ => None,
        }
    }

    /// How many of the latest values a forecast depends on.
    pub fn memory(&self) -> usize {
        match &self.0 {
            Method::Repeat { period } => *period,
            Method::Arima { .. } => MAX_ARIMA_VALUES / 10,
            Method::Svr { windows, .. } | Method::Network { windows, .. } => windows.memory(),
            Method::Auto(_) => auto::MEMORY,
            Method::Blend(blend) => blend.memory(),
        }
    }

    /// The losses of each epoch, for a network.
    pub fn training_curve(&self) -> &[Epoch] {
        match &self.0 {
            Method::Network { curve, .. } => curve,
            _ => &[],
        }
    }

    /// What the fit chose, in a few words.
    pub fn summary(&self) -> String {
        match &self.0 {
            Method::Repeat { period: 1 } => "the last value".into(),
            Method::Repeat { period } => format!("the value {period} points earlier"),
            Method::Arima { arima, refit } => {
                format!(
                    "{}, AIC {:.1}{}",
                    arima.order,
                    arima.aic,
                    if *refit {
                        ", refitted at each step"
                    } else {
                        ""
                    }
                )
            }
            Method::Svr { windows, .. } => format!("RBF kernel on {} inputs", windows.width()),
            Method::Network { curve, .. } => {
                let best = curve
                    .iter()
                    .position_min_by(|a, b| a.validation.total_cmp(&b.validation));
                format!(
                    "epoch {} of {}",
                    best.map_or(0, |index| index + 1),
                    curve.len()
                )
            }
            Method::Auto(auto) => auto.summary(),
            Method::Blend(_) => "a blend of trees, an SVR and two baselines".into(),
        }
    }
}

fn latest(values: &[f64]) -> &[f64] {
    let start = values
        .iter()
        .positions(|value| !value.is_nan())
        .nth_back(MAX_ARIMA_VALUES - 1);
    &values[start.unwrap_or(0)..]
}

/// Each fit starts from the one before it, in runs of a fixed length that threads can share out.
fn refitted_paths(
    arima: &Arima,
    values: &[f64],
    origins: &[usize],
    horizon: usize,
) -> Vec<Vec<f64>> {
    let run = |origins: &[usize]| {
        let mut arima = arima.clone();
        let path = |&origin: &usize| {
            let known = latest(&values[..origin]);
            if stats::observed(known).nth(MIN_TRAINING).is_some() {
                arima = arima.clone().refitted(known);
            }
            arima.paths(known, &[known.len()], horizon)
        };
        origins.iter().flat_map(path).collect_vec()
    };
    origins.par_chunks(32).flat_map_iter(run).collect()
}
