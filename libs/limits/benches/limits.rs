//! Fitting a drive's limits and looking a mix up, for the default plan's mixes and for ten times as many.

use std::hint::black_box;

use criterion::Criterion;
use ssdwall_kernel::Traffic;
use ssdwall_limits::{Anchor, Limits};

/// The walls of a drive that gives 100,000 requests or 1 GB a second, and writes half as fast.
fn walls(sizes: u32, mixes: u32) -> Vec<Anchor> {
    let wall = |index: u32| {
        let request_bytes = 4096.0 * 64_f64.powf(f64::from(index / mixes) / f64::from(sizes - 1));
        let read_ratio = f64::from(index % mixes) / f64::from(mixes - 1);
        let bytes_per_s = (1e5 * request_bytes).min(1e9) / (2.0 - read_ratio);
        Anchor {
            traffic: Traffic::uniform(bytes_per_s, request_bytes, read_ratio),
            bound: ssdwall_dataset::Bound::Exact,
            margin: 0.02,
            queueing: None,
        }
    };
    (0..sizes * mixes).map(wall).collect()
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let load = Traffic::uniform(2e8, 12_000.0, 0.7);
    for walls in [walls(3, 3), walls(10, 9)] {
        let fit = || Limits::new(black_box(&walls).iter().copied()).unwrap();
        let (limits, count) = (fit(), walls.len());
        criterion.bench_function(&format!("fit, {count} walls"), |bencher| bencher.iter(fit));
        criterion.bench_function(&format!("look up, {count} walls"), |bencher| {
            bencher.iter(|| limits.at(black_box(&load)));
        });
    }
    criterion.final_summary();
}
