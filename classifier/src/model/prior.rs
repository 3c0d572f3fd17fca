//! What is known of devices before their first reading.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ssdwall_dataset::MODEL_FILE;

use super::file::{FORMAT_VERSION, Model};
use super::first_release;
use super::learned::LearnedModel;

/// The contents of a `model.json`.
#[derive(Clone, Debug)]
pub enum Prior {
    /// From sweeps.
    Swept(Box<Model>),
    /// From histories. Without a model, there are none.
    Learned(LearnedModel),
}

impl Default for Prior {
    fn default() -> Self {
        Self::Learned(LearnedModel::new(Vec::new()))
    }
}

impl Prior {
    /// Reads a model file of any release, or the [`MODEL_FILE`] of a folder.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::read(&path.join(MODEL_FILE));
        }
        let parse = |mut stored: serde_json::Value| match stored.get("histories") {
            Some(_) => serde_json::from_value(stored).map(Self::Learned),
            None => first_release::upgrade(&mut stored)
                .and_then(|()| serde_json::from_value(stored).map(Self::Swept)),
        };
        let prior = parse(ssdwall_table::read_json(path, FORMAT_VERSION)?).with_context(|| {
            format!(
                "cannot read {}: this needs the model.json of `ssd-classifier train`",
                path.display()
            )
        })?;
        let is_damaged = matches!(&prior, Self::Swept(model) if !model.is_whole());
        ensure!(!is_damaged, "{} is damaged: train it again", path.display());
        Ok(prior)
    }
}
