//! Sweeps a drive with fio while sampling kernel statistics.
//!
//! `run` turns flags into a `plan` and a target, which `safety` checks. A `sweep` goes through the
//! workloads; each `curve_sweep` asks `search` for loads and the `recorder` for points. The `runner`
//! runs fio beside the `sampler` and has `audit` check the result, which is kept in the `store`.

mod audit;
mod curve_sweep;
mod describe;
pub mod fio;
mod health;
pub mod import;
mod interrupt;
mod plan;
mod precondition;
mod progress;
mod recorder;
pub mod run;
mod runner;
mod safety;
mod sampler;
mod search;
mod step;
mod store;
mod sweep;

/// `PATH` with the administrator's folders, which an ordinary user's may lack.
fn program_path() -> std::ffi::OsString {
    let mut path = std::env::var_os("PATH").unwrap_or("/usr/bin".into());
    path.push(":/usr/sbin:/sbin");
    path
}
