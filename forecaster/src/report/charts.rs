//! The report's figures.

use std::ops::Range;

use forecaster_models::{Epoch, Forecast, Trial, stats};
use jiff::Timestamp;
use ssdwall_report::{Axis, Chart, Series as Drawn};

use crate::evaluation::{Evaluation, ModelResult};
use crate::outlook::Outlook;
use crate::series::{Requests, Series};
use crate::time;

/// A close look shows this many points.
pub(super) const CLOSE_UP: usize = 200;
/// The autocorrelation is drawn up to this lag at most.
const MAX_LAG: usize = 2_100;

/// Times since a series' start, in a unit that suits its length.
struct TimeAxis {
    /// Units in a point.
    step: f64,
    axis: Axis,
}

impl TimeAxis {
    fn of(series: &Series) -> Self {
        let grid = series.grid;
        let length = grid.interval.saturating_mul(series.values.len() as i64);
        let (name, unit) = time::unit_for(length);
        let start = match Timestamp::from_nanosecond(grid.start.into()) {
            Ok(date) if time::is_date(grid.start) => {
                date.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
            }
            _ if grid.start == 0 => "the start".to_owned(),
            _ => format!("second {}", grid.label(0)),
        };
        Self {
            step: grid.interval as f64 / unit as f64,
            axis: Axis::linear(format!("{name} since {start}")),
        }
    }

    fn at(&self, index: usize) -> f64 {
        index as f64 * self.step
    }

    fn line(&self, first: usize, values: impl IntoIterator<Item = f64>) -> Drawn {
        Drawn::line((first..).map(|index| self.at(index)).zip(values))
    }

    fn part(&self, series: &Series, part: Range<usize>) -> Drawn {
        self.line(part.start, series.values[part].iter().copied())
    }

    fn band(&self, first: usize, forecasts: &[Forecast]) -> Drawn {
        Drawn::band(
            (first..)
                .zip(forecasts)
                .map(|(index, forecast)| (self.at(index), forecast.lower, forecast.upper)),
        )
        .label("90% interval")
    }
}

fn load_axis(series: &Series) -> Axis {
    Axis::from_zero(series.unit().unwrap_or("value".to_owned()))
}

pub(super) fn split(evaluation: &Evaluation) -> Chart {
    let (series, first) = (&evaluation.series, &evaluation.folds[0]);
    let timeline = TimeAxis::of(series);
    let parts = [
        ("training", 0..first.validation.start),
        ("validation", first.validation.start..first.test.start),
        ("test", evaluation.test()),
    ];
    let lines = parts
        .into_iter()
        .enumerate()
        .map(|(colour, (name, part))| timeline.part(series, part).label(name).colour(colour));
    let edges = evaluation
        .folds
        .iter()
        .skip(1)
        .map(|fold| Drawn::upright(timeline.at(fold.test.start)).grey().dashed());
    Chart::new(
        "The series and its split",
        timeline.axis.clone(),
        load_axis(series),
    )
    .wide()
    .with_all(lines)
    .with_all(edges)
}

pub(super) fn requests(series: &Series, requests: &Requests) -> [Chart; 2] {
    let used = |(_, count): &(usize, &u64)| **count > 0;
    let classes = || {
        requests
            .sizes
            .iter()
            .enumerate()
            .filter(used)
            .map(|(class, _)| class)
    };
    let classes = classes().next().unwrap_or(0)..=classes().next_back().unwrap_or(0);
    let names = classes
        .clone()
        .map(|class| ssdwall_dataset::size_name(1 << class));
    let total: u64 = requests.sizes.iter().sum();
    let shares = (0..).map(f64::from).zip(
        requests.sizes[classes]
            .iter()
            .map(|&count| 100.0 * count as f64 / total as f64),
    );
    let sizes = Chart::new(
        "Request sizes",
        Axis::categories("size, rounded up to a power of two", names),
        Axis::from_zero("% of requests"),
    );

    let timeline = TimeAxis::of(series);
    let counts = requests
        .arrivals
        .iter()
        .enumerate()
        .map(|(bin, &count)| (timeline.at(bin * requests.stretch), count as f64));
    let per_bin = format!(
        "requests per {}",
        time::span(series.grid.interval * requests.stretch as i64)
    );
    let arrivals = Chart::new("Arrivals", timeline.axis.clone(), Axis::from_zero(per_bin));
    [
        sizes.with(Drawn::bars(shares, 0.8)),
        arrivals.with(Drawn::line(counts)),
    ]
}

