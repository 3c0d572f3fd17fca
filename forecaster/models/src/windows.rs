//! The sliding windows that the LSTM, the RNN and the SVR all learn from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::rolling::{self, Examples};
use crate::season::{self, CYCLES};
use crate::{Error, Scaling, Settings, stats};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Windows {
    length: usize,
    /// `None` for the paper's scaling.
    robust: Option<Robust>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Robust {
    compression: Compression,
    /// The size of an ordinary step, after compression.
    unit: f64,
    /// The highest compressed value in training.
    peak: f64,
    /// A window is measured from the median of this many of its last values.
    span: usize,
    periods: Vec<usize>,
}

impl Windows {
    pub(crate) fn fit(training: &[f64], settings: &Settings) -> Result<Self, Error> {
        let length = settings.window;
        let usable = stats::observed(training.get(length..).unwrap_or(&[])).count();
        if usable < crate::MIN_TRAINING / 2 {
            return Err(Error::WindowTooLong {
                window: length,
                training: training.len(),
            });
        }
        let robust = (settings.scaling == Scaling::Robust).then(|| {
            let compression = Compression::fit(training);
            let compressed = compression.apply_all(&stats::carry_forward(training));
            Robust {
                compression,
                unit: stats::deviation(&stats::differences(&compressed)).max(1e-9),
                peak: compressed.iter().copied().fold(0.0, f64::max),
                span: best_span(&compressed, length),
                periods: season::periods(training, settings),
            }
        });
        Ok(Self { length, robust })
    }

    /// Inputs at each step of a window.
    pub(crate) fn channels(&self) -> usize {
        1 + self
            .robust
            .as_ref()
            .map_or(0, |robust| 2 * robust.periods.len())
    }

    pub(crate) fn width(&self) -> usize {
        self.length * self.channels()
    }

    /// How many past values a forecast reads.
    pub(crate) fn memory(&self) -> usize {
        let longest = self.robust.iter().flat_map(|robust| &robust.periods).max();
        self.length + CYCLES * longest.unwrap_or(&0)
    }

    /// Refuses values that the paper's scaling would divide by zero.
    pub(crate) fn check(&self, values: &[f64]) -> Result<(), Error> {
        match values.iter().filter(|&&value| value == 0.0).count() {
            zeros if zeros > 0 && self.robust.is_none() => Err(Error::IdleWindow {
                zeros,
                points: values.len(),
            }),
            _ => Ok(()),
        }
    }

    /// The latest `limit` windows whose next value lies in `range`.
    pub(crate) fn examples(&self, values: &[f64], range: Range<usize>, limit: usize) -> Examples {
        let prepared = self.prepare(values);
        let mut inputs = Vec::new();
        let targets = rolling::targets(values, range.start.max(self.length)..range.end, limit)
            .into_iter()
            .map(|at| {
                let (anchor, unit) = self.cut(&prepared[..at], &mut inputs);
                ((prepared[at] - anchor) / unit) as f32
            });
        Examples {
            targets: targets.collect(),
            inputs,
            width: self.width(),
        }
    }

    /// Rolls `predict`, which maps scaled windows to their scaled next values, forward from each origin.
    pub(crate) fn paths(
        &self,
        values: &[f64],
        origins: &[usize],
        horizon: usize,
        predict: impl Fn(&[f32]) -> Vec<f32> + Sync,
    ) -> Vec<Vec<f64>> {
        let mut paths = rolling::paths(
            &self.prepare(values),
            origins,
            horizon,
            self.memory(),
            |pasts| {
                let mut inputs = Vec::new();
                let scales: Vec<_> = pasts
                    .iter()
                    .map(|past| self.cut(past, &mut inputs))
                    .collect();
                let unscale = |(output, (anchor, unit), past): (f32, (f64, f64), &&[f64])| {
                    let forecast = anchor + f64::from(output) * unit;
                    match &self.robust {
                        Some(robust) => rolling::bounded(forecast, past, robust.peak),
                        // A forecast may come to start a window, and so must not be zero.
                        None => forecast.max(1e-3 * anchor),
                    }
                };
                itertools::izip!(predict(&inputs), scales, pasts)
                    .map(unscale)
                    .collect()
            },
        );
        if let Some(robust) = &self.robust {
            paths
                .iter_mut()
                .flatten()
                .for_each(|value| *value = robust.compression.undo(*value));
        }
        paths
    }

    fn prepare(&self, values: &[f64]) -> Vec<f64> {
        let filled = stats::carry_forward(values);
        match &self.robust {
            Some(robust) => robust.compression.apply_all(&filled),
            None => filled,
        }
    }

    /// Appends the scaled window at the end of `past` to `inputs`. Returns what was subtracted, and the divisor.
    fn cut(&self, past: &[f64], inputs: &mut Vec<f32>) -> (f64, f64) {
        let prefixes = (0..self.length)
            .rev()
            .map(|age| &past[..past.len().saturating_sub(age).max(1)]);
        let window = prefixes.clone().map(|prefix| season::back(prefix, 1));
        let Some(robust) = &self.robust else {
            let first = season::back(past, self.length);
            inputs.extend(window.map(|value| (value / first - 1.0) as f32));
            return (first, first);
        };
        let anchor =
            stats::median(window.skip(self.length - robust.span)).expect("a window has a value");
        for prefix in prefixes {
            let cycles = robust
                .periods
                .iter()
                .flat_map(|&period| [season::back(prefix, period), season::usual(prefix, period)]);
            let step = [season::back(prefix, 1)].into_iter().chain(cycles);
            inputs.extend(step.map(|value| ((value - anchor) / robust.unit) as f32));
        }
        (anchor, robust.unit)
    }
}

/// Whether the last value, a few values or the whole window tells most about the next value.
fn best_span(values: &[f64], length: usize) -> usize {
    let error = |span: usize| {
        let miss = |run: &[f64]| {
            Some((run[length] - stats::median(run[length - span..length].iter().copied())?).abs())
        };
        stats::mean(values.windows(length + 1).filter_map(miss))
    };
    [1, length.min(5), length]
        .into_iter()
        .min_by(|&a, &b| error(a).total_cmp(&error(b)))
        .unwrap_or(1)
}
