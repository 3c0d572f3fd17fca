//! No data is destroyed (field reports 1 to 3, 6 and 8).

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use duct::cmd;
use model_drive::{LoopDevice, ModelDrive, Settings};

use crate::support::{Lab, ONE_CURVE, Transcript, data};

const WRITES: &str = "--block-sizes 4k --read-percents 0 --loads 2 --hold 0s --no-train";

/// Asks to overwrite `target`, which must be refused before anything is made.
#[track_caller]
fn refusal(lab: &Lab, target: &Path) -> Transcript {
    let transcript = lab.sweep(target, &format!("--destroy {{}} {WRITES}"));
    transcript.failed().saying("refusing to overwrite");
    assert!(!lab.path("out").exists());
    transcript
}

#[test]
#[ignore = "needs root"]
fn a_disk_with_a_mounted_partition_is_refused_under_any_name() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 64);
    let partition = PathBuf::from(format!("{}p1", disk.path().display()));
    cmd!("addpart", disk.path(), "1", "2048", "100000")
        .run()
        .unwrap();
    let mounted = lab.ext4_on(&partition);
    symlink(disk.path(), lab.path("pci-0000:00:17.0-ata-1")).unwrap();
    let transcript = refusal(&lab, &lab.path("pci-0000:00:17.0-ata-1"));
    drop(mounted);
    cmd!("delpart", disk.path(), "1").run().unwrap();
    transcript
        .saying("p1 is mounted on")
        .saying("it has partitions");
}

#[test]
#[ignore = "needs root"]
fn an_unmounted_filesystem_or_partition_table_is_refused_and_left_whole() {
    for (make, found) in [
        ("mkfs.ext4 -q $0", "(ext4)"),
        ("mkswap -q $0", "(swap)"),
        (
            "echo 'label: gpt' | sfdisk -q --no-tell-kernel $0",
            "(gpt, PMBR)",
        ),
    ] {
        let lab = Lab::new();
        let disk = lab.loop_device("disk", 16);
        cmd!("sh", "-c", make, disk.path()).run().unwrap();
        let before = fs::read(lab.path("disk")).unwrap();
        refusal(&lab, disk.path()).saying(found);
        assert!(fs::read(lab.path("disk")).unwrap() == before);
    }
}

#[test]
#[ignore = "needs root"]
fn the_refusal_of_a_mounted_device_does_not_suggest_wiping_it() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 16);
    let _mounted = lab.ext4_on(disk.path());
    let transcript = refusal(&lab, disk.path());
    assert!(!transcript.saying("is mounted on").text.contains("wipefs"));
}

#[test]
#[ignore = "needs root"]
fn active_swap_is_refused() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 16);
    cmd!("sh", "-c", "mkswap -q $0 && swapon $0", disk.path())
        .run()
        .unwrap();
    let transcript = lab.sweep(disk.path(), "--destroy {} --dry-run");
    cmd!("swapoff", disk.path()).run().unwrap();
    transcript.failed().saying("in use as swap");
}

#[test]
#[ignore = "needs root"]
fn a_blank_device_that_is_held_is_refused() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 16);
    let exclusive = rustix::fs::OFlags::EXCL.bits() as i32;
    let claim = File::options()
        .read(true)
        .custom_flags(exclusive)
        .open(disk.path())
        .unwrap();
    refusal(&lab, disk.path()).saying("exclusive");
    drop(claim);

    let open = File::open(disk.path()).unwrap();
    refusal(&lab, disk.path()).saying(&format!("(process {})", std::process::id()));
    drop(open);

    refusal(&lab, &lab.path("disk")).saying("held by loop");
    let _above = LoopDevice::over(disk.path()).unwrap();
    refusal(&lab, disk.path()).saying("held by loop");
}

#[test]
#[ignore = "needs root"]
fn without_destroy_a_device_is_only_read() {
    let lab = Lab::new();
    let disk = LoopDevice::over(&lab.write("disk", data(16))).unwrap();
    let transcript = lab.sweep(
        disk.path(),
        "--block-sizes 4k --loads 2 --hold 0s --no-train",
    );
    transcript
        .succeeded()
        .saying("write workloads are left out");
    assert!(
        lab.dataset()
            .points
            .iter()
            .all(|point| point.workload.read_percent == 100)
    );
    assert!(!lab.report().contains("never-written"));
    lab.sweep(disk.path(), WRITES)
        .failed()
        .saying("unless --destroy");
    lab.sweep(disk.path(), "--precondition fill")
        .failed()
        .saying("unless --destroy");
    lab.sweep(disk.path(), "--destroy disk")
        .failed()
        .saying("is not the target");
    assert!(fs::read(lab.path("disk")).unwrap() == data(16));
}

