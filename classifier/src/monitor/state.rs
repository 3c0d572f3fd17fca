//! What `watch` has learned, kept across restarts.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::model::{DeviceHistory, LearnedModel, Prior};

/// A crash loses no more than this.
const BETWEEN_SAVES: Duration = Duration::from_secs(600);

pub(super) struct StateFile {
    path: PathBuf,
    /// All that it holds, also of devices that are not watched now.
    pub(super) model: LearnedModel,
    saved: Instant,
    is_stopping: Arc<AtomicBool>,
}

impl StateFile {
    /// Reads the file, or starts it. From here on, a first signal only sets [`Self::is_stopping`].
    pub(super) fn open(path: &Path) -> Result<Self> {
        let refusal = || {
            format!(
                "{} is not a file of learned limits, and would be replaced: choose another --state",
                path.display()
            )
        };
        let model = match path.symlink_metadata().is_ok().then(|| Prior::read(path)) {
            None => LearnedModel::new(Vec::new()),
            Some(prior) => match prior.with_context(refusal)? {
                Prior::Learned(model) if path.is_file() => model,
                _ => bail!(refusal()),
            },
        };
        let is_stopping = Arc::<AtomicBool>::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_stopping))?;
            signal_hook::flag::register(signal, Arc::clone(&is_stopping))?;
        }
        let mut file = Self {
            path: path.to_owned(),
            model,
            saved: Instant::now(),
            is_stopping,
        };
        // At once, so that a path that cannot be written does not cost a night's learning.
        file.save([])?;
        Ok(file)
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    pub(super) fn is_due(&self) -> bool {
        self.saved.elapsed() >= BETWEEN_SAVES
    }

    pub(super) fn save(&mut self, watched: impl IntoIterator<Item = DeviceHistory>) -> Result<()> {
        for device in watched {
            self.model
                .histories
                .retain(|old| !old.is_of(&device.facts()));
            self.model.histories.push(device);
        }
        self.saved = Instant::now();
        ssdwall_table::write_atomically(&self.path, |out| {
            Ok(serde_json::to_writer(out, &self.model)?)
        })
    }
}
