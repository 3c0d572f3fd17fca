//! Each model's fit, the search for cycles and the growth of daily peaks, on a week and on ten weeks of load.

use std::f64::consts::TAU;
use std::hint::black_box;

use criterion::Criterion;
use forecaster_models::{Days, Fitted, Growth, Kind, Settings, periods};

const POINTS_A_DAY: usize = 288;

fn load(days: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(1);
    let value = |at: usize| {
        let day = at as f64 / POINTS_A_DAY as f64;
        (100.0 + day) * (2.0 + (TAU * day).sin()) * (0.8 + 0.4 * rng.f64())
    };
    (0..days * POINTS_A_DAY).map(value).collect()
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let settings = Settings {
        calendar: vec![POINTS_A_DAY, 7 * POINTS_A_DAY],
        ..Settings::default()
    };
    for days in [7, 70] {
        let values = load(days);
        let peaks = Days::of(&settings.calendar).unwrap().peaks(&values);
        for kind in [Kind::Arima, Kind::Svr, Kind::Lstm, Kind::Auto] {
            let validation = values.len() * 9 / 10;
            criterion.bench_function(&format!("fit {kind}, {days} days"), |bencher| {
                bencher.iter(|| Fitted::new(kind, black_box(&values), validation, 12, &settings));
            });
        }
        criterion.bench_function(&format!("cycles, {days} days"), |bencher| {
            bencher.iter(|| periods(black_box(&values), &settings));
        });
        criterion.bench_function(&format!("growth, {days} days"), |bencher| {
            bencher.iter(|| Growth::of(black_box(&peaks), true, 2 * days, 0));
        });
    }
    criterion.final_summary();
}
