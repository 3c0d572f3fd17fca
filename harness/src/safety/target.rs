//! The file or device under test, opened once and checked.

use std::fs::{self, File, Metadata};
use std::io::{Seek, SeekFrom};
use std::os::unix::fs::{FileExt, FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{IFlags, ioctl_getflags, ioctl_setflags};
use serde::Serialize;
use ssdwall_dataset::size_name;
use ssdwall_kernel::{Device, Sysfs};

use super::descriptor::{descriptor_path, is_same_file};
use super::guard;
use super::mounts::Mount;

/// Targets are used in whole multiples of this.
const SIZE_MULTIPLE_BYTES: u64 = 1 << 20;

/// A smaller scratch file than this would fit in a drive's own memory.
const LEAST_SCRATCH_BYTES: u64 = 64 << 20;

/// What may be done to a target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Access {
    /// Our own file. It has no name, so it is gone however the sweep ends.
    Scratch,
    ReadOnly,
    Destroy,
}

/// An open file or device.
#[derive(Debug)]
pub(crate) struct Target {
    file: File,
    access: Access,
    /// The path that the user gave: for a scratch file, its folder.
    pub(crate) path: PathBuf,
    pub(crate) device: Device,
    pub(crate) bytes: u64,
}

impl Target {
    /// Opens `path`, or a scratch file of up to `scratch_bytes` if it is a folder.
    pub(crate) fn open(path: &Path, destroy: Option<&Path>, scratch_bytes: u64) -> Result<Self> {
        let shown = path.display();
        let metadata = fs::metadata(path).with_context(|| format!("no target {shown}"))?;
        let access = match destroy {
            None if metadata.is_dir() => Access::Scratch,
            None => Access::ReadOnly,
            Some(_) if metadata.is_dir() => {
                bail!("{shown} is a folder, so a scratch file is used: leave out --destroy")
            }
            Some(named) => {
                ensure!(
                    fs::metadata(named).is_ok_and(|named| is_same_file(&named, &metadata)),
                    "--destroy names {}, which is not the target {shown}",
                    named.display()
                );
                Access::Destroy
            }
        };
        let mut target = Self::open_unclaimed(path, &metadata, access, scratch_bytes)
            .with_context(|| format!("cannot use {shown}"))?;
        if access == Access::Destroy {
            target.file = guard::claim(target.file, &target.device)
                .with_context(|| format!("refusing to overwrite {shown}"))?;
        }
        Ok(target)
    }

    fn open_unclaimed(path: &Path, kind: &Metadata, access: Access, scratch: u64) -> Result<Self> {
        let (file, bytes) = if access == Access::Scratch {
            let file = tempfile::tempfile_in(path).context("no scratch file can be made there")?;
            // Btrfs would copy and compress each write. Other filesystems refuse the flag.
            let _ =
                ioctl_getflags(&file).and_then(|now| ioctl_setflags(&file, now | IFlags::NOCOW));
            let space = rustix::fs::fstatvfs(&file)?;
            let bytes = scratch.min(space.f_bavail * space.f_frsize / 2);
            file.set_len(bytes)?;
            (file, bytes)
        } else {
            ensure!(
                kind.is_file() || kind.file_type().is_block_device(),
                "it is not a folder, a file or a block device (for NVMe, name a namespace such \
                 as /dev/nvme0n1)"
            );
            let mut file = File::open(path)?;
            let bytes = file.seek(SeekFrom::End(0))?;
            (file, bytes)
        };
        let device = device_under(&file)?;
        ensure!(
            bytes >= SIZE_MULTIPLE_BYTES,
            "it offers only {} to test on",
            size_name(bytes)
        );
        let least = LEAST_SCRATCH_BYTES.min(device.disk_bytes().iter().sum::<u64>() / 4);
        ensure!(
            access != Access::Scratch || bytes >= least,
            "a scratch file of {} would measure only the drive's cache. It needs at least {}, and takes \
             the plan's scratch_size or half of the free space, whichever is less",
            size_name(bytes),
            size_name(least)
        );
        device.ensure_counted()?;
        Ok(Self {
            file,
            access,
            path: path.to_owned(),
            device,
            bytes: bytes / SIZE_MULTIPLE_BYTES * SIZE_MULTIPLE_BYTES,
        })
    }

