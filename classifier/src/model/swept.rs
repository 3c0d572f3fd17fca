//! A drive that a model was trained on.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use ssdwall_limits::Allowance;

use super::identity::Identity;
use super::profile::Profile;

/// A drive that the model knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweptDrive {
    /// Its name, unique in the model.
    pub name: String,
    /// What it told of itself; `None` if its samples came without a manifest.
    pub identity: Option<Identity>,
    /// The kernel that it was measured under.
    pub kernel_version: Option<String>,
    /// Empty if none of its samples was saturated.
    pub(crate) limits: Profile,
    /// How much of its wall it can use within each latency target that it was tested for.
    #[serde(default)]
    pub(crate) latency_targets: BTreeMap<String, Allowance>,
}

impl fmt::Display for SweptDrive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.identity {
            Some(identity) => write!(f, "{} ({identity})", self.name),
            None => f.write_str(&self.name),
        }
    }
}
