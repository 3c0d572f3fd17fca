//! Results that other people have published.

use super::*;

fn published(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA")).join(folder)
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn every_version_and_mode_of_fio_is_read() {
    let lab = Lab::new();
    let dataset = lab.import(published("fio-output"));
    assert_eq!(
        (dataset.points.len(), lab.left_out().lines().count() - 1),
        (11, 5)
    );
    // The other one blocked in submission.
    let timed = dataset
        .points
        .iter()
        .filter(|p| p.latency_mean_ms > Some(0.0));
    assert_eq!(timed.count(), 10);
    let servers = outline(&dataset)
        .into_iter()
        .filter(|p| p == "sequential read 4 KiB, 160 in 5");
    assert_eq!(servers.count(), 2);
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn published_sweeps_come_out_as_their_plots_read() {
    // Model-labelled from the plots: megabytes per second and critical load, or why there is no wall.
    let expected = [
        (
            "samsung-860pro__m1015",
            "random read 4 KiB",
            Ok((304.0, 32)),
        ),
        (
            "samsung-860pro__p420i",
            "random read 4 KiB",
            Ok((278.0, 16)),
        ),
        (
            "samsung-860pro__p420i",
            "random write 4 KiB",
            Ok((197.0, 8)),
        ),
        (
            "samsung-980pro__jobs-x-qd",
            "random read 4 KiB",
            Ok((3190.0, 256)),
        ),
        (
            "samsung-980pro__qd128-jobs-none",
            "random read 4 KiB",
            Ok((3190.0, 384)),
        ),
        (
            "samsung-980pro__vary-bs",
            "random read 4 KiB",
            Err(Status::HostLimited),
        ),
        (
            "samsung-980pro__vary-bs",
            "random read 16 KiB",
            Ok((2211.0, 64)),
        ),
        (
            "intel-s4610__p420-hba",
            "random read 4 KiB",
            Ok((212.0, 16)),
        ),
        (
            "crucial-250gb__sata300-run1",
            "random write 4 KiB",
            Ok((32.5, 1)),
        ),
        (
            "ceph-rbd-hdd__krbd",
            "random read 4 KiB",
            Err(Status::NotReached),
        ),
        ("unnamed-sdf__fio2", "random read 4 KiB", Ok((216.0, 16))),
        ("nvme-a__lbaf3", "sequential write 64 KiB", Ok((1250.0, 1))),
        ("nvme-b__lbaf0", "sequential write 4 KiB", Ok((3055.0, 32))),
        ("zns-a__lbaf0", "sequential read 2 KiB", Ok((924.0, 8))),
        ("zns-a__lbaf0", "sequential read 64 KiB", Ok((3257.0, 32))),
    ];
    for (set, workload, reading) in expected {
        let drive = TestedDrive::new(
            Lab::new().import(published("fio-sweeps").join(set)),
            Method::Sustained,
        );
        let curve = drive
            .curves
            .iter()
            .find(|c| c.workload.to_string() == workload)
            .unwrap();
        let (found, place) = (
            curve.estimate,
            format!("{set}, {workload}: {:?}", curve.estimate),
        );
        assert_eq!(
            found.status,
            reading.err().unwrap_or(Status::Reached),
            "{place}"
        );
        if let Ok((megabytes, load)) = reading {
            assert!(
                (found.top.value / 1e6 / megabytes - 1.0).abs() < 0.02,
                "{place}"
            );
            assert_eq!(found.knee.value, load, "{place}");
        }
    }
}
