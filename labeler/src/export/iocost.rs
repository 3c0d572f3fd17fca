//! Linux's io.cost controller: its own lines, and the hwdb file from which systemd writes them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};
use ssdwall_dataset::{Direction, LatencyStatistic};
use ssdwall_kernel::Sysfs;

use super::formula::Maxima;
use crate::compare::inside_target;
use crate::drive::TestedDrive;

/// sysfs cuts the model of a SATA or SAS drive to this length, and udev does not.
const SCSI_MODEL_CHARS: usize = 16;

/// The line for `io.cost.model`, and the one for `io.cost.qos`.
pub(super) fn lines(
    drive: &TestedDrive,
    maxima: [Maxima; 2],
    device: Option<&Path>,
    notes: &mut Vec<String>,
) -> Result<String> {
    let (model, qos) = parameters(drive, maxima, notes)?;
    notes.push(
        "Write the first line to /sys/fs/cgroup/io.cost.model, and the second to io.cost.qos."
            .to_owned(),
    );
    let number = device.map(device_number).transpose().context("--device")?;
    let number = number.or_else(|| swept_number(drive)).unwrap_or_else(|| {
        notes.push(
            "The drive is not on this machine: replace MAJ:MIN, or give --device.".to_owned(),
        );
        "MAJ:MIN".to_owned()
    });
    Ok(format!(
        "{number} ctrl=user model=linear {model}\n{number} enable=1 ctrl=user {qos}\n"
    ))
}

/// A hwdb entry for the drive's model, with any firmware.
pub(super) fn hwdb(
    drive: &TestedDrive,
    maxima: [Maxima; 2],
    notes: &mut Vec<String>,
) -> Result<String> {
    let (model, qos) = parameters(drive, maxima, notes)?;
    let identity = &drive.dataset.manifest.drive;
    let name = identity.model.as_ref().unwrap_or_else(|| {
        notes.push(
            "The drive's model is not known, so its name stands in. It must be udev's ID_MODEL."
                .to_owned(),
        );
        &drive.name
    });
    notes.push(
        "Save this as /etc/udev/hwdb.d/90-iocost-ssdwall.hwdb, and run `systemd-hwdb update`. It needs \
         systemd 254 or later."
            .to_owned(),
    );
    // A match is a shell pattern, and `#` starts a comment.
    let mut name = name.replace(|c: char| c.is_control() || "*?[]\\#".contains(c), "?");
    let is_scsi = identity
        .device
        .as_ref()
        .is_some_and(|device| device.starts_with("sd"));
    if is_scsi && name.len() >= SCSI_MODEL_CHARS - 1 {
        name.push('*');
    }
    // udev keeps the blanks in an NVMe drive's model, and replaces those of other drives.
    let names = [name.clone(), name.split_whitespace().join("_")];
    let matches = names
        .iter()
        .dedup()
        .map(|name| format!("block:*:name:{name}:fwrev:*:\n"));
    Ok(format!(
        "{} IOCOST_SOLUTIONS=ssdwall\n IOCOST_MODEL_SSDWALL={model}\n IOCOST_QOS_SSDWALL={qos}\n",
        matches.format("")
    ))
}

/// The parameters of the model and of the quality of service.
fn parameters(
    drive: &TestedDrive,
    [read, write]: [Maxima; 2],
    notes: &mut Vec<String>,
) -> Result<(String, String)> {
    let disks = drive.dataset.manifest.drive.disk_bytes.len();
    ensure!(
        disks <= 1,
        "io.cost controls whole disks, and {} is an array of {disks}: sweep one of them",
        drive.name
    );
    let direction = |letter: char, maxima: Maxima| {
        let Maxima {
            bytes_per_s,
            sequential_iops,
            random_iops,
        } = maxima;
        format!(
            "{letter}bps={bytes_per_s:.0} {letter}seqiops={sequential_iops:.0} {letter}randiops={random_iops:.0}"
        )
    };
    let model = format!("{} {}", direction('r', read), direction('w', write));
    Ok((model, quality_of_service(drive, notes)?))
}

/// While a percentile is over its limit, the kernel lowers the model's rate, down to `min` percent.
fn quality_of_service(drive: &TestedDrive, notes: &mut Vec<String>) -> Result<String> {
    /// The share of the model's rate that is kept at the least.
    const LEAST_SHARE: f64 = 0.1;
    let mut used = Vec::new();
    let limits = [('r', Direction::Read), ('w', Direction::Write)].map(|(letter, direction)| {
        let mut targets = drive
            .latency_targets
            .iter()
            .filter(|t| t.direction.is_none_or(|own| own == direction));
        let limit = targets.find_map(|&target| match target.statistic {
            LatencyStatistic::Percentile(percent) => Some((target, percent)),
            LatencyStatistic::Mean => None,
        });
        used.extend(limit.map(|(target, _)| target));
        let (percent, micros) = limit.map_or((0.0, 0.0), |(target, percent)| {
            (percent, (1e3 * target.limit_ms).max(1.0))
        });
        format!("{letter}pct={percent:.2} {letter}lat={micros:.0}")
    });
    for target in drive
        .latency_targets
        .iter()
        .filter(|target| !used.contains(target))
    {
        notes.push(format!(
            "io.cost takes one percentile for each direction, so {target} is left out."
        ));
    }
    let shares = iproduct!(&used, &drive.curves).filter_map(|(&target, curve)| {
        let inside = inside_target(&drive.latency_wall(curve.workload, target)?)?;
        Some(inside.low * curve.workload.block_bytes as f64 / curve.estimate.wall()?.value)
    });
    let least = match used.first() {
        None => 1.0,
        Some(target) => shares.reduce(f64::min).with_context(|| {
            format!("no workload has both a wall and an answer to {target}: sweep with `ssd-harness --plan export \
                --latency {target}`")
        })?,
    };
    let percent = (100.0 * least.clamp(LEAST_SHARE, 1.0)).floor();
    Ok(format!("{} min={percent:.2} max=100.00", limits.join(" ")))
}

/// `MAJ:MIN` as given, or that of the whole disk under a device of this machine.
fn device_number(device: &Path) -> Result<String> {
    let text = device.to_string_lossy();
    let parts = text.split(':').map(|part| part.parse::<u32>().is_ok());
    if parts.eq([true, true]) {
        return Ok(text.into_owned());
    }
    let device = Sysfs::default().device(device)?;
    ensure!(
        device.disks.len() == 1,
        "{text} is an array: name one of its disks"
    );
    device
        .disk_attribute("dev")
        .with_context(|| format!("{text} has no device number"))
}

/// The number of the drive that was swept, if its name here still belongs to its serial number.
fn swept_number(drive: &TestedDrive) -> Option<String> {
    let identity = &drive.dataset.manifest.drive;
    let device = Sysfs::default()
        .device(Path::new(identity.device.as_ref()?))
        .ok()?;
    (device.serial()? == *identity.serial.as_ref()?).then(|| device.disk_attribute("dev"))?
}
