//! What the host puts between fio and the drive: cgroup limits, stacked devices and NUMA.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use rustix::thread::{CpuSet, sched_getaffinity};
use ssdwall_kernel::Device;

use crate::safety::Target;
use crate::testbed::{Setup, Throttles};

pub(crate) fn setup(target: &Target) -> Result<Setup> {
    let device = &target.device;
    let stack = stack(&device.dir);
    let numbers = stack
        .iter()
        .filter_map(|dir| read(dir.join("dev")))
        .collect_vec();
    let cgroups = read("/proc/self/cgroup").unwrap_or_default();
    let slots = device
        .queue_setting("nr_requests")
        .and_then(|n| n.parse().ok());
    Ok(Setup {
        target_bytes: target.bytes,
        drive_bytes: device.disk_bytes().iter().sum(),
        sector_bytes: target.logical_block_bytes(),
        disks: device.disks.len() as u32,
        queue_slots: slots.unwrap_or(1),
        cores: std::thread::available_parallelism()?.get() as u32,
        throttles: throttles(Path::new("/sys/fs/cgroup"), &cgroups, &numbers),
        layers: stack.iter().filter_map(|dir| layer_name(dir)).collect(),
    })
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}

/// The sysfs folders of a device, or of a partition's whole device, and of all beneath it.
fn stack(dir: &Path) -> Vec<PathBuf> {
    let whole = dir
        .parent()
        .filter(|_| dir.join("partition").exists())
        .unwrap_or(dir);
    let members = fs::read_dir(whole.join("slaves"))
        .into_iter()
        .flatten()
        .flatten();
    let beneath = members
        .flat_map(|entry| entry.path().canonicalize())
        .flat_map(|dir| stack(&dir));
    [whole.to_owned()].into_iter().chain(beneath).collect()
}

/// Linear and striped layers only pass requests on, so they have no name here.
fn layer_name(dir: &Path) -> Option<String> {
    let is_crypt = read(dir.join("dm/uuid")).is_some_and(|uuid| uuid.starts_with("CRYPT-"));
    let level =
        read(dir.join("md/level")).filter(|level| !["raid0", "linear"].contains(&level.as_str()));
    let kind = level
        .map(|level| format!("md {level}"))
        .or(is_crypt.then(|| "dm-crypt".into()))?;
    Some(format!("{kind} ({})", dir.file_name()?.display()))
}

/// The lowest limits that the cgroups listed in `/proc/self/cgroup` set on the devices with these
/// `major:minor` numbers, under cgroup v1 or v2.
fn throttles(root: &Path, cgroups: &str, numbers: &[String]) -> Throttles {
    // A limit binds every cgroup below it. A container sees its own at the top.
    let folders = cgroups
        .lines()
        .filter_map(|line| line.splitn(3, ':').collect_tuple());
    let folders = folders.flat_map(|(_, controllers, path)| {
        let path = Path::new(path.trim_start_matches('/'));
        path.ancestors()
            .map(move |path| root.join(controllers).join(path))
    });
    let folders = folders.collect_vec();
    let on_target = |file: String| {
        let texts = folders
            .iter()
            .filter_map(|dir| read(dir.join(&file)))
            .join("\n");
        let lines = texts.lines().filter_map(|line| line.split_once(' '));
        let lines = lines.filter(|(number, _)| numbers.iter().any(|ours| ours == number));
        lines
            .flat_map(|(_, limits)| limits.split(' ').map(str::to_owned))
            .collect_vec()
    };
    let io_max = on_target("io.max".into());
    let lowest = |direction: &str, unit: &str| {
        let key = format!("{}{unit}=", &direction[..1]);
        let v1 = on_target(format!("blkio.throttle.{direction}_{unit}_device"));
        let v2 = io_max.iter().filter_map(|limit| limit.strip_prefix(&key));
        v2.chain(v1.iter().map(String::as_str))
            .flat_map(str::parse)
            .reduce(f64::min)
    };
    let quota = |dir: &PathBuf| {
        let v1 = || {
            Some(read(dir.join("cpu.cfs_quota_us"))? + " " + &read(dir.join("cpu.cfs_period_us"))?)
        };
        let text = read(dir.join("cpu.max")).or_else(v1)?;
        let (quota, period): (f64, f64) = text.split(' ').flat_map(str::parse).collect_tuple()?;
        (quota > 0.0).then_some(quota / period)
    };
    Throttles {
        bytes_per_s: ["read", "write"].map(|direction| lowest(direction, "bps")),
        iops: ["read", "write"].map(|direction| lowest(direction, "iops")),
        cores: folders.iter().filter_map(quota).reduce(f64::min),
    }
}

