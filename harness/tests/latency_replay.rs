//! Published rate-limited runs on real drives, imported as fio results and asked for latency walls.

use std::path::Path;

use assert_cmd::Command;
use itertools::{Itertools, iproduct};
use labeler::wall::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ssdwall_dataset::{LatencyStatus, Workload};

const SECONDS: f64 = 60.0;
const PERCENTS: [&str; 3] = ["50", "99", "99.9"];

/// A row of `latency-under-writes.csv`.
#[derive(Default, Serialize, Deserialize)]
struct PublishedRun {
    drive: String,
    offered_write_iops: f64,
    write_iops: f64,
    read_p50_us: f64,
    read_p99_us: f64,
    read_p999_us: f64,
    write_p50_us: f64,
    write_p99_us: f64,
    write_p999_us: f64,
}

impl PublishedRun {
    /// The percentiles of reads and of writes.
    fn latencies_us(&self) -> [[f64; 3]; 2] {
        [
            [self.read_p50_us, self.read_p99_us, self.read_p999_us],
            [self.write_p50_us, self.write_p99_us, self.write_p999_us],
        ]
    }

    /// Its reads are a share of the load that changes with the rate. A curve needs one mix, so there
    /// are as many as writes here, and rates come out doubled.
    fn as_fio_result(&self) -> Value {
        let ios = (self.write_iops * SECONDS) as u64;
        let [read, write] = self.latencies_us().map(|us| {
            let percentile = PERCENTS.into_iter().zip(us.map(|us| json!(us * 1e3)));
            let percentile: Value = percentile.collect();
            let times = json!({"mean": us[0] * 1e3, "max": us[2] * 2e3, "percentile": percentile});
            json!({"io_bytes": ios * 4096, "io_kbytes": ios * 4, "iops": self.write_iops,
                "total_ios": ios, "runtime": SECONDS as u64 * 1000, "lat_ns": times, "clat_ns": times})
        });
        let options = json!({"rw": "randrw", "ioengine": "libaio", "direct": "1", "iodepth": "512",
            "rate_iops": self.offered_write_iops.to_string()});
        // Repeats with equal figures must not pass for copies of one run.
        let name = self.offered_write_iops.to_string();
        json!({"fio version": "fio-3.33", "timestamp_ms": self.offered_write_iops as u64, "jobs": [{"jobname": name, "groupid": 0, "error": 0,
            "job options": options, "read": read, "write": write, "usr_cpu": 1.0, "sys_cpu": 1.0}]})
    }
}

fn imported(runs: &[PublishedRun]) -> labeler::TestedDrive {
    let dir = tempfile::tempdir().unwrap();
    for (number, run) in runs.iter().enumerate() {
        std::fs::write(
            dir.path().join(number.to_string()),
            run.as_fio_result().to_string(),
        )
        .unwrap();
    }
    let mut import = Command::new(env!("CARGO_BIN_EXE_ssd-harness"));
    import
        .current_dir(&dir)
        .args(["import", ".", "--drive", "d", "--out", "out"]);
    import.assert().success();
    labeler::read(&[dir.path().join("out")], Method::Sustained)
        .unwrap()
        .remove(0)
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn no_answer_lies_above_a_rate_that_broke_its_target() {
    let data = std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA");
    let table = Path::new(&data).join("flash/latency-under-writes.csv");
    let all: Vec<PublishedRun> = ssdwall_table::read(&table).unwrap();
    let workload = Workload {
        read_percent: 50,
        block_bytes: 4096,
        ..Workload::default()
    };
    let (mut asked, mut highest_possible) = (0, 0);
    for runs in all.chunk_by(|a, b| a.drive == b.drive) {
        let drive = imported(runs);
        let limits_us = (0..40).map(|step| (10.0 * 1.2_f64.powi(step)).round());
        for (direction, place, limit_us) in iproduct!(0..2, 0..3, limits_us.chain([1000.0])) {
            let target = format!(
                "{}-p{}={limit_us}us",
                ["read", "write"][direction],
                PERCENTS[place]
            );
            let found = drive
                .latency_wall(workload, target.parse().unwrap())
                .unwrap();
            let broke = |run: &&PublishedRun| run.latencies_us()[direction][place] > limit_us;
            let first_break = runs
                .iter()
                .filter(broke)
                .map(|run| run.write_iops)
                .fold(f64::MAX, f64::min);
            let answer = found.iops.unwrap_or(0.0) / 2.0;
            assert!(answer < first_break, "{}: {found:?}", runs[0].drive);
            let kept_up = runs
                .iter()
                .filter(|run| run.write_iops > 0.98 * run.offered_write_iops);
            let below = kept_up
                .map(|run| run.write_iops)
                .filter(|&iops| iops < 0.99 * first_break);
            highest_possible += u32::from(answer >= below.fold(0.0, f64::max));
            asked += 1;
            if target == "read-p99=1000us" {
                let wall = runs.iter().map(|run| run.write_iops).fold(0.0, f64::max);
                println!(
                    "{}: {:.0}% of the wall",
                    runs[0].drive,
                    100.0 * answer / wall
                );
                if runs[0].drive == "7450-PRO" {
                    assert_eq!((found.status, answer), (LatencyStatus::Reached, 30_000.0));
                }
            }
        }
    }
    println!("{highest_possible} of {asked} answers are the last rate before the first that broke");
    assert_eq!(all.iter().map(|run| &run.drive).unique().count(), 9);
    assert!(highest_possible > asked * 95 / 100);
}
