//! Turns any input into series: a trace, a table or a history of disks; plain or compressed.

mod history;
mod options;
mod regular;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_history::{History, Input};
use ssdwall_input::Source;

use crate::selection::Selection;
use crate::series::Series;
use crate::time::SECOND;
use crate::trace::{self, Dialect};
pub use options::{InputOptions, Repeats, TableOptions, ValueKind};
use regular::{MAX_TABLE_POINTS, TimedValues};

/// Stands between a file's stem and the name of one of its series.
const JOINER: char = ':';

/// A series' name without its file's stem; all of it if the file held no other series.
pub fn name_in_file(name: &str) -> &str {
    name.split_once(JOINER).map_or(name, |(_, name)| name)
}

/// Whether `wanted` is a `label` such as `db1:sda/read`, or a whole part of it.
fn is_named(label: &str, wanted: &str) -> bool {
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|c| "/:".contains(c));
    label.match_indices(wanted).any(|(at, _)| {
        is_edge(label[..at].chars().next_back())
            && is_edge(label[at + wanted.len()..].chars().next())
    })
}

/// The tables and histories that were read, and the series that they hold.
#[derive(Default)]
struct Offered {
    places: Vec<String>,
    labels: Vec<String>,
}

impl InputOptions {
    /// Reads the series of all `paths`, and tells on stderr what it found. `-` is standard input.
    pub fn read_all(&self, paths: &[PathBuf]) -> Result<Vec<Series>> {
        self.read_with(paths, SECOND)
    }

    /// As [`Self::read_all`], with another default for the interval of a trace.
    pub fn read_with(&self, paths: &[PathBuf], trace_interval: i64) -> Result<Vec<Series>> {
        let stems = paths.iter().map(|path| ssdwall_input::stem(path)).counts();
        self.query.check(paths)?;
        let (mut all, mut histories, mut offered) = (Vec::new(), Vec::new(), Offered::default());
        for path in paths {
            let stem = ssdwall_input::stem(path);
            let name = match stems[&stem] {
                1 => stem,
                _ => ssdwall_history::shown(path),
            };
            let own = self.for_input(&name);
            let found = match ssdwall_history::open(path, &self.query)? {
                Input::History(history) => {
                    histories.push(history);
                    continue;
                }
                Input::Queried(results) => {
                    let place = results.name.clone();
                    own.choose(
                        history::queried(results, &own)?,
                        &name,
                        &place,
                        &mut offered,
                    )?
                }
                Input::Other(source) => own.read(source, &name, trace_interval, &mut offered)?,
            };
            all.extend(with_notes_told(found, &name));
        }
        for history in History::join(histories) {
            let (mut name, place) = (history.stem.clone(), history.name.clone());
            if all
                .iter()
                .any(|series| series.name.split(JOINER).next() == Some(&name))
            {
                name.clone_from(&place);
            }
            let own = self.for_input(&name);
            let found = own.choose(history::read(history, &own)?, &name, &place, &mut offered)?;
            all.extend(with_notes_told(found, &name));
        }
        for wanted in self.series.iter().filter(|_| !offered.labels.is_empty()) {
            ensure!(
                all.iter().any(|series| series.name == *wanted)
                    || offered.labels.iter().any(|label| is_named(label, wanted)),
                "{:.300} has no series `{wanted}`, only {:.300}",
                offered.places.join(", "),
                offered.labels.iter().unique().join(", ")
            );
        }
        let twice = all.iter().map(|series| &series.name).duplicates().next();
        ensure!(
            twice.is_none(),
            "the series {} is given twice",
            twice.map_or("", String::as_str)
        );
        Ok(all)
    }

    /// These options for the input `name`, whose series may also be asked for by their full names.
    fn for_input(&self, name: &str) -> Self {
        let within =
            |wanted: &String| Some(wanted.strip_prefix(name)?.strip_prefix(JOINER)?.to_owned());
        let mut own = self.clone();
        own.series.extend(self.series.iter().filter_map(within));
        own
    }