/// The CPUs that the harness may use on the NUMA node of `device`'s disks, if they are all on one.
pub(crate) fn nearby_cpus(device: &Device) -> Option<CpuSet> {
    // Under NVMe multipath, the disk's device is a subsystem that lists its controllers.
    let controller = |disk: &PathBuf| {
        let listed = fs::read_dir(disk.join("device"))
            .into_iter()
            .flatten()
            .flatten();
        let mut listed = listed
            .map(|entry| entry.path())
            .filter(|dir| dir.join("cntlid").exists());
        listed
            .next()
            .and_then(|dir| dir.canonicalize().ok())
            .unwrap_or(disk.clone())
    };
    let local_cpus = |dir: PathBuf| {
        dir.ancestors()
            .find_map(|dir| read(dir.join("local_cpulist")))
    };
    let list = device
        .disks
        .iter()
        .map(controller)
        .map(local_cpus)
        .all_equal_value()
        .ok()??;
    let (allowed, mut nearby) = (sched_getaffinity(None).ok()?, CpuSet::new());
    cpus_in(&list)
        .filter(|&cpu| cpu < CpuSet::MAX_CPU && allowed.is_set(cpu))
        .for_each(|cpu| nearby.set(cpu));
    Some(nearby)
}

/// The CPUs in a list such as `0-3,8`.
fn cpus_in(list: &str) -> impl Iterator<Item = usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.split(',').filter_map(range).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    #[test]
    fn limits_are_read_from_either_version_of_cgroups_and_from_parents() {
        let v2 = tree(&[
            (
                "lab/io.max",
                "8:0 rbps=25000000 wbps=max riops=max wiops=900\n8:16 rbps=1 wbps=1\n",
            ),
            ("lab/cpu.max", "50000 100000\n"),
            (
                "lab/job/io.max",
                "8:0 rbps=90000000 wbps=max riops=max wiops=max\n",
            ),
            ("lab/job/cpu.max", "max 100000\n"),
        ]);
        let v1 = tree(&[
            (
                "blkio/lab/blkio.throttle.read_bps_device",
                "8:16 1\n8:0 25000000\n",
            ),
            ("blkio/lab/blkio.throttle.write_iops_device", "8:0 900\n"),
            ("cpu,cpuacct/cpu.cfs_quota_us", "-1\n"),
            ("cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
            ("cpu,cpuacct/lab/cpu.cfs_quota_us", "50000\n"),
            ("cpu,cpuacct/lab/cpu.cfs_period_us", "100000\n"),
        ]);
        let wanted = Throttles {
            bytes_per_s: [Some(25e6), None],
            iops: [None, Some(900.0)],
            cores: Some(0.5),
        };
        for (root, cgroups) in [
            (v2, "0::/lab/job"),
            (v1, "7:blkio:/lab\n1:cpu,cpuacct:/lab\n0::/"),
        ] {
            assert_eq!(throttles(root.path(), cgroups, &["8:0".into()]), wanted);
        }
    }

    #[test]
    fn the_layers_that_can_hold_requests_are_named() {
        let root = tree(&[
            ("dm-1/dm/uuid", "LVM-abc"),
            ("dm-1/slaves/dm-0/dm/uuid", "CRYPT-LUKS2-abc"),
            ("dm-1/slaves/dm-0/slaves/md0/md/level", "raid5\n"),
            ("dm-1/slaves/dm-0/slaves/md0/slaves/sda/dev", "8:0\n"),
        ]);
        let stack = stack(&root.path().join("dm-1"));
        let names = stack.iter().filter_map(|dir| layer_name(dir)).collect_vec();
        assert_eq!(names, ["dm-crypt (dm-0)", "md raid5 (md0)"]);
    }

    #[test]
    fn a_list_of_cpus_has_ranges_and_single_ones() {
        assert_eq!(cpus_in("0-2,8,10-11").collect_vec(), [0, 1, 2, 8, 10, 11]);
    }
}
