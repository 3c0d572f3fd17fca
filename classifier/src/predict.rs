//! `ssd-classifier predict`: verdicts on a dataset or a saved iostat log.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_cli::{Format, Printer};
use ssdwall_dataset::Labeled;
use ssdwall_kernel::iostat;
use ssdwall_output::{Folder, REPORT_FILE, Results};

use crate::input::{self, Source};
use crate::model::{Identity, Judge, Model};
use crate::output::{Line, Record};
use crate::report::Timeline;
use crate::verdict::Tracker;

/// Enough of an input's start to hold a table's header.
const START_BYTES: usize = 1 << 16;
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
    let model = Model::read(&options.model)?;
    let mut job = Job {
        options,
        model: &model,
        forced: options
            .drive
            .as_ref()
            .map(|name| model.judge_as(name))
            .transpose()?,
        printer: Printer::new(options.format),
        timeline: options.out.as_ref().map(|_| Timeline::default()),
        found: BTreeSet::new(),
        warnings: BTreeSet::new(),
    };
    let input = options.input.as_path();
    if input.is_dir() {
        job.datasets(input)?;
    } else if input == Path::new("-") {
        job.stream("standard input", io::stdin().lock(), None)?;
    } else {
        let file = File::open(input).with_context(|| format!("cannot read {}", input.display()))?;
        job.stream(
            &input.display().to_string(),
            file,
            input.is_file().then_some(input),
        )?;
    }
    job.finish(out.as_ref())
}

struct Job<'a> {
    options: &'a Options,
    model: &'a Model,
    forced: Option<Judge<'a>>,
    printer: Printer,
    timeline: Option<Timeline>,
    /// Every device in the input, wanted or not.
    found: BTreeSet<String>,
    warnings: BTreeSet<String>,
}

impl<'a> Job<'a> {
    /// Reads a table or a log from `input`, which is a pipe unless it has a `file`.
    fn stream(&mut self, name: &str, mut input: impl Read, file: Option<&Path>) -> Result<()> {
        // One read, which does not wait for a running iostat to fill the buffer.
        let mut start = vec![0; START_BYTES];
        let length = input
            .read(&mut start)
            .with_context(|| format!("cannot read {name}"))?;
        let input = start[..length].chain(input);
        match file {
            _ if !input::is_table(&start[..length]) => self
                .log(input, file.is_none())
                .with_context(|| format!("cannot use {name} as an iostat log")),
            Some(file) => self.datasets(file),
            None => {
                let mut copy = tempfile::NamedTempFile::new()?;
                io::copy(
                    &mut input.take(ssdwall_input::MAX_TEXT_BYTES + 1),
                    &mut copy,
                )?;
                self.datasets(copy.path())
                    .with_context(|| format!("cannot use {name}"))
            }
        }
    }

    fn log(&mut self, log: impl Read, is_live: bool) -> Result<()> {
        let mut trackers = BTreeMap::new();
        iostat::read(log, |reading| {
            if !trackers.contains_key(reading.device) {
                ensure!(
                    trackers.len() < MAX_DEVICES,
                    "it has more than the limit of {MAX_DEVICES} devices"
                );
                let judge = self.judge(reading.device, None, reading.kernel);
                trackers.insert(reading.device.to_owned(), judge.map(Tracker::new));
            }
            let Some(Some(tracker)) = trackers.get_mut(reading.device) else {
                return Ok(());
            };
            let number = reading.report.to_string();
            let (time, verdict) = (
                reading.time.unwrap_or(&number),
                tracker.recorded(&reading.statistics),
            );
            self.emit(
                reading.report,
                &Line {
                    time,
                    device: reading.device,
                    statistics: Some(reading.statistics),
                    verdict,
                },
            )?;
            if is_live {
                self.printer.flush()?;
            }
            Ok(())
        })
    }

    fn datasets(&mut self, path: &Path) -> Result<()> {
        let (sources, _) = input::read(&[path.to_owned()])?;
        ensure!(
            sources.iter().any(|source| !source.samples.is_empty()),
            "{} holds no samples",
            path.display()
        );
        for Source {
            name,
            manifest,
            samples,
            ..
        } in &sources
        {
            let identity = manifest.as_ref().and_then(Identity::of);
            let kernel = manifest
                .as_ref()
                .and_then(|manifest| manifest.kernel_version.as_deref());
            let Some(judge) = self.judge(name, identity.as_ref(), kernel) else {
                continue;
            };
            let mut positions = 1..;
            // Each point is a run of its own, to which the last one's verdict does not carry over.
            for run in samples.chunk_by(|a, b| a.point == b.point) {
                let mut tracker = Tracker::new(judge);
                for (
                    Labeled {
                        time_s, statistics, ..
                    },
                    position,
                ) in run.iter().zip(&mut positions)
                {
                    let verdict = tracker.recorded(statistics);
                    self.emit(
                        position,
                        &Line {
                            time: &time_s.to_string(),
                            device: name,
                            statistics: Some(*statistics),
                            verdict,
                        },
                    )?;
                }
            }
        }
        Ok(())
    }

    /// The judge for a device that is new in the input; `None` if it is not wanted.
    fn judge(
        &mut self,
        device: &str,
        identity: Option<&Identity>,
        kernel: Option<&str>,
    ) -> Option<Judge<'a>> {
        self.found.insert(device.to_owned());
        if !self.options.devices.is_empty() && !self.wanted().contains(&device) {
            return None;
        }
        let judge = self
            .forced
            .unwrap_or_else(|| self.model.judge_for(device, identity));
        if let Some(warning) = judge
            .warning(device, kernel)
            .filter(|warning| self.warnings.insert(warning.clone()))
        {
            eprintln!("warning: {warning}");
        }
        Some(judge)
    }

    fn wanted(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.options
            .devices
            .iter()
            .map(|name| name.trim_start_matches("/dev/"))
    }

    fn emit(&mut self, position: u64, line: &Line) -> Result<()> {
        if let Some(timeline) = &mut self.timeline {
            timeline.add(position, line);
        }
        self.printer.print(&Record::new(line))
    }

    fn finish(mut self, out: Option<&Folder>) -> Result<()> {
        self.printer.flush()?;
        let found = self.found.iter().join(", ");
        for name in self.wanted() {
            ensure!(
                self.found.contains(name),
                "the input has no device `{name}`; it has {found:.300}"
            );
        }
        if let ([drive], [], 2..) = (
            &self.model.drives[..],
            &self.options.devices[..],
            self.found.len(),
        ) {
            eprintln!(
                "warning: every device ({found:.300}) was judged as {}; --device NAME picks those of that kind",
                drive.name
            );
        }
        if let Some((timeline, out)) = self.timeline.zip(out) {
            eprintln!("Report: {}", timeline.page().write(out)?.display());
        }
        Ok(())
    }
}
