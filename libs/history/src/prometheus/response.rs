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
pub(super) struct Matrix {
    pub(super) result: Vec<Series>,
}

#[derive(Deserialize)]
pub(super) struct Series {
    pub(super) metric: Labels,
    /// An instant query has none.
    #[serde(default)]
    pub(super) values: Vec<Point>,
}

/// Seconds since 1970, and a value.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Point(
    pub(super) f64,
    #[serde(deserialize_with = "quoted")] pub(super) f64,
);

impl<T> Response<T> {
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
