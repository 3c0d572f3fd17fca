//! Learners. They take rows of numbers, and know nothing of drives or files.

mod examples;
pub mod forest;
pub mod lasso;
pub mod roc;
mod scaler;
pub mod svm;
pub mod tuning;

pub use examples::Examples;
pub use scaler::Scaler;
pub use tuning::{Calibration, choose, probability};
