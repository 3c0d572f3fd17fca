//! From a name or a path to the disks whose counters tell of its I/O.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::counters::{Counters, Interval, SECTOR_BYTES};

/// The root of a sysfs tree: `/sys`, or one that a test made.
#[derive(Clone, Debug)]
pub struct Sysfs(pub PathBuf);

impl Default for Sysfs {
    fn default() -> Self {
        Self("/sys".into())
    }
}

impl Sysfs {
    /// The device with a kernel name (`nvme0n1`), or of a node (`/dev/disk/by-id/...`) or file.
    pub fn device(&self, name: &Path) -> Result<Device> {
        let entry = self.0.join("class/block").join(name);
        if name.is_relative() && entry.join("stat").exists() {
            return self.device_at(&entry);
        }
        let metadata = fs::metadata(name)
            .with_context(|| format!("there is no block device {}", name.display()))?;
        (self.device_of(&metadata)).with_context(|| name.display().to_string())
    }

    /// The device that a node stands for, or that a file is stored on.
    pub fn device_of(&self, file: &Metadata) -> Result<Device> {
        let is_node = file.file_type().is_block_device();
        let number = if is_node { file.rdev() } else { file.dev() };
        let (major, minor) = (rustix::fs::major(number), rustix::fs::minor(number));
        ensure!(major != 0, "no one block device counts its I/O");
        self.device_at(&self.0.join(format!("dev/block/{major}:{minor}")))
    }

    /// The names of the whole disks that have a medium and whose I/O is counted.
    pub fn disks(&self) -> Vec<PathBuf> {
        let is_disk = |dir: &PathBuf| {
            let is = |name, value| attribute(dir, name).as_deref() == Some(value);
            let is_left_out = is("size", "0") || is("hidden", "1") || is("queue/iostats", "0");
            !is_left_out && dir.join("stat").exists() && disks_under(dir).contains(dir)
        };
        let disks = children(&self.0.join("class/block"))
            .into_iter()
            .filter(is_disk);
        let names: BTreeSet<_> = disks.map(|dir| file_name(&dir).into()).collect();
        names.into_iter().collect()
    }

    fn device_at(&self, entry: &Path) -> Result<Device> {
        let dir = (entry.canonicalize()).with_context(|| format!("no {}", entry.display()))?;
        let disks = disks_under(&dir);
        let counted = disks.iter().flat_map(|disk| self.counted_paths(disk));
        Ok(Device {
            name: file_name(&dir),
            counted: counted.collect(),
            disks: disks.into_iter().collect(),
            dir,
        })
    }

    /// Under native NVMe multipath, some kernels count `nvme0n1` only on its hidden paths
    /// `nvme0cXn1`, and the others on both. So the paths speak for the disk, where it has any.
    fn counted_paths(&self, disk: &Path) -> Vec<PathBuf> {
        let head = file_name(disk);
        let is_path = |entry: &PathBuf| multipath_head(&file_name(entry)).as_ref() == Some(&head);
        let mut paths = children(&self.0.join("class/block"));
        paths.retain(is_path);
        if paths.is_empty() {
            paths.push(disk.to_owned());
        }
        paths
    }
}

/// The disk that a hidden NVMe path leads to: `nvme0n1` for `nvme0c3n1`.
pub fn multipath_head(name: &str) -> Option<String> {
    let (subsystem, rest) = name.strip_prefix("nvme")?.split_once('c')?;
    let (_controller, namespace) = rest.split_once('n')?;
    Some(format!("nvme{subsystem}n{namespace}"))
}

/// Saturation belongs to whole disks: a partition's disk, and the members of md and dm devices.
fn disks_under(dir: &Path) -> BTreeSet<PathBuf> {
    let whole = match dir.parent() {
        Some(disk) if dir.join("partition").exists() => disk,
        _ => dir,
    };
    let members = children(&whole.join("slaves"));
    if members.is_empty() {
        return BTreeSet::from([whole.to_owned()]);
    }
    members.iter().flat_map(|dir| disks_under(dir)).collect()
}

