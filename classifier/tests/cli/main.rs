//! The real `ssd-classifier`, on samples of a simulated drive.

mod histories;
mod pages;
mod predict;
mod properties;
mod rules;
mod seams;
mod simulated;
mod slowdowns;
mod stored;
mod support;
mod train;
mod watch;
