//! Each interval's mix of requests, in little enough space for a model's file.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use ssdwall_kernel::{Activity, Traffic, per};

use crate::selection::Directions;
use crate::series::{Series, StoredReading};

/// Stands for the first kind of mix, and the characters after it for the others.
const FIRST_KIND: u32 = '0' as u32;
/// Stands for an interval without requests.
const NO_KIND: char = '.';

/// The mixes of some intervals, sorted into a few kinds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Mixes {
    /// The sum of each kind's readings.
    kinds: Vec<Traffic>,
    /// One character for each interval.
    intervals: String,
}

impl Mixes {
    /// Those of `series` from its point `start` on.
    pub(crate) fn of(series: &Series, start: usize) -> Self {
        let mut sums = vec![Traffic::default(); series.values.len() - start];
        for (point, activity) in series.activities().filter(|(point, _)| *point >= start) {
            sums[point - start] = sums[point - start] + activity.traffic;
        }
        let (mut mixes, mut numbers) = (Self::default(), HashMap::new());
        for traffic in sums {
            if traffic.bytes_per_s() == 0.0 {
                mixes.intervals.push(NO_KIND);
                continue;
            }
            let next = mixes.kinds.len();
            let number = *numbers.entry(kind(&traffic)).or_insert(next);
            mixes.kinds.resize(numbers.len(), Traffic::default());
            mixes.kinds[number] = mixes.kinds[number] + traffic;
            mixes
                .intervals
                .extend(char::from_u32(FIRST_KIND + number as u32));
        }
        mixes
            .intervals
            .truncate(mixes.intervals.trim_end_matches(NO_KIND).len());
        mixes
    }

    /// A reading for each of the intervals of `series`, at its own value and the mean mix of its kind.
    pub(crate) fn readings(&self, series: &Series) -> Vec<StoredReading> {
        let reading = |(point, (letter, value)): (usize, (char, &f64))| {
            let unit = series.profile.unit.filter(|_| !value.is_nan())?;
            let mix = self
                .kinds
                .get(u32::from(letter).checked_sub(FIRST_KIND)? as usize)?;
            let times = per(
                value * unit.rate(&series.grid),
                unit.measure.of(mix, Directions::Both),
            );
            let activity = Activity {
                traffic: *mix * times,
                ..Activity::default()
            };
            Some(StoredReading::new(series.grid.time(point), &activity))
        };
        self.intervals
            .chars()
            .zip(&series.values)
            .enumerate()
            .filter_map(reading)
            .collect()
    }
}

/// Mixes of one kind are within a third of a doubling in size, and a tenth in their share of reads.
fn kind(traffic: &Traffic) -> [u8; 2] {
    [
        3.0 * traffic.request_bytes().log2(),
        10.0 * traffic.read_ratio(),
    ]
    .map(|place| place.round() as u8)
}
