//! The wall finder, on a searched curve, on a usual grid of loads, and on ten times as many.

use std::hint::black_box;

use criterion::Criterion;
use labeler::wall::{LoadRun, Method, find};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut rng = fastrand::Rng::with_seed(1);
    let curves = [
        ("searched", vec![1, 128, 9, 11, 12, 12, 24, 128]),
        ("12 loads", vec![1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128]),
        ("120 loads", (1..=120).collect()),
    ];
    for (name, loads) in curves {
        let run = |load: u32| LoadRun {
            load,
            jobs: 1,
            bytes_per_s: 4e8 * (f64::from(load) / 10.0).tanh() * (0.97 + 0.06 * rng.f64()),
            ..LoadRun::default()
        };
        let runs: Vec<_> = loads.into_iter().map(run).collect();
        criterion.bench_function(&format!("wall finder, {name}"), |bencher| {
            bencher.iter(|| find(black_box(&runs), Method::Sustained));
        });
    }
    criterion.final_summary();
}
