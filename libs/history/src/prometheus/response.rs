//! The JSON with which Prometheus answers.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub(super) type Labels = BTreeMap<String, String>;

/// The label that holds a metric's name.
pub(super) const NAME: &str = "__name__";

#[derive(Deserialize)]
pub(super) struct Response<T> {
    data: Option<T>,
    error: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct RangeResult {
    pub(super) result: Vec<RangeSeries>,
}

#[derive(Deserialize)]
pub(super) struct RangeSeries {
    pub(super) metric: Labels,
    /// An instant query has none.
    #[serde(default)]
    pub(super) values: Vec<TimedValue>,
}

/// Seconds since 1970, and a value.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct TimedValue(
    pub(super) f64,
    #[serde(deserialize_with = "quoted")] pub(super) f64,
);

impl<T> Response<T> {
    /// False for the JSON of some other server, such as a proxy.
    pub(super) fn is_answer(&self) -> bool {
        self.data.is_some() || self.error.is_some()
    }

    pub(super) fn into_data(self) -> Result<T> {
        if let Some(error) = self.error {
            bail!("Prometheus says: {error:.300}");
        }
        self.data.context("the answer holds no data")
    }
}

fn quoted<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let text = <&str>::deserialize(deserializer)?;
    text.parse()
        .map_err(|_| D::Error::custom(format!("`{text:.40}` is not a number")))
}
