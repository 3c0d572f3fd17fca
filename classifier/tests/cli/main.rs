//! The real `ssd-classifier`, on samples of a simulated drive.

mod pages;
mod predict;
mod properties;
mod seams;
mod simulated;
mod stored;
mod support;
mod train;
mod watch;
