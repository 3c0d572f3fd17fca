//! The limits that each disk is judged against, and the share of them that it uses.

use super::*;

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
