//! The numerical kernels of training: `cargo bench -p classifier`.

use classifier::learn::{lasso, roc};
use criterion::{Criterion, Throughput};
use ssdwall_svm::Svm;
use ssdwall_trees::{Ensemble, Loss, Params};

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

fn time<T>(criterion: &mut Criterion, name: &str, count: usize, kernel: impl Fn() -> T) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(count as u64));
    group.bench_function(count.to_string(), |bencher| bencher.iter(&kernel));
}

fn main() {
    let criterion = &mut Criterion::default().sample_size(10).configure_from_args();
    for count in [3000, 30_000] {
        let (rows, labels) = draw(count);
        let targets: Vec<f64> = labels.iter().map(|&label| f64::from(label)).collect();
        let fit_svm = || Svm::classifiers(&rows, WIDTH, &labels, 0.1, &[10.0]).remove(0);
        let svm = fit_svm();
        let fit_lasso = || lasso::path(&rows, WIDTH, &labels, &lasso::lambdas());
        let fit_trees = || Ensemble::fit(&rows, WIDTH, &targets, &Params::new(Loss::Logistic));
        let rank = || roc::curve(&rows[..count], &labels);
        time(criterion, "svm fit", count, fit_svm);
        time(criterion, "svm predict", count, || svm.predict(&rows));
        time(criterion, "lasso path", count, fit_lasso);
        time(criterion, "trees", count, fit_trees);
        time(criterion, "roc curve", count, rank);
    }
    criterion.final_summary();
}
