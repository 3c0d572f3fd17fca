//! A drive with a known wall: a FUSE file that answers each request when a queueing model says
//! so, under a loop device. Real fio drives it and the real kernel counts its I/O. It needs root.
//!
//! It is a test instrument. Keep it under about 15,000 IOPS, or the CPU becomes the limit.

mod file;
mod garbage;
mod loop_device;
mod poisson;
mod queue;
mod settings;
mod state;

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempPath;

pub use loop_device::LoopDevice;
pub use poisson::{Latencies, PoissonLoad, percentile};
pub use queue::{Queue, Request};
pub use settings::Settings;

/// A running model drive. Dropping it removes the device.
#[derive(Debug)]
pub struct ModelDrive {
    // Dropped in this order.
    device: LoopDevice,
    _mount: fuser::BackgroundSession,
    _mount_point: TempPath,
}

impl ModelDrive {
    /// Makes the drive, all zeros.
    pub fn start(settings: &Settings) -> Result<Self> {
        let mount_point = tempfile::NamedTempFile::with_prefix("model-drive")?.into_temp_path();
        let file = file::DriveFile::new(settings);
        let mount = fuser::spawn_mount(file, &mount_point, &fuser::Config::default())
            .context("cannot mount the model drive, which needs root and /dev/fuse")?;
        Ok(Self {
            device: LoopDevice::over(&mount_point)?,
            _mount: mount,
            _mount_point: mount_point,
        })
    }

    /// Its device node.
    pub fn path(&self) -> &Path {
        self.device.path()
    }
}
