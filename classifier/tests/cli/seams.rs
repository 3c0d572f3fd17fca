//! Where fio's view of a drive and the kernel's differ.

use itertools::Itertools;
use ssdwall_dataset::{Dataset, Labeled, Manifest, Point, Sample};
use ssdwall_kernel::{Interval, Statistics};

use crate::simulated::{DRIVE, iostat_log};
use crate::support::{CASES, Lab, Row, column, number, printed, says};

/// A lab with a model of a dataset in which fio saw `sweep`, and the kernel `copies` of each byte, in
/// requests of at most `largest` bytes.
fn trained(sweep: &[Labeled], copies: f64, largest: u64) -> Lab {
    let (lab, mut dataset) = (Lab::new(), Dataset::default());
    for (run, point) in sweep.chunk_by(|a, b| a.point == b.point).zip(1..) {
        let (workload, bytes_per_s) = (run[0].workload, run[0].statistics.bytes_per_s);
        let load = run[0].load.unwrap();
        dataset.points.push(Point {
            point,
            workload,
            load,
            jobs: 1,
            bytes_per_s,
            ..Point::default()
        });
        let requests = copies * (workload.block_bytes as f64 / largest as f64).max(1.0);
        dataset.samples.extend(run.iter().map(
            |Labeled {
                 time_s,
                 statistics: s,
                 ..
             }| Sample {
                point,
                time_s: *time_s,
                interval: Interval {
                    seconds: 1.0,
                    writes: (requests * s.iops) as u64,
                    write_sectors: (copies * s.bytes_per_s / 512.0) as u64,
                    write_ms: (requests * s.queue_size * 1e3) as u64,
                    ..Interval::default()
                },
            },
        ));
    }
    dataset.write(&lab.path("data")).unwrap();
    lab.run("train data --out out").success();
    lab
}

/// The verdicts on 256 KiB writes at half the wall and then past it, as the kernel counts them.
fn judged(lab: &Lab, copies: f64, requests: f64) -> Vec<Row> {
    let counted = |(share, queue): (f64, f64)| {
        let s = DRIVE.at(0, 256 << 10, share, queue);
        Statistics {
            iops: requests * s.iops,
            bytes_per_s: copies * s.bytes_per_s,
            queue_size: requests * queue,
            ..s
        }
    };
    lab.write(
        "a.log",
        iostat_log("6.1", &[(0.5, 1.3), (1.0, 32.0), (1.0, 32.0)].map(counted)),
    );
    printed(lab.run("predict --model out a.log"))
}

#[test]
fn a_mirror_and_a_drive_that_splits_requests_are_judged_in_the_kernels_terms() {
    for (copies, largest, requests) in [(2.0, u64::MAX, 2.0), (1.0, 32 << 10, 8.0)] {
        let mut sweep = DRIVE.sweep(&[0], &[]);
        sweep.retain(|sample| sample.workload.block_bytes != 32 << 10);
        let rows = judged(&trained(&sweep, copies, largest), copies, requests);
        assert!(
            (number(&rows[0], "headroom_percent") - 50.0).abs() < 3.0,
            "{rows:?}"
        );
        assert_eq!(column(&rows, "saturated").concat(), "001");
    }
}

