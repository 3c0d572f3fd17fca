//! Which disk runs out first, and forecasts weeks ahead.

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

/// A device's name, and its reads, KiB read and await at some hour.
type Hourly<'a> = (&'a str, &'a dyn Fn(u32) -> [f64; 3]);

/// An iostat log of hourly reports.
fn log(hours: u32, devices: &[Hourly]) -> String {
    let report = |hour| {
        let row = |(name, load): &Hourly| {
            let [reads, kib, wait] = load(hour);
            format!(
                "{name} {reads} {kib} 0 {wait} 0 0 0 0 {} 99\n",
                reads * wait / 1e3
            )
        };
        let rows: String = devices.iter().map(row).collect();
        format!("Device r/s rkB/s rrqm/s r_await w/s wkB/s wrqm/s w_await aqu-sz %util\n{rows}\n")
    };
    (0..=hours).map(report).collect()
}

#[test]
fn each_interval_counts_at_its_own_mix_and_each_disk_against_its_own_limits() {
    // The small requests take 90% of the drive, at a quarter of the large ones' bandwidth.
    let two_loads = |hour| {
        if hour % 24 == 3 {
            [9_000.0, 36_000.0, 1.0]
        } else {
            [600.0, 153_600.0, 1.0]
        }
    };
    let lab = Lab::with(
        "log",
        log(
            240,
            &[
                ("sda", &two_loads),
                ("sdb", &two_loads),
                ("sdc", &two_loads),
            ],
        ),
    );
    let walls = |drive, small: f64| {
        format!(
            "{drive},random,100,4096,reached,{small},\n{drive},random,100,262144,reached,5e8,\n"
        )
    };
    lab.write(
        "walls.csv",
        format!("{HEADER}{}{}", walls("sda", 4_096e4), walls("sdb", 8_192e4)),
    );
    let table = rows(&lab.run("capacity log --interval 1h --walls ."));
    let seen: Vec<_> = table
        .iter()
        .map(|row| {
            (
                row["drive"].as_str(),
                row["limit"].as_str(),
                (100.0 * number(row, "peak")).round(),
            )
        })
        .collect();
    assert_eq!(
        seen,
        [
            ("sda", "wall", 90.0),
            ("sdb", "wall", 45.0),
            ("", "lower_bound", 100.0)
        ]
    );
    assert_eq!(table[0]["horizon_days"], "30");
}

#[test]
fn a_disk_that_has_been_full_is_judged_against_the_wall_that_it_showed() {
    // Up to 8 requests are served at once, in 1 ms each.
    let load = |hour: u32| {
        let depth = f64::from([1, 2, 4, 16, 32, 64, 2, 1][hour as usize / 30 % 8]);
        [
            1e3 * depth.min(8.0),
            4e3 * depth.min(8.0),
            (depth / 8.0).max(1.0),
        ]
    };
    let lab = Lab::with("log", log(480, &[("sda", &load)]));
    let row = &rows(&lab.run("capacity log --interval 1h"))[0];
    assert!(
        row["limit"] == "wall" && (number(row, "peak") - 1.0).abs() < 0.03,
        "{row:?}"
    );
}

#[test]
fn against_a_lower_bound_the_date_is_not_before() {
    let lab = fleet(365, 1, &[("a", &line)]);
    lab.write(
        "walls.csv",
        format!("{HEADER}d,random,100,65536,not_reached,,5e8\n"),
    );
    let printed = lab.run(&format!("capacity t.csv --walls . {MIX} --format table"));
    assert!(printed.contains("not before 2027-02"), "{printed}");
}

/// A minute of Poisson reads of 64 KiB: 500 a second, and 2,000 from second 30 to 35.
fn bursty_trace() -> Lab {
    let (mut rng, mut time, mut trace) = (fastrand::Rng::with_seed(1), 0.0, String::new());
    while time < 60.0 {
        time -= (1.0 - rng.f64()).ln()
            / if (30.0..35.0).contains(&time) {
                2_000.0
            } else {
                500.0
            };
        trace += &format!("0,8,65536,R,{time:.6}\n");
    }
    let lab = Lab::with("t.spc", trace);
    lab.write(
        "walls.csv",
        format!("{HEADER}d,random,100,65536,reached,{},\n", 5_000 * 65_536),
    );
    lab
}

