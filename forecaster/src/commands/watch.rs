//! `watch`: the paper's loop on a live device. Forecast, take in the truth, move on.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use forecaster_models::Forecast;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use ssdwall_cli::Column::{self, Number, Text};
use ssdwall_cli::{Format, Printer};
use ssdwall_kernel::{Interval, Sysfs};

use crate::live::Live;
use crate::model_file::{self, Trained};
use crate::options::{Length, ModelOptions, count};
use crate::outlook::Outlook;
use crate::report::amount;
use crate::selection::Directions;
use crate::series::{LoadProfile, Measure, Mix, Series, ValueUnit};
use crate::time::{self, Grid, SECOND};
use crate::wall::WallOptions;

/// The horizon, in points, unless the model's is shorter.
const DEFAULT_HORIZON: usize = 12;
/// The wall is that for the mix of about the last twenty intervals.
const MIX_FADE: f64 = 0.95;

/// Forecasts a live device's load, one row each interval
///
/// A row has the load of the interval that just ended, the forecast that was made for it, and the forecast
/// of the next. With --walls it also has the chance of reaching the wall within the horizon, and the typical wait.
/// Without --model, `auto` learns from the device as it runs, and forecasts start after about 60 intervals.
#[derive(clap::Args)]
#[command(mut_arg("value_unit", |arg| arg.help("The unit of the rows, such as MB/s or iops [default: the model's, or bytes in each interval]")))]
#[command(mut_arg("request_bytes", |arg| arg.help("The request size that the wall is taken at, such as 16k [default: the device's of late]")))]
#[command(mut_arg("read_ratio", |arg| arg.help("The share of reads that it is taken at [default: the device's of late]")))]
#[command(
    after_help = "Example:\n  ssd-forecaster watch nvme0n1 --horizon 1min --walls drive-a --format table"
)]
pub(super) struct Args {
    /// A block device by name or path, or a file on it
    device: PathBuf,
    /// The model.json from `train`, or its folder [default: learn while watching]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The time between rows [default: the model's, or 1s]
    #[arg(long, value_name = "TIME", value_parser = time::parse_interval)]
    interval: Option<i64>,
    /// Stop after this many rows
    #[arg(long, value_name = "N", value_parser = count(1..=u64::MAX))]
    count: Option<usize>,
    /// How rows are printed
    #[arg(long, value_enum, default_value_t = Format::Csv)]
    format: Format,
    /// How far to look for the wall: points, or a time such as 1min [default: 12]
    #[arg(long)]
    horizon: Option<Length>,
    #[command(flatten)]
    profile: LoadProfile,
    #[command(flatten)]
    wall: WallOptions,
    #[command(flatten)]
    learning: ModelOptions,
}

#[derive(Default, Serialize)]
struct Row {
    time: String,
    device: String,
    actual: f64,
    forecast: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    next_forecast: Option<f64>,
    wall: Option<f64>,
    chance: Option<f64>,
    seconds_to_wall: Option<f64>,
}

impl ssdwall_cli::Row for Row {
    const COLUMNS: &[Column] = &[
        Text("time", 0),
        Text("device", 0),
        Number("actual", 11),
        Number("forecast", 11),
        Number("lower", 11),
        Number("upper", 11),
        Number("next", 11),
        Number("wall", 11),
        Number("%chance", 0),
        Number("seconds to wall", 0),
    ];

    fn cells(&self) -> Vec<String> {
        let chance = self.chance.map(|chance| format!("{:.0}", 100.0 * chance));
        let wait = self.seconds_to_wall.map(ssdwall_report::significant);
        let loads = [
            Some(self.actual),
            self.forecast,
            self.lower,
            self.upper,
            self.next_forecast,
            self.wall,
        ];
        let figures = loads
            .map(|load| load.map(amount))
            .into_iter()
            .chain([chance, wait]);
        let names = [self.time.clone(), self.device.clone()].into_iter();
        names
            .chain(figures.map(|figure| figure.unwrap_or("-".into())))
            .collect()
    }
}

