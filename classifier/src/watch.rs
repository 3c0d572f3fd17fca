//! `ssd-classifier watch`: verdicts on live devices.

mod prometheus;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use itertools::Itertools;
use ssdwall_cli::{Format, Printer};
use ssdwall_kernel::{Device, Interval, Snapshot, Sysfs};

use crate::model::{Identity, Judge, Model};
use crate::output::{Line, Record};
use crate::verdict::{Note, Tracker, Verdict};

/// The kernel counts time in ticks of up to 10 ms, so shorter samples are mostly rounding.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_secs(3600);

/// Judge live devices, as `iostat -x 1` shows them (needs no root)
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  ssd-classifier watch --model drive-a/model.json nvme0n1 --listen 9839"
)]
pub struct Options {
    /// Devices (nvme0n1, /dev/disk/by-id/...), or files and folders on them
    #[arg(required = true, value_name = "DEVICE")]
    devices: Vec<PathBuf>,
    /// The model.json that `train` wrote, or its folder
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Judge every device as this drive of the model, whatever it says it is
    #[arg(long, value_name = "NAME")]
    drive: Option<String>,
    /// The length of a sample, such as 1s or 500ms
    #[arg(long, default_value = "1s", value_name = "TIME", value_parser = interval)]
    interval: Duration,
    /// Stop after this many samples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// How verdicts are printed
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Serve Prometheus metrics on this port of the loopback address, or on ADDRESS:PORT
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = prometheus::address)]
    listen: Option<std::net::SocketAddr>,
    /// Keep Prometheus metrics in this file, for node_exporter's textfile collector
    #[arg(long, value_name = "FILE.prom")]
    textfile: Option<PathBuf>,
    /// Read devices from this sysfs tree, such as a host's mounted in a container
    #[arg(long, default_value = "/sys", value_name = "DIR")]
    sysfs: PathBuf,
}

fn interval(text: &str) -> Result<Duration> {
    let interval = ssdwall_input::units::parse_duration(text)?;
    ensure!(
        (SHORTEST_INTERVAL..=LONGEST_INTERVAL).contains(&interval),
        "it must be from 10ms to 1h"
    );
    Ok(interval)
}

/// Prints a verdict on each device after each interval.
pub fn run(options: &Options) -> Result<()> {
    let model = Model::read(&options.model)?;
    let forced = options
        .drive
        .as_ref()
        .map(|name| model.judge_as(name))
        .transpose()?;
    let host = Host {
        sysfs: Sysfs(options.sysfs.clone()),
        model: &model,
        forced,
    };
    let mut devices: Vec<Watched> = options
        .devices
        .iter()
        .map(|path| host.watch(path))
        .try_collect()?;
    devices = devices
        .into_iter()
        .unique_by(|watched| watched.device.name.clone())
        .collect();
    let exporter = prometheus::Exporter::start(options.listen, options.textfile.as_deref())?;
    let mut printer = Printer::new(options.format);

    let mut due = Instant::now();
    for _ in 0..options.count.unwrap_or(u64::MAX) {
        // After a pause, such as a suspend, samples go on from now instead of catching up.
        due = (due + options.interval).max(Instant::now() + options.interval / 2);
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let now = SystemTime::now();
        let time = match options.interval.subsec_nanos() {
            0 => humantime::format_rfc3339_seconds(now).to_string(),
            _ => humantime::format_rfc3339_millis(now).to_string(),
        };
        let lines = devices
            .iter_mut()
            .map(|watched| watched.sample(&host, &time))
            .collect_vec();
        exporter.publish(&lines, now)?;
        lines
            .iter()
            .try_for_each(|line| printer.print(&Record::new(line)))?;
        printer.flush()?;
    }
    Ok(())
}

/// What it takes to find a device, at the start and after it went away.
struct Host<'a> {
    sysfs: Sysfs,
    model: &'a Model,
    forced: Option<Judge<'a>>,
}

impl<'a> Host<'a> {
    fn watch(&self, path: &'a Path) -> Result<Watched<'a>> {
        let device = self.sysfs.device(path)?;
        device.ensure_counted()?;
        let last = Some(device.snapshot()?);
        let identity = Identity {
            model: device.model(),
            serial: device.serial(),
            device: Some(device.name.clone()),
        };
        let judge = self
            .forced
            .unwrap_or_else(|| self.model.judge_for(&device.name, Some(&identity)));
        if let Some(warning) = judge.warning(&device.name, Some(&ssdwall_kernel::release())) {
            eprintln!("warning: {warning}");
        }
        Ok(Watched {
            path,
            device,
            tracker: Tracker::new(judge),
            last,
            held_requests: false,
        })
    }
}

struct Watched<'a> {
    path: &'a Path,
    device: Device,
    tracker: Tracker<'a>,
    /// `None` while the device is gone.
    last: Option<Snapshot>,
    held_requests: bool,
}

impl<'a> Watched<'a> {
    fn sample<'s>(&'s mut self, host: &Host<'a>, time: &'s str) -> Line<'s> {
        let (statistics, verdict) = match self.interval() {
            Some(interval) => {
                let statistics = interval.statistics();
                // A request that came just before the reading is no stall.
                let has_waited = self.held_requests || statistics.util_percent >= 50.0;
                self.held_requests = interval.in_flight > 0;
                let is_stuck = self.held_requests && has_waited && interval.discards == 0;
                (Some(statistics), self.tracker.next(&statistics, is_stuck))
            }
            // The name may now stand for another drive, so it is looked up afresh.
            None => {
                let found = host.watch(self.path).map(|found| *self = found);
                (
                    None,
                    Verdict::unknown(if found.is_ok() {
                        Note::Restarted
                    } else {
                        Note::Gone
                    }),
                )
            }
        };
        Line {
            time,
            device: &self.device.name,
            statistics,
            verdict,
        }
    }

    fn interval(&mut self) -> Option<Interval> {
        let earlier = self.last.take()?;
        self.last
            .insert(self.device.snapshot().ok()?)
            .since(&earlier)
    }
}
