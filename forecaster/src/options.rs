//! Flags that several commands share.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use forecaster_models::{Loss, MAX_DIFFERENCES, MAX_ORDER, Order, Scaling, Settings, Training};
use itertools::Itertools;

use crate::time::{self, Grid};

/// The furthest forecast, in points.
pub(crate) const MAX_HORIZON: usize = 10_000;

pub(crate) fn count(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

/// Parses the lower-case name of one of `choices`.
pub(crate) fn one_of<T: Copy + Debug + Send + Sync>(
    choices: &'static [T],
) -> impl TypedValueParser<Value = T> {
    let name = |choice: &T| format!("{choice:?}").to_lowercase();
    PossibleValuesParser::new(choices.iter().map(name)).try_map(move |given| {
        let found = choices
            .iter()
            .find(|choice| name(choice).eq_ignore_ascii_case(&given));
        found.copied().ok_or("it is no known name")
    })
}

pub(crate) fn number<T: FromStr + PartialOrd + std::fmt::Display + Copy>(
    low: T,
    high: T,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        text.parse()
            .ok()
            .filter(|value| (low..=high).contains(value))
            .ok_or(format!("give a number from {low} to {high}"))
    }
}

/// The size of a part of a series.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    /// So many points.
    Points(usize),
    /// So many hundredths of the series, rounded down.
    Percent(f64),
}

impl Part {
    /// Its size in a series of `points`.
    pub(crate) fn of(self, points: usize) -> usize {
        match self {
            Self::Points(count) => count.min(points),
            Self::Percent(percent) => (points as f64 * percent / 100.0 + 1e-9) as usize,
        }
    }

    /// The size of a validation part. By default it is a tenth, or enough to measure errors `horizon` ahead.
    pub(crate) fn validation(given: Option<Self>, points: usize, horizon: usize) -> usize {
        given.map_or((points / 10).max(2 * horizon + 2), |part| part.of(points))
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok(),
            None => text.parse().ok().map(|share: f64| 100.0 * share),
        };
        let points = text
            .parse()
            .ok()
            .filter(|&points| points > 0)
            .map(Self::Points);
        let share = percent
            .filter(|&percent| percent > 0.0 && percent < 100.0)
            .map(Self::Percent);
        points
            .or(share)
            .ok_or("give a share such as 10%, or a number of points")
    }
}

/// A stretch of a series.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    /// So many points.
    Points(usize),
    /// So many nanoseconds.
    Time(i64),
}

impl Length {
    /// Its number of points, rounded up.
    pub(crate) fn points(self, grid: &Grid) -> usize {
        match self {
            Self::Points(points) => points,
            Self::Time(time) => time.unsigned_abs().div_ceil(grid.interval.unsigned_abs()) as usize,
        }
    }

    /// Its number of points, as a horizon.
    pub(crate) fn horizon(self, grid: &Grid) -> Result<usize> {
        let points = self.points(grid);
        ensure!(
            points <= MAX_HORIZON,
            "a horizon of {points} points is past the limit of {MAX_HORIZON}; lower --horizon, or train with a longer \
             --interval. `capacity` has no such limit"
        );
        Ok(points)
    }
}

impl FromStr for Length {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let length = match text.parse::<f64>() {
            Ok(_) => text
                .parse()
                .ok()
                .filter(|&points: &u32| points > 0)
                .map(|points| Self::Points(points as usize)),
            Err(_) => time::parse_interval(text).ok().map(Self::Time),
        };
        length.ok_or("give a number of points, or a time such as 6h")
    }
}

fn parse_order(text: &str) -> Result<Order, String> {
    match text
        .split(',')
        .map(|part| part.trim().parse().ok())
        .collect_tuple()
    {
        Some((Some(p), Some(d), Some(q)))
            if p <= MAX_ORDER && d <= MAX_DIFFERENCES && q <= MAX_ORDER =>
        {
            Ok(Order { p, d, q })
        }
        _ => Err(format!(
            "give P,D,Q with P and Q up to {MAX_ORDER}, and D up to {MAX_DIFFERENCES}"
        )),
    }
}

