//! Saved answers of Prometheus: any number of them, one after another.

use std::time::Duration;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::Deserializer;
use ssdwall_input::Source;

use super::QueryOptions;
use super::counters::{Disks, METRICS, NEEDED};
use super::names;
use super::response::{Labels, NAME, RangeResult, RangeSeries, Response, TimedValue};
use crate::reports::Reports;

/// The series that range queries gave.
pub struct QueryResults {
    /// What messages call them.
    pub name: String,
    series: Vec<RangeSeries>,
    /// The `--step` that was asked for.
    step: Option<Duration>,
}

/// The values of any query for one set of labels.
#[derive(Clone, Debug, PartialEq)]
pub struct QueriedSeries {
    /// As much of its labels as tells it from the others: `device`, or `host:device`.
    pub label: String,
    /// Seconds since 1970, and values. A counter's are its rates a second, and NaN at a reset.
    pub points: Vec<(f64, f64)>,
}

impl QueryResults {
    pub(crate) fn read(source: Source, options: &QueryOptions) -> Result<Self> {
        let (name, text) = (source.name.clone(), source.into_text()?);
        let (documents, mut series) = (Deserializer::from_str(&text), Vec::new());
        // `promtool query range -o json` prints the bare list.
        if text.trim_start().starts_with('[') {
            for list in documents.into_iter::<Vec<RangeSeries>>() {
                series.extend(list?);
            }
        } else {
            for response in documents.into_iter::<Response<RangeResult>>() {
                series.extend(response?.into_data()?.result);
            }
        }
        series.retain(|series| !series.values.is_empty());
        ensure!(
            !series.is_empty(),
            "it holds no series over time: save a range query that has results, or give the server's URL"
        );
        Ok(Self {
            name,
            series,
            step: options.step,
        })
    }

    /// The counters that a history needs, and that these lack.
    pub fn lacking(&self) -> Vec<&'static str> {
        let names = self
            .series
            .iter()
            .filter_map(|series| series.metric.get(NAME));
        let names = names.map(String::as_str).unique().collect_vec();
        let needed = METRICS[..NEEDED].iter().copied();
        needed.filter(|name| !names.contains(name)).collect()
    }

    pub(crate) fn read_counters(mut self, reports: &mut Reports) -> Result<()> {
        let is_counter = |name: &String| METRICS.contains(&name.as_str());
        self.series
            .retain(|series| series.metric.get(NAME).is_some_and(is_counter));
        Disks::new(
            self.series.iter().map(|series| series.metric.clone()),
            self.step,
        )
        .read(self.series, reports)
    }

    /// Each series by itself.
    pub fn into_series(self) -> Vec<QueriedSeries> {
        let mut all = BTreeMap::<Labels, Vec<TimedValue>>::new();
        for series in self.series {
            all.entry(series.metric).or_default().extend(series.values);
        }
        let hosts = names::hosts(&all.keys().collect_vec());
        let names_hosts = !hosts.values().all_equal();
        let series = |(labels, mut points): (Labels, Vec<TimedValue>)| {
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            points.dedup_by_key(|point| point.0);
            let host = names_hosts.then(|| &hosts[&labels]);
            let is_counter = labels
                .get(NAME)
                .is_some_and(|name| name.ends_with("_total"));
            QueriedSeries {
                label: host.into_iter().chain(labels.get("device")).join(":"),
                points: match is_counter {
                    true => points.iter().tuple_windows().map(rate).collect(),
                    false => points.iter().map(|point| (point.0, point.1)).collect(),
                },
            }
        };
        all.into_iter().map(series).collect()
    }
}

fn rate((earlier, now): (&TimedValue, &TimedValue)) -> (f64, f64) {
    let rate = (now.1 - earlier.1) / (now.0 - earlier.0);
    (now.0, if rate >= 0.0 { rate } else { f64::NAN })
}
