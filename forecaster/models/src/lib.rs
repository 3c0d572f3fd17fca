//! Forecasting models, their intervals and their scores.
//!
//! A series is a slice of evenly spaced values, none negative, with NaN for a gap. An *origin* is
//! the number of values known when a forecast is made, and a *path* is the forecast of the values after it.

mod arima;
mod auto;
mod backtest;
mod blend;
mod compression;
mod days;
mod error;
mod fitted;
mod forecast;
mod growth;
mod interval;
mod least_squares;
mod model;
mod network;
mod rolling;
mod score;
mod season;
mod settings;
mod stationarity;
pub mod stats;
mod svr;
mod tune;
mod windows;

pub use arima::{Arima, MAX_DIFFERENCES, MAX_ORDER, Order};
pub use backtest::{Backtest, Fold, backtest};
pub use days::Days;
pub use error::{Error, MIN_TRAINING};
pub use fitted::{Effort, Fitted};
pub use forecast::{COVERAGE, Crossing, Forecast};
pub use growth::{Growth, MAX_DAYS, MIN_DAYS};
pub use interval::PastErrors;
pub use model::Model;
pub use network::Epoch;
pub use score::{Score, diebold_mariano};
pub use season::periods;
pub use settings::{Kind, Loss, Scaling, Settings, Training};
pub use stationarity::DickeyFuller;
pub use tune::{Trial, tune};
