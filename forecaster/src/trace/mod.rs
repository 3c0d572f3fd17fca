//! Block traces, summed into a series as they stream by.

mod cursor;
mod detect;
mod format;
mod options;
mod parser;
mod stream;
mod tally;

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssdwall_kernel::Activity;

use crate::selection::{Directions, UnitNumber};
use crate::series::{LoadProfile, Measure, Requests, Series, StoredReading};
use crate::time::{self, Grid, SECOND, TimeUnit};
pub use detect::Dialect;
use format::Field;
pub use format::Format;
pub use options::{Action, TraceOptions};
use parser::Parser;
use tally::{Runs, Tally, Totals};

/// The paper counts arrivals in this many bins.
const ARRIVAL_BINS: usize = 1_000;

/// Sums the trace in `source` per `interval`, in nanoseconds.
pub fn read(
    name: &str,
    source: impl Read + Send,
    dialect: Dialect,
    interval: i64,
    time_unit: Option<TimeUnit>,
    options: &TraceOptions,
) -> Result<Series> {
    let layout = dialect.format.layout();
    let tick = time_unit.map(TimeUnit::nanoseconds).or(layout.tick).context(
        "DiskSim traces count time in milliseconds and MQSim's in nanoseconds, and the file does not say which; \
         give --time-unit ms or --time-unit ns",
    )?;
    let is_coarse = dialect.format == Format::Tencent && interval % tick != 0;
    ensure!(
        !is_coarse,
        "Tencent traces count whole seconds, so --interval must be whole seconds too"
    );
    if layout.has(Field::Rate) {
        let other_log = name
            .split(['_', '.'])
            .skip(1)
            .find(|word| ["iops", "lat", "clat", "slat"].contains(word));
        if let (Some(kind), None) = (other_log, options.format) {
            bail!(
                "by its name this is fio's {kind} log; give the one from --write_bw_log, or --format fio if it is that"
            );
        }
        ensure!(
            options.selection.unit.is_none(),
            "a fio log has no units; leave out --unit"
        );
    }
    let parser = Parser {
        format: dialect.format,
        separator: dialect.separator,
        tick,
        action: options.action as u8,
    };
    let runs = || Runs::new(interval, options.selection);
    let (tally, cut_short) = stream::tally(source, dialect.preamble, &parser, runs)?;
    let mut series = into_series(name, tally, interval, &parser, options)?;
    if cut_short {
        series
            .notes
            .push("the last line breaks off, and was left out".into());
    }
    Ok(series)
}

fn into_series(
    name: &str,
    mut tally: Tally,
    interval: i64,
    parser: &Parser,
    options: &TraceOptions,
) -> Result<Series> {
    let mut whole = Totals::default();
    tally.intervals.iter().for_each(|totals| whole.add(totals));
    let (requests, bytes) = (whole.requests, whole.bytes as f64);
    if requests == 0 {
        check_selection(&tally, parser, options)?;
    }
    // A trace whose clock starts with it was idle until its first request. One cut from a longer trace was not.
    if tally.first * interval < 60 * SECOND {
        tally.reach(0)?;
    }
    tally.intervals.pop_back();
    ensure!(
        !tally.intervals.is_empty(),
        "the trace ends within its first interval of {}; lower --interval",
        time::span(interval)
    );

    let Tally {
        first,
        intervals,
        counts,
    } = tally;
    let stretch = intervals.len().div_ceil(ARRIVAL_BINS);
    let stretches = intervals
        .iter()
        .map(|totals| totals.requests)
        .chunks(stretch);
    let arrivals = stretches
        .into_iter()
        .map(Iterator::sum)
        .take(intervals.len() / stretch)
        .collect();
    let values = intervals.iter().map(|totals| match options.measure {
        Measure::Bytes => totals.bytes as f64,
        Measure::Requests => totals.requests as f64,
    });
    let mut series = Series::new(
        name,
        Grid {
            start: first * interval,
            interval,
            as_dates: false,
        },
        values.collect(),
    );
    series.profile = LoadProfile {
        unit: Some(options.measure.per(interval)),
        request_bytes: (requests > 0).then(|| bytes / requests as f64),
        read_ratio: match requests {
            0 => (bytes > 0.0).then(|| whole.read_bytes as f64 / bytes),
            _ => Some(whole.read_requests as f64 / requests as f64),
        },
        is_from_disks: false,
    };
    if options.keeps_readings && requests > 0 {
        let reading = |(index, totals): (usize, &Totals)| {
            let activity = Activity {
                traffic: totals.traffic(series.grid.seconds()),
                ..Activity::default()
            };
            StoredReading::new(series.grid.time(index), &activity)
        };
        series.readings = intervals.iter().enumerate().map(reading).collect();
    }
    series.requests = (requests > 0).then(|| Requests {
        sizes: counts.sizes.into(),
        arrivals,
        stretch,
    });
    series.selection = Some(options.selection);
    series.notes.push(format!(
        "{} {} records; {}",
        counts.records,
        parser.format.layout().name,
        options.selection
    ));
    if counts.early > 0 {
        let early = counts.early;
        series.notes.push(format!(
            "left out {early} record(s) from just before time 0"
        ));
    }
    Ok(series)
}

/// Explains a trace in which no request counted, where a flag is the likely cause.
fn check_selection(tally: &Tally, parser: &Parser, options: &TraceOptions) -> Result<()> {
    let has_events = parser.format.layout().has(Field::Event);
    if parser.format.layout().has(Field::Rate) {
        ensure!(
            options.measure == Measure::Bytes,
            "this fio log holds mean bandwidths, not requests; leave out --measure"
        );
    } else if options.selection.unit.is_some() && !tally.counts.other_units.is_empty() {
        bail!(
            "no request matches --unit and --direction; other units include {}",
            tally
                .counts
                .other_units
                .iter()
                .map(|&unit| UnitNumber(unit))
                .join(" ")
        );
    } else if has_events && options.selection.direction == Directions::Both {
        bail!(
            "no read or write has the action {:?}; choose another with --action",
            options.action
        );
    }
    Ok(())
}