/// A sysfs folder's entries with links followed, in order. A missing folder has none.
fn children(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.flat_map(|e| e.path().canonicalize()).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn attribute(dir: &Path, name: &str) -> Option<String> {
    let text = fs::read_to_string(dir.join(name)).ok()?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// A block device, and the whole disks beneath it.
#[derive(Clone, Debug)]
pub struct Device {
    /// The kernel's name for it, such as `sda1` or `dm-0`.
    pub name: String,
    /// Its folder in sysfs.
    pub dir: PathBuf,
    /// The sysfs folders of the whole disks that do its work. Never empty.
    pub disks: Vec<PathBuf>,
    /// The folders whose counters are summed: the disks, or their hidden paths.
    counted: Vec<PathBuf>,
}

impl Device {
    /// One of the device's own sysfs attributes, such as `size`.
    pub fn attribute(&self, name: &str) -> Option<String> {
        attribute(&self.dir, name)
    }

    /// An attribute of its first whole disk, such as `device/model`.
    pub fn disk_attribute(&self, name: &str) -> Option<String> {
        attribute(&self.disks[0], name)
    }

    /// A setting of the first queue that its requests wait in, such as `scheduler`.
    pub fn queue_setting(&self, name: &str) -> Option<String> {
        attribute(&self.counted[0].join("queue"), name)
    }

    /// The drive's model, if it tells.
    pub fn model(&self) -> Option<String> {
        self.disk_attribute("device/model")
    }

    /// What tells this drive from others of its model. A loop device is known by its file.
    pub fn serial(&self) -> Option<String> {
        let names = [
            "device/serial",
            "serial",
            "device/wwid",
            "loop/backing_file",
        ];
        names.iter().find_map(|name| self.disk_attribute(name))
    }

    /// The size of each of its whole disks; 0 where sysfs does not tell.
    pub fn disk_bytes(&self) -> Vec<u64> {
        let sectors = |disk: &PathBuf| attribute(disk, "size")?.parse::<u64>().ok();
        let bytes = |disk| sectors(disk).unwrap_or(0).saturating_mul(SECTOR_BYTES);
        self.disks.iter().map(bytes).collect()
    }

    /// The entries of one of its sysfs folders, such as `holders`, with links followed.
    pub fn entries(&self, folder: &str) -> Vec<PathBuf> {
        children(&self.dir.join(folder))
    }

    /// Fails if accounting is off, which makes a loaded device look idle.
    pub fn ensure_counted(&self) -> Result<()> {
        for dir in &self.counted {
            ensure!(
                attribute(dir, "queue/iostats").as_deref() != Some("0"),
                "the kernel does not count the I/O of {}: write 1 to {}",
                self.name,
                dir.join("queue/iostats").display()
            );
        }
        Ok(())
    }

    /// Reads the counters now. Fails if the device has gone.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let read = |dir: &PathBuf| {
            let path = dir.join("stat");
            let parse = || fs::read_to_string(&path)?.parse();
            parse().with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Snapshot {
            counters: self.counted.iter().map(read).collect::<Result<_>>()?,
            taken: Instant::now(),
        })
    }
}

/// A device's counters at one moment.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// When they were read.
    pub taken: Instant,
    counters: Vec<Counters>,
}

impl Snapshot {
    /// What happened since `earlier`, summed over the disks. `None` if the device was made anew.
    pub fn since(&self, earlier: &Self) -> Option<Interval> {
        let seconds = self.taken.duration_since(earlier.taken).as_secs_f64();
        let pairs = self.counters.iter().zip(&earlier.counters);
        let mut intervals = pairs.map(|(now, then)| now.since(then, seconds));
        let first = intervals.next()??;
        intervals.try_fold(first, |sum, next| Some(sum.beside(next?)))
    }
}
