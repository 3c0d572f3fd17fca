//! `watch`: the paper's loop on live devices. Forecast, take in the truth, move on.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use forecaster_models::Forecast;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use ssdwall_cli::Column::{self, Number, Text};
use ssdwall_cli::{Format, Printer};
use ssdwall_kernel::{Device, Sysfs, Traffic, Watch};
use ssdwall_limits::Gap;

use crate::live::Live;
use crate::model_file::{self, Trained};
use crate::options::{Length, ModelOptions, count};
use crate::outlook::Outlook;
use crate::report::amount;
use crate::series::{LoadProfile, Measure, Series, ValueUnit};
use crate::time::{self, Grid, SECOND};
use crate::wall::SweptDrive;
use crate::wall_options::WallOptions;

/// The horizon, in points, unless the model's is shorter.
const DEFAULT_HORIZON: usize = 12;
/// The wall is that for the mix of about the last twenty intervals.
const MIX_FADE: f64 = 0.95;

/// Forecasts live devices' loads, one row for each in each interval
///
/// A row has the load of the interval that just ended, the forecast that was made for it, and the forecast
/// of the next. With --walls it also has the chance of reaching the wall within the horizon, and the typical wait.
/// Without --model, `auto` learns from the device as it runs, and forecasts start after about 60 intervals.
#[derive(clap::Args)]
#[command(mut_arg("value_unit", |arg| arg.help("The unit of the rows, such as MB/s or iops [default: the model's, or \
    bytes in each interval]")))]
#[command(mut_arg("request_bytes", |arg| arg.help("The request size that the wall is taken at, such as 16k [default: \
    the device's of late]")))]
#[command(mut_arg("read_ratio", |arg| arg.help("The share of reads that it is taken at [default: the device's of \
    late]")))]
#[command(
    after_help = "Example:\n  ssd-forecaster watch nvme0n1 --horizon 1min --walls drive-a --format table"
)]
pub(super) struct Args {
    /// Block devices by name or path, or files on them
    #[arg(value_name = "DEVICE", required = true)]
    devices: Vec<PathBuf>,
    /// The model.json from `train`, or its folder [default: learn while watching]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The time between rows [default: the model's, or 1s]
    #[arg(long, value_name = "TIME", value_parser = time::parse_interval)]
    interval: Option<i64>,
    /// Stop after this many intervals
    #[arg(long, value_name = "N", value_parser = count(1..=u64::MAX))]
    count: Option<usize>,
    /// How rows are printed
    #[arg(long, value_enum, default_value_t = Format::Csv)]
    format: Format,
    /// How far to look for the wall: points, or a time such as 1min [default: 12]
    #[arg(long)]
    horizon: Option<Length>,
    /// Where sysfs is mounted
    #[arg(long, default_value = "/sys", value_name = "DIR")]
    sysfs: PathBuf,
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
    let drive = args.wall.read()?;
    let models = args.model.as_deref().map(model_file::read).transpose()?;
    let usual = models.as_ref().map_or(SECOND, |all| all[0].grid.interval);
    let interval = args.interval.unwrap_or(usual);
    let step = Duration::from_nanos(interval.unsigned_abs());
    let mut watch = Watch::start(Sysfs(args.sysfs.clone()), &args.devices, step)?;
    let start = |device: &Device| {
        let trained = models.as_deref().map(|all| model_of(all, &device.name));
        let watched = Watched::new(args, &device.name, interval, trained.transpose()?)?;
        drive
            .iter()
            .try_for_each(|drive| drive.check(&watched.live.series))?;
        anyhow::Ok(watched)
    };
    let mut all: Vec<Watched> = watch.devices().map(start).try_collect()?;

    let mut out = Printer::new(args.format);
    for _ in 0..args.count.unwrap_or(usize::MAX) {
        let tick = watch.tick();
        for (watched, activity) in all.iter_mut().zip(tick.activities) {
            for _ in 0..tick.missed {
                watched.live.push(f64::NAN);
                watched.expected = None;
            }
            let traffic = activity.ok().map(|activity| activity.traffic);
            out.print(&watched.take_in(traffic, drive.as_ref(), args.profile)?)?;
        }
        out.flush()?;
    }
    Ok(())
}

fn model_of<'a>(forecasters: &'a [Trained], device: &str) -> Result<&'a Trained> {
    let found = model_file::find(forecasters, device).or(forecasters.iter().exactly_one().ok());
    found.with_context(|| {
        format!(
            "the file has models of several series, and none is called {device}; train on one, \
        with --series"
        )
    })
}

/// One device's load so far, and what was said of it.
struct Watched {
    live: Live,
    unit: ValueUnit,
    /// A fading sum, which gives the mix.
    recent: Traffic,
    expected: Option<Forecast>,
    told_gap: Option<Gap>,
}

impl Watched {
    fn new(args: &Args, name: &str, interval: i64, trained: Option<&Trained>) -> Result<Self> {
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
        let mut series = Series::new(name, grid, vec![f64::NAN]);
        let asked = args
            .horizon
            .map(|horizon| horizon.horizon(&grid))
            .transpose()?;
        let mut horizon = asked.unwrap_or(DEFAULT_HORIZON);
        let mut unit = args.profile.unit.unwrap_or(Measure::Bytes.per(interval));
        if let Some(trained) = trained {
            unit = trained.unit(args.profile.unit)?.context(
                "the model does not know what its values were; give --value-unit, such as bytes or MB/s",
            )?;
            horizon = trained.check_horizon(asked.unwrap_or(horizon.min(trained.horizon)))?;
            (series, _) = trained.continued(series).context(name.to_owned())?;
        }
        series.values.pop();
        eprintln!("{name}: loads are in {}", unit.label(&grid));
        Ok(Self {
            live: Live::new(series, horizon, trained, args.learning.settings(&grid))?,
            unit,
            recent: Traffic::default(),
            expected: None,
            told_gap: None,
        })
    }

    /// Adds an interval. It has no `traffic` while the device is gone.
    fn take_in(
        &mut self,
        traffic: Option<Traffic>,
        drive: Option<&SweptDrive>,
        flags: LoadProfile,
    ) -> Result<Row> {
        let live = &mut self.live;
        let direction = live.series.selection.unwrap_or_default().direction;
        let rate = traffic.map_or(f64::NAN, |traffic| {
            self.unit.measure.of(&traffic, direction)
        });
        live.push(rate / self.unit.rate(&live.series.grid));
        self.recent = self.recent * MIX_FADE + traffic.unwrap_or_default();
        live.series.profile = LoadProfile::of(&self.recent, self.unit).with(flags);
        // An idle device has no mix yet, and so no wall.
        let drive = drive.filter(|drive| drive.limit(&live.series).is_ok());
        let outlook = traffic.map(|_| live.forecast(drive)).transpose()?.flatten();
        let row = row(&live.series, self.expected, outlook.as_ref());
        self.expected = outlook.as_ref().map(|outlook| outlook.forecasts[0]);
        let gap = outlook.and_then(|outlook| outlook.wall?.0.gap);
        if let Some(gap) = gap.filter(|&gap| self.told_gap.replace(gap) != Some(gap)) {
            eprintln!("warning: the wall of {} is a guess: {gap}", row.device);
        }
        Ok(row)
    }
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
