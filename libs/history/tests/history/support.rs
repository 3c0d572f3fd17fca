//! Histories from bytes, and their readings as values.

use std::io::Write;

use ssdwall_history::{History, Input, QueryOptions, Times};
use ssdwall_kernel::Activity;
use tempfile::NamedTempFile;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Owned {
    pub(crate) time: String,
    pub(crate) kernel: String,
    pub(crate) device: String,
    pub(crate) begins_run: bool,
    pub(crate) activity: Activity,
}

/// The input, and the file that must outlive it.
pub(crate) fn open(bytes: impl AsRef<[u8]>) -> Result<(Input, NamedTempFile), String> {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let input = ssdwall_history::open(file.path(), &QueryOptions::default());
    Ok((input.map_err(|error| format!("{error:#}"))?, file))
}

pub(crate) fn read(history: History) -> Result<Vec<Owned>, String> {
    let (mut all, prefix) = (Vec::new(), format!("cannot use {}: ", history.name));
    let outcome = history.read(|reading| {
        all.push(Owned {
            time: reading.time.unwrap_or_default().to_owned(),
            kernel: reading.kernel.unwrap_or_default().to_owned(),
            device: reading.device.to_owned(),
            begins_run: reading.begins_run,
            activity: reading.activity,
        });
        Ok(())
    });
    let cause = |error| format!("{error:#}").replace(&prefix, "");
    outcome.map(|()| all).map_err(cause)
}

pub(crate) fn readings(bytes: impl AsRef<[u8]>) -> Result<Vec<Owned>, String> {
    match open(bytes)? {
        (Input::History(history), _file) => read(history),
        _ => Err("not a history".to_owned()),
    }
}

pub(crate) fn bandwidths(all: &[Owned]) -> Vec<f64> {
    let bandwidth = |reading: &Owned| reading.activity.traffic.bytes_per_s().round();
    all.iter().map(bandwidth).collect()
}

pub(crate) fn devices(all: &[Owned]) -> Vec<&str> {
    all.iter().map(|reading| reading.device.as_str()).collect()
}

pub(crate) fn breaks(all: &[Owned]) -> Vec<bool> {
    all.iter().map(|reading| reading.begins_run).collect()
}

pub(crate) fn times(all: &[Owned]) -> Times {
    Times::of(all.iter().map(|reading| Some(reading.time.as_str()))).unwrap()
}
