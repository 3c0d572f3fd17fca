//! The real `ssd-classifier`, on samples of a simulated drive.

mod predict;
mod properties;
mod simulated;
mod stored;
mod support;
mod train;
mod watch;
