//! What a device tells of itself, and whether another's walls can hold for it.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ssdwall_dataset::{Manifest, size_name};
use ssdwall_kernel::Device;

/// What a device tells of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The drive's model. Virtual devices have none.
    pub model: Option<String>,
    /// Its serial number.
    pub serial: Option<String>,
    /// The kernel's name for it.
    pub device: Option<String>,
    /// The size of each whole disk beneath it. Empty, or 0, where that is not known.
    #[serde(default)]
    pub disk_bytes: Vec<u64>,
}

impl Identity {
    /// The identity in a dataset's manifest; `None` for imported results, whose drive was never asked.
    pub fn of(manifest: &Manifest) -> Option<Self> {
        let drive = manifest.drive.clone();
        // Datasets of the first release have only the size of the device itself.
        let is_whole_disk =
            drive.disk_bytes.is_empty() && drive.device.as_deref().is_none_or(is_disk);
        let own_size = drive.capacity_bytes.filter(|_| is_whole_disk);
        (drive.model.is_some() || !manifest.plan.is_null()).then(|| Self {
            model: drive.model,
            serial: drive.serial,
            device: drive.device,
            disk_bytes: own_size.map_or(drive.disk_bytes, |bytes| vec![bytes]),
        })
    }

    /// The identity of a live device.
    pub fn of_device(device: &Device) -> Self {
        Self {
            model: device.model(),
            serial: device.serial(),
            device: Some(device.name.clone()),
            disk_bytes: device.disk_bytes(),
        }
    }

    /// Whether both are the same kind of drive, in the same number and size. One model string can cover
    /// every capacity of a product line, and an array shows that of its first member.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let (own, others) = (&self.disk_bytes, &other.disk_bytes);
        let same_size = |(&a, &b): (&u64, &u64)| a.min(b) == 0 || a.abs_diff(b) <= a / 100;
        let same_disks = match own.is_empty() || others.is_empty() {
            true => self.device == other.device || self.is_array() == other.is_array(),
            false => {
                own.len() == others.len()
                    && own
                        .iter()
                        .sorted()
                        .zip(others.iter().sorted())
                        .all(same_size)
            }
        };
        self.kind() == other.kind() && same_disks
    }

    pub(crate) fn is_same_unit(&self, other: &Self) -> bool {
        self.serial.is_some() && self.serial == other.serial
    }

    /// Whether its statistics are summed over several disks.
    pub(crate) fn is_array(&self) -> bool {
        match self.disk_bytes.len() {
            0 => self
                .device
                .as_ref()
                .is_some_and(|name| name.starts_with("md")),
            count => count > 1,
        }
    }

    /// Its model or, without one, the start of its name, which tells `loop0` from `vda`.
    fn kind(&self) -> Option<&str> {
        let name = self.device.as_deref().and_then(|name| name.get(..2));
        self.model.as_deref().or(name)
    }
}

/// Such as `4 x Samsung SSD 870 of 931.5 GiB`.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.disk_bytes.len() > 1 {
            write!(f, "{} x ", self.disk_bytes.len())?;
        }
        f.write_str(
            self.model
                .as_deref()
                .or(self.device.as_deref())
                .unwrap_or("a disk"),
        )?;
        match self.disk_bytes.first() {
            Some(&bytes @ 1..) => write!(f, " of {}", size_name(bytes)),
            _ => Ok(()),
        }
    }
}

/// Whether a kernel name is that of a whole disk, and not of a partition or a stacked device.
fn is_disk(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem == name || stem == "loop" || (stem.starts_with("nvme") && stem.ends_with('n'))
}
