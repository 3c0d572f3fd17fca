//! Tells saturation and headroom from kernel statistics.
//!
//! [`train`] turns labelled samples into a [`model`] and a report on how far it can be trusted.
//! [`monitor`] gives verdicts on saved statistics and on live devices.
//! [`rules`] has Prometheus give them instead.

pub mod learn;
pub mod model;
pub mod monitor;
pub mod rules;
pub mod train;
