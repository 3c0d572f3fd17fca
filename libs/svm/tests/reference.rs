//! The solver against smartcore, and against the conditions that define the optimum.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::svm::Kernels;
use smartcore::svm::svc::{SVC, SVCParameters};
use smartcore::svm::svr::{SVR, SVRParameters};
use ssdwall_svm::{Params, Svm};

const WIDTH: usize = 3;

/// Rows, and a smooth function of them with noise.
fn surface(count: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let rows: Vec<f64> = (0..count * WIDTH).map(|_| 4.0 * rng.f64() - 2.0).collect();
    let heights = rows
        .chunks(WIDTH)
        .map(|row| row[0].sin() + row[1] * row[2] / 2.0 + rng.f64() - 0.5)
        .collect();
    (rows, heights)
}

fn signs(heights: &[f64]) -> Vec<bool> {
    heights.iter().map(|&height| height > 0.0).collect()
}

fn classifier(rows: &[f64], labels: &[bool], params: &Params) -> Svm {
    Svm::classifiers(rows, WIDTH, labels, params.gamma, &[params.c]).remove(0)
}

/// What a model's file holds of a machine.
fn stored(svm: &Svm) -> serde_json::Value {
    serde_json::to_value(svm).unwrap()
}

fn matrix(rows: &[f64]) -> DenseMatrix<f64> {
    DenseMatrix::new(rows.len() / WIDTH, WIDTH, rows.to_vec(), false).unwrap()
}

fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f64::max)
}

#[test]
fn classifier_agrees_with_smartcore() {
    let (rows, heights) = surface(400, 1);
    let labels = signs(&heights);
    let ours = classifier(&rows, &labels, &Params::new(10.0, 0.1));

    let (x, y) = (
        matrix(&rows),
        labels
            .iter()
            .map(|&label| if label { 1 } else { -1 })
            .collect::<Vec<i32>>(),
    );
    let settings = SVCParameters::default()
        .with_c(10.0)
        .with_epoch(10)
        .with_seed(Some(1))
        .with_kernel(Kernels::rbf().with_gamma(0.1));
    let theirs = SVC::fit(&x, &y, &settings).unwrap();

    let (unseen, _) = surface(200, 2);
    let difference = largest_difference(
        &ours.predict(&unseen),
        &theirs.decision_function(&matrix(&unseen)).unwrap(),
    );
    assert!(difference < 0.02, "{difference}");
}

#[test]
fn regressor_agrees_with_smartcore() {
    let (rows, heights) = surface(400, 3);
    let ours = Svm::regressor(&rows, WIDTH, &heights, 0.1, &Params::new(2.0, 0.5));

    let x = matrix(&rows);
    let settings = SVRParameters::default()
        .with_c(2.0)
        .with_eps(0.1)
        .with_kernel(Kernels::rbf().with_gamma(0.5));
    let theirs = SVR::fit(&x, &heights, &settings).unwrap();

    let (unseen, _) = surface(200, 4);
    let difference = largest_difference(
        &ours.predict(&unseen),
        &theirs.predict(&matrix(&unseen)).unwrap(),
    );
    assert!(difference < 0.01, "{difference}");
}

#[test]
fn warm_starts_end_where_cold_starts_do() {
    let (rows, heights) = surface(3000, 5);
    let (labels, costs) = (signs(&heights), [0.1, 1.0, 10.0, 100.0]);
    let path = Svm::classifiers(&rows, WIDTH, &labels, 0.3, &costs);
    for (warm, c) in path.iter().zip(costs) {
        let cold = classifier(&rows, &labels, &Params::new(c, 0.3));
        assert!(stored(warm)["converged"] == true && stored(&cold)["converged"] == true);
        assert!(
            largest_difference(&warm.predict(&rows), &cold.predict(&rows)) < 0.03,
            "C = {c}"
        );
    }
}

#[test]
fn one_class_or_a_constant_target_gives_a_constant() {
    let (rows, _) = surface(50, 6);
    let params = Params::new(1.0, 1.0);
    assert_eq!(
        classifier(&rows, &[true; 50], &params).predict(&[0.0; WIDTH])[0],
        1.0
    );
    assert_eq!(
        Svm::regressor(&rows, WIDTH, &[7.0; 50], 0.5, &params).predict(&[0.0; WIDTH])[0],
        7.0
    );
    assert_eq!(
        Svm::regressor(&[], WIDTH, &[], 0.5, &params).predict(&[0.0; WIDTH])[0],
        0.0
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Rows inside the margin must be support vectors, and rows beyond it must not. Rounded
    /// coordinates make equal rows with opposite labels, the solver's hardest case.
    #[test]
    fn support_vectors_are_the_rows_on_or_inside_the_margin(
        count in 2..700_usize, seed: u64, log_c in -2.0..3.0_f64, log_gamma in -2.0..1.5_f64, rounded: bool,
    ) {
        let (mut rows, heights) = surface(count, seed);
        if rounded {
            rows.iter_mut().for_each(|value| *value = value.round());
        }
        let svm = classifier(&rows, &signs(&heights), &Params::new(10_f64.powf(log_c), 10_f64.powf(log_gamma)));
        let margins: Vec<f64> = svm.predict(&rows).iter().zip(&heights).map(|(value, height)| value * height.signum()).collect();
        let below = |limit: f64| margins.iter().filter(|&&margin| margin < limit).count();
        let stored = stored(&svm);
        prop_assert!(stored["converged"] == true);
        prop_assert!((below(0.998)..=below(1.002)).contains(&stored["coefficients"].as_array().unwrap().len()));
    }
}