pub(super) fn autocorrelation(evaluation: &Evaluation) -> Chart {
    let values = &evaluation.series.values;
    let lags = evaluation
        .periods
        .iter()
        .max()
        .map_or(0, |period| 2 * period + period / 4)
        .clamp(60, MAX_LAG)
        .min(values.len() / 2);
    let noise = 1.96 / (stats::observed(values).count() as f64).sqrt();
    let points = (0..)
        .map(f64::from)
        .zip(stats::autocorrelation(values, lags))
        .skip(1);
    Chart::new(
        "Autocorrelation",
        Axis::linear("lag, in points"),
        Axis::linear("correlation"),
    )
    .wide()
    .height(260)
    .with(
        Drawn::band([1.0, lags as f64].map(|lag| (lag, -noise, noise)))
            .grey()
            .label("95% of pure noise"),
    )
    .with(Drawn::line(points))
}

/// A model's forecasts of the last `points` test points.
pub(super) fn forecast(evaluation: &Evaluation, result: &ModelResult, points: usize) -> Chart {
    let (series, timeline) = (&evaluation.series, TimeAxis::of(&evaluation.series));
    let shown = &result.forecasts[result.forecasts.len().saturating_sub(points)..];
    let part = series.values.len() - shown.len()..series.values.len();
    let title = if part == evaluation.test() {
        format!("{} over the test part", result.kind)
    } else {
        format!("{} over the last {points} points", result.kind)
    };
    Chart::new(title, timeline.axis.clone(), load_axis(series))
        .with(timeline.band(part.start, shown))
        .with(timeline.part(series, part.clone()).grey().label("truth"))
        .with(
            timeline
                .line(part.start, shown.iter().map(|forecast| forecast.value))
                .label("forecast"),
        )
}

pub(super) fn training(result: &ModelResult) -> Chart {
    let line = |loss: fn(&Epoch) -> f64| {
        Drawn::line((1..).map(f64::from).zip(result.curve.iter().map(loss)))
    };
    Chart::new(
        format!("Training of {}: kept {}", result.kind, result.summary),
        Axis::linear("epoch"),
        Axis::linear("loss on scaled values"),
    )
    .with(line(|epoch| epoch.training).label("training"))
    .with(line(|epoch| epoch.validation).label("validation").colour(1))
}

pub(super) fn outlook(series: &Series, outlook: &Outlook) -> Chart {
    let (timeline, end) = (TimeAxis::of(series), series.values.len());
    let chart = Chart::new(
        format!("What {} expects next", outlook.kind),
        timeline.axis.clone(),
        load_axis(series),
    )
    .wide()
    .with(timeline.band(end, &outlook.forecasts))
    .with(
        timeline
            .part(
                series,
                end.saturating_sub(CLOSE_UP.max(2 * outlook.forecasts.len()))..end,
            )
            .grey()
            .label("so far"),
    )
    .with(
        timeline
            .line(
                end - 1,
                series.values[end - 1..]
                    .iter()
                    .copied()
                    .chain(outlook.forecasts.iter().map(|forecast| forecast.value)),
            )
            .label("forecast"),
    );
    let Some((limit, crossing)) = &outlook.wall else {
        return chart;
    };
    let chances = [0.0]
        .iter()
        .chain(&crossing.chance_by)
        .map(|chance| 100.0 * chance);
    chart
        .right_axis(Axis::from_zero("chance, %").range(0.0..100.0))
        .with(Drawn::level(limit.wall).dashed().colour(1).label("wall"))
        .with(
            timeline
                .line(end - 1, chances)
                .on_right()
                .colour(2)
                .label("chance of having reached it"),
        )
}

pub(super) fn trials(trials: &[Trial], name: &str, error: fn(&Trial) -> f64) -> Chart {
    let point = |trial: &Trial| (trial.hidden as f64, error(trial));
    let of_search = |search| {
        let own = trials.iter().filter(|trial| trial.search == search);
        Drawn::dots(own.map(point)).label(search)
    };
    Chart::new(
        format!("{name} against hidden size"),
        Axis::log2("hidden units"),
        Axis::linear(format!("validation {name}")),
    )
    .with(Drawn::line(trials.iter().map(point)).grey())
    .with(of_search("coarse"))
    .with(of_search("fine").colour(1))
    .with(
        Drawn::rings(Trial::best(trials).map(point))
            .label("chosen")
            .colour(2),
    )
}
