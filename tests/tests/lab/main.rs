//! The real programs, with real fio, on loop devices and model drives. Every test needs root.
//!
//! `cargo test --workspace -- --ignored --test-threads 1` builds the programs and runs these.

mod checks;
mod fleet;
mod guards;
mod hosts;
mod latency;
mod open_loop;
mod prometheus;
mod resuming;
mod support;
mod verdicts;
mod walls;
