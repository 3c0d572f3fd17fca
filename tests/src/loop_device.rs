//! Loop devices that remove themselves.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use duct::cmd;

/// A block device over a file, with direct I/O.
#[derive(Debug)]
pub struct LoopDevice(PathBuf);

impl LoopDevice {
    /// Attaches the next free loop device to `file`.
    pub fn over(file: &Path) -> Result<Self> {
        let path = cmd!("losetup", "--find", "--show", "--direct-io=on", file).read();
        let device = Self(path.context("losetup failed")?.into());
        // Merged sequential requests would share a slot, and move the wall.
        std::fs::write(device.sysfs().join("queue/nomerges"), "2")?;
        Ok(device)
    }

    /// Its node, such as `/dev/loop0`.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Its folder in sysfs.
    pub fn sysfs(&self) -> PathBuf {
        Path::new("/sys/block").join(self.0.file_name().unwrap_or_default())
    }
}

impl Drop for LoopDevice {
    fn drop(&mut self) {
        // Queue settings outlive the attachment.
        let restored = std::fs::write(self.sysfs().join("queue/nomerges"), "0");
        if let Err(error) = cmd!("losetup", "--detach", &self.0).run().and(restored) {
            eprintln!("cannot remove {}: {error}", self.0.display());
        }
    }
}
