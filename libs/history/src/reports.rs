//! Numbers a history's reports, and names and passes on their devices.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::{Result, ensure};
use itertools::Itertools;
use ssdwall_kernel::{Activity, multipath_head};

use crate::columns::REMEDY;

/// The most devices in a history.
pub const MAX_DEVICES: usize = 100_000;

/// One device in one report of a history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading<'a> {
    /// The report's number in the history, from 1.
    pub report: u64,
    /// When the report's interval ended, as printed. [`crate::Times`] reads it.
    pub time: Option<&'a str>,
    /// The machine that recorded it.
    pub host: Option<&'a str>,
    /// The release of the kernel that counted it.
    pub kernel: Option<&'a str>,
    /// The device's name; `host:device` in a history of several hosts.
    pub device: &'a str,
    /// Whether it follows a break, such as a restart.
    pub begins_run: bool,
    /// What it did.
    pub activity: Activity,
}

/// Whether a user who asks for `wanted` means the device `name`. A name without a host means every host's.
pub fn is_called(name: &str, wanted: &str) -> bool {
    name.strip_suffix(wanted)
        .is_some_and(|host| host.is_empty() || host.ends_with(':'))
}

struct PendingReading {
    /// Its place in [`Reports::names`].
    name: Range<usize>,
    begins_run: bool,
    activity: Activity,
}

/// Where in a history a parser is.
pub(crate) struct Reports<'a> {
    visit: &'a mut dyn FnMut(Reading) -> Result<()>,
    host: Option<String>,
    /// Whether names begin with their host. In a pipe that is known only once a second host comes.
    pub(crate) names_hosts: bool,
    kernel: Option<String>,
    time: Option<String>,
    /// The devices of the report under way. They wait for its end, since a path of theirs may follow.
    rows: Vec<PendingReading>,
    names: String,
    /// Whether no report has been passed on since the last break.
    follows_break: bool,
    /// Whether the report under way is iostat's first, whose figures are averages since boot.
    is_since_boot: bool,
    has_since_boot: bool,
    /// In a run of iostat, the last report that listed each device.
    listed: Option<HashMap<String, u64>>,
    count: u64,
}

impl<'a> Reports<'a> {
    pub(crate) fn new(visit: &'a mut dyn FnMut(Reading) -> Result<()>, names_hosts: bool) -> Self {
        Self {
            visit,
            host: None,
            names_hosts,
            kernel: None,
            time: None,
            rows: Vec::new(),
            names: String::new(),
            follows_break: true,
            is_since_boot: false,
            has_since_boot: false,
            listed: None,
            count: 0,
        }
    }

    /// Starts what may be another machine's, or another boot's.
    pub(crate) fn begin_run(&mut self, host: Option<&str>, kernel: Option<&str>) -> Result<()> {
        self.mark_break()?;
        self.kernel = kernel.map(str::to_owned);
        host.map_or(Ok(()), |host| self.set_host(host))
    }

    pub(crate) fn mark_break(&mut self) -> Result<()> {
        self.end_report()?;
        (self.follows_break, self.listed) = (true, None);
        Ok(())
    }

    /// Starts iostat's first report, which is checked and not passed on.
    pub(crate) fn begin_since_boot(&mut self) -> Result<()> {
        self.end_report()?;
        (self.is_since_boot, self.has_since_boot) = (true, true);
        self.listed = Some(HashMap::new());
        Ok(())
    }

    pub(crate) fn begin_report(&mut self, time: Option<String>) -> Result<()> {
        self.end_report()?;
        self.add_unlisted()?;
        (self.time, self.is_since_boot) = (time, false);
        self.count += 1;
        Ok(())
    }

    /// Passes on the devices that the last report left out, as `iostat -z` does with idle ones.
    fn add_unlisted(&mut self) -> Result<()> {
        let listed = self.listed.iter().flatten();
        let idle = listed.filter(|&(_, &report)| report < self.count);
        for name in idle.map(|(name, _)| name.clone()).sorted() {
            self.add(&name, Activity::default())?;
        }
        self.end_report()
    }

