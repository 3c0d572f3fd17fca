//! Tells saturation and headroom from kernel statistics.
//!
//! [`train`] turns labelled samples into a [`model::Model`] and a report on how far it can be trusted.
//! [`predict`] applies a model to saved statistics, and [`watch`] to live devices.

mod best;
pub mod corpus;
pub mod evaluate;
pub mod features;
pub mod folds;
pub mod input;
pub mod learn;
pub mod metrics;
pub mod model;
mod output;
pub mod predict;
mod profile;
mod report;
pub mod train;
pub mod verdict;
pub mod watch;
