//! Saved statistics of any kind, as one stream of readings.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_input::{MAX_TEXT_BYTES, Source};
use ssdwall_kernel::{Reading, iostat};

use super::spool::Numbered;
use crate::model::Identity;

/// The most devices in all histories together.
const MAX_DEVICES: usize = 100_000;

/// Which part of a history is read.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct HistoryOptions {
    /// Only these devices of a log, or drives of a dataset
    #[arg(long = "device", value_name = "NAME", value_delimiter = ',')]
    pub(super) devices: Vec<String>,
}

pub(super) enum Event<'a> {
    /// A wanted device, before its first reading. Devices are numbered in this order.
    Device {
        name: &'a str,
        identity: Option<&'a Identity>,
        kernel: Option<&'a str>,
    },
    Reading(Numbered<'a>),
}

/// Several histories, such as one from each host.
pub(super) struct Histories {
    /// Each with what the names of its devices begin with.
    all: Vec<(String, History)>,
    wanted: Vec<String>,
}

impl Histories {
    pub(super) fn open(inputs: &[PathBuf], options: &HistoryOptions) -> Result<Self> {
        let is_told_by_stem = inputs
            .iter()
            .map(|path| ssdwall_input::stem(path))
            .all_unique();
        let open = |path: &PathBuf| {
            let history = History::open(path)?;
            let prefix = match inputs.len() {
                1 => String::new(),
                _ if is_told_by_stem => format!("{}:", ssdwall_input::stem(path)),
                _ => format!("{}:", path.display()),
            };
            anyhow::Ok((prefix, history))
        };
        let disk = |name: &String| {
            let name = name.trim_start_matches("/dev/");
            ssdwall_kernel::multipath_head(name).unwrap_or(name.to_owned())
        };
        Ok(Self {
            all: inputs.iter().unique().map(open).try_collect()?,
            wanted: options.devices.iter().map(disk).collect(),
        })
    }

    /// Whether one of them may still be growing.
    pub(super) fn is_live(&self) -> bool {
        self.all.iter().any(|(_, history)| history.is_live())
    }

    pub(super) fn read(self, take: &mut dyn FnMut(Event) -> Result<()>) -> Result<()> {
        let (mut found, mut count) = (Vec::new(), 0);
        // A name picks a device on every host, or with its host's name on that one.
        let is_called = |name: &str, wanted: &str| {
            name == wanted
                || name
                    .strip_suffix(wanted)
                    .is_some_and(|host| host.ends_with(':'))
        };
        for (prefix, history) in self.all {
            let mut numbers = HashMap::<String, Option<usize>>::new();
            history.read(&mut |reading, identity, begins_run| {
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
                            take(Event::Device {
                                name: &name,
                                identity,
                                kernel: reading.kernel,
                            })?;
                            count += 1;
                        }
                        found.push(name);
                        numbers.insert(reading.device.to_owned(), number);
                        number
                    }
                };
                let Some(device) = number else { return Ok(()) };
                let mut report = itoa::Buffer::new();
                let time = reading
                    .time
                    .unwrap_or_else(|| report.format(reading.report));
                take(Event::Reading(Numbered {
                    device,
                    time,
                    begins_run,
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

/// Whether `path` holds a machine's statistics, and not a sweep's samples. A pipe is not looked into.
pub fn is_log(path: &Path) -> bool {
    let is_recorded = |source: &Source| {
        let head = String::from_utf8_lossy(source.head());
        ["%util", "\"sysstat\""]
            .iter()
            .any(|mark| head.contains(mark))
    };
    path.is_file()
        && matches!(History::open(path), Ok(History::Log(source)) if is_recorded(&source))
}

/// Takes a reading, what its device told of itself, and whether it follows a break.
type Visit<'a> = &'a mut dyn FnMut(Reading, Option<&Identity>, bool) -> Result<()>;

enum History {
    /// A dataset, a folder of them, or a table like `labeled.csv`.
    Samples(PathBuf),
    /// Such a table in a pipe.
    PipedSamples(Source),
    Log(Source),
}

impl History {
    fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Samples(path.to_owned()));
        }
        let source = Source::open(path)?;
        let letters = source
            .head()
            .iter()
            .filter(|byte| byte.is_ascii_alphabetic());
        let letters: String = letters
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect();
        // No log has the column `bytes_per_s`, however that is spelt.
        Ok(match (letters.contains("bytespers"), source.stored_bytes) {
            (true, Some(_)) => Self::Samples(path.to_owned()),
            (true, None) => Self::PipedSamples(source),
            (false, _) => Self::Log(source),
        })
    }

    /// Whether it may still be growing.
    fn is_live(&self) -> bool {
        matches!(self, Self::Log(source) if source.stored_bytes.is_none())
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
            Self::Log(mut source) => {
                iostat::read(&mut source, |reading| visit(reading, None, false))
                    .with_context(|| format!("cannot use {} as an iostat log", source.name))
            }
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
                    kernel: manifest.kernel_version.as_deref(),
                    device: &drive.name,
                    activity: sample.statistics.activity(),
                };
                visit(reading, identity.as_ref(), index == 0)?;
            }
        }
    }
    ensure!(report > 0, "{} holds no samples", path.display());
    Ok(())
}
