//! `ssd-classifier watch`: verdicts on live devices.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use itertools::{Itertools, izip};
use ssdwall_cli::{Format, Printer};
use ssdwall_input::units::parse_duration;
use ssdwall_kernel::{Device, Lapse, Sysfs, Watch};

use super::judge::Judge;
use super::metrics;
use super::row::{Line, PrintedLine};
use super::tracker::Tracker;
use super::verdict::{Note, Verdict};
use crate::model::{Identity, Model};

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
    let model = &Model::read(&options.model)?;
    let forced = options
        .drive
        .as_ref()
        .map(|name| model.drive(name))
        .transpose()?;
    let track = |device: &Device| {
        let drive =
            forced.or_else(|| model.drive_for(&device.name, Some(&Identity::of_device(device))));
        let judge = Judge { model, drive };
        if let Some(warning) = judge.warning(&device.name, Some(&ssdwall_kernel::release())) {
            eprintln!("warning: {warning}");
        }
        Tracker::new(judge)
    };
    let mut watch = Watch::start(
        Sysfs(options.sysfs.clone()),
        &options.devices,
        options.interval,
    )?;
    let mut trackers = watch.devices().map(track).collect_vec();
    let exporter = metrics::Exporter::start(options.listen, options.textfile.as_deref())?;
    let mut printer = Printer::new(options.format);

    for _ in 0..options.count.unwrap_or(u64::MAX) {
        let tick = watch.tick();
        let time = match options.interval.subsec_nanos() {
            0 => humantime::format_rfc3339_seconds(tick.time).to_string(),
            _ => humantime::format_rfc3339_millis(tick.time).to_string(),
        };
        let mut lines = Vec::new();
        for (device, tracker, activity) in izip!(watch.devices(), &mut trackers, tick.activities) {
            let verdict = match &activity {
                Ok(activity) => tracker.next(activity),
                Err(Lapse::Gone) => Verdict::unknown(Note::Gone),
                Err(Lapse::Restarted) => {
                    *tracker = track(device);
                    Verdict::unknown(Note::Restarted)
                }
            };
            let statistics = activity.ok().map(|activity| activity.statistics());
            lines.push(Line {
                time: &time,
                device: &device.name,
                statistics,
                verdict,
            });
        }
        exporter.publish(&lines, tick.time)?;
        lines
            .iter()
            .try_for_each(|line| printer.print(&PrintedLine::new(line)))?;
        printer.flush()?;
    }
    Ok(())
}