#[test]
#[ignore = "needs root"]
fn odd_names_reach_the_right_file_and_create_no_other() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 64);
    let mounted = lab.ext4_on(disk.path());
    let names = [
        "a",
        "a:b",
        "a#b",
        "a;b",
        "${HOME}$ncpus",
        "a ",
        "a\nexec_prerun=touch x",
    ];
    names
        .iter()
        .for_each(|name| fs::write(mounted.0.join(name), data(2)).unwrap());
    cmd!("sync", "--file-system", &mounted.0).run().unwrap();
    for name in &names[1..] {
        let file = mounted.0.join(name);
        lab.sweep(&file, &format!("--destroy {{}} {WRITES}"))
            .succeeded();
        assert!(fs::read(file).unwrap() != data(2), "{name}");
        fs::remove_dir_all(lab.path("out")).unwrap();
    }
    assert!(fs::read(mounted.0.join("a")).unwrap() == data(2));
    // With lost+found.
    assert_eq!(fs::read_dir(&mounted.0).unwrap().count(), names.len() + 1);
    assert!(!lab.path("x").exists());
}

#[test]
#[ignore = "needs root"]
fn a_scratch_file_is_filled_keeps_to_the_write_limit_and_is_gone_afterwards() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 64);
    let mounted = lab.ext4_on(disk.path());
    let flags = "--block-sizes 4k,64k --read-percents 100,0 --loads 1,4 --hold 1s --write-limit 200m --no-train";
    lab.sweep(&mounted.0, flags)
        .succeeded()
        .saying("write limit of 200 MiB cut the sweep short");
    let dataset = lab.dataset();
    let written: u64 = dataset.points.iter().map(|point| point.written_bytes).sum();
    assert!((100 << 20..=200 << 20).contains(&written), "{written}");
    assert_eq!(dataset.manifest.preconditioning.unwrap().fills, 1);
    assert_eq!(fs::read_dir(&mounted.0).unwrap().count(), 1);
}

#[test]
#[ignore = "needs root"]
fn btrfs_is_traced_to_its_device() {
    let lab = Lab::new();
    // A plain loop device is as fast as memory, so that btrfs itself would often be the limit.
    let settings = Settings {
        size_mib: 256,
        ..Settings::default()
    };
    let disk = ModelDrive::start(&settings).unwrap();
    cmd!("mkfs.btrfs", "-q", disk.path())
        .stdout_null()
        .run()
        .unwrap();
    let mounted = lab.mount("btrfs", "-o compress", disk.path());
    lab.sweep(
        &mounted.0,
        "--block-sizes 4k --loads 1,4 --hold 0s --no-train",
    )
    .succeeded();
    let dataset = lab.dataset();
    assert!(
        disk.path()
            .ends_with(dataset.manifest.drive.device.unwrap())
    );
    assert_eq!(dataset.manifest.gaps, [""; 0]);
}

#[test]
#[ignore = "needs root"]
fn a_filesystem_without_a_drive_or_direct_io_is_named() {
    let lab = Lab::new();
    for (kind, cause) in [("tmpfs", "(tmpfs)"), ("ramfs", "(ramfs) has no direct I/O")] {
        let mounted = lab.mount(kind, &format!("-t {kind}"), "none");
        lab.sweep(&mounted.0, ONE_CURVE).failed().saying(cause);
    }
}

#[test]
#[ignore = "needs root"]
fn a_destroyed_device_is_filled_to_its_last_block_and_made_steady_by_default() {
    let lab = Lab::new();
    let disk = lab.loop_device("disk", 32);
    lab.sweep(
        disk.path(),
        &format!("--destroy {{}} --loads 1 {ONE_CURVE}"),
    )
    .succeeded();
    let done = lab.dataset().manifest.preconditioning.unwrap();
    assert!((6..=8).contains(&done.rounds), "{done:?}");
    assert_eq!(done.written_bytes, (32 + 8 * u64::from(done.rounds)) << 20);
    let contents = fs::read(lab.path("disk")).unwrap();
    assert!(contents.chunks(4096).all(|block| block != [0; 4096]));
}

#[test]
#[ignore = "needs root"]
fn a_file_that_only_the_kernel_knows_to_be_open_is_refused() {
    let lab = Lab::new();
    let file = lab.write("database", data(2));
    let mapped = "import mmap, sys, os, time
f = os.open(sys.argv[1], os.O_RDWR); m = mmap.mmap(f, 0); os.closerange(3, 9); print(); time.sleep(60)";
    let mut holder = cmd!("python3", "-uc", mapped, &file).reader().unwrap();
    holder.read_exact(&mut [0]).unwrap();
    refusal(&lab, &file).saying("another process has it open");
    holder.kill().unwrap();
}