/// The models' settings.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Models")]
pub(crate) struct ModelOptions {
    /// Seeds every random choice
    #[arg(long, default_value_t = Settings::default().seed)]
    pub seed: u64,
    /// The load's cycle, in points or as a time such as 1d; 1 for none [default: found in the data]
    #[arg(long)]
    season: Option<Length>,
    /// Points in a window, for lstm, rnn and svr
    #[arg(long, value_parser = count(1..=1_000), default_value_t = Settings::default().window)]
    window: usize,
    /// How windows are scaled: compressed and less their recent level, or by the paper's x / x[0] - 1
    #[arg(long, value_parser = one_of(&[Scaling::Robust, Scaling::Window]), default_value = "robust")]
    scaling: Scaling,
    /// Units in a layer of lstm and rnn
    #[arg(long, value_parser = count(1..=1_024), default_value_t = Settings::default().hidden)]
    hidden: usize,
    /// Their layers
    #[arg(long, value_parser = count(1..=8), default_value_t = Settings::default().layers)]
    layers: usize,
    /// The share of a layer's outputs that training drops
    #[arg(long, value_parser = number(0.0_f32, 0.9), default_value_t = Settings::default().training.dropout)]
    dropout: f32,
    /// The penalty on squared weights
    #[arg(long, value_parser = number(0.0_f32, 1.0), default_value_t = Settings::default().training.l2)]
    l2: f32,
    /// Adam's step size
    #[arg(long, value_parser = number(1e-6_f32, 1.0), default_value_t = Settings::default().training.learning_rate)]
    learning_rate: f32,
    /// Windows in a batch
    #[arg(long, value_parser = count(1..=1_024), default_value_t = Settings::default().training.batch)]
    batch: usize,
    /// The most epochs
    #[arg(long, value_parser = count(1..=100_000), default_value_t = Settings::default().training.epochs)]
    epochs: usize,
    /// Stop after this many epochs without a lower validation loss
    #[arg(long, value_parser = count(1..=100_000), default_value_t = Settings::default().training.patience)]
    patience: usize,
    /// What training minimises; the paper's is the squared error
    #[arg(long, value_parser = one_of(&[Loss::Absolute, Loss::Squared]), default_value = "absolute")]
    loss: Loss,
    /// svr's penalty for errors
    #[arg(long, value_parser = number(1e-6, 1e6), default_value_t = Settings::default().svr_c)]
    svr_c: f64,
    /// svr's kernel width [default: from the inputs' variance]
    #[arg(long, value_parser = number(1e-6, 1e6))]
    svr_gamma: Option<f64>,
    /// The scaled error that svr ignores
    #[arg(long, value_parser = number(0.0, 1e6), default_value_t = Settings::default().svr_epsilon)]
    svr_epsilon: f64,
    /// arima's orders [default: by the Dickey-Fuller test and AIC]
    #[arg(long, value_name = "P,D,Q", value_parser = parse_order)]
    order: Option<Order>,
    /// Fit arima again before each forecast
    #[arg(long)]
    refit: bool,
}

impl ModelOptions {
    /// The settings for a series on `grid`.
    pub(crate) fn settings(&self, grid: &Grid) -> Settings {
        Settings {
            seed: self.seed,
            season: self.season.map(|season| season.points(grid)),
            calendar: grid.calendar(),
            window: self.window,
            scaling: self.scaling,
            hidden: self.hidden,
            layers: self.layers,
            training: Training {
                dropout: self.dropout,
                l2: self.l2,
                learning_rate: self.learning_rate,
                batch: self.batch,
                epochs: self.epochs,
                patience: self.patience,
                loss: self.loss,
            },
            svr_c: self.svr_c,
            svr_gamma: self.svr_gamma,
            svr_epsilon: self.svr_epsilon,
            order: self.order,
            refit: self.refit,
        }
    }
}