#[test]
fn a_multiple_of_a_trace_fits_if_its_bursts_do() {
    let lab = bursty_trace();
    let row = &rows(&lab.run("capacity t.spc --walls . --scale 3 --format spc"))[0];
    let near = |column, expected: f64| (number(row, column) / expected - 1.0).abs() < 0.07;
    assert!(
        near("largest_factor", 2.5)
            && near("peak_1s", 1.2)
            && near("peak_10s", 0.75)
            && near("seconds_over_wall", 5.0),
        "{row:?}"
    );
    assert_eq!(row["factor_within_latency"], "");

    let half = 2_500 * 65_536;
    lab.write(
        "latency-walls.csv",
        format!(
            "drive,pattern,read_percent,block_bytes,target,status,bytes_per_s\n\
        d,random,100,65536,read-p99=5ms,reached,{half}\n"
        ),
    );
    let printed = lab.run("capacity t.spc --walls . --scale 2 --format table");
    assert_snapshot!("scale_summary", printed);
    let row = &rows(&lab.read("forecast/capacity.csv"))[0];
    assert!(
        (1.15..1.3).contains(&number(row, "factor_within_latency")),
        "{row:?}"
    );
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
fn a_disk_that_has_slowed_is_full_but_a_faster_drive_would_not_be() {
    let slowing = |hour| {
        if hour < 200 {
            [2_000.0, 8_000.0, 0.1]
        } else {
            [1_900.0, 7_600.0, 16.0]
        }
    };
    let lab = Lab::with("log", log(240, &[("sda", &slowing)]));
    let header = "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s,critical_load,unloaded_mean_ms";
    lab.write(
        "walls.csv",
        format!("{header}\nd,random,100,4096,reached,4e7,4,0.1\n"),
    );
    let table = lab.run("capacity log --interval 1h --walls . --format table");
    assert!(
        table.contains(" 100% ") && table.contains(" now "),
        "{table}"
    );
    lab.write(
        "walls.csv",
        format!("{header}\nd,random,100,4096,reached,4e8,4,0.02\n"),
    );
    let faster = &rows(&lab.run("capacity log --interval 1h --walls ."))[0];
    assert!(number(faster, "peak") < 0.03, "{faster:?}");
}

#[test]
fn a_fleets_disks_find_their_drives_by_device_and_are_chosen_across_inputs() {
    let steady = |_| [2_000.0, 8_000.0, 0.1];
    let of_host = |host| {
        format!(
            "Linux 6.1 ({host}) 01/02/27 _x86_64_\n\n{}",
            log(96, &[("sda", &steady), ("sdb", &steady)])
        )
    };
    let lab = Lab::with("fleet", of_host("db1") + &of_host("db2"));
    lab.write("lone", log(96, &[("sdc", &steady)]));
    let walls = ["sda", "sdc"].map(|name| format!("{name},random,100,4096,reached,4e7,\n"));
    lab.write("walls.csv", format!("{HEADER}{}", walls.concat()));
    let drives = |flags: &str| {
        let table = rows(&lab.run(&format!(
            "capacity fleet lone --interval 1h --walls . {flags}"
        )));
        let mut drives: Vec<_> = table.iter().map(|row| row["drive"].clone()).collect();
        drives.sort();
        drives
    };
    assert_eq!(drives(""), ["", "", "sda", "sda", "sdc"]);
    assert_eq!(drives("--series sdc"), ["sdc"]);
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
fn a_model_remembers_the_mix_of_each_interval() {
    // Only the small requests at night grow, and the large ones by day have all the bandwidth.
    let load = |hour: u32| match hour % 24 {
        3 => [1.0, 4.0, 0.0].map(|each| each * (5_000.0 + 4.0 * f64::from(hour))),
        _ => [600.0, 153_600.0, 0.0],
    };
    let lab = Lab::with("log", log(960, &[("sda", &load)]));
    let walls = "d,random,100,4096,reached,4096e4,\nd,random,100,262144,reached,5e8,\n";
    lab.write("walls.csv", format!("{HEADER}{walls}"));
    lab.run("train log --interval 1h");
    for (horizon, is_reached) in [("12h", false), ("3d", false), ("14d", true)] {
        let flags = format!("--walls . --horizon {horizon}");
        let planned = number(
            &rows(&lab.run(&format!("capacity log --interval 1h {flags}")))[0],
            "chance",
        );
        let forecasts = rows(&lab.run(&format!("predict --model forecast {flags}")));
        let predicted = number(forecasts.last().unwrap(), "chance");
        assert_eq!(planned > 0.5, is_reached);
        assert!(
            (predicted - planned).abs() < 0.03,
            "{predicted} for {planned}"
        );
    }
}

#[test]
fn a_wall_that_is_only_an_upper_bound_is_shown_as_one() {
    let lab = fleet(100, 1, &[("a", &line)]);
    let header = HEADER.replace('\n', ",upper_bound\n");
    lab.write(
        "walls.csv",
        format!("{header}d,random,100,65536,reached,5e8,,1\n"),
    );
    assert_eq!(capacity(&lab, "")[0]["limit"], "upper_bound");
    let table = lab.run(&format!(
        "capacity t.csv --walls . {MIX} --scale 2 --format table"
    ));
    for words in ["≥78%", "upper bound, from d", "at best", "at most 2."] {
        assert!(table.contains(words), "{table}");
    }
    lab.run(&format!("evaluate t.csv --walls . {MIX}"));
    assert!(
        lab.read("forecast/report.html")
            .contains("wall of at most 500 MB/s")
    );
}

#[test]
fn hours_ahead_a_disk_that_small_requests_fill_is_at_its_wall() {
    let load = |hour| match hour % 24 {
        ..12 => [600.0, 153_600.0, 0.0],
        _ => [9_900.0, 39_600.0, 0.0],
    };
    let lab = Lab::with("log", log(260, &[("sda", &load)]));
    let walls = "d,random,100,4096,reached,4096e4,\nd,random,100,262144,reached,5e8,\n";
    lab.write("walls.csv", format!("{HEADER}{walls}"));
    lab.run("train log --interval 1h");
    let (table, verdict) = lab.outputs("predict --model forecast --walls . --horizon 2h");
    assert!(
        number(&rows(&table)[1], "chance") > 0.9 && verdict.contains("at the wall now"),
        "{verdict}"
    );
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

#[test]
fn a_target_for_reads_does_not_limit_writes() {
    let lab = fleet(10, 1, &[("a", &|_| 100.0)]);
    lab.write(
        "walls.csv",
        format!("{HEADER}d,random,100,65536,reached,5e8,\nd,random,0,65536,reached,4e8,\n"),
    );
    lab.write(
        "latency-walls.csv",
        "drive,pattern,read_percent,block_bytes,target,status,bytes_per_s\n\
        d,random,100,65536,read-p99=5ms,reached,1e8\n",
    );
    for (reads, expected) in [(100, 1.0), (0, 4.0)] {
        let table = lab.run(&format!(
            "capacity t.csv --walls . --request-size 64k --read-percent {reads} --scale 2"
        ));
        assert!(
            (number(&rows(&table)[0], "factor_within_latency") - expected).abs() < 0.1,
            "{table}"
        );
    }
}
