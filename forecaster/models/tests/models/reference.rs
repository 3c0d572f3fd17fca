//! Against figures from statsmodels 0.15 on the same seeded series.

use forecaster_models::{Arima, DickeyFuller, Forecast, Order, Score, diebold_mariano, stats};

use crate::noise;

/// An ARMA(2,1) process, summed `sums` times, above a level of `10^(sums + 1)`.
fn process(sums: usize) -> Vec<f64> {
    let shocks = noise(401, 12_345);
    let mut values = vec![0.0; 401];
    for t in 2..401 {
        values[t] = 0.5 * values[t - 1] - 0.3 * values[t - 2] + shocks[t] + 0.4 * shocks[t - 1];
    }
    for _ in 0..sums {
        (1..401).for_each(|t| values[t] += values[t - 1]);
    }
    values[1..]
        .iter()
        .map(|value| value + 10_f64.powi(sums as i32 + 1))
        .collect()
}

fn exactly(values: impl IntoIterator<Item = f64>) -> Vec<Forecast> {
    values
        .into_iter()
        .map(|value| Forecast {
            value,
            lower: value,
            upper: value,
        })
        .collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() < tolerance,
        "{found} is not {expected}"
    );
}

#[test]
fn arima_has_the_likelihood_and_forecasts_of_statsmodels() {
    for ((p, d, q), aic, forecasts) in [
        ((2, 0, 1), 129.548, [9.70228, 10.13179, 10.20102]),
        ((0, 0, 3), 132.245, [9.61959, 9.99952, 10.08675]),
        ((2, 1, 1), 129.646, [111.24665, 111.34111, 111.50418]),
        ((1, 1, 0), 220.264, [111.11170, 110.86327, 110.72727]),
        ((2, 2, 1), 130.194, [2614.10421, 2625.44272, 2636.94367]),
    ] {
        let values = process(d);
        let model = Arima::fit(&values, Order { p, d, q });
        assert_near(model.aic, aic, 0.01);
        for (&found, expected) in model.paths(&values, &[400], 3)[0].iter().zip(forecasts) {
            assert_near(found, expected, 0.003);
        }
    }
}

#[test]
fn the_order_search_differences_enough_and_fits_no_worse_than_the_true_order() {
    for d in 0..=2 {
        let values = process(d);
        let found = Arima::search(&values);
        assert_eq!(found.order.d, d);
        assert!(found.aic <= Arima::fit(&values, Order { p: 2, d, q: 1 }).aic + 0.01);
    }
}

#[test]
fn the_dickey_fuller_test_matches_adfuller() {
    for (sums, statistic, p_value, lags) in [
        (0, -9.556527, 0.0, 4),
        (1, -0.331502, 0.920923, 5),
        (2, 1.918563, 0.998557, 4),
    ] {
        let test = DickeyFuller::of(&process(sums)).unwrap();
        assert_near(test.statistic, statistic, 1e-5);
        assert_near(test.p_value, p_value, 1e-5);
        assert_eq!(test.lags, lags);
    }
}

#[test]
fn autocorrelation_matches_acf() {
    for (found, expected) in stats::autocorrelation(&process(0), 3)
        .into_iter()
        .zip([1.0, 0.5383031, -0.0284489, -0.2002852])
    {
        assert_near(found, expected, 1e-6);
    }
}

/// The reference is the t value of a mean with HAC errors, times Harvey's correction.
#[test]
fn the_diebold_mariano_test_matches_a_regression_with_hac_errors() {
    let shifted = |seed, scale| {
        noise(100, seed)
            .into_iter()
            .map(move |value| scale * value + 1.0)
    };
    let actual: Vec<f64> = shifted(7, 1.0).collect();
    let (first, second) = (exactly(shifted(8_000, 1.0)), exactly(shifted(90_000, 1.8)));
    assert_near(
        diebold_mariano(&actual, &first, &second, 1),
        0.000393197,
        1e-8,
    );
    assert_near(
        diebold_mariano(&actual, &first, &second, 8),
        0.001170667,
        1e-8,
    );
    assert_eq!(diebold_mariano(&actual, &first, &first, 1), 1.0);
}

#[test]
fn scores_skip_gaps_and_mape_skips_zeros() {
    let score = Score::of(
        &[1.0, 3.0, f64::NAN, 9.0, 5.0],
        &[0.0, f64::NAN, 8.0, 2.0],
        &exactly([3.0, 7.0, 4.0, 2.0]),
    );
    assert_eq!((score.points, score.zeros), (3, 1));
    assert_near(score.mae, 7.0 / 3.0, 1e-12);
    assert_near(score.rmse, (25.0_f64 / 3.0).sqrt(), 1e-12);
    assert_near(score.mape, 0.25, 1e-12);
    assert_near(score.mase, 7.0 / 9.0, 1e-12);
    assert_near(score.coverage, 1.0 / 3.0, 1e-12);
}
