//! `ssd-classifier watch`: verdicts on live devices.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::{Itertools, izip};
use ssdwall_cli::{Format, Printer};
use ssdwall_input::units::parse_duration;
use ssdwall_kernel::{Device, Lapse, Sysfs, Watch};

use super::fleet::{Fleet, ModelOptions};
use super::metrics;
use super::row::{Line, PrintedLine};
use super::state::StateFile;
use super::tracker::Tracker;
use super::verdict::{Note, Verdict};
use crate::model::{DeviceFacts, DeviceHistory, Identity, Prior};

/// Looking for new disks costs more than a sample does, so it is done after this many.
const SAMPLES_PER_SCAN: u64 = 20;

/// Judge live devices, as `iostat -x 1` shows them (needs no root)
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  ssd-classifier watch\n  ssd-classifier watch --model drive-a/model.json nvme0n1 \
        --listen 9839"
)]
pub struct Options {
    /// Devices (nvme0n1, /dev/disk/by-id/...), or files and folders on them [default: every disk]
    #[arg(value_name = "DEVICE")]
    devices: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// Keep what is learned in this file, and go on from it after a restart
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    state: Option<PathBuf>,
    /// The length of a sample, such as 1s or 500ms
    #[arg(long, default_value = "1s", value_name = "TIME", value_parser = parse_duration)]
    interval: Duration,
    /// Stop after this many samples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// How verdicts are printed
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Serve Prometheus metrics on this port of the loopback address, or on ADDRESS:PORT
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = metrics::address)]
    listen: Option<std::net::SocketAddr>,
    /// Keep Prometheus metrics in this file, for node_exporter's textfile collector
    #[arg(long, value_name = "FILE.prom")]
    textfile: Option<PathBuf>,
    /// Read devices from this sysfs tree, such as a host's mounted in a container
    #[arg(long, default_value = "/sys", value_name = "DIR")]
    sysfs: PathBuf,
}

/// Prints a verdict on each device after each interval.
pub fn run(options: &Options) -> Result<()> {
    let sysfs = Sysfs(options.sysfs.clone());
    let paths = if options.devices.is_empty() {
        sysfs.disks()
    } else {
        options.devices.clone()
    };
    ensure!(
        !paths.is_empty(),
        "{} shows no disk whose I/O is counted",
        options.sysfs.display()
    );
    let mut watch = Watch::start(sysfs, &paths, options.interval)?;
    let mut state = options.state.as_deref().map(StateFile::open).transpose()?;
    let prior = match &state {
        Some(state) => Prior::Learned(state.model.clone()),
        None => options.model.read()?,
    };
    let mut fleet = Fleet::new(&prior, &options.model)?;
    let mut followed = watch
        .devices()
        .map(|device| Followed::new(&mut fleet, device))
        .collect_vec();
    let exporter = metrics::Exporter::start(options.listen, options.textfile.as_deref())?;
    let mut printer = Printer::new(options.format);

    for left in (0..options.count.unwrap_or(u64::MAX)).rev() {
        let tick = watch.tick();
        let time = match options.interval.subsec_nanos() {
            0 => humantime::format_rfc3339_seconds(tick.time).to_string(),
            _ => humantime::format_rfc3339_millis(tick.time).to_string(),
        };
        let mut lines = Vec::new();
        for (device, followed, activity) in izip!(watch.devices(), &mut followed, tick.activities) {
            let verdict = match &activity {
                Ok(activity) => followed.tracker.next(activity),
                Err(Lapse::Gone) => Verdict::unknown(Note::Gone),
                Err(Lapse::Restarted) => {
                    followed.restart(&mut fleet, device);
                    Verdict::unknown(Note::Restarted)
                }
            };
            fleet.check_fit(&device.name, &mut followed.tracker);
            lines.push(Line {
                time: &time,
                device: &device.name,
                activity: activity.ok(),
                verdict,
            });
        }
        exporter.publish(&lines, tick.time)?;
        let is_last = left == 0 || state.as_ref().is_some_and(StateFile::is_stopping);
        if let Some(state) = state.as_mut().filter(|state| is_last || state.is_due()) {
            state.save(followed.iter().map(Followed::history))?;
        }
        lines
            .iter()
            .try_for_each(|line| printer.print(&PrintedLine::new(line)))?;
        printer.flush()?;
        if is_last {
            break;
        }
        if options.devices.is_empty() && left % SAMPLES_PER_SCAN == 0 {
            watch.add_new_disks();
            let new = watch.devices().skip(followed.len());
            followed.extend(new.map(|device| Followed::new(&mut fleet, device)));
        }
    }
    Ok(())
}

/// A device's tracker, with the drive that it has been following.
struct Followed<'a> {
    identity: Identity,
    tracker: Tracker<'a>,
}

impl<'a> Followed<'a> {
    fn new(fleet: &mut Fleet<'a>, device: &Device) -> Self {
        let identity = Identity::of_device(device);
        let tracker = fleet.track(&DeviceFacts {
            name: &device.name,
            host: Some(&ssdwall_kernel::host_name()),
            identity: Some(&identity),
            kernel: Some(&ssdwall_kernel::release()),
        });
        Self { identity, tracker }
    }

    /// What was learned of a drive outlasts its absence, but does not pass to another that takes its name.
    fn restart(&mut self, fleet: &mut Fleet<'a>, device: &Device) {
        match Identity::of_device(device) == self.identity {
            true => self.tracker.start_afresh(),
            false => *self = Self::new(fleet, device),
        }
    }

    fn history(&self) -> DeviceHistory {
        DeviceHistory {
            name: self.identity.device.clone().unwrap_or_default(),
            host: None,
            identity: Some(self.identity.clone()),
            levels: self.tracker.learner().clone(),
        }
    }
}
