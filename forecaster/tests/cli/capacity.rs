//! Which disk runs out first, and forecasts weeks ahead.

mod limits;

use insta::assert_snapshot;

use crate::snapshots::words;
use crate::{Lab, Row, number, rows};

const MIX: &str = "--request-size 64k --read-percent 100";
const HEADER: &str =
    "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s,at_least_bytes_per_s\n";
/// 2026-01-01.
const START: u64 = 1_767_225_600;

/// A table of MB/s with a column for each disk, and a wall of 500 MB/s.
fn fleet(days: u64, per_day: u64, disks: &[(&str, &dyn Fn(f64) -> f64)]) -> Lab {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut table = "series,time,load MB/s\n".to_owned();
    for (name, load) in disks {
        for at in 0..days * per_day {
            let value = load(at as f64 / per_day as f64) * (0.99 + 0.02 * rng.f64());
            table += &format!("{name},{},{value:.2}\n", START + at * 86_400 / per_day);
        }
    }
    let lab = Lab::with("t.csv", table);
    lab.write(
        "walls.csv",
        format!("{HEADER}d,random,100,65536,reached,5e8,\n"),
    );
    lab
}

fn capacity(lab: &Lab, flags: &str) -> Vec<Row> {
    rows(&lab.run(&format!("capacity t.csv --walls . {MIX} {flags}")))
}

fn line(day: f64) -> f64 {
    100.0 + 0.95 * day
}

fn weekdays(day: f64) -> f64 {
    line(day) * if day % 7.0 >= 5.0 { 0.6 } else { 1.0 }
}

fn old_step(day: f64) -> f64 {
    if day < 200.0 { 200.0 } else { 400.0 }
}

/// Busy for two hours each night.
fn nightly(day: f64) -> f64 {
    if (0.1..0.18).contains(&day.fract()) {
        1.0
    } else {
        0.2
    }
}

#[test]
fn the_disk_that_runs_out_soonest_comes_first_and_then_the_fullest() {
    let lab = fleet(
        365,
        1,
        &[
            ("light", &|_| 150.0),
            ("step", &old_step),
            ("line", &line),
            ("sooner", &|day| weekdays(day) + 15.0),
        ],
    );
    let table = capacity(&lab, "--horizon 60d");
    let names: Vec<_> = table.iter().map(|row| row["series"].as_str()).collect();
    assert_eq!(names, ["t:sooner", "t:line", "t:step", "t:light"]);
    let [_, line, step, light] = &table[..] else {
        unreachable!()
    };
    // The line reaches 475 MB/s after 31 days, and its noise a few days before.
    assert!(
        number(line, "chance") > 0.95 && (24.0..=33.0).contains(&number(line, "days_to_wall")),
        "{line:?}"
    );
    assert!(line["earliest"] <= line["date"] && line["date"] <= line["latest"]);
    assert!(
        (number(line, "growth_per_month") - 28.5 / 446.0).abs() < 0.015,
        "{line:?}"
    );
    assert!(
        number(step, "chance") <= 0.05 && step["date"].is_empty(),
        "{step:?}"
    );
    assert!(
        (number(step, "peak") - 0.81).abs() < 0.01 && (number(light, "p95") - 0.3).abs() < 0.01
    );
}

#[test]
fn predict_follows_a_trend_and_gives_the_same_chance() {
    let lab = fleet(365, 1, &[("a", &weekdays)]);
    lab.run("train t.csv --horizon 60d");
    let chance = |days| number(&capacity(&lab, &format!("--horizon {days}d"))[0], "chance");
    let forecasts = rows(&lab.run(&format!("predict --model forecast --walls . {MIX}")));
    for (at, forecast) in forecasts.iter().enumerate() {
        let truth = weekdays(365.0 + at as f64);
        assert!(
            (number(forecast, "forecast") / truth - 1.0).abs() < 0.025,
            "{truth}: {forecast:?}"
        );
    }
    for days in [27, 60] {
        assert!((number(&forecasts[days - 1], "chance") - chance(days)).abs() < 0.08);
    }
}

