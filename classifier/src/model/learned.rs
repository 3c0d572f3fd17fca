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
    /// The machine that it was in, if the history tells.
    pub host: Option<String>,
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

/// What is known of a device before its first reading.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeviceFacts<'a> {
    pub(crate) name: &'a str,
    pub(crate) host: Option<&'a str>,
    pub(crate) identity: Option<&'a Identity>,
    /// The release of the kernel that counts it.
    pub(crate) kernel: Option<&'a str>,
}

impl DeviceFacts<'_> {
    /// Its host, and its name there. Any number of machines are called localhost.
    pub(crate) fn place(&self) -> Option<(&str, &str)> {
        let is_any = |host: &str| {
            ["localhost", "127.", "[::1]"]
                .iter()
                .any(|own| host.starts_with(own))
        };
        let host = self.host.filter(|host| !is_any(host))?;
        Some((host, self.name.rsplit(':').next()?))
    }
}

/// Whether two names are of one machine. One of them may lack the domain.
fn is_same_host(one: &str, other: &str) -> bool {
    let adds_domain = |long: &str, short| {
        long.strip_prefix(short)
            .is_some_and(|rest| rest.starts_with('.'))
    };
    one == other || adds_domain(one, other) || adds_domain(other, one)
}

impl DeviceHistory {
    pub(crate) fn facts(&self) -> DeviceFacts<'_> {
        DeviceFacts {
            name: &self.name,
            host: self.host.as_deref(),
            identity: self.identity.as_ref(),
            kernel: None,
        }
    }

    /// Whether it is of `device`. Kernel names change between boots, so they count only where there is
    /// no serial number.
    pub(crate) fn is_of(&self, device: &DeviceFacts) -> bool {
        match self.identity.as_ref().zip(device.identity) {
            Some((ours, theirs)) if !ours.is_like(theirs) => false,
            Some((ours, theirs)) if ours.serial.is_some() => ours.is_same_unit(theirs),
            _ => self.is_at(device),
        }
    }

    /// Whether `device` has its name, on its host.
    pub(crate) fn is_at(&self, device: &DeviceFacts) -> bool {
        match self.facts().place().zip(device.place()) {
            Some((ours, theirs)) => ours.1 == theirs.1 && is_same_host(ours.0, theirs.0),
            None => self.name == device.name,
        }
    }
}