#[test]
fn an_array_a_drive_and_another_size_of_it_do_not_get_each_others_walls() {
    const TB: u64 = 1 << 40;
    let lab = Lab::new();
    let disks = [
        ("sda", TB),
        ("sdb", TB),
        ("sdc", TB),
        ("sdd", TB),
        ("sde", 2 * TB),
    ];
    for (name, bytes) in disks.into_iter().chain([("md0", 4 * TB)]) {
        lab.write(&format!("sys/class/block/{name}/stat"), "0 ".repeat(11));
        lab.write(
            &format!("sys/class/block/{name}/size"),
            (bytes / 512).to_string(),
        );
        lab.write(&format!("sys/class/block/{name}/device/model"), "Acme 1");
    }
    std::fs::create_dir(lab.path("sys/class/block/md0/slaves")).unwrap();
    for (name, _) in &disks[..4] {
        let link = lab.path(&format!("sys/class/block/md0/slaves/{name}"));
        std::os::unix::fs::symlink(format!("../../{name}"), link).unwrap();
    }
    lab.dataset("data", "Acme 1", &DRIVE.sweep(&[100], &[]));
    for (count, misfits, trained_on) in [
        (1, "md0 sde", "(Acme 1 of 1 TiB)"),
        (4, "sda sde", "(4 x Acme 1 of 1 TiB)"),
    ] {
        let mut manifest = Manifest::read(&lab.path("data")).unwrap();
        manifest.drive.disk_bytes = vec![TB; count];
        manifest.write(&lab.path("data")).unwrap();
        lab.run("train data --out out").success();
        let run = lab.run("watch --model out --sysfs sys --interval 10ms --count 1 md0 sda sde");
        let said = says(run, trained_on).success().get_output().stderr.clone();
        let said = String::from_utf8(said).unwrap();
        let warned = said.lines().filter(|line| line.contains("trained on"));
        assert_eq!(
            warned.filter_map(|line| line.split(' ').nth(1)).join(" "),
            misfits
        );
    }
}

#[test]
fn a_multipath_drive_is_its_paths_together_whether_or_not_the_kernel_counts_it_too() {
    let lab = Lab::trained(&DRIVE.quick());
    let [whole, half] =
        [1.0, 0.5].map(|part| iostat_log("6.1", &[DRIVE.at(100, 4096, 0.5 * part, 4.0 * part)]));
    let row = |log: &str, index| {
        log.lines()
            .filter(|line| line.starts_with("sda"))
            .nth(index)
            .unwrap()[3..]
            .to_owned()
    };
    for head in [row(&whole, 0), row(&whole, 1)] {
        let rows = format!("nvme0c0n1{0}\nnvme0n1{head}\nnvme0c1n1{0}", row(&half, 1));
        lab.write(
            "a.log",
            half.replace(&format!("sda{}", row(&half, 1)), &rows),
        );
        let rows = printed(lab.run("predict --model out a.log"));
        assert_eq!(column(&rows, "device"), ["nvme0n1"]);
        assert!((number(&rows[0], "headroom_percent") - 50.0).abs() < 3.0);
    }
}

#[test]
fn a_size_that_was_swept_without_a_wall_has_room_below_what_the_sweep_did() {
    let rows = printed(Lab::new().run(&format!(
        "predict --model {CASES}/virtual-disk.json {CASES}/read4k.log"
    )));
    assert_eq!(column(&rows, "verdict"), ["unsaturated"; 3]);
    assert_eq!(column(&rows, "headroom_percent"), [""; 3]);
}

#[test]
fn three_writes_among_thousands_of_reads_do_not_move_the_headroom() {
    let mut sweep = DRIVE.quick();
    sweep.retain(|sample| {
        (sample.workload.read_percent, sample.workload.block_bytes) != (100, 4096)
    });
    let reads = DRIVE.at(100, 16 << 10, 0.45, 3.6);
    let joined = Statistics {
        read_ratio: 1.0 - 1e-4,
        ..reads
    };
    let lab = Lab::trained(&sweep);
    lab.write("a.log", iostat_log("6.1", &[reads, joined]));
    let rows = printed(lab.run("predict --model out a.log"));
    assert!(
        (number(&rows[0], "headroom_percent") - number(&rows[1], "headroom_percent")).abs() < 0.2
    );
}

#[test]
fn a_compressed_log_is_read() {
    let run = Lab::new().run(&format!(
        "predict --model {CASES}/virtual-disk.json {CASES}/iostat.log.gz"
    ));
    assert!(number(&printed(run)[0], "bytes_per_s") > 0.0);
}
