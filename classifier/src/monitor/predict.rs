//! `ssd-classifier predict`: verdicts on saved statistics.

use anyhow::Result;
use itertools::Itertools;
use ssdwall_cli::{Format, Printer};
use ssdwall_output::{Folder, REPORT_FILE, Results};
use std::path::PathBuf;

use super::fleet::{Fleet, ModelOptions};
use super::history::{Event, Histories, HistoryOptions};
use super::page::page;
use super::row::{Line, PrintedLine};
use super::spool::{Numbered, Spool};
use super::summary::{self, Summary};
use super::timeline::Timeline;
use super::tracker::Tracker;
use crate::model::Prior;

/// The ranking that follows the rows shows this many devices.
const MOST_RANKED: usize = 20;

/// Judge saved statistics: was each disk saturated, and how much room did it have?
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  iostat -x -t 1 600 > iostat.log\n  ssd-classifier predict iostat.log --summary --out \
        timeline"
)]
pub struct Options {
    /// Logs of `iostat -x`, sar's output or files, a Prometheus URL or its saved results, dataset folders, or tables
    /// like labeled.csv; - is standard input
    #[arg(default_value = "-", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    history: HistoryOptions,
    /// Print one row for each device, the fullest first, and not one for each sample
    #[arg(long)]
    summary: bool,
    /// How rows are printed [default: csv; with --summary, table]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Also write a page, report.html, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// Prints a verdict on each sample.
pub fn run(options: &Options) -> Result<()> {
    let claim = |dir| Folder::claim(dir, Results::History, &[REPORT_FILE], &options.inputs);
    let out = options.out.as_deref().map(claim).transpose()?;
    let prior = options.model.read()?;
    let histories = Histories::open(&options.inputs, &options.history)?;
    // A summary comes at the end anyway, so it can wait for hindsight.
    let is_live = histories.is_live() && !options.summary;
    let format = options.format.unwrap_or(if options.summary {
        Format::Table
    } else {
        Format::Csv
    });
    let mut job = Job {
        options,
        fleet: Fleet::new(&prior, &options.model)?,
        trackers: Vec::new(),
        results: Vec::new(),
        printer: Printer::new(format),
        // A sweep's limits need no hindsight, and a running iostat cannot wait for it.
        spool: (matches!(prior, Prior::Learned(_)) && !is_live).then(Spool::default),
    };
    histories.read(&mut |event| {
        job.take(event)?;
        if is_live { job.printer.flush() } else { Ok(()) }
    })?;
    job.judge_spooled()?;
    let Job {
        mut results,
        mut printer,
        ..
    } = job;
    printer.flush()?;

    if let (Prior::Swept(model), 2.., true) =
        (&prior, results.len(), options.history.devices.is_empty())
        && let [drive] = &model.drives[..]
    {
        let found = results
            .iter()
            .map(|(summary, _)| &summary.device)
            .join(", ");
        eprintln!(
            "warning: every device ({found:.300}) was judged as {}; --device NAME picks those of that kind",
            drive.name
        );
    }
    summary::fullest_first(&mut results, |(summary, _)| summary);
    let summaries = results.iter().map(|(summary, _)| summary);
    match (options.summary, format) {
        (true, Format::Table) => print!("{}", summary::table(summaries)),
        (true, _) => summaries
            .into_iter()
            .try_for_each(|summary| printer.print(&summary.rank()))?,
        (false, _) if results.len() > 1 => {
            eprint!("\n{}", summary::table(summaries.take(MOST_RANKED)))
        }
        (false, _) => {}
    }
    printer.flush()?;
    if let Some((fullest, _)) = results.first() {
        eprintln!("{}", fullest.finding());
    }
    if let Some(out) = out {
        eprintln!("Report: {}", page(&results).write(&out)?.display());
    }
    Ok(())
}

struct Job<'a> {
    options: &'a Options,
    fleet: Fleet<'a>,
    /// Both by the device's number.
    trackers: Vec<Tracker<'a>>,
    results: Vec<(Summary, Timeline)>,
    printer: Printer,
    /// The readings that wait until all have been learned from.
    spool: Option<Spool>,
}

impl Job<'_> {
    fn take(&mut self, event: Event) -> Result<()> {
        match (event, &mut self.spool) {
            (Event::Device(device), _) => {
                self.trackers.push(self.fleet.track(&device));
                self.results
                    .push((Summary::new(device.name), Timeline::default()));
            }
            (Event::Reading(reading), None) => self.judge(reading)?,
            (Event::Reading(reading), Some(spool)) => {
                let tracker = &mut self.trackers[reading.device];
                if reading.begins_run {
                    tracker.start_afresh();
                }
                tracker.preview(&reading.activity);
                spool.push(reading);
                if spool.is_full() {
                    self.judge_spooled()?;
                }
            }
        }
        Ok(())
    }

    fn judge_spooled(&mut self) -> Result<()> {
        let spool = self.spool.take().unwrap_or_default();
        spool.iter().try_for_each(|reading| self.judge(reading))?;
        self.trackers.iter_mut().for_each(Tracker::end_hindsight);
        Ok(())
    }

    fn judge(&mut self, reading: Numbered) -> Result<()> {
        let (tracker, (summary, timeline)) = (
            &mut self.trackers[reading.device],
            &mut self.results[reading.device],
        );
        if reading.begins_run {
            tracker.start_afresh();
            summary.start_afresh();
        }
        let line = Line {
            time: reading.time,
            device: "",
            activity: Some(reading.activity),
            verdict: tracker.next(&reading.activity),
        };
        self.fleet.check_fit(&summary.device, tracker);
        summary.add(&line);
        if self.options.out.is_some() {
            timeline.add(&line);
        }
        match self.options.summary {
            true => Ok(()),
            false => self.printer.print(&PrintedLine::new(&Line {
                device: &summary.device,
                ..line
            })),
        }
    }
}