    pub(crate) fn access(&self) -> Access {
        self.access
    }

    /// The path for fio, which cuts or expands names with `:`, `#`, `;` or `$`, and creates or
    /// replaces files by name. This one has none of those, and leads only to what was checked.
    pub(crate) fn fio_path(&self) -> PathBuf {
        descriptor_path(&self.file)
    }

    pub(crate) fn is_device(&self) -> Result<bool> {
        Ok(self.file.metadata()?.file_type().is_block_device())
    }

    /// Which part of its drive it is, if not all of it or a scratch file.
    pub(crate) fn part(&self) -> Result<Option<String>> {
        Ok(match self.access {
            Access::Scratch => None,
            _ if self.file.metadata()?.is_file() => {
                Some(self.path.canonicalize()?.display().to_string())
            }
            _ => self
                .device
                .attribute("partition")
                .map(|n| format!("partition {n}")),
        })
    }

    /// Writes out what its filesystem has cached, which would otherwise land among the points.
    pub(crate) fn flush(&self) -> Result<()> {
        rustix::fs::syncfs(&self.file)
            .with_context(|| format!("cannot flush {}", self.path.display()))
    }

    /// Whether the process with this id has the target open.
    pub(crate) fn is_open_in(&self, process: u32) -> bool {
        (self.file.metadata()).is_ok_and(|target| guard::holds(process, &target))
    }

    /// Direct I/O must be aligned to this.
    pub(crate) fn logical_block_bytes(&self) -> u64 {
        let size = self.device.queue_setting("logical_block_size");
        size.and_then(|size| size.parse().ok()).unwrap_or(512)
    }

    /// The share of the target that reads as blank, by a sample. Drives answer for never-written
    /// or trimmed space without reading their flash.
    pub(crate) fn blank_share(&self) -> Result<f64> {
        const PROBES: u64 = 32;
        #[repr(align(4096))]
        struct Block([u8; 4096]);

        let file = open_direct(&self.file)?;
        let mut block = Block([0; 4096]);
        let mut rng = fastrand::Rng::with_seed(0);
        let stretch = self.bytes / 4096 / PROBES;
        let mut blank = 0;
        for probe in 0..PROBES {
            let offset = (probe * stretch + rng.u64(..stretch)) * 4096;
            (file.read_exact_at(&mut block.0, offset))
                .with_context(|| format!("cannot read {} at {offset}", self.path.display()))?;
            blank += u32::from(block.0 == [0; 4096] || block.0 == [0xff; 4096]);
        }
        Ok(f64::from(blank) / PROBES as f64)
    }
}

fn open_direct(file: &File) -> std::io::Result<File> {
    let mut options = File::options();
    options.read(true).custom_flags(libc::O_DIRECT);
    options.open(descriptor_path(file))
}

/// The device that counts `file`'s I/O, provided that the I/O can bypass the page cache.
fn device_under(file: &File) -> Result<Device> {
    let (sysfs, metadata) = (Sysfs::default(), file.metadata()?);
    if metadata.file_type().is_block_device() {
        return sysfs.device_of(&metadata);
    }
    let Mount {
        filesystem, source, ..
    } = Mount::of(file)?;
    let remedy = "give --target a folder on the drive to test";
    open_direct(file).with_context(|| {
        format!("its filesystem ({filesystem}) has no direct I/O, so only the page cache would be measured; {remedy}")
    })?;
    let device = match filesystem.as_str() {
        // Its files show a made-up device number.
        "btrfs" => sysfs.device(Path::new(&source)),
        _ => sysfs.device_of(&metadata),
    };
    device.with_context(|| format!("its filesystem ({filesystem}) is not on a drive; {remedy}"))
}
