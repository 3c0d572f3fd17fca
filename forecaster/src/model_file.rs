//! `model.json`: a trained model for each series.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use forecaster_models::{Fitted, Kind, Settings};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use ssdwall_dataset::MODEL_FILE;

use crate::input::name_in_file;
use crate::mixes::Mixes;
use crate::peaks::Peaks;
use crate::selection::Selection;
use crate::series::{LoadProfile, Series, ValueUnit};
use crate::time::{self, Grid};

const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct ModelFile {
    format_version: u32,
    /// Of the models' text as it is stored. Weights that were edited could not be told from good ones in any other way.
    checksum: u32,
    forecasters: Vec<Box<RawValue>>,
}

/// A model, and what it was trained on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trained {
    /// The series' name.
    pub series: String,
    /// The kind of model.
    pub kind: Kind,
    /// How far ahead it was trained to forecast, in points.
    pub horizon: usize,
    points: usize,
    /// What it was trained with.
    pub settings: Settings,
    /// What the series' values stood for.
    #[serde(rename = "meaning")]
    pub profile: LoadProfile,
    /// Which of a trace's requests were counted.
    pub selection: Option<Selection>,
    /// The times of `history`.
    pub grid: Grid,
    /// The end of the series: as much as a forecast reads.
    history: Vec<Option<f64>>,
    /// The mix of each point of `history`, if the input told it.
    #[serde(default)]
    mixes: Mixes,
    /// The time and the value of each day's peak before `history`.
    #[serde(default)]
    earlier_peaks: Vec<(i64, f64)>,
    /// The model itself.
    pub fitted: Fitted,
}

impl Trained {
    /// Trains on `series`, of which the last `validation` points are the validation part.
    pub(crate) fn new(
        series: &Series,
        kind: Kind,
        validation: usize,
        horizon: usize,
        settings: Settings,
    ) -> Result<Self> {
        let points = series.values.len();
        let fitted = Fitted::new(
            kind,
            &series.values,
            points.saturating_sub(validation),
            horizon,
            &settings,
        )?;
        // `auto` reads its history in single precision, which takes half the digits.
        let shortened = |value: f64| match fitted.relearns() {
            true => (value as f32).to_string().parse().unwrap_or(value),
            false => value,
        };
        let start = points.saturating_sub(fitted.model.memory());
        let start = series.values[..=start]
            .iter()
            .rposition(|value| !value.is_nan())
            .unwrap_or(0);
        Ok(Self {
            series: series.name.clone(),
            kind,
            horizon,
            points,
            settings,
            profile: series.profile,
            selection: series.selection,
            grid: Grid {
                start: series.grid.time(start),
                ..series.grid
            },
            history: series.values[start..]
                .iter()
                .map(|&value| (!value.is_nan()).then(|| shortened(value)))
                .collect(),
            mixes: Mixes::of(series, start),
            earlier_peaks: Peaks::before(series, start),
            fitted,
        })
    }

    /// Whether it is of the series `name`, whichever file that is in.
    pub(crate) fn is_of(&self, name: &str) -> bool {
        name_in_file(&self.series) == name_in_file(name)
    }

    /// The end of the series that it was trained on, each interval with its own mix.
    pub(crate) fn history(&self) -> Series {
        let values = self
            .history
            .iter()
            .map(|value| value.unwrap_or(f64::NAN))
            .collect();
        let series = Series {
            profile: self.profile,
            selection: self.selection,
            earlier_peaks: self.earlier_peaks.clone(),
            ..Series::new(&self.series, self.grid, values)
        };
        Series {
            readings: self.mixes.readings(&series),
            ..series
        }
    }

