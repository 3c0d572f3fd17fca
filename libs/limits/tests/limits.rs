//! Limits between and beyond the mixes that were measured.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_dataset::{Pattern, Wall, Workload};
use ssdwall_kernel::Traffic;
use ssdwall_limits::{FioLimits, FioMix, Gap, Limit, Limits};

const KIB: f64 = 1024.0;

fn sweep(read_percents: &[u8], drive: impl Fn(f64, f64) -> f64) -> Vec<Wall> {
    let wall = |read_percent: u8, block_bytes: u64| Wall {
        workload: Workload {
            pattern: Pattern::Random,
            read_percent,
            block_bytes,
        },
        wall_bytes_per_s: Some(drive(block_bytes as f64, f64::from(read_percent) / 100.0)),
        ..Wall::default()
    };
    let sizes = |&percent: &u8| [4 << 10, 32 << 10, 256 << 10].map(|size| wall(percent, size));
    read_percents.iter().flat_map(sizes).collect()
}

fn at(walls: &[Wall], size: f64, reads: f64) -> Limit {
    Limits::from_walls(walls)
        .unwrap()
        .at(&Traffic::uniform(1.0, size, reads))
}

fn hard_limits(size: f64, reads: f64) -> f64 {
    (size * 8.0 / (0.002 - 0.001 * reads)).min(200e6)
}

fn added_costs(size: f64, reads: f64) -> f64 {
    size / (5e-5 - 4e-5 * reads + size * (3e-9 - 1e-9 * reads))
}

#[test]
fn unmeasured_workloads_are_within_three_percent_on_both_kinds_of_drive() {
    for drive in [hard_limits, added_costs] {
        let walls = sweep(&[0, 50, 100], drive);
        for size in [8.0, 16.0, 24.0, 32.0, 48.0, 64.0, 128.0].map(|kib| kib * KIB) {
            for reads in [0.0, 0.3, 0.7, 0.9, 1.0] {
                let ratio = at(&walls, size, reads).traffic.bytes_per_s() / drive(size, reads);
                assert!((ratio - 1.0).abs() < 0.03, "{size} bytes, {reads}: {ratio}");
            }
        }
    }
}

#[test]
fn beyond_the_sweep_the_gap_is_named() {
    let walls = sweep(&[100], hard_limits);
    assert_eq!(at(&walls, 512.0 * KIB, 0.95).gap, None);
    assert_eq!(at(&walls, 16.0 * KIB, 0.5).gap, Some(Gap::MoreWrites));
    assert_eq!(at(&walls, 512.0, 1.0).gap, Some(Gap::SmallerRequests));
    assert_eq!(at(&walls, 4096.0 * KIB, 1.0).gap, Some(Gap::LargerRequests));
    assert_eq!(
        at(&sweep(&[0], hard_limits), 16.0 * KIB, 1.0).gap,
        Some(Gap::MoreReads)
    );
    assert_eq!(Limits::from_walls(&[Wall::default()]), None);
}

#[test]
fn a_curve_without_a_wall_gives_its_lower_bound_or_the_one_that_the_others_imply() {
    let mut walls = sweep(&[100, 50], hard_limits);
    walls[0].wall_bytes_per_s = None;
    let implied = at(&walls, 4.0 * KIB, 1.0);
    // The drive did 6,104 reads of 32 KiB a second.
    assert!(!implied.bound.is_wall() && (implied.traffic.reads - 6103.5).abs() < 1.0);
    walls[0].at_least_bytes_per_s = Some(30e6);
    let measured = at(&walls, 4.0 * KIB, 1.0);
    assert!(!measured.bound.is_wall() && (measured.traffic.read_bytes - 30e6).abs() < 1.0);
    assert!(at(&walls, 32.0 * KIB, 1.0).bound.is_wall());
}

#[test]
fn a_mirror_that_splits_requests_has_one_wall_for_fio_and_another_for_the_kernel() {
    let mut walls = sweep(&[0], |_, _| 100e6).split_off(2);
    (
        walls[0].kernel_bytes_per_byte,
        walls[0].kernel_request_bytes,
    ) = (Some(2.0), Some(64.0 * KIB));
    let for_fio = FioLimits::from_walls(&walls)
        .unwrap()
        .at(FioMix::of(walls[0].workload));
    let figures = [for_fio, at(&walls, 64.0 * KIB, 0.0)]
        .map(|limit| (limit.traffic.write_bytes.round(), limit.gap));
    assert_eq!(figures, [(100e6, None), (200e6, None)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn walls_come_back_exactly_however_odd_and_three_writes_change_little(
        phase in 0.0..6.0_f64, size in 512.0..4e6, write_size in 512.0..16_384.0,
    ) {
        let odd = |size: f64, reads: f64| 1e8 * (1.5 + (size + 9.0 * reads + phase).sin());
        let mut walls = sweep(&[0, 50, 100], odd);
        for FioMix { request_bytes, read_ratio } in walls.iter().map(|wall| FioMix::of(wall.workload)) {
            let found = at(&walls, request_bytes, read_ratio).traffic.bytes_per_s();
            prop_assert!((found / odd(request_bytes, read_ratio) - 1.0).abs() < 1e-6);
        }
        walls.remove(6);
        let limits = Limits::from_walls(&walls).unwrap();
        let reads = Traffic::uniform(30_000.0 * size, size, 1.0);
        let both = reads + Traffic::uniform(3.0 * write_size, write_size, 0.0);
        let [alone, joined] = [reads, both].map(|traffic| limits.at(&traffic).used_by(&traffic));
        prop_assert!((joined / alone - 1.0).abs() < 0.02, "{alone} and {joined}");
    }
}
