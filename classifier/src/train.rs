//! From labelled samples to a model, cross-validated beside the paper's models and the usual rules.

mod allowances;
mod anchors;
mod best;
pub mod corpus;
pub mod evaluate;
pub mod folds;
pub mod metrics;
mod report;
mod run;
pub mod sample;

pub use run::{FILES, Options, Summary, run, run_on};
