//! What must hold for every model.

use forecaster_models::{Fitted, Fold, Forecast, Kind, Score, Settings, backtest, periods};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::noise;

fn quick() -> Settings {
    let mut settings = Settings {
        window: 6,
        hidden: 8,
        refit: true,
        ..Settings::default()
    };
    settings.training.epochs = 3;
    settings
}

fn forecasts(
    kind: Kind,
    values: &[f64],
    test: usize,
    folds: usize,
    horizon: usize,
    settings: &Settings,
) -> Vec<Forecast> {
    let folds = Fold::split(values.len(), test, folds, horizon, |points| points / 6).unwrap();
    backtest(kind, values, &folds, horizon, settings)
        .unwrap()
        .forecasts
}

/// Noise round 100, with a burst to about 1,000 for three points in each 48.
fn nightly(points: usize) -> Vec<f64> {
    let load = |(at, noise): (usize, f64)| {
        (if at % 48 >= 45 { 1_000.0 } else { 100.0 }) * (1.0 + 0.4 * noise)
    };
    noise(points, 77_777)
        .into_iter()
        .enumerate()
        .map(load)
        .collect()
}

/// Idle intervals, gaps and bursts.
fn loads(points: usize) -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(
        prop_oneof![3 => Just(0.0), 1 => Just(f64::NAN), 8 => 0.0..100.0, 1 => 1e6..1e9],
        points,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn no_forecast_changes_when_later_values_do(
        values in loads(120), others in loads(120), origin in 100_usize..118, horizon in 1_usize..4, folds in 1_usize..3,
    ) {
        let changed = [&values[..origin], &others[origin..]].concat();
        // The forecasts of points up to `origin + horizon - 1` were made from before the change.
        let unaffected = origin + horizon - 100;
        for kind in Kind::ALL {
            let [before, after] = [&values, &changed].map(|values| forecasts(kind, values, 20, folds, horizon, &quick()));
            prop_assert_eq!(&before[..unaffected], &after[..unaffected], "{}", kind);
        }
    }

    #[test]
    fn forecasts_are_finite_never_negative_and_inside_their_intervals(values in loads(90), horizon in 1_usize..5) {
        for kind in Kind::ALL {
            for Forecast { value, lower, upper } in forecasts(kind, &values, 15, 1, horizon, &quick()) {
                prop_assert!(0.0 <= lower && lower <= value && value <= upper && upper.is_finite(), "{kind}: {lower} \
                    {value} {upper}");
            }
        }
    }
}

#[test]
fn a_constant_load_is_forecast_as_that_constant() {
    for level in [0.0, 4096.0] {
        for kind in Kind::ALL {
            for forecast in forecasts(kind, &[level; 100], 10, 1, 2, &quick()) {
                assert!(
                    (forecast.value - level).abs() < 0.01,
                    "{kind}: {forecast:?}"
                );
            }
        }
    }
}

#[test]
fn a_cycle_is_found_and_noise_has_none() {
    assert_eq!(periods(&nightly(600), &Settings::default())[0], 48);
    let flat: Vec<f64> = noise(2_000, 5_555)
        .iter()
        .map(|noise| 1.0 + noise)
        .collect();
    assert_eq!(periods(&flat, &Settings::default()), []);
}

/// A level that keeps the share `inertia` of itself at each step, under noise.
fn wandering(points: usize, inertia: f64, seed: u64) -> Vec<f64> {
    let (mut rng, mut level) = (fastrand::Rng::with_seed(seed), 0.0);
    let step = |_| {
        level = inertia * level + 0.1 * (rng.f64() - 0.5);
        (level + 0.5 * rng.f64()).exp()
    };
    (0..points).map(step).collect()
}

#[test]
fn a_smooth_swell_is_a_cycle_and_wandering_seldom_passes_for_one() {
    let swelling = (0..).zip(wandering(2_000, 0.95, 1)).map(|(at, load)| {
        load * (0.5 * (std::f64::consts::TAU * f64::from(at) / 400.0).sin()).exp()
    });
    let found = periods(&Vec::from_iter(swelling), &Settings::default());
    std::assert_matches!(found[..], [380..=420]);
    let has_cycle =
        |&seed: &u64| !periods(&wandering(1_000, 0.99, seed), &Settings::default()).is_empty();
    let invented = (0..100).filter(has_cycle).count();
    assert!(invented <= 3, "{invented}");
}

#[test]
fn intervals_far_ahead_hold_on_a_short_series() {
    let coverage = |seed| {
        let values = wandering(300, 0.97, seed);
        let folds = Fold::split(300, 30, 1, 12, |points| points / 10).unwrap();
        let tested = backtest(Kind::Arima, &values, &folds, 12, &Settings::default()).unwrap();
        Score::of(&values[..270], &values[270..], &tested.forecasts).coverage
    };
    let mean = (0..60).map(coverage).sum::<f64>() / 60.0;
    assert!((0.86..0.95).contains(&mean), "{mean}");
}

#[test]
fn learned_models_see_a_burst_coming_near_and_far() {
    let values = nightly(1_200);
    for horizon in [1, 20] {
        let score = |kind| {
            Score::of(
                &values[..1_000],
                &values[1_000..],
                &forecasts(kind, &values, 200, 1, horizon, &Settings::default()),
            )
        };
        let naive = score(Kind::Naive);
        for kind in [Kind::Auto, Kind::Lstm] {
            let score = score(kind);
            assert!(
                score.mae < 0.45 * naive.mae,
                "{kind} at {horizon}: {score:?} against {naive:?}"
            );
            assert!(
                (0.83..0.97).contains(&score.coverage),
                "{kind} at {horizon}: {score:?}"
            );
        }
    }
}

#[test]
fn the_default_follows_a_load_that_grows_past_all_that_it_has_seen() {
    let values: Vec<f64> = (0..)
        .zip(noise(400, 31_337))
        .map(|(at, noise)| 100.0 + f64::from(at) + noise)
        .collect();
    let last = forecasts(Kind::Auto, &values, 80, 1, 1, &Settings::default())[79];
    assert!((last.value - 499.0).abs() < 2.0, "{last:?}");
}

#[test]
fn the_chance_of_a_crossing_is_that_of_the_noise() {
    // Each point is above 1.45 with a chance of 5%, so one of ten is with a chance of 40%.
    let values: Vec<f64> = noise(4_000, 99_991)
        .iter()
        .map(|noise| 1.0 + noise)
        .collect();
    let fitted = Fitted::new(Kind::Arima, &values, 3_000, 10, &Settings::default()).unwrap();
    let path = fitted.model.paths(&values, &[4_000], 10).unwrap().remove(0);
    let chance = fitted.errors.crossing(&path, 1.45).chance();
    assert!((0.28..0.52).contains(&chance), "{chance}");
    assert_eq!(fitted.errors.crossing(&path, 2.0).chance(), 0.0);
}

#[test]
fn a_crossing_is_timed_at_the_next_burst_and_quiet_noise_does_not_inflate_it() {
    let values = nightly(48 * 30);
    let mut fitted = Fitted::new(Kind::Auto, &values, 0, 48, &Settings::default()).unwrap();
    fitted
        .prepare_chances(&values, 48, &Settings::default())
        .unwrap();
    let crossing = fitted.crossing(&values, 48, 600.0).unwrap();
    assert_eq!((crossing.chance(), crossing.lead(0.5)), (1.0, Some(45)));
    assert_eq!(fitted.crossing(&values, 48, 2_000.0).unwrap().chance(), 0.0);
}
