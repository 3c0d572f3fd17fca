//! The numerical kernels of training: `cargo bench -p classifier`.

use std::hint::black_box;

use classifier::learn::{lasso, roc};
use criterion::{BenchmarkId, Criterion, Throughput};
use ssdwall_svm::{Params, Svm};
use ssdwall_trees::{Ensemble, Loss};

const WIDTH: usize = 7;

/// Standardised rows, on either side of a curved and blurred boundary.
fn draw(count: usize) -> (Vec<f64>, Vec<bool>) {
    let mut rng = fastrand::Rng::with_seed(1);
    let rows: Vec<f64> = (0..count * WIDTH).map(|_| 3.4 * rng.f64() - 1.7).collect();
    let labels = rows
        .chunks(WIDTH)
        .map(|row| row[0].sin() + row[1] * row[2] / 2.0 > (rng.f64() - 0.5) / 2.0)
        .collect();
    (rows, labels)
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for count in [3000, 30_000] {
        let (rows, labels) = draw(count);
        let targets: Vec<f64> = labels.iter().map(|&label| f64::from(label)).collect();
        let fit_svm = || Svm::classifier(&rows, WIDTH, &labels, &Params::new(10.0, 0.1));
        let svm = fit_svm();
        let kernels: [(&str, &dyn Fn()); 5] = [
            ("svm fit", &|| drop(black_box(fit_svm()))),
            ("svm predict", &|| drop(black_box(svm.predict(&rows)))),
            ("lasso path", &|| {
                drop(black_box(lasso::path(
                    &rows,
                    WIDTH,
                    &labels,
                    &lasso::lambdas(),
                )))
            }),
            ("trees", &|| {
                drop(black_box(Ensemble::fit(
                    &rows,
                    WIDTH,
                    &targets,
                    &ssdwall_trees::Params::new(Loss::Logistic),
                )))
            }),
            ("roc curve", &|| {
                drop(black_box(roc::curve(&rows[..count], &labels)))
            }),
        ];
        for (name, kernel) in kernels {
            let mut group = criterion.benchmark_group(name);
            group.throughput(Throughput::Elements(count as u64));
            group.bench_function(BenchmarkId::from_parameter(count), |bencher| {
                bencher.iter(kernel)
            });
        }
    }
    criterion.final_summary();
}
