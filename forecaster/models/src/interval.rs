//! Intervals and chances from a model's own track record (conformal prediction).

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::compression::Compression;
use crate::forecast::{COVERAGE, Crossing, Forecast};
use crate::{Error, Model, stats};

/// How many of the latest forecasts are remembered.
pub(crate) const REMEMBERED: usize = 1_000;

/// A compressed forecast, and by how much the truth was above it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Miss(f32, f32);

impl Miss {
    pub(crate) fn new(compression: Compression, forecast: f64, actual: f64) -> Option<Self> {
        let forecast = compression.apply(forecast);
        (!actual.is_nan()).then(|| {
            Self(
                forecast as f32,
                (compression.apply(actual) - forecast) as f32,
            )
        })
    }

    /// The compressed truth.
    fn actual(self) -> f64 {
        (self.0 + self.1).into()
    }
}

/// The sorted errors of recent forecasts of about the same size, since a peak errs unlike a lull.
fn similar_errors(misses: &[Miss], lead: usize, forecast: f64) -> Vec<f64> {
    const SIMILAR: f32 = 0.5;
    /// The fewest errors whose extremes make a 90% interval.
    const FEWEST: usize = 19;
    /// The most errors used for each step ahead, since forecasts that overlap share their errors.
    const MOST: usize = 199;
    /// A forecast with fewer precedents than this is untried.
    const TRIED: usize = 5;
    /// An interval ends at most this far above the highest recent load: about twice, after compression.
    const BEYOND: f64 = 0.7;
    let distance = |miss: &Miss| (miss.0 - forecast as f32).abs();
    let recent = misses.iter().rev().take(REMEMBERED);
    let mut similar: Vec<&Miss> = recent
        .clone()
        .filter(|miss| distance(miss) <= SIMILAR)
        .take(MOST * (lead + 1))
        .collect();
    // A lull that turned into a burst says nothing of a thousandfold rise from a peak.
    let highest = recent
        .clone()
        .map(|miss| miss.actual())
        .fold(forecast, f64::max);
    let is_untried = lead > 0 && similar.len() < TRIED;
    if similar.len() < FEWEST {
        similar = recent
            .k_smallest_by(FEWEST, |a, b| distance(a).total_cmp(&distance(b)))
            .collect();
    }
    // Several steps ahead, an untried forecast may well be wrong, and the load do as it did before.
    let unlike = similar
        .iter()
        .filter(|miss| is_untried && distance(miss) > SIMILAR);
    let relapses = unlike.map(|miss| miss.actual() - forecast);
    let errors = similar
        .iter()
        .map(|miss| f64::from(miss.1).min(highest + BEYOND - forecast));
    errors
        .chain(relapses)
        .sorted_unstable_by(f64::total_cmp)
        .collect()
}

/// The error that a new one stays under with the chance `share`.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else {
        return 0.0;
    };
    let place = (share * (sorted.len() + 1) as f64 - 1.0).clamp(0.0, last as f64);
    let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

/// Puts an interval round `value`, from earlier misses at the same lead, oldest first.
pub(crate) fn surround(
    compression: Compression,
    misses: &[Miss],
    lead: usize,
    value: f64,
) -> Forecast {
    let compressed = compression.apply(value);
    let errors = similar_errors(misses, lead, compressed);
    // Overlapping forecasts show less spread than there is, by about the share that one lead is of their span.
    let (middle, unseen) = (
        quantile(&errors, 0.5),
        lead as f64 / (misses.len() + lead + 1) as f64,
    );
    let error = |share| quantile(&errors, share) + unseen * (quantile(&errors, share) - middle);
    // Misses are stored in single precision. The margin keeps an exact repeat, such as a zero, inside.
    let end = |share, margin: f64| compression.undo(compressed + error(share) + margin);
    let tail = (1.0 - COVERAGE) / 2.0;
    Forecast {
        value,
        lower: end(tail, -1e-6).min(value),
        upper: end(1.0 - tail, 1e-6).max(value),
    }
}

/// How earlier forecasts missed at each lead.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PastErrors {
    compression: Compression,
    /// A row for each origin, oldest first. A row ends where the truth does.
    rows: Vec<Vec<Option<Miss>>>,
}

impl PastErrors {
    pub(crate) fn new(compression: Compression) -> Self {
        Self {
            compression,
            rows: Vec::new(),
        }
    }

    /// Remembers how a forecast path missed the values that followed its origin.
    pub fn add(&mut self, path: &[f64], actual: &[f64]) {
        self.rows.push(
            path.iter()
                .zip(actual)
                .map(|(&forecast, &actual)| Miss::new(self.compression, forecast, actual))
                .collect(),
        );
        self.rows
            .drain(..self.rows.len().saturating_sub(REMEMBERED));
    }

    /// Remembers how `model` misses from each of the rising `origins`.
    pub(crate) fn review(
        &mut self,
        model: &Model,
        values: &[f64],
        origins: &[usize],
        horizon: usize,
    ) -> Result<(), Error> {
        for (path, &origin) in model.paths(values, origins, horizon)?.iter().zip(origins) {
            self.add(path, &values[origin..]);
        }
        Ok(())
    }

    /// Puts intervals round a forecast path.
    pub fn surround(&self, path: &[f64]) -> Vec<Forecast> {
        let at_lead = |(lead, &value)| surround(self.compression, &self.misses(lead), lead, value);
        path.iter().enumerate().map(at_lead).collect()
    }

    /// The chance that the load reaches `limit` along a forecast path.
    ///
    /// Each remembered row makes one scenario. It lends the rank of its error at each lead, so that
    /// runs of errors stay together (the Schaake shuffle of Clark and others, 2004).
    pub fn crossing(&self, path: &[f64], limit: f64) -> Crossing {
        let rows: Vec<_> = self
            .rows
            .iter()
            .filter(|row| row.len() >= path.len())
            .collect();
        let mut crossed = vec![false; rows.len()];
        let chance_by = path.iter().enumerate().map(|(lead, &value)| {
            let compressed = self.compression.apply(value);
            let errors = similar_errors(&self.misses(lead), lead, compressed);
            let known = rows
                .iter()
                .enumerate()
                .filter_map(|(index, row)| Some((index, row[lead]?.1)));
            let ranked = known.sorted_by(|a, b| a.1.total_cmp(&b.1));
            let count = ranked.len();
            for (rank, (index, _)) in ranked.enumerate() {
                let error = quantile(&errors, (rank + 1) as f64 / (count + 1) as f64);
                crossed[index] |= self.compression.undo(compressed + error) >= limit;
            }
            stats::mean(crossed.iter().map(|&crossed| f64::from(crossed)))
        });
        Crossing {
            chance_by: chance_by.collect(),
            scenarios: rows.len(),
        }
    }

    pub(crate) fn compression(&self) -> Compression {
        self.compression
    }

    /// The misses at `lead` or, where gaps hid them all, at a lead near it.
    pub(crate) fn misses(&self, lead: usize) -> Vec<Miss> {
        let at = |lead: usize| {
            self.rows
                .iter()
                .filter_map(|row| *row.get(lead)?)
                .collect_vec()
        };
        let mut near = [lead, lead + 1].into_iter().chain((0..lead).rev()).map(at);
        near.find(|misses| !misses.is_empty()).unwrap_or_default()
    }
}
