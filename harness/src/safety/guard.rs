//! Is this file or device safe to overwrite? No one check is enough, and a check that cannot be
//! made counts as a refusal.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use duct::cmd;
use itertools::Itertools;
use ssdwall_kernel::Device;

use super::descriptor::{descriptor_path, is_same_file};
use super::mounts::Mount;

/// udev probes a device for a moment after any change, so short use is waited out.
const ATTEMPTS: u32 = 10;
const RETRY_AFTER: Duration = Duration::from_millis(200);

/// Claims `file` for writing. Nothing can mount it while the returned file is open.
pub(super) fn claim(file: File, device: &Device) -> Result<File> {
    let metadata = file.metadata()?;
    let is_device = metadata.file_type().is_block_device();
    let mut found = Vec::new();
    let exclusive = if is_device { libc::O_EXCL } else { 0 };
    let claimed = (File::options().read(true).write(true))
        .custom_flags(exclusive)
        .open(descriptor_path(&file));
    if is_device {
        found.extend(uses_of_device(device)?);
    }
    found.extend(swap_use(&metadata)?);
    found.extend(loops_over(&metadata));
    ensure!(found.is_empty(), found.join("; "));

    let claimed = claimed.context("it cannot be opened for exclusive writing")?;
    // udev leaves a locked device alone, and so does a second sweep.
    retry_until("another program has locked it", || {
        match claimed.try_lock() {
            Err(TryLockError::Error(error)) => Err(error.into()),
            attempt => Ok(attempt.is_ok()),
        }
    })?;
    let holders = processes_holding(&metadata);
    ensure!(
        holders.is_empty(),
        "it is held open by {}",
        holders.join(", ")
    );
    if !is_device {
        drop(file);
        ensure_only_open_here(&claimed)?;
    }
    // A partition's neighbours may be busy for good reason.
    if is_device && device.disks == [device.dir.clone()] {
        retry_until("something is reading or writing it", || is_idle(device))?;
    }
    // Last, since its advice on erasing would be dangerous for anything that is in use.
    ensure_no_signature(&claimed)?;
    Ok(claimed)
}

/// The kernel grants a write lease only on a file that nobody else has open or mapped, which
/// covers the processes that `/proc` hides from this user.
fn ensure_only_open_here(file: &File) -> Result<()> {
    // SAFETY: the descriptor is open, and the call touches no memory.
    let lease =
        |kind: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, kind) };
    if lease(libc::F_WRLCK) == 0 && lease(libc::F_UNLCK) == 0 {
        return Ok(());
    }
    match io::Error::last_os_error() {
        error if error.kind() == io::ErrorKind::WouldBlock => bail!("another process has it open"),
        error => Err(error).context("only its owner or root can check that nothing has it open"),
    }
}

fn retry_until(otherwise: &'static str, mut is_clear: impl FnMut() -> Result<bool>) -> Result<()> {
    for _ in 0..ATTEMPTS {
        if is_clear()? {
            return Ok(());
        }
        sleep(RETRY_AFTER);
    }
    bail!(otherwise)
}

fn is_idle(device: &Device) -> Result<bool> {
    let before = device.snapshot()?;
    sleep(RETRY_AFTER);
    let since = device.snapshot()?.since(&before);
    Ok(since.is_some_and(|interval| interval.requests() + interval.in_flight == 0))
}

fn name_of(dir: &Path) -> String {
    dir.file_name().unwrap_or_default().display().to_string()
}

/// What sysfs and the mount table say against a device and its partitions.
fn uses_of_device(device: &Device) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let mut partitions = device.entries("");
    partitions.retain(|dir| dir.parent() == Some(&device.dir) && dir.join("partition").exists());
    let mounts = Mount::all()?;
    for dir in partitions.iter().chain([&device.dir]) {
        let (name, number) = (name_of(dir), fs::read_to_string(dir.join("dev"))?);
        // btrfs mounts show a made-up number, and name their device only as the source.
        let is_on_it = |m: &&Mount| m.number == number.trim() || m.source == format!("/dev/{name}");
        for mount in mounts.iter().filter(is_on_it) {
            found.push(format!("{name} is mounted on {}", mount.point));
        }
        for holder in fs::read_dir(dir.join("holders"))? {
            found.push(format!("{name} is held by {}", name_of(&holder?.path())));
        }
    }
    if !partitions.is_empty() {
        let names = partitions.iter().map(|dir| name_of(dir)).join(", ");
        found.push(format!("it has partitions ({names})"));
    }
    if device.attribute("ro").is_some_and(|ro| ro != "0") {
        found.push("it is read-only".into());
    }
    if (device.queue_setting("zoned")).is_some_and(|zoned| zoned != "none") {
        found.push("it is a zoned device, which takes no random writes".into());
    }
    Ok(found)
}

fn leads_to(path: impl AsRef<Path>, target: &Metadata) -> bool {
    fs::metadata(path).is_ok_and(|other| is_same_file(&other, target))
}

fn swap_use(target: &Metadata) -> Result<Option<String>> {
    let swaps = match fs::read_to_string("/proc/swaps") {
        // A kernel built without swap.
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        swaps => swaps.context("cannot read /proc/swaps")?,
    };
    let mut paths = swaps.lines().filter_map(|line| line.split(' ').next());
    let is_swap = paths.any(|path| leads_to(path.replace("\\040", " "), target));
    Ok(is_swap.then(|| "it is in use as swap".into()))
}

fn entries(dir: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn loops_over(target: &Metadata) -> impl Iterator<Item = String> {
    entries("/sys/block").filter_map(|dir| {
        let backing = fs::read_to_string(dir.join("loop/backing_file")).ok()?;
        leads_to(backing.trim_end(), target).then(|| format!("it is held by {}", name_of(&dir)))
    })
}

pub(super) fn holds(process: u32, target: &Metadata) -> bool {
    entries(format!("/proc/{process}/fd")).any(|descriptor| leads_to(descriptor, target))
}

/// Virtual machines and databases open devices without claiming them.
fn processes_holding(target: &Metadata) -> Vec<String> {
    let holder = |dir: PathBuf| {
        let pid: u32 = name_of(&dir).parse().ok()?;
        let command = fs::read_to_string(dir.join("comm")).ok()?;
        (pid != std::process::id() && holds(pid, target))
            .then(|| format!("{} (process {pid})", command.trim()))
    };
    entries("/proc").filter_map(holder).collect()
}

fn ensure_no_signature(file: &File) -> Result<()> {
    // Without --all or --offset, wipefs only lists.
    let listing = cmd!(
        "wipefs",
        "--no-act",
        "--noheadings",
        "--output=TYPE",
        descriptor_path(file)
    )
    .env("PATH", crate::program_path())
    .read()
    .context("it cannot be checked for signatures with wipefs (from util-linux)")?;
    let kinds = listing.split_whitespace().unique().join(", ");
    let advice = "if it holds nothing that you need, erase that with `wipefs --all`";
    ensure!(
        kinds.is_empty(),
        "it carries a signature ({kinds}): {advice}"
    );
    Ok(())
}
