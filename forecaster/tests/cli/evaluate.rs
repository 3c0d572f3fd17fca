//! Backtests and their report.

use crate::{Lab, bursty, number, rows};

#[test]
fn the_metrics_can_be_recomputed_from_the_forecasts() {
    let lab = Lab::with("load.csv", bursty(0..309));
    lab.run("evaluate load.csv --out o");
    let (metrics, forecasts) = (
        rows(&lab.read("o/metrics.csv")),
        rows(&lab.read("o/forecasts.csv")),
    );
    assert_eq!(
        metrics.iter().map(|row| &row["model"]).collect::<Vec<_>>(),
        ["naive", "seasonal", "auto"]
    );
    for row in &metrics {
        let own = forecasts
            .iter()
            .filter(|forecast| forecast["model"] == row["model"]);
        let total: f64 = own
            .map(|forecast| (number(forecast, "actual") - number(forecast, "forecast")).abs())
            .sum();
        assert_eq!(
            (row["series"].as_str(), row["test_points"].as_str()),
            ("load", "30")
        );
        assert!((total / 30.0 - number(row, "mae")).abs() < 1e-4);
    }
    assert!(number(&metrics[2], "mae") < 0.2 * number(&metrics[0], "mae"));
}

#[test]
fn a_forecast_is_made_a_horizon_before_its_time_and_gaps_are_not_scored() {
    let ramp: String = (0..100)
        .filter(|&time| time != 98)
        .map(|time| format!("{time},{time}\n"))
        .collect();
    let lab = Lab::with("t", ramp);
    lab.run("evaluate t --models naive --horizon 3s --test 4 --out o");
    let naive = rows(&lab.read("o/forecasts.csv"))
        .into_iter()
        .filter(|row| row["model"] == "naive");
    assert_eq!(
        naive
            .map(|row| (number(&row, "time"), number(&row, "forecast")))
            .collect::<Vec<_>>(),
        [(96.0, 93.0), (97.0, 94.0), (99.0, 96.0)]
    );
}

#[test]
fn ten_folds_cover_the_second_half() {
    let lab = Lab::with("t", bursty(0..300));
    lab.run("evaluate t --folds 10 --models arima --out o");
    let folds = rows(&lab.read("o/folds.csv"));
    assert_eq!(folds.len(), 30);
    assert!(folds.iter().all(|row| row["test_points"] == "15"));
    assert_eq!(rows(&lab.read("o/metrics.csv"))[2]["test_points"], "150");
}

#[test]
fn models_that_cannot_be_told_apart_are_called_a_tie() {
    let mut rng = fastrand::Rng::with_seed(3);
    let lab = Lab::with(
        "t",
        (0..400)
            .map(|time| format!("{time},{}\n", rng.u32(100..200)))
            .collect::<String>(),
    );
    let printed = lab.run("evaluate t --models arima,auto --out o");
    assert!(
        printed.lines().last().unwrap().contains("It is a tie with"),
        "{printed}"
    );
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let lab = Lab::with("t", bursty(0..300));
    for (out, threads, seed) in [("a", "1", 5), ("b", "3", 5), ("c", "3", 6)] {
        let line = format!(
            "evaluate t --models auto,lstm,rnn,svr,arima --refit --layers 2 --dropout 0.2 --epochs 4 --seed {seed} \
             --out {out}"
        );
        lab.command(&line)
            .env("RAYON_NUM_THREADS", threads)
            .assert()
            .success();
    }
    for file in ["metrics.csv", "forecasts.csv", "report.html"] {
        assert!(
            lab.read(&format!("a/{file}")) == lab.read(&format!("b/{file}")),
            "{file}"
        );
    }
    assert!(lab.read("a/forecasts.csv") != lab.read("c/forecasts.csv"));
}

#[test]
fn the_papers_scaling_refuses_idle_intervals_and_the_default_takes_them() {
    let lab = Lab::with(
        "t",
        (0..200)
            .map(|time| format!("{time},{}\n", 4096 * u32::from(time % 10 == 0)))
            .collect::<String>(),
    );
    lab.refuses(
        "evaluate t --models lstm --scaling window --out o",
        "values are zero; use --scaling robust",
    );
    assert!(
        lab.run("evaluate t --models lstm --epochs 2 --out o")
            .contains("MAPE skips 18 zeros")
    );
}