#[test]
fn six_weeks_of_readings_give_a_four_week_answer_from_their_nightly_peaks() {
    let lab = fleet(42, 288, &[("a", &|day| (300.0 + 3.0 * day) * nightly(day))]);
    let row = &capacity(&lab, "--horizon 28d")[0];
    assert!(
        number(row, "chance") > 0.9 && (12.0..=20.0).contains(&number(row, "days_to_wall")),
        "{row:?}"
    );
    lab.refuses(
        &format!("capacity t.csv --walls . {MIX} --horizon 200d"),
        "the longest possible is --horizon 126d",
    );
    assert_eq!(capacity(&lab, "--horizon 126d")[0]["horizon_days"], "126");

    lab.run("train t.csv");
    assert!(lab.read("forecast/model.json").len() < 300_000);
    let forecasts = rows(&lab.run(&format!(
        "predict --model forecast --walls . {MIX} --horizon 28d"
    )));
    let last_night = &forecasts[27 * 288 + 40];
    assert!(
        (number(last_night, "forecast") / 507.0 - 1.0).abs() < 0.06
            && number(last_night, "chance") > 0.9,
        "{last_night:?}"
    );
}

#[test]
fn a_model_remembers_the_peaks_of_days_that_its_history_has_lost() {
    let lab = fleet(
        20,
        4_320,
        &[("a", &|day| (300.0 + 7.0 * day) * nightly(day))],
    );
    lab.run("train t.csv");
    assert!(lab.read("forecast/model.json").len() < 300_000);
    let stored: serde_json::Value = serde_json::from_str(&lab.read("forecast/model.json")).unwrap();
    assert_eq!(
        stored["forecasters"][0]["earlier_peaks"]
            .as_array()
            .unwrap()
            .len(),
        17
    );
    let forecasts = rows(&lab.run(&format!(
        "predict --model forecast --walls . {MIX} --horizon 2d"
    )));
    assert!(number(&forecasts[2 * 4_320 - 1], "chance") < 0.05);
}

#[test]
fn a_few_hours_ahead_the_chance_depends_on_the_hour() {
    let lab = fleet(10, 96, &[("a", &|day| 600.0 * nightly(day))]);
    let chance = |horizon| number(&capacity(&lab, horizon)[0], "chance");
    assert!(chance("--horizon 1h") < 0.1 && chance("--horizon 6h") > 0.9);
}

#[test]
fn the_summary_and_the_page() {
    let lab = fleet(30, 1, &[("<b>", &|_| 100.0), ("idle", &|_| 0.0)]);
    let printed = lab.run(&format!(
        "capacity t.csv --walls . {MIX} --horizon 7d --format table"
    ));
    assert_snapshot!("capacity_summary", printed);
    let page = lab.read("forecast/report.html");
    assert!(!page.contains("<b>"));
    assert_snapshot!("capacity_page", words(&page));
}

#[test]
fn a_disk_at_its_wall_comes_first_however_short_its_history() {
    let lab = fleet(30, 24, &[("half", &|_| 300.0)]);
    let full: String = (0..5)
        .map(|hour| format!("full,{},510\n", START + 3_600 * hour))
        .collect();
    lab.write("t.csv", lab.read("t.csv") + &full);
    assert_eq!(capacity(&lab, "")[0]["series"], "t:full");
}

#[test]
fn a_disk_that_is_recorded_only_in_office_hours_gets_a_date() {
    let in_hours = |day: f64| (0.3..0.7).contains(&day.fract());
    let lab = fleet(
        30,
        24,
        &[("a", &|day| {
            if in_hours(day) {
                350.0 + 3.0 * day
            } else {
                f64::NAN
            }
        })],
    );
    assert!((8.0..=15.0).contains(&number(&capacity(&lab, "")[0], "days_to_wall")));
}

#[test]
fn a_disk_that_went_into_service_or_out_of_it_is_not_growing() {
    let new = |day: f64| if day < 25.0 { 0.0 } else { 300.0 };
    let lab = fleet(
        42,
        24,
        &[("new", &new), ("retired", &|day| 300.0 - new(day))],
    );
    for row in capacity(&lab, "--horizon 60d") {
        assert!(
            number(&row, "chance") <= 0.1 && number(&row, "growth_per_month").abs() < 0.05,
            "{row:?}"
        );
    }
}

#[test]
fn a_disk_whose_readings_have_stopped_says_so() {
    let lab = fleet(42, 1, &[("a", &line), ("gone", &line)]);
    let table = lab.read("t.csv");
    lab.write(
        "t.csv",
        table
            .lines()
            .take(1 + 42 + 25)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let table = lab.run(&format!("capacity t.csv --walls . {MIX} --format table"));
    assert_eq!(table.matches("silent for 17 days").count(), 1, "{table}");
}
