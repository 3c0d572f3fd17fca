//! The mount table.

use std::fs::{self, File};
use std::os::fd::AsRawFd;

use anyhow::{Context, Result};

/// One line of `/proc/self/mountinfo`.
#[derive(Debug, PartialEq)]
pub(super) struct Mount {
    id: String,
    /// The device's `major:minor`.
    pub(super) number: String,
    pub(super) point: String,
    pub(super) filesystem: String,
    pub(super) source: String,
}

impl Mount {
    fn parse(line: &str) -> Option<Self> {
        let (mount, filesystem) = line.split_once(" - ")?;
        let field = |part: &str, index| Some(part.split(' ').nth(index)?.replace("\\040", " "));
        Some(Self {
            id: field(mount, 0)?,
            number: field(mount, 2)?,
            point: field(mount, 4)?,
            filesystem: field(filesystem, 0)?,
            source: field(filesystem, 1)?,
        })
    }

    pub(super) fn all() -> Result<Vec<Self>> {
        let table = fs::read("/proc/self/mountinfo").context("cannot read the mount table")?;
        let table = String::from_utf8_lossy(&table);
        Ok(table.lines().filter_map(Self::parse).collect())
    }

    /// The mount that an open file is on.
    pub(super) fn of(file: &File) -> Result<Self> {
        let info = fs::read_to_string(format!("/proc/self/fdinfo/{}", file.as_raw_fd()))?;
        let id = info.lines().find_map(|line| line.strip_prefix("mnt_id:"));
        let is_its = |mount: &Self| Some(mount.id.as_str()) == id.map(str::trim);
        (Self::all()?.into_iter().find(is_its)).context("its filesystem is not in the mount table")
    }
}
