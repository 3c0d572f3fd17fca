//! Counters and devices, against a made-up sysfs tree.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_kernel::{Counters, Interval, Sysfs};

struct Tree(tempfile::TempDir);

impl Tree {
    /// Makes each device at its path under `devices`; `sda/sda1` is a partition.
    fn with(devices: &[&str]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        let class = tree.0.path().join("class/block");
        fs::create_dir_all(&class).unwrap();
        for device in devices {
            let dir = tree.0.path().join("devices").join(device);
            fs::create_dir_all(dir.join("slaves")).unwrap();
            symlink(&dir, class.join(dir.file_name().unwrap())).unwrap();
            if device.contains('/') {
                fs::write(dir.join("partition"), "1\n").unwrap();
            }
            tree.set_reads(device, 0);
        }
        tree
    }

    fn stack(self, upper: &str, members: &[&str]) -> Self {
        let devices = self.0.path().join("devices");
        for member in members {
            let name = Path::new(member).file_name().unwrap();
            symlink(
                devices.join(member),
                devices.join(upper).join("slaves").join(name),
            )
            .unwrap();
        }
        self
    }

    fn set_reads(&self, device: &str, reads: u64) {
        let stat = self.0.path().join("devices").join(device).join("stat");
        fs::write(stat, format!("{reads} 0 {} 0 0 0 0 0 0 0 0\n", reads * 8)).unwrap();
    }

    /// The reads that `name` is seen to do while the counters move to `reads`.
    fn reads_seen(&self, name: &str, reads: &[(&str, u64)]) -> u64 {
        let device = Sysfs(self.0.path().into()).device(Path::new(name)).unwrap();
        let before = device.snapshot().unwrap();
        reads
            .iter()
            .for_each(|(device, reads)| self.set_reads(device, *reads));
        device.snapshot().unwrap().since(&before).unwrap().reads
    }
}

#[test]
fn a_partition_is_counted_on_its_whole_disk() {
    let tree = Tree::with(&["sda", "sda/sda1"]);
    assert_eq!(
        tree.reads_seen("sda1", &[("sda", 70), ("sda/sda1", 30)]),
        70
    );
}

#[test]
fn stacked_devices_are_followed_to_their_disks_and_each_counts_once() {
    let tree = Tree::with(&["sda", "sda/sda1", "sda/sda2", "sdb", "md0", "dm-0"])
        .stack("md0", &["sda/sda1", "sda/sda2", "sdb"])
        .stack("dm-0", &["md0"]);
    let reads = [("sda", 5), ("sdb", 7), ("md0", 100), ("dm-0", 1000)];
    assert_eq!(tree.reads_seen("dm-0", &reads), 12);
}

#[test]
fn a_multipath_nvme_drive_is_counted_on_its_hidden_paths() {
    for head in [0, 12] {
        let tree = Tree::with(&[
            "nvme0n1",
            "nvme0n1/nvme0n1p1",
            "nvme0c0n1",
            "nvme0c1n1",
            "nvme0c0n11",
        ]);
        let reads = [
            ("nvme0n1", head),
            ("nvme0c0n1", 5),
            ("nvme0c1n1", 7),
            ("nvme0c0n11", 900),
        ];
        assert_eq!(tree.reads_seen("nvme0n1p1", &reads), 12);
    }
}

#[test]
fn accounting_must_be_on_wherever_io_is_counted_and_only_there() {
    let tree =
        Tree::with(&["nvme0n1", "nvme0c0n1", "sda", "md0"]).stack("md0", &["nvme0n1", "sda"]);
    let switch_off = |name: &str| {
        let queue = tree.0.path().join("devices").join(name).join("queue");
        fs::create_dir(&queue).unwrap();
        fs::write(queue.join("iostats"), "0\n").unwrap();
        Sysfs(tree.0.path().into())
            .device(Path::new("md0"))
            .unwrap()
            .ensure_counted()
    };
    // As Linux 6.1 shows every multipath drive.
    switch_off("nvme0n1").unwrap();
    assert!(
        switch_off("sda")
            .unwrap_err()
            .to_string()
            .contains("sda/queue/iostats")
    );
}

#[test]
fn an_unknown_device_is_named_in_the_error() {
    let error = Sysfs::default().device(Path::new("sdzz9")).unwrap_err();
    assert!(error.to_string().contains("no block device sdzz9"));
}

fn between(earlier: &str, later: &str) -> Option<Interval> {
    let [earlier, later] = [earlier, later].map(|line| line.parse::<Counters>().unwrap());
    later.since(&earlier, 2.0)
}

#[test]
fn statistics_follow_iostats_formulas() {
    let later = "300 10 2400 150 100 6 5600 850 3 1500 1000 0 0 0 0 4 1 99";
    let seen = between("0 0 0 0 0 0 0 0 0 0 0", later)
        .unwrap()
        .statistics();
    assert_eq!(
        [seen.read_ratio, seen.iops, seen.bytes_per_s],
        [0.75, 200.0, 2_048_000.0]
    );
    assert_eq!(
        [seen.request_bytes, seen.queue_size, seen.await_ms],
        [10240.0, 0.5, 2.5]
    );
    assert_eq!([seen.merges_per_s, seen.util_percent], [8.0, 75.0]);
}

#[test]
fn a_device_made_anew_is_a_gap_not_a_spike() {
    assert_eq!(
        between("900 0 7200 50 0 0 0 0 0 50 50", "4 0 32 1 0 0 0 0 0 1 1"),
        None
    );
}

#[test]
fn a_short_or_garbled_line_is_an_error() {
    assert!("1 2 3 4".parse::<Counters>().is_err());
    assert!("1 2 3 4 5 6 7 8 9 x 11".parse::<Counters>().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn millisecond_counters_wrap_at_32_bits(start: u32, passed: u32) {
        let line = |ms| format!("1 0 8 {ms} 1 0 8 {ms} 0 {ms} {ms}");
        let seen = between(&line(start), &line(start.wrapping_add(passed))).unwrap();
        let times = [seen.read_ms, seen.write_ms, seen.busy_ms, seen.weighted_ms];
        prop_assert_eq!(times, [u64::from(passed); 4]);
    }
}
