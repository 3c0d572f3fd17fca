//! Numbers a log's reports, and passes on their devices.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::columns::Values;
use crate::{Activity, Reading, multipath_head};

/// The most devices in one report.
pub(super) const MAX_DEVICES: usize = 100_000;

/// Where in the log a parser is.
pub(super) struct Reports<'a> {
    visit: &'a mut dyn FnMut(Reading) -> Result<()>,
    kernel: Option<String>,
    time: Option<String>,
    /// The devices of the report under way. They wait for its end, since a path of theirs may follow.
    devices: Vec<(String, Activity)>,
    /// Reports begun in this run of iostat.
    pub(super) in_run: u64,
    /// Reports begun in the log, without each run's first.
    pub(super) count: u64,
}

impl<'a> Reports<'a> {
    pub(super) fn new(visit: &'a mut dyn FnMut(Reading) -> Result<()>) -> Self {
        Self {
            visit,
            kernel: None,
            time: None,
            devices: Vec::new(),
            in_run: 0,
            count: 0,
        }
    }

    pub(super) fn begin_run(&mut self, kernel: Option<String>) -> Result<()> {
        self.end_report()?;
        (self.kernel, self.in_run) = (kernel, 0);
        Ok(())
    }

    pub(super) fn begin_report(&mut self, time: Option<String>) -> Result<()> {
        self.end_report()?;
        self.time = time;
        self.count += u64::from(self.in_run > 0);
        self.in_run += 1;
        Ok(())
    }

    pub(super) fn add(&mut self, device: &str, values: &Values) -> Result<()> {
        let activity = values.activity()?;
        ensure!(
            self.devices.len() < MAX_DEVICES,
            "a report has more than the limit of {MAX_DEVICES} devices"
        );
        if self.in_run > 1 {
            self.devices.push((device.to_owned(), activity));
        }
        Ok(())
    }

    pub(super) fn end_report(&mut self) -> Result<()> {
        let (report, time, kernel) = (self.count, self.time.as_deref(), self.kernel.as_deref());
        // Some kernels count a multipath NVMe disk only on its paths, and the others on both.
        let mut by_paths = BTreeMap::<String, Activity>::new();
        self.devices.retain(|(name, activity)| {
            let sum = multipath_head(name).map(|head| by_paths.entry(head).or_default());
            sum.map(|sum| *sum = sum.beside(*activity)).is_none()
        });
        self.devices
            .retain(|(name, _)| !by_paths.contains_key(name));
        self.devices
            .drain(..)
            .chain(by_paths)
            .try_for_each(|(device, activity)| {
                (self.visit)(Reading {
                    report,
                    time,
                    kernel,
                    device: &device,
                    activity,
                })
            })
    }
}
