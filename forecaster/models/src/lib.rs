//! Forecasting models, their intervals and their scores.
//!
//! A series is a slice of evenly spaced values, none negative, with NaN for a gap. An *origin* is
//! the number of values known when a forecast is made, and a *path* is the forecast of the values after it.

mod arima;
mod auto;
mod backtest;
mod compression;
mod fitted;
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
pub use fitted::Fitted;
pub use interval::{COVERAGE, Crossing, Forecast, Record};
pub use model::Model;
pub use network::{Epoch, Loss, Training};
pub use score::{Score, diebold_mariano};
pub use season::periods;
pub use settings::{Kind, Settings};
pub use stationarity::DickeyFuller;
pub use tune::{Trial, tune};
pub use windows::Scaling;

/// The fewest values that a model is trained on.
pub const MIN_TRAINING: usize = 20;

/// Why a series cannot be forecast as asked.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(
        "only {training} values are left for training, and at least {MIN_TRAINING} are needed; give a longer series, or a smaller --interval, --validation, --test or --horizon"
    )]
    TrainingTooShort { training: usize },
    #[error(
        "the validation part has {validation} values, too few to measure errors {horizon} ahead; raise --validation or lower --horizon"
    )]
    ValidationTooShort { validation: usize, horizon: usize },
    #[error(
        "a test part of {test} points is too short for {folds} fold(s); give a longer series, or raise --test"
    )]
    TestTooShort { test: usize, folds: usize },
    #[error(
        "a window of {window} leaves too few examples in a training part of {training} points; lower --window"
    )]
    WindowTooLong { window: usize, training: usize },
    #[error(
        "--scaling window divides each window by its first value, and {zeros} of {points} values are zero; use --scaling robust, or a longer --interval"
    )]
    IdleWindow { zeros: usize, points: usize },
}
