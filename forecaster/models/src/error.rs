//! What stops a fit or a forecast.

/// The fewest values that a model is trained on.
pub const MIN_TRAINING: usize = 20;

/// Why a series cannot be forecast as asked.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("only {training} values are left for training, and at least {MIN_TRAINING} are needed")]
    TrainingTooShort { training: usize },
    #[error(
        "the validation part has {validation} values, too few to measure errors {horizon} ahead"
    )]
    ValidationTooShort { validation: usize, horizon: usize },
    #[error("a test part of {test} points is too short for {folds} fold(s)")]
    TestTooShort { test: usize, folds: usize },
    #[error("a window of {window} leaves too few examples in a training part of {training} points")]
    WindowTooLong { window: usize, training: usize },
    #[error(
        "the paper's scaling divides each window by its first value, and {zeros} of {points} values are zero"
    )]
    IdleWindow { zeros: usize, points: usize },
}
