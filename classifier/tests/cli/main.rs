//! The real `ssd-classifier`, on samples of a simulated drive.

mod predict;
mod simulated;
mod support;
mod train;
mod watch;
