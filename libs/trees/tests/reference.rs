//! The trees against smartcore, and against distributions whose answers are known.

use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};
use ssdwall_trees::{Ensemble, Loss, Params};

/// Rows of two features between 0 and 1, and a target made of the first and of uniform noise.
fn draw(count: usize, target: impl Fn(f64, f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let mut rng = fastrand::Rng::with_seed(1);
    let rows: Vec<f64> = (0..2 * count).map(|_| rng.f64()).collect();
    let targets = rows
        .chunks(2)
        .map(|row| target(row[0], rng.f64()))
        .collect();
    (rows, targets)
}

fn mean_distance(ensemble: &Ensemble, truth: impl Fn(f64) -> f64) -> f64 {
    let grid = (10..90).map(|step| f64::from(step) / 100.0);
    grid.map(|x| (ensemble.predict(&[x, 0.5])[0] - truth(x)).abs())
        .sum::<f64>()
        / 80.0
}

#[test]
fn one_full_step_is_the_tree_that_smartcore_grows() {
    let (rows, targets) = draw(200, |x, noise| (6.0 * x).sin() + noise);
    let params = Params {
        rounds: 1,
        learning_rate: 1.0,
        max_depth: 32,
        min_leaf: 15,
        l2: 0.0,
        bins: 256,
        ..Params::new(Loss::Squared)
    };
    let ours = Ensemble::fit(&rows, 2, &targets, &params).predict(&rows);

    let x = DenseMatrix::new(200, 2, rows, false).unwrap();
    let settings = DecisionTreeRegressorParameters::default().with_min_samples_leaf(15);
    let theirs = DecisionTreeRegressor::fit(&x, &targets, settings)
        .unwrap()
        .predict(&x)
        .unwrap();
    for (a, b) in ours.iter().zip(&theirs) {
        assert!((a - b).abs() < 1e-4, "{a} against {b}");
    }
}

#[test]
fn logistic_loss_recovers_the_log_odds() {
    let (rows, targets) = draw(20_000, |x, noise| f64::from(noise < x));
    let ensemble = Ensemble::fit(
        &rows,
        2,
        &targets,
        &Params {
            max_depth: 2,
            ..Params::new(Loss::Logistic)
        },
    );
    assert!(mean_distance(&ensemble, |x| (x / (1.0 - x)).ln()) < 0.12);
}

#[test]
fn an_increasing_feature_never_lowers_the_prediction() {
    let (rows, targets) = draw(2000, |x, noise| x + (20.0 * x).sin() + noise);
    let ensemble = Ensemble::fit(
        &rows,
        2,
        &targets,
        &Params {
            increasing: vec![0],
            ..Params::new(Loss::Squared)
        },
    );
    for other in [0.1, 0.5, 0.9] {
        let line: Vec<f64> = (0..200)
            .map(|step| ensemble.predict(&[f64::from(step) / 200.0, other])[0])
            .collect();
        assert!(line.is_sorted() && line[0] < line[199]);
    }
}

#[test]
fn a_saved_ensemble_is_the_same_one_and_knows_its_width() {
    let (rows, targets) = draw(500, |x, noise| x + noise);
    let params = Params::new(Loss::Squared);
    let saved = serde_json::to_string(&Ensemble::fit(&rows, 2, &targets, &params)).unwrap();
    let loaded: Ensemble = serde_json::from_str(&saved).unwrap();
    assert_eq!(loaded, Ensemble::fit(&rows, 2, &targets, &params));
    assert!(loaded.accepts(2) && !loaded.accepts(1));
}
