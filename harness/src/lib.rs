//! Sweeps a drive with fio while sampling kernel statistics.
//!
//! `run` turns flags into a `plan` and a target, which `safety` checks. The `lab` preconditions the
//! drive and has a `sweep` go through the workloads. Each `curve_sweep` asks `search` for loads and the
//! `recorder` for points. The `runner` runs a load on the [`testbed`] beside the `sampler` and has
//! `audit` check the result, which is kept in the `store`.

mod audit;
mod burst;
mod curve_sweep;
mod describe;
mod drain;
pub mod fio;
mod health;
mod host;
pub mod import;
mod interrupt;
mod jobs;
mod lab;
mod latency_search;
mod open_loop;
mod plan;
mod precondition;
mod progress;
mod recorder;
pub mod run;
mod runner;
mod safety;
mod sampler;
mod search;
mod shortfall;
mod step;
mod store;
mod sweep;
pub mod testbed;
mod watchdog;

pub use lab::sweep_testbed;

/// `PATH` with the administrator's folders, which an ordinary user's may lack.
fn program_path() -> std::ffi::OsString {
    let mut path = std::env::var_os("PATH").unwrap_or("/usr/bin".into());
    path.push(":/usr/sbin:/sbin");
    path
}
