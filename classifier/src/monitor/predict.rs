//! `ssd-classifier predict`: verdicts on a dataset or a saved iostat log.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use ssdwall_cli::{Format, Printer};
use ssdwall_output::{Folder, REPORT_FILE, Results};

use super::history::History;
use super::judge::Judge;
use super::row::{Line, PrintedLine};
use super::timeline::Timeline;
use super::tracker::Tracker;
use crate::model::Model;

/// The most devices in one log.
const MAX_DEVICES: usize = 100_000;

/// Judge the samples of a dataset or of a saved iostat log
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  iostat -x -t 1 600 > iostat.log\n  ssd-classifier predict --model drive-a/model.json iostat.log --device nvme0n1 --out timeline"
)]
pub struct Options {
    /// A dataset folder, a labeled.csv, or a log of `iostat -x` as text or JSON; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The model.json that `train` wrote, or its folder
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Only these devices of the log, or drives of the dataset
    #[arg(long = "device", value_name = "NAME", value_delimiter = ',')]
    devices: Vec<String>,
    /// Judge every device as this drive of the model
    #[arg(long, value_name = "NAME")]
    drive: Option<String>,
    /// How verdicts are printed
    #[arg(long, value_enum, default_value_t = Format::Csv)]
    format: Format,
    /// Also write a timeline, report.html, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// Prints a verdict on each sample.
pub fn run(options: &Options) -> Result<()> {
    let claim = |dir| {
        Folder::claim(
            dir,
            Results::History,
            &[REPORT_FILE],
            std::slice::from_ref(&options.input),
        )
    };
    let out = options.out.as_deref().map(claim).transpose()?;
    let model = &Model::read(&options.model)?;
    let forced = options
        .drive
        .as_ref()
        .map(|name| model.drive(name))
        .transpose()?;
    let wanted = options
        .devices
        .iter()
        .map(|name| disk_name(name))
        .collect_vec();
    let history = History::open(&options.input)?;
    let is_live = history.is_live();
    let (mut printer, mut timeline) = (Printer::new(options.format), Timeline::default());
    // Every device of the input, and for the wanted ones a tracker with the last report that it saw.
    let mut devices = BTreeMap::new();
    let mut warnings = BTreeSet::new();
    history.read(&mut |reading, identity| {
        let device = reading.device;
        if !devices.contains_key(device) {
            ensure!(
                devices.len() < MAX_DEVICES,
                "it has more than the limit of {MAX_DEVICES} devices"
            );
            let drive = forced.or_else(|| model.drive_for(device, identity));
            let is_wanted = wanted.is_empty() || wanted.iter().any(|name| name == device);
            let judge = is_wanted.then_some(Judge { model, drive });
            let warning = judge.and_then(|judge| judge.warning(device, reading.kernel));
            if let Some(warning) = warning.filter(|warning| warnings.insert(warning.clone())) {
                eprintln!("warning: {warning}");
            }
            devices.insert(
                device.to_owned(),
                judge.map(|judge| (Tracker::new(judge), 0)),
            );
        }
        let Some(Some((tracker, last_report))) = devices.get_mut(device) else {
            return Ok(());
        };
        if std::mem::replace(last_report, reading.report) + 1 != reading.report {
            tracker.start_afresh();
        }
        let number = reading.report.to_string();
        let line = Line {
            time: reading.time.unwrap_or(&number),
            device,
            statistics: Some(reading.activity.statistics()),
            verdict: tracker.next(&reading.activity),
        };
        if out.is_some() {
            timeline.add(reading.report, &line);
        }
        printer.print(&PrintedLine::new(&line))?;
        if is_live { printer.flush() } else { Ok(()) }
    })?;
    printer.flush()?;

    let found = devices.keys().join(", ");
    for name in &wanted {
        ensure!(
            devices.contains_key(name),
            "the input has no device `{name}`; it has {found:.300}"
        );
    }
    if let ([drive], [], 2..) = (&model.drives[..], &wanted[..], devices.len()) {
        eprintln!(
            "warning: every device ({found:.300}) was judged as {}; --device NAME picks those of that kind",
            drive.name
        );
    }
    if let Some(out) = out {
        eprintln!("Report: {}", timeline.page().write(&out)?.display());
    }
    Ok(())
}

/// What a history calls the device that a user calls `name`.
fn disk_name(name: &str) -> String {
    let name = name.trim_start_matches("/dev/");
    ssdwall_kernel::multipath_head(name).unwrap_or(name.to_owned())
}