    fn read(
        &self,
        mut source: Source,
        name: &str,
        trace_interval: i64,
        offered: &mut Offered,
    ) -> Result<Vec<Series>> {
        source.fill_head()?;
        let place = source.name.clone();
        let is_parquet = table::is_parquet(source.head());
        ensure!(!source.head().trim_ascii().is_empty(), "{place} is empty");
        ensure!(
            is_parquet || !source.head().contains(&0),
            "{place} is neither text nor Parquet; unpack a tar archive, and pass blktrace's own files through blkparse"
        );
        let names_columns = !self.table.time_column.is_empty()
            || !self.table.value_column.is_empty()
            || self.table.size_column.is_some();
        let dialect = match self.trace.format {
            Some(format) => Some(Dialect::of(format, source.head())),
            None if is_parquet || names_columns => None,
            None => Dialect::detect(source.head()).context(place.clone())?,
        };
        if let Some(dialect) = dialect {
            let interval = self.interval.unwrap_or(trace_interval);
            let series = trace::read(name, source, dialect, interval, self.time_unit, &self.trace)
                .context(place.clone())?;
            eprintln!("Read {place}: {}.", dialect.describe(self.time_unit));
            return Ok(vec![Series {
                profile: series.profile.with(self.profile),
                ..series
            }]);
        }
        ensure!(
            self.trace.selection == Selection::default(),
            "{place} is not recognised as a trace, and --unit and --direction apply only to traces; name its \
             --format, or use --series"
        );
        self.choose(table::read(source, self)?, name, &place, offered)
    }

    /// Whether `--series` is absent, or names the series with this `label`.
    fn wants(&self, label: &str) -> bool {
        self.series.is_empty() || self.series.iter().any(|wanted| is_named(label, wanted))
    }

    /// Makes series of the wanted tracks of a file.
    fn choose(
        &self,
        mut tracks: Vec<TimedValues>,
        name: &str,
        place: &str,
        offered: &mut Offered,
    ) -> Result<Vec<Series>> {
        let are_several = tracks.len() > 1;
        offered.places.push(place.to_owned());
        offered
            .labels
            .extend(tracks.iter().map(|track| track.label.clone()));
        tracks.retain(|track| self.wants(&track.label));
        let (is_any_wanted, mut all, mut points) = (!tracks.is_empty(), Vec::new(), 0);
        for track in tracks {
            let (name, own_place) = match are_several {
                true => (
                    format!("{name}{JOINER}{}", track.label),
                    format!("{place}, series {}", track.label),
                ),
                false => (name.to_owned(), place.to_owned()),
            };
            if are_several
                && track
                    .points
                    .iter()
                    .filter(|point| !point.1.is_nan())
                    .nth(1)
                    .is_none()
            {
                eprintln!("warning: {own_place}: left out, since it has fewer than two values");
                continue;
            }
            let series = Series {
                label: track.label.clone(),
                ..track.into_series(&name, self).context(own_place)?
            };
            points += series.values.len();
            ensure!(
                points <= MAX_TABLE_POINTS,
                "{place} holds more than the limit of {MAX_TABLE_POINTS} points, gaps included; choose fewer series \
                 with --series"
            );
            all.push(series);
        }
        ensure!(
            !all.is_empty() || (!is_any_wanted && !self.series.is_empty()),
            "{place} has no series with two values"
        );
        Ok(all)
    }
}

/// Prints the notes on one input's series, and those that all of them have only once.
fn with_notes_told(found: Vec<Series>, name: &str) -> Vec<Series> {
    let is_common = |note: &&String| found.iter().all(|series| series.notes.contains(note));
    for note in found
        .iter()
        .take(1)
        .flat_map(|series| &series.notes)
        .filter(is_common)
    {
        eprintln!("{name}: {note}");
    }
    for series in &found {
        for note in series.notes.iter().filter(|note| !is_common(note)) {
            eprintln!("{}: {note}", series.name);
        }
    }
    found
}