pub(super) fn run(args: &Args) -> Result<()> {
    let device = Sysfs::default().device(&args.device)?;
    device.ensure_counted()?;
    let drive = args.wall.read()?;
    let trained = args
        .model
        .as_deref()
        .map(|path| model_of(&model_file::read(path)?, &device.name))
        .transpose()?;
    let interval = args
        .interval
        .or(trained.as_ref().map(|trained| trained.grid.interval))
        .unwrap_or(SECOND);
    ensure!(
        interval >= SECOND / 100,
        "the kernel's counters cannot be followed faster than every 10ms; raise --interval"
    );
    let (mut live, unit) = start(args, &device.name, interval, trained.as_ref())?;
    drive
        .iter()
        .try_for_each(|drive| drive.check(&live.series))?;
    let direction = live.series.selection.unwrap_or_default().direction;
    eprintln!(
        "{}: loads are in {}",
        device.name,
        unit.label(&live.series.grid)
    );

    let mut out = Printer::new(args.format);
    let (mut mix, mut expected, mut told_gap) = (Mix::default(), None::<Forecast>, None);
    let step = Duration::from_nanos(interval.unsigned_abs());
    let mut before = device.snapshot()?;
    let mut due = before.taken;
    for _ in 0..args.count.unwrap_or(usize::MAX) {
        due += step;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        // Intervals that were slept through, or spent on a slow forecast, are gaps.
        while due + step <= Instant::now() {
            due += step;
            live.push(f64::NAN);
            expected = None;
        }
        let now = device.snapshot()?;
        let counted = now.since(&std::mem::replace(&mut before, now.clone()));
        if let Some(counted) = &counted {
            mix.fade(MIX_FADE);
            mix.add(
                counted.bytes() as f64,
                counted.requests() as f64,
                counted.reads as f64,
            );
        }
        let actual = counted.map_or(f64::NAN, |counted| {
            rate(&counted, unit, direction) / unit.rate(&live.series.grid)
        });
        live.push(actual);
        live.series.profile = LoadProfile {
            unit: Some(unit),
            ..mix.profile().with(args.profile)
        };
        // An idle device has no mix yet, and so no wall.
        let drive = drive
            .as_ref()
            .filter(|drive| drive.limit(&live.series).is_ok());
        let outlook = live.forecast(drive)?;
        out.print(&row(&live.series, expected, outlook.as_ref()))?;
        out.flush()?;
        expected = outlook.as_ref().map(|outlook| outlook.forecasts[0]);
        let gap = outlook.and_then(|outlook| outlook.wall?.0.gap);
        if let Some(gap) = gap.filter(|&gap| told_gap.replace(gap) != Some(gap)) {
            eprintln!("warning: the wall is a guess: {gap}");
        }
    }
    Ok(())
}

fn model_of(forecasters: &[Trained], device: &str) -> Result<Trained> {
    let found = model_file::find(forecasters, device).or(forecasters.iter().exactly_one().ok());
    found.cloned().with_context(|| format!("the file has models of several series, and none is called {device}; train on one, with --series"))
}

fn start(
    args: &Args,
    name: &str,
    interval: i64,
    trained: Option<&Trained>,
) -> Result<(Live, ValueUnit)> {
    let tick = if interval % SECOND == 0 {
        SECOND
    } else {
        time::MILLISECOND
    };
    let grid = Grid {
        start: Timestamp::now().as_nanosecond() as i64 / tick * tick,
        interval,
        as_dates: true,
    };
    let series = Series::new(name, grid, Vec::new());
    let asked = args
        .horizon
        .map(|horizon| horizon.horizon(&grid))
        .transpose()?;
    let Some(trained) = trained else {
        let live = Live::learning(
            series,
            asked.unwrap_or(DEFAULT_HORIZON),
            args.learning.settings(&grid),
        );
        return Ok((
            live,
            args.profile.unit.unwrap_or(Measure::Bytes.per(interval)),
        ));
    };
    let unit = trained.unit(args.profile.unit)?;
    let unit = unit.context(
        "the model does not know what its values were; give --value-unit, such as bytes or MB/s",
    )?;
    let horizon = trained.check_horizon(asked.unwrap_or(DEFAULT_HORIZON.min(trained.horizon)))?;
    let (series, _) = trained
        .continued(Series {
            values: vec![f64::NAN],
            ..series
        })
        .context(name.to_owned())?;
    let values = series.values[..series.values.len() - 1].to_vec();
    Ok((
        Live::with_model(Series { values, ..series }, horizon, trained),
        unit,
    ))
}

/// Bytes or requests per second.
fn rate(counted: &Interval, unit: ValueUnit, direction: Directions) -> f64 {
    let (all, written) = match unit.measure {
        Measure::Bytes => (counted.bytes(), counted.written_bytes()),
        Measure::Requests => (counted.requests(), counted.writes),
    };
    let amount = match direction {
        Directions::Both => all,
        Directions::Read => all - written,
        Directions::Write => written,
    };
    amount as f64 / counted.seconds
}

fn row(series: &Series, expected: Option<Forecast>, outlook: Option<&Outlook>) -> Row {
    let last = series.values.len() - 1;
    let wall = outlook.and_then(|outlook| outlook.wall.as_ref());
    Row {
        time: series.grid.label(last),
        device: series.name.clone(),
        actual: series.values[last],
        forecast: expected.map(|forecast| forecast.value),
        lower: expected.map(|forecast| forecast.lower),
        upper: expected.map(|forecast| forecast.upper),
        next_forecast: outlook.map(|outlook| outlook.forecasts[0].value),
        wall: wall.map(|(limit, _)| limit.wall),
        chance: wall.map(|(_, crossing)| crossing.chance()),
        seconds_to_wall: wall
            .and_then(|(_, crossing)| crossing.lead(0.5))
            .map(|lead| (lead + 1) as f64 * series.grid.seconds()),
    }
}
