//! How long the reads, or the writes, of one run took.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Counts of requests by latency. Its buckets end at percentiles, so they are fine in the tail and
/// few enough for one cell of a table: `0.08=500 0.4=490 2.1=10`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Histogram {
    /// By rising latency. Never empty.
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bucket {
    up_to_ms: f64,
    /// The requests in this bucket and in all before it.
    within: u64,
}

impl Histogram {
    /// That of so many `requests`, from pairs of percent and milliseconds in any order. The highest
    /// is taken as the maximum. There is none without requests or without pairs.
    pub fn from_percentiles(
        requests: u64,
        percentiles: impl IntoIterator<Item = (f64, f64)>,
    ) -> Option<Self> {
        let rising = percentiles.into_iter().filter(|(_, ms)| ms.is_finite());
        let mut buckets: Vec<Bucket> = Vec::new();
        for (percent, ms) in rising.sorted_by(|a, b| a.0.total_cmp(&b.0)) {
            let within = ((requests as f64 * percent / 100.0).ceil() as u64).min(requests);
            // Whole nanoseconds read back from text as they were.
            let up_to_ms = (ms.max(0.0) * 1e6).round() / 1e6;
            match buckets.last_mut() {
                Some(last) if up_to_ms <= last.up_to_ms => last.within = within,
                Some(last) if within == last.within => {}
                _ if within == 0 => {}
                _ => buckets.push(Bucket { up_to_ms, within }),
            }
        }
        buckets.last_mut()?.within = requests;
        Some(Self { buckets })
    }

    /// How many requests it counts.
    pub fn requests(&self) -> u64 {
        self.buckets[self.buckets.len() - 1].within
    }

    /// The share of requests that took longer than `limit_ms`. Within a bucket it falls exponentially,
    /// as the tail of a queue does.
    pub fn share_over(&self, limit_ms: f64) -> f64 {
        let requests = self.requests() as f64;
        // The slowest request is known to have taken until the end of the last bucket.
        let slower = |bucket: Bucket| (requests - bucket.within as f64).max(1.0);
        let index = self.buckets.partition_point(|b| b.up_to_ms <= limit_ms);
        match (index.checked_sub(1), self.buckets.get(index)) {
            (_, None) => 0.0,
            (None, _) => 1.0,
            (Some(before), Some(&high)) => {
                let low = self.buckets[before];
                let part = (limit_ms - low.up_to_ms) / (high.up_to_ms - low.up_to_ms);
                slower(low) * (slower(high) / slower(low)).powf(part) / requests
            }
        }
    }

    /// The end of the bucket that holds this percentile.
    pub fn percentile_ms(&self, percent: f64) -> f64 {
        let rank = self.requests() as f64 * percent / 100.0;
        let index = self.buckets.partition_point(|b| (b.within as f64) < rank);
        self.buckets[index.min(self.buckets.len() - 1)].up_to_ms
    }
}

impl fmt::Display for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = std::iter::once(0).chain(self.buckets.iter().map(|bucket| bucket.within));
        let cells = (self.buckets.iter().zip(before))
            .map(|(bucket, before)| format!("{}={}", bucket.up_to_ms, bucket.within - before));
        write!(f, "{}", cells.format(" "))
    }
}

impl FromStr for Histogram {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut buckets: Vec<Bucket> = Vec::new();
        for cell in text.split_whitespace() {
            let last = buckets.last().copied();
            let read = || {
                let (ms, count) = cell.split_once('=')?;
                let (up_to_ms, count): (f64, u64) = (ms.parse().ok()?, count.parse().ok()?);
                let within = count.checked_add(last.map_or(0, |last| last.within))?;
                let rises = last.map_or(up_to_ms >= 0.0, |last| up_to_ms > last.up_to_ms);
                (rises && up_to_ms.is_finite() && within > 0).then_some(Bucket { up_to_ms, within })
            };
            buckets.push(read().with_context(|| {
                format!("`{cell:.40}` is not the next bucket of a histogram, such as 0.25=1200")
            })?);
        }
        ensure!(!buckets.is_empty(), "a histogram needs a bucket");
        Ok(Self { buckets })
    }
}

impl From<Histogram> for String {
    fn from(histogram: Histogram) -> Self {
        histogram.to_string()
    }
}

impl TryFrom<String> for Histogram {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_over_a_limit_is_that_of_an_exponential_tail() {
        let quantile = |percent: f64| (percent, -(1.0 - percent / 100.0).ln());
        let listed = [99.0, 1.0, 50.0, 90.0, 99.9, 99.9999].map(quantile);
        let histogram = Histogram::from_percentiles(1_000_000, listed).unwrap();
        for limit_ms in [0.1, 1.0, 3.0, 5.0, 9.0_f64] {
            let ratio = histogram.share_over(limit_ms) / (-limit_ms).exp();
            assert!((ratio - 1.0).abs() < 0.01, "{limit_ms}: {ratio}");
        }
        assert_eq!(histogram.share_over(0.001), 1.0);
        assert_eq!(histogram.share_over(14.0), 0.0);
        assert_eq!(
            histogram.to_string().parse::<Histogram>().unwrap(),
            histogram
        );
    }

    #[test]
    fn a_maximum_below_a_rounded_percentile_joins_its_bucket() {
        let listed = [(50.0, 0.1), (90.0, 0.1), (99.0, 2.1), (100.0, 2.0)];
        let histogram = Histogram::from_percentiles(200, listed).unwrap();
        assert_eq!(histogram.to_string(), "0.1=180 2.1=20");
        assert_eq!(histogram.percentile_ms(90.0), 0.1);
        assert_eq!(Histogram::from_percentiles(0, listed), None);
    }

    #[test]
    fn a_damaged_histogram_is_refused() {
        for text in ["", "1=5 0.5=5", "1=", "nan=4", "1=0", "-1=3", "1:5"] {
            assert!(text.parse::<Histogram>().is_err(), "{text}");
        }
    }
}