    /// For formats in which each row tells its host and time: starts a report where either changes.
    pub(crate) fn move_to(&mut self, host: &str, time: &str) -> Result<()> {
        if self.host.as_deref() != Some(host) || self.time.as_deref() != Some(time) {
            self.begin_report(Some(time.to_owned()))?;
            self.set_host(host)?;
        }
        Ok(())
    }

    fn set_host(&mut self, host: &str) -> Result<()> {
        self.end_report()?;
        self.names_hosts |= self.host.as_ref().is_some_and(|last| last != host);
        self.host = Some(host.to_owned());
        Ok(())
    }

    pub(crate) fn add(&mut self, device: &str, activity: Activity) -> Result<()> {
        self.add_after_break(device, activity, false)
    }

    /// As [`Self::add`], for a device that may have had a break of its own.
    pub(crate) fn add_after_break(
        &mut self,
        device: &str,
        activity: Activity,
        had_break: bool,
    ) -> Result<()> {
        ensure!(
            self.rows.len() < MAX_DEVICES,
            "a report has more than the limit of {MAX_DEVICES} devices"
        );
        if !self.is_since_boot {
            let start = self.names.len();
            self.names.push_str(device);
            self.rows.push(PendingReading {
                name: start..self.names.len(),
                begins_run: had_break || self.follows_break,
                activity,
            });
        }
        Ok(())
    }

    pub(crate) fn end_report(&mut self) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        self.join_paths();
        let mut name = match self.host.as_ref().filter(|_| self.names_hosts) {
            Some(host) => format!("{host}:"),
            None => String::new(),
        };
        let host_length = name.len();
        for row in &self.rows {
            name.truncate(host_length);
            let device = &self.names[row.name.clone()];
            name.push_str(device);
            if let Some(listed) = &mut self.listed {
                match listed.get_mut(device) {
                    Some(report) => *report = self.count,
                    None => _ = listed.insert(device.to_owned(), self.count),
                }
            }
            (self.visit)(Reading {
                report: self.count,
                time: self.time.as_deref(),
                host: self.host.as_deref(),
                kernel: self.kernel.as_deref(),
                device: &name,
                begins_run: row.begins_run,
                activity: row.activity,
            })?;
        }
        self.rows.clear();
        self.names.clear();
        self.follows_break = false;
        Ok(())
    }

    /// Some kernels count a multipath NVMe disk only on its paths, and the others on both.
    fn join_paths(&mut self) {
        // A path's name is like `nvme0c0n1`, and most reports have none.
        if !self.names.contains('c') {
            return;
        }
        let mut by_paths = BTreeMap::<String, (Activity, bool)>::new();
        self.rows.retain(|row| {
            let Some(head) = multipath_head(&self.names[row.name.clone()]) else {
                return true;
            };
            let (sum, begins_run) = by_paths.entry(head).or_default();
            (*sum, *begins_run) = (sum.beside(row.activity), *begins_run || row.begins_run);
            false
        });
        self.rows
            .retain(|row| !by_paths.contains_key(&self.names[row.name.clone()]));
        for (head, (activity, begins_run)) in by_paths {
            let start = self.names.len();
            self.names.push_str(&head);
            self.rows.push(PendingReading {
                name: start..self.names.len(),
                begins_run,
                activity,
            });
        }
    }

    pub(crate) fn has_readings(&self) -> bool {
        self.count > 0
    }

    /// Fails if the history held no reading.
    pub(crate) fn finish(self) -> Result<()> {
        ensure!(
            self.count > 0 || !self.has_since_boot,
            "it holds only averages since boot, which are no sample: {REMEDY}"
        );
        ensure!(
            self.count > 0,
            "it holds no statistics of disks: {REMEDY}, or export one with `sar -d`"
        );
        Ok(())
    }
}
