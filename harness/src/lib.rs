//! Sweeps a drive with fio while sampling kernel statistics.
//!
//! `run` turns flags into a `plan` and a `target`. A `sweep` goes through the workloads; each
//! `curve` asks `search` for loads and the `bench` for points; the bench has the `meter` run fio
//! beside the `sampler`, has `audit` check the result, and keeps it in the `store`.

mod audit;
mod bench;
mod curve;
mod describe;
pub mod fio;
mod health;
pub mod import;
mod interrupt;
mod meter;
mod plan;
mod precondition;
mod progress;
pub mod run;
mod sampler;
mod search;
mod step;
mod store;
mod sweep;
mod target;

/// `PATH` with the administrator's folders, which an ordinary user's may lack.
fn program_path() -> std::ffi::OsString {
    let mut path = std::env::var_os("PATH").unwrap_or("/usr/bin".into());
    path.push(":/usr/sbin:/sbin");
    path
}
