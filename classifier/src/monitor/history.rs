//! Saved statistics of any kind, as one stream of readings.

use core::fmt::NumBuffer;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssdwall_history::{History, Input, MAX_DEVICES, QueryOptions, REMEDY, Reading, is_called};
use ssdwall_input::{MAX_TEXT_BYTES, Source};

use super::spool::Numbered;
use crate::model::{DeviceFacts, Identity};

/// Which part of a history is read.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct HistoryOptions {
    /// Only these devices of a log, or drives of a dataset
    #[arg(long = "device", value_name = "NAME", value_delimiter = ',')]
    pub(super) devices: Vec<String>,
    #[command(flatten)]
    query: QueryOptions,
}

pub(super) enum Event<'a> {
    /// A wanted device, before its first reading. Devices are numbered in this order.
    Device(DeviceFacts<'a>),
    Reading(Numbered<'a>),
}

/// Several histories, such as one from each host.
pub(super) struct Histories {
    /// Each with what the names of its devices begin with.
    all: Vec<(String, Recording)>,
    wanted: Vec<String>,
}

impl Histories {
    pub(super) fn open(inputs: &[PathBuf], options: &HistoryOptions) -> Result<Self> {
        options.query.check(inputs)?;
        let (mut all, mut logs) = (Vec::new(), Vec::new());
        let stems = inputs.iter().unique().map(|path| ssdwall_input::stem(path));
        let is_told_by_stem = stems.clone().all_unique();
        for (path, stem) in inputs.iter().unique().zip(stems) {
            match Recording::open(path, &options.query)? {
                Recording::Log(history) => logs.push(history),
                samples if is_told_by_stem => all.push((stem + ":", samples)),
                samples => all.push((format!("{}:", path.display()), samples)),
            }
        }
        let logs = History::join(logs).into_iter();
        all.extend(logs.map(|log| (format!("{}:", log.stem), Recording::Log(log))));
        if let [(prefix, _)] = &mut all[..] {
            prefix.clear();
        }
        let disk = |name: &String| {
            let name = name.trim_start_matches("/dev/");
            ssdwall_kernel::multipath_head(name).unwrap_or(name.to_owned())
        };
        Ok(Self {
            all,
            wanted: options.devices.iter().map(disk).collect(),
        })
    }

    /// Whether one of them may still be growing.
    pub(super) fn is_live(&self) -> bool {
        let mut all = self.all.iter();
        all.any(|(_, recording)| matches!(recording, Recording::Log(log) if log.is_live()))
    }

    pub(super) fn read(self, take: &mut dyn FnMut(Event) -> Result<()>) -> Result<()> {
        let (mut found, mut count) = (Vec::new(), 0);
        for (prefix, recording) in self.all {
            let mut numbers = HashMap::<String, Option<usize>>::new();
            recording.read(&mut |reading, identity| {
                let number = match numbers.get(reading.device) {
                    Some(&number) => number,
                    None => {
                        ensure!(
                            found.len() < MAX_DEVICES,
                            "it has more than the limit of {MAX_DEVICES} devices"
                        );
                        let name = format!("{prefix}{}", reading.device);
                        let is_wanted = self.wanted.is_empty()
                            || self.wanted.iter().any(|wanted| is_called(&name, wanted));
                        let number = is_wanted.then_some(count);
                        if is_wanted {
                            take(Event::Device(DeviceFacts {
                                name: &name,
                                host: reading.host,
                                identity,
                                kernel: reading.kernel,
                            }))?;
                            count += 1;
                        }
                        found.push(name);
                        numbers.insert(reading.device.to_owned(), number);
                        number
                    }
                };
                let Some(device) = number else { return Ok(()) };
                let mut report = NumBuffer::new();
                let time = reading
                    .time
                    .unwrap_or_else(|| reading.report.format_into(&mut report));
                take(Event::Reading(Numbered {
                    device,
                    time,
                    begins_run: reading.begins_run,
                    activity: reading.activity,
                }))
            })?;
        }
        for wanted in &self.wanted {
            ensure!(
                found.iter().any(|name| is_called(name, wanted)),
                "the input has no device `{wanted}`; it has {:.300}",
                found.iter().join(", ")
            );
        }
        Ok(())
    }
}

/// Whether `path` holds a machine's statistics, and not a sweep's samples. Standard input is taken to.
pub fn is_log(path: &Path) -> bool {
    ssdwall_history::is_url(path)
        || path == Path::new("-")
        || !ssdwall_history::daily_files(path).is_empty()
        || (path.is_file()
            && Source::open(path).is_ok_and(|source| ssdwall_history::is_recorded(source.head())))
}

/// Takes a reading, and what its device told of itself.
type Visit<'a> = &'a mut dyn FnMut(Reading, Option<&Identity>) -> Result<()>;

enum Recording {
    /// A dataset, a folder of them, or a table like `labeled.csv`.
    Samples(PathBuf),
    /// Such a table in a pipe.
    PipedSamples(Source),
    Log(History),
}

impl Recording {
    fn open(path: &Path, query: &QueryOptions) -> Result<Self> {
        if path.is_dir() && !is_log(path) {
            ensure!(
                path.read_dir()
                    .is_ok_and(|mut entries| entries.next().is_some()),
                "{} is empty. If it is sar's folder, have sysstat collect statistics, with `-S DISK`",
                path.display()
            );
            return Ok(Self::Samples(path.to_owned()));
        }
        let source = match ssdwall_history::open(path, query)? {
            Input::History(history) => return Ok(Self::Log(history)),
            Input::Queried(results) => bail!(
                "{} lacks node_exporter's {}. Give the server's URL, or save the query \
                 {{__name__=~\"node_disk_.+\"}}[1d], or join the results of several queries with `cat`",
                results.name,
                results.lacking().join(", ")
            ),
            Input::Other(source) => source,
        };
        let letters = source
            .head()
            .iter()
            .filter(|byte| byte.is_ascii_alphabetic());
        let letters: String = letters
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect();
        // Samples have the column `bytes_per_s`, however that is spelt.
        ensure!(
            letters.contains("bytespers"),
            "{} holds no statistics of disks from iostat, sar or Prometheus, and no samples of a sweep: {REMEDY}",
            source.name
        );
        Ok(match source.stored_bytes {
            Some(_) => Self::Samples(path.to_owned()),
            None => Self::PipedSamples(source),
        })
    }

    fn read(self, visit: Visit) -> Result<()> {
        match self {
            Self::Samples(path) => read_samples(path, visit),
            Self::PipedSamples(mut source) => {
                let mut copy = tempfile::NamedTempFile::new()?;
                io::copy(
                    &mut io::Read::take(&mut source, MAX_TEXT_BYTES + 1),
                    &mut copy,
                )?;
                read_samples(copy.path().to_owned(), visit)
                    .with_context(|| format!("cannot use {}", source.name))
            }
            Self::Log(history) => history.read(|reading| visit(reading, None)),
        }
    }
}

fn read_samples(path: PathBuf, visit: Visit) -> Result<()> {
    let mut report = 0;
    for drive in labeler::read_samples(std::slice::from_ref(&path))? {
        let manifest = &drive.dataset.manifest;
        let identity = Identity::of(manifest);
        for (_, run) in &drive.labeled().chunk_by(|sample| sample.point.clone()) {
            for (index, sample) in run.enumerate() {
                report += 1;
                let reading = Reading {
                    report,
                    time: Some(&sample.time_s.to_string()),
                    host: None,
                    kernel: manifest.kernel_version.as_deref(),
                    device: &drive.name,
                    begins_run: index == 0,
                    activity: sample.statistics.activity(),
                };
                visit(reading, identity.as_ref())?;
            }
        }
    }
    ensure!(report > 0, "{} holds no samples", path.display());
    Ok(())
}
