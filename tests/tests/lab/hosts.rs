//! What the host or a neighbour does is not taken for the drive's wall, and stops no more than it must.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use duct::cmd;
use model_drive::{ModelDrive, PoissonLoad, Settings};
use ssdwall_dataset::Status;

use crate::support::{Lab, ONE_CURVE, Transcript, run};

/// A cgroup of the test's own that limits the reads from one device, under v1 or v2.
struct Throttle(PathBuf);

impl Throttle {
    fn new(device: &Path, bytes_per_s: u64) -> Self {
        let name = device.file_name().unwrap();
        let number = fs::read_to_string(Path::new("/sys/block").join(name).join("dev")).unwrap();
        let (parent, file, key) = match Path::new("/sys/fs/cgroup/blkio").exists() {
            true => ("/sys/fs/cgroup/blkio", "blkio.throttle.read_bps_device", ""),
            false => ("/sys/fs/cgroup", "io.max", "rbps="),
        };
        let cgroup = Self(Path::new(parent).join(format!("ssdwall-test-{}", std::process::id())));
        fs::create_dir(&cgroup.0).unwrap();
        fs::write(
            cgroup.0.join(file),
            format!("{} {key}{bytes_per_s}", number.trim()),
        )
        .unwrap();
        cgroup
    }
}

impl Drop for Throttle {
    fn drop(&mut self) {
        fs::remove_dir(&self.0).unwrap();
    }
}

#[test]
#[ignore = "needs root"]
fn a_cgroups_throttle_is_named_and_is_no_wall() {
    let (lab, drive) = (Lab::new(), ModelDrive::start(&Settings::default()).unwrap());
    let throttle = Throttle::new(drive.path(), 12_000_000);
    let members = throttle.0.join("cgroup.procs");
    let harness = lab
        .harness(drive.path(), ONE_CURVE)
        .before_spawn(move |command| {
            let members = fs::File::options().write(true).open(&members)?;
            // SAFETY: the child makes one system call, and allocates nothing.
            unsafe { command.pre_exec(move || Ok(rustix::io::write(&members, b"0").map(drop)?)) };
            Ok(())
        });
    run(&harness)
        .succeeded()
        .saying("its cgroup limits the I/O");
    assert_eq!(lab.walls()[0].status, Status::HostLimited);
}

#[test]
#[ignore = "needs root"]
fn a_trickle_of_other_io_costs_no_curve() {
    let settings = Settings {
        slots: 24,
        read_ms: 6.0,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    let wall = settings.wall(100, 32_768);
    let trickle = PoissonLoad {
        iops: 0.028 * wall / 32_768.0,
        block_bytes: 32_768,
        read_percent: 100,
        seconds: 6.0,
        depth: 4,
        seed: 1,
    };
    let path = drive.path();
    std::thread::scope(|scope| {
        scope.spawn(|| trickle.offer(path).unwrap());
        lab.sweep(path, "--block-sizes 32k --hold 0s --no-train")
            .succeeded();
    });
    let (dataset, found) = (lab.dataset(), lab.walls()[0].wall_bytes_per_s.unwrap());
    assert!(dataset.points[0].other_bytes_per_s > Some(0.0) && dataset.manifest.gaps.is_empty());
    assert!((found / wall - 1.0).abs() < 0.025, "{found} for {wall}");
}

#[test]
#[ignore = "needs root"]
fn a_drive_that_stops_answering_is_reported_within_ten_seconds() {
    let settings = Settings {
        stall_every: Some(100),
        stall_ms: 10_500.0,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    let flags = "--destroy {} --precondition none --read-percents 0 --hold 0s";
    let start = Instant::now();
    let sweep = lab.harness(drive.path(), flags).run().unwrap();
    assert!(
        start.elapsed() < Duration::from_secs(10),
        "{:?}",
        start.elapsed()
    );
    Transcript::of(&sweep)
        .failed()
        .saying("has stopped answering")
        .saying("resumes it");
}

#[test]
#[ignore = "needs root"]
fn a_closed_or_full_stdout_loses_nothing() {
    for output in ["2>&1 | true", "> /dev/full"] {
        let (lab, drive) = (Lab::new(), ModelDrive::start(&Settings::default()).unwrap());
        let harness = Path::new(env!("CARGO_BIN_EXE_model-drive")).with_file_name("ssd-harness");
        let line = format!(r#""$0" --target "$1" --out "$2" --loads 1,16,32 {ONE_CURVE} {output}"#);
        cmd!(
            "bash",
            "-o",
            "pipefail",
            "-c",
            line,
            harness,
            drive.path(),
            lab.path("out")
        )
        .stderr_null()
        .run()
        .unwrap();
        let loads: BTreeSet<_> = lab
            .dataset()
            .points
            .iter()
            .map(|point| point.load)
            .collect();
        assert_eq!(loads, [1, 16, 32].into());
        assert!(!lab.dataset().manifest.is_unfinished());
        assert!(lab.walls().len() == 1 && lab.report().contains("random read 4 KiB"));
    }
}