    /// Brings `new` to the model's unit and, if it goes on from the history, puts that before it.
    /// Also returns the first point that the model was not trained on.
    pub(crate) fn continued(&self, mut new: Series) -> Result<(Series, usize)> {
        let (own, other) = (
            time::span(self.grid.interval),
            time::span(new.grid.interval),
        );
        ensure!(
            own == other,
            "its points are {other} apart, and the model's {own}; give --interval '{own}', or train again"
        );
        if let (Some(own), Some(other)) = (self.selection, new.selection) {
            ensure!(
                own == other,
                "it counts {other}, and the model was trained on {own}; give the same --unit and --direction"
            );
        }
        if let (Some(own), Some(other)) = (self.profile.unit, new.profile.unit) {
            ensure!(
                own.measure == other.measure,
                "it is in {}, and the model in {}; see --measure",
                other.label(&new.grid),
                own.label(&self.grid)
            );
            let factor = other.rate(&new.grid) / own.rate(&self.grid);
            if factor != 1.0 {
                eprintln!(
                    "{}: converted from {} to the model's {}; --value-unit overrides a heading's unit",
                    new.name,
                    other.label(&new.grid),
                    own.label(&self.grid)
                );
            }
            new.values.iter_mut().for_each(|value| *value *= factor);
        }
        new.profile = self.profile.with(new.profile);
        new.selection = self.selection.or(new.selection);

        let (offset, known) = (self.grid.nearest(new.grid.start), self.history.len() as i64);
        let unseen = if offset > 0 && offset <= 2 * known {
            let Series {
                mut values,
                mut readings,
                ..
            } = self.history();
            // Without readings of its own, `new` has one mix for all of its intervals.
            readings.retain(|old| {
                new.readings
                    .first()
                    .is_some_and(|first| old.time < first.time)
            });
            new.readings.splice(..0, readings);
            values.resize(offset as usize, f64::NAN);
            new.values.splice(..0, values);
            new.earlier_peaks.clone_from(&self.earlier_peaks);
            new.grid.start = new.grid.time_at(-offset);
            known
        } else {
            known - offset
        };
        let unseen = unseen.clamp(1, new.values.len() as i64) as usize;
        Ok((new, unseen))
    }

    /// Its values' unit. The user's `flag` may fill a gap, but not contradict the training.
    pub(crate) fn unit(&self, flag: Option<ValueUnit>) -> Result<Option<ValueUnit>> {
        if let (Some(own), Some(flag)) = (self.profile.unit, flag) {
            ensure!(
                (own.measure, own.rate(&self.grid)) == (flag.measure, flag.rate(&self.grid)),
                "the model was trained on {}, and --value-unit says {}; leave it out, or train again",
                own.label(&self.grid),
                flag.label(&self.grid)
            );
        }
        Ok(self.profile.unit.or(flag))
    }

    /// A horizon that the model's errors were measured for.
    pub(crate) fn check_horizon(&self, horizon: usize) -> Result<usize> {
        ensure!(
            horizon <= self.horizon || self.fitted.relearns(),
            "the model's errors were measured only {} points ahead; lower --horizon, or train again with --horizon \
             {horizon}",
            self.horizon
        );
        Ok(horizon)
    }
}

/// The model of the series called `name`: by that name, or by its name within its file.
pub(crate) fn find<'a>(forecasters: &'a [Trained], name: &str) -> Option<&'a Trained> {
    let exact = forecasters.iter().find(|trained| trained.series == name);
    exact.or_else(|| {
        forecasters
            .iter()
            .filter(|trained| trained.is_of(name))
            .exactly_one()
            .ok()
    })
}

fn checksum(stored: &[Box<RawValue>]) -> u32 {
    let mut sum = flate2::Crc::new();
    for model in stored {
        sum.update(model.get().as_bytes());
    }
    sum.sum()
}

/// Writes the models to the [`MODEL_FILE`] of `out`.
pub(crate) fn write(out: &ssdwall_output::Folder, forecasters: &[Trained]) -> Result<()> {
    let forecasters: Vec<_> = forecasters.iter().map(to_raw_value).try_collect()?;
    let file = ModelFile {
        format_version: FORMAT_VERSION,
        checksum: checksum(&forecasters),
        forecasters,
    };
    out.write(MODEL_FILE, |out| Ok(serde_json::to_writer(out, &file)?))
}

/// Reads the models in a file, or in the [`MODEL_FILE`] of a folder. There is at least one.
pub(crate) fn read(path: &Path) -> Result<Vec<Trained>> {
    let path = if path.is_dir() {
        path.join(MODEL_FILE)
    } else {
        path.to_owned()
    };
    let file: ModelFile = ssdwall_table::read_json(&path, FORMAT_VERSION)
        .context("--model needs the model.json of `ssd-forecaster train`, and not a sweep's")?;
    if file.checksum != checksum(&file.forecasters) || file.forecasters.is_empty() {
        bail!(
            "{} was changed after `ssd-forecaster train` wrote it; train again",
            path.display()
        );
    }
    let parse = |model: Box<RawValue>| serde_json::from_str(model.get());
    let parsed: Result<_, _> = file.forecasters.into_par_iter().map(parse).collect();
    parsed.with_context(|| format!("cannot read {}", path.display()))
}
