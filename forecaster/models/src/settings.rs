//! The kinds of model and their settings.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::arima::Order;

/// A kind of model, from the simplest to the most capable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The last value
    Naive,
    /// The value one cycle ago
    Seasonal,
    /// ARIMA
    Arima,
    /// Support vector regression with an RBF kernel
    Svr,
    /// A simple recurrent network
    Rnn,
    /// Long short-term memory
    Lstm,
    /// Quantiles of each lead, from a forest and small networks
    Auto,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 7] = {
        use Kind::*;
        [Naive, Seasonal, Arima, Svr, Rnn, Lstm, Auto]
    };
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// All that a fit depends on, but the series. Each model reads its own part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// Seeds every random choice.
    pub seed: u64,
    /// The length of the load's cycle in points, if it is not to be searched for.
    pub season: Option<usize>,
    /// Cycles to expect besides those found: a day and a week, in points.
    pub calendar: Vec<usize>,
    /// Points in a sliding window.
    pub window: usize,
    /// How windows are scaled.
    pub scaling: Scaling,
    /// Units in each recurrent layer.
    pub hidden: usize,
    /// Recurrent layers.
    pub layers: usize,
    /// How networks are trained.
    pub training: Training,
    /// The SVR's penalty for errors.
    pub svr_c: f64,
    /// The SVR's kernel width, if it is not to come from the inputs' variance.
    pub svr_gamma: Option<f64>,
    /// The scaled error that the SVR ignores.
    pub svr_epsilon: f64,
    /// ARIMA's orders, if they are not to be searched for.
    pub order: Option<Order>,
    /// Whether ARIMA is fitted again before each forecast.
    pub refit: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            season: None,
            calendar: Vec::new(),
            window: 16,
            scaling: Scaling::Robust,
            hidden: 32,
            layers: 1,
            training: Training {
                dropout: 0.0,
                l2: 1e-4,
                learning_rate: 0.001,
                batch: 64,
                epochs: 300,
                patience: 20,
                loss: Loss::Absolute,
            },
            svr_c: 1.0,
            svr_gamma: None,
            svr_epsilon: 0.1,
            order: None,
            refit: false,
        }
    }
}

/// How a window is brought to a common scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// Compressed values less the window's recent level, each beside what followed it in earlier cycles.
    Robust,
    /// The paper's `x / x[0] - 1`, and nothing beside it.
    Window,
}

/// How a network is trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Training {
    /// The share of each layer's outputs that is dropped.
    pub dropout: f32,
    /// Each weight's gradient grows by this times the weight.
    pub l2: f32,
    /// Adam's step size.
    pub learning_rate: f32,
    /// Windows for each update.
    pub batch: usize,
    /// The most passes over the training part.
    pub epochs: usize,
    /// Training stops after this many epochs without a lower validation loss.
    pub patience: usize,
    /// What is minimised.
    pub loss: Loss,
}

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// The absolute error, which bursts do not dominate.
    Absolute,
    /// The squared error, as in the paper.
    Squared,
}

impl Loss {
    pub(crate) fn of(self, error: f32) -> f32 {
        match self {
            Self::Absolute => error.abs(),
            Self::Squared => error * error,
        }
    }

    pub(crate) fn slope(self, error: f32) -> f32 {
        match self {
            Self::Absolute => error.signum(),
            Self::Squared => 2.0 * error,
        }
    }
}
