//! `--export`.

use std::fs;
use std::process::Command;

use itertools::{Itertools, iproduct};
use ssdwall_dataset::{Pattern, Workload};

use crate::datasets::{curve, dataset};
use crate::{Lab, assert_has};

/// A drive that follows io.cost's formula, except that it is a fifth slower on mixes.
fn swept(patterns: &[Pattern]) -> Lab {
    let workloads = iproduct!(patterns, [100, 70, 0], [4096, 512 << 10]);
    let points = workloads.flat_map(|(&pattern, read_percent, block_bytes)| {
        let (reads, bytes) = (f64::from(read_percent) / 100.0, block_bytes as f64);
        let base = if pattern == Pattern::Random {
            2e-6
        } else {
            1e-6
        };
        let cost = (base + bytes / 2e9) * (reads + 4.0 * (1.0 - reads));
        let wall = bytes / cost * if read_percent == 70 { 0.8 } else { 1.0 };
        let workload = Workload {
            pattern,
            read_percent,
            block_bytes,
        };
        curve(wall)
            .into_iter()
            .update(move |p| p.workload = workload)
    });
    let (lab, mut dataset) = (Lab::new(), dataset(points));
    dataset.manifest.drive.model = Some("Acme Bolt #2".to_owned());
    dataset.write(&lab.path("d")).unwrap();
    lab
}

/// What it prints for the system, and for people.
fn exported(lab: &Lab, args: &[&str]) -> [String; 2] {
    let done = lab
        .run(&[&["d", "--method", "slope", "--export"], args].concat())
        .success();
    let output = done.get_output();
    assert!(!lab.path("out").exists());
    [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).into_owned())
}

const BOTH: [Pattern; 2] = [Pattern::Random, Pattern::Sequential];

#[test]
fn each_system_gets_its_figures_and_the_error_of_its_formula() {
    let lab = swept(&BOTH);
    for system in ["io.cost", "systemd", "seastar", "ceph"] {
        let [text, notes] = exported(&lab, &[system, "--device", "259:0"]);
        insta::assert_snapshot!(system, format!("{text}\n{notes}"));
    }
    let [text, notes] = exported(&lab, &["io.cost"]);
    let iops = 1.0 / (2e-6 + 4096.0 / 2e9);
    assert_has(&text, &format!(" rrandiops={iops:.0} "));
    assert_has(&text, "MAJ:MIN ctrl=user");
    assert_has(&notes, "give --device");
    let mixed = notes
        .lines()
        .find(|line| line.starts_with("random 70% read 4 KiB"));
    assert_has(mixed.unwrap(), "+25.0%");
}

#[test]
fn a_sweep_that_lacks_a_workload_is_sent_to_the_plan_that_has_it() {
    let lab = swept(&[Pattern::Random]);
    let refusal = lab.refusal(&["d", "--export", "io.cost"]);
    assert_has(&refusal, "sequential write 4 KiB (not run)");
    assert_has(&refusal, "--plan export");
    assert_has(
        &exported(&lab, &["ceph"])[0],
        "osd_mclock_max_capacity_iops_ssd = 61759\n",
    );
}

#[test]
fn a_mount_point_stays_text() {
    let [text, _] = exported(&swept(&BOTH), &["seastar", "--mountpoint", "/a: #b\nc"]);
    assert_has(&text, "- mountpoint: \"/a: #b\\nc\"\n");
}

#[test]
#[ignore = "needs systemd-hwdb"]
fn systemd_finds_the_drive_in_its_file() {
    let lab = swept(&BOTH);
    fs::create_dir_all(lab.path("etc/udev/hwdb.d")).unwrap();
    let [text, _] = exported(&lab, &["systemd"]);
    fs::write(lab.path("etc/udev/hwdb.d/90-iocost.hwdb"), text).unwrap();
    let hwdb = |args: &[&str]| {
        let mut command = Command::new("systemd-hwdb");
        let output = command
            .arg("--root")
            .arg(lab.path(""))
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    hwdb(&["--strict", "update"]);
    for model in ["Acme Bolt #2", "Acme_Bolt_#2"] {
        let found = hwdb(&["query", &format!("block::name:{model}:fwrev:1.0:")]);
        assert_has(&found, "IOCOST_MODEL_SSDWALL=rbps=");
    }
    assert_eq!(hwdb(&["query", "block::name:Other:fwrev:1.0:"]), "");
}
