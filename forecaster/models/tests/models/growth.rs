//! Daily peaks, weeks ahead.

use fastrand::Rng;
use forecaster_models::{Growth, stats};
use rayon::prelude::*;

fn chance(peaks: &[f64], horizon: usize, limit: f64) -> f64 {
    Growth::of(peaks, true, horizon, 0)
        .unwrap()
        .chance_by(limit)[horizon - 1]
}

/// Of exchangeable values, the next `h` hold a new record with a chance of `h / (n + h)`, whatever their distribution.
#[test]
fn a_steady_load_breaks_its_record_as_often_as_theory_says() {
    let stated = |seed| {
        let mut rng = Rng::with_seed(seed);
        let peaks: Vec<f64> = (0..60)
            .map(|_| 100.0 - 3.0 * (1.0 - rng.f64()).ln())
            .collect();
        chance(&peaks, 20, peaks.iter().copied().fold(0.0, f64::max))
    };
    let mean = stats::mean((0..24).into_par_iter().map(stated).collect::<Vec<_>>());
    assert!((mean - 0.25).abs() < 0.1, "{mean}");
}

#[test]
fn compound_growth_goes_on_and_growth_that_has_levelled_off_does_not() {
    let history = |load: fn(f64) -> f64| {
        let mut rng = Rng::with_seed(1);
        (0..90)
            .map(|day| load(day.into()) * (0.98 + 0.04 * rng.f64()))
            .collect::<Vec<_>>()
    };
    let compound = Growth::of(&history(|day| (0.015 * day).exp()), true, 30, 0).unwrap();
    assert!((compound.quantiles[29][1] / (0.015_f64 * 119.0).exp() - 1.0).abs() < 0.05);
    assert!(chance(&history(|day| 2.0 - (-day / 15.0).exp()), 60, 2.2) < 0.05);
}

#[test]
fn any_history_gives_finite_futures_or_none() {
    let mut rng = Rng::with_seed(1);
    for days in 0..40 {
        let values = [0.0, 0.0, f64::NAN, 1e-9, 1.0, 1e30];
        let kinds = rng.usize(1..=values.len());
        let peaks: Vec<f64> = (0..days).map(|_| values[rng.usize(..kinds)]).collect();
        let growth = Growth::of(&peaks, true, 9, 0);
        assert_eq!(growth.is_some(), stats::observed(&peaks).count() >= 3);
        let futures = growth
            .iter()
            .flat_map(|growth| growth.futures.iter().flatten());
        assert!(
            futures
                .into_iter()
                .all(|peak| (0.0..f64::MAX).contains(peak)),
            "{peaks:?}"
        );
    }
}
