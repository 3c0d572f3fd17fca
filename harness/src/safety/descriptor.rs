//! Files known by their open descriptor or their identity, since a name can be changed or reused.

use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

pub(crate) fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

pub(super) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    let identity = |file: &Metadata| match file.file_type().is_block_device() {
        true => (file.rdev(), None),
        false => (file.dev(), Some(file.ino())),
    };
    identity(a) == identity(b)
}
