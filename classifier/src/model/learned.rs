//! A model that was learned from histories: each device's readings, to go on learning from.

use serde::{Deserialize, Serialize};
use ssdwall_limits::Learner;

use super::identity::Identity;

/// What `train` saves of histories, and `watch --state` keeps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedModel {
    format_version: u32,
    product_version: String,
    /// One for each device.
    pub histories: Vec<DeviceHistory>,
}

/// What one device has shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceHistory {
    /// Its name in the history.
    pub name: String,
    /// What it told of itself; `None` in a log.
    pub identity: Option<Identity>,
    /// Its readings.
    pub levels: Learner,
}

impl LearnedModel {
    pub(crate) fn new(histories: Vec<DeviceHistory>) -> Self {
        Self {
            format_version: super::file::FORMAT_VERSION,
            product_version: env!("CARGO_PKG_VERSION").to_owned(),
            histories,
        }
    }
}

impl DeviceHistory {
    /// Whether it is of the device with this name and identity. Kernel names change between boots, so
    /// they count only where there is no serial number.
    pub(crate) fn is_of(&self, name: &str, identity: Option<&Identity>) -> bool {
        match self.identity.as_ref().zip(identity) {
            Some((ours, theirs)) if !ours.is_like(theirs) => false,
            Some((ours, theirs)) if ours.serial.is_some() => ours.is_same_unit(theirs),
            _ => self.name == name,
        }
    }
}