#[test]
fn without_input_the_whole_report_is_shown_and_marked_as_synthetic() {
    let lab = Lab::new();
    lab.run("evaluate --epochs 2");
    let page = lab.read("forecast/report.html");
    for part in [
        "is synthetic",
        "and its split",
        "Request sizes",
        "Arrivals",
        "Autocorrelation",
        "Dickey-Fuller",
        "svr over",
        "Training of lstm",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn a_short_series_does_not_cost_the_others_their_results_and_names_stay_text() {
    let long: String = (0..60)
        .map(|time| format!("<script>,{time},{}\n", time % 7))
        .collect();
    let lab = Lab::with(
        "=cmd.csv",
        format!("series,time,value\n{long}short,0,1\nshort,1,1\n"),
    );
    lab.refuses(
        "evaluate =cmd.csv --models naive --out o",
        "1 of 2 series were left out",
    );
    assert_eq!(
        rows(&lab.read("o/metrics.csv"))[0]["series"],
        "'=cmd:<script>"
    );
    assert!(!lab.read("o/report.html").contains("<script>"));
}

#[test]
fn splits_that_leave_too_little_are_refused() {
    let lab = Lab::with("t", bursty(0..100));
    lab.refuses(
        "evaluate t --test 5000",
        "only 0 values are left for training",
    );
    lab.refuses("evaluate t --validation 1", "raise --validation");
    lab.refuses("evaluate t --folds 60", "too short for 60 fold(s)");
    lab.refuses("evaluate t --models svr --window 75", "lower --window");
    lab.refuses("evaluate t --horizon 10001", "limit of 10000");
}

#[test]
fn a_season_of_one_point_means_no_cycle() {
    let lab = Lab::with("t", bursty(0..200));
    lab.run("evaluate t --season 1 --out o");
    assert!(lab.read("o/report.html").contains("no cycle"));
}

#[test]
fn the_report_of_a_long_series_stays_small() {
    let lab = Lab::with("t", bursty(0..200_000));
    lab.run("evaluate t --models naive --out o");
    assert!(lab.read("o/report.html").len() < 400_000);
}

#[test]
fn tuning_refines_round_the_best_coarse_size_without_reading_the_test_part() {
    let lab = Lab::with("a", bursty(0..200));
    lab.write("b", bursty(0..199) + "11940,5000\n");
    for input in ["a", "b"] {
        lab.run(&format!(
            "tune {input} --min-hidden 8 --max-hidden 32 --epochs 3 --out {input}-out"
        ));
    }
    assert_eq!(lab.read("a-out/tuning.csv"), lab.read("b-out/tuning.csv"));
    let (coarse, fine): (Vec<_>, Vec<_>) = rows(&lab.read("a-out/tuning.csv"))
        .into_iter()
        .partition(|row| row["search"] == "coarse");
    assert_eq!(
        coarse
            .iter()
            .map(|row| number(row, "hidden"))
            .collect::<Vec<_>>(),
        [8.0, 16.0, 32.0]
    );
    let best = number(
        coarse
            .iter()
            .min_by(|a, b| number(a, "mae").total_cmp(&number(b, "mae")))
            .unwrap(),
        "hidden",
    );
    assert!(
        fine.len() >= 4
            && fine
                .iter()
                .all(|row| (best / 2.0..best * 2.0).contains(&number(row, "hidden")))
    );
    assert!(
        lab.read("a-out/report.html")
            .contains("MAE against hidden size")
    );
}

#[test]
fn an_evaluations_page_outlives_those_of_other_commands() {
    let lab = Lab::with("load.csv", bursty(0..309));
    lab.run("evaluate load.csv --models arima");
    let page = lab.read("forecast/report.html");
    lab.run("tune load.csv --max-hidden 8 --epochs 1");
    lab.run("train load.csv --model arima");
    lab.run("predict --model forecast --out forecast");
    assert!(lab.read("forecast/evaluation-report.html") == page);
    assert!(lab.read("forecast/report.html") != page);
    lab.run("evaluate load.csv --models naive");
    assert!(!lab.path("forecast/evaluation-report.html").exists());
}

#[test]
fn an_input_called_metrics_is_not_replaced() {
    let lab = Lab::with("metrics.csv", crate::bursty(0..100));
    lab.refuses(
        "evaluate metrics.csv --out .",
        "metrics.csv would be replaced",
    );
}

#[test]
fn a_drives_results_are_not_replaced() {
    let lab = Lab::with("load.csv", bursty(0..309));
    lab.write("manifest.json", "{}");
    lab.write("model.json", "a saturation model");
    for command in ["train", "evaluate", "tune"] {
        lab.refuses(
            &format!("{command} load.csv --out ."),
            "holds another dataset, whose files this would replace: choose another --out",
        );
    }
    assert_eq!(lab.read("model.json"), "a saturation model");
}
