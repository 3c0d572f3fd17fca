//! Verdicts without a model, from a device's own history.

use std::path::PathBuf;

use itertools::Itertools;
use ssdwall_kernel::Statistics;

use crate::simulated::{DRIVE, iostat_log};
use crate::support::{Lab, Row, column, number, printed, says};

/// Ten samples at each share of the wall and queue, of 16 KiB with 70% reads.
fn history(loads: &[(f64, f64)]) -> String {
    let samples = loads
        .iter()
        .flat_map(|&(share, queue)| [DRIVE.at(70, 16 << 10, share, queue); 10]);
    iostat_log("6.1", &samples.collect_vec())
}

const FULL: [(f64, f64); 4] = [(0.25, 2.1), (1.0, 64.0), (0.6, 5.2), (1.0, 16.0)];
const NEVER_FULL: [(f64, f64); 3] = [(0.2, 1.7), (0.8, 9.0), (0.4, 3.4)];

fn judged(log: &str) -> Vec<Row> {
    let lab = Lab::new();
    lab.write("a.log", log);
    printed(lab.run("predict a.log"))
}

fn every_tenth<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    column(rows, name).into_iter().skip(9).step_by(10).collect()
}

#[test]
fn a_saved_history_that_reached_the_wall_gives_headroom_from_its_first_sample() {
    let rows = judged(&history(&FULL));
    assert_eq!(
        column(&rows, "saturated").concat(),
        ["0", "1", "0", "1"].map(|call| call.repeat(10)).concat()
    );
    assert_eq!(
        every_tenth(&rows, "headroom_percent"),
        ["75", "0", "40", "0"]
    );
    let interval =
        ["headroom_low_percent", "headroom_high_percent"].map(|name| number(&rows[25], name));
    assert!(interval[0] < 40.0 && 40.0 < interval[1] && interval[1] - interval[0] < 5.0);
}

#[test]
fn a_stream_learns_as_it_goes() {
    let rows = printed(
        Lab::new()
            .command("predict")
            .write_stdin(history(&FULL))
            .assert(),
    );
    assert_eq!(
        every_tenth(&rows, "verdict"),
        ["unknown", "saturated", "unsaturated", "saturated"]
    );
    assert_eq!(every_tenth(&rows, "headroom_percent"), ["", "0", "40", "0"]);
    assert_eq!(rows[13]["verdict"], "saturated");
}

#[test]
fn a_history_short_of_the_wall_gives_only_what_the_drive_has_done() {
    let rows = judged(&history(&NEVER_FULL));
    assert_eq!(column(&rows, "verdict"), ["unsaturated"; 30]);
    assert_eq!(column(&rows, "headroom_percent"), [""; 30]);
    assert_eq!(
        every_tenth(&rows, "headroom_low_percent"),
        ["75", "0", "50"]
    );
}

#[test]
fn a_single_load_is_too_little_to_tell() {
    for row in judged(&history(&[(1.0, 32.0)])) {
        assert!(row["verdict"] == "unknown" && row["note"].contains("too little to tell"));
    }
}

#[test]
fn a_smooth_daily_cycle_with_long_queues_at_its_peak_is_no_wall() {
    // One server with random arrivals, in samples so long that they do not scatter.
    let sample = |step: u32| {
        let used = 0.45 + 0.4 * (f64::from(step) * std::f64::consts::TAU / 288.0).sin();
        DRIVE.at(100, 4096, used, 8.0 * used / (1.0 - used))
    };
    let rows = judged(&iostat_log("6.1", &(0..7 * 288).map(sample).collect_vec()));
    assert!(
        rows.iter()
            .all(|row| row["saturated"] != "1" && row["headroom_percent"].is_empty())
    );
}

#[test]
fn flushes_count_at_their_own_cost() {
    // A flush holds the drive for 0.5 ms, and a write for 0.1 ms.
    let report = |flushes_per_write: f64, share: f64, queue: f64| {
        let writes = share / (1e-4 + 5e-4 * flushes_per_write);
        format!(
            "Device r/s rkB/s rrqm/s r_await w/s wkB/s wrqm/s w_await f/s aqu-sz %util\nsda 0 0 0 0 {writes:.2} {:.2} \
             0 {:.2} {:.2} {queue} 100\n\n",
            16.0 * writes,
            1e3 * queue / writes,
            flushes_per_write * writes
        )
    };
    let loads = [
        (0.0, 0.2, 1.0),
        (0.0, 1.0, 64.0),
        (0.4, 0.2, 1.0),
        (0.4, 1.0, 64.0),
        (0.2, 0.5, 2.5),
    ];
    let rows = judged(
        &loads
            .map(|(flushes, share, queue)| report(flushes, share, queue).repeat(8))
            .concat(),
    );
    assert!(
        (number(rows.last().unwrap(), "headroom_percent") - 50.0).abs() < 3.0,
        "{:?}",
        rows.last()
    );
}

#[test]
fn train_saves_what_a_history_showed() {
    let lab = Lab::new();
    lab.write("week.log", history(&FULL));
    lab.write("today.log", history(&[(0.5, 4.3)]));
    let table = lab
        .run("train week.log --out learned")
        .success()
        .get_output()
        .stdout
        .clone();
    assert!(String::from_utf8_lossy(&table).contains("101 MB/s"));
    let rows = printed(lab.run("predict today.log --model learned"));
    assert_eq!(column(&rows, "headroom_percent"), ["50"; 10]);
    says(
        lab.run("train week.log --folds drive").failure(),
        "leave out --folds",
    );
}

#[test]
fn several_hosts_give_one_table_with_the_fullest_disk_first() {
    let lab = Lab::new();
    lab.write("web.log", history(&NEVER_FULL));
    lab.write("db.log", history(&FULL));
    lab.write("=queue.log", history(&FULL[..3]));
    let run = lab.run("predict web.log =queue.log db.log --summary --format csv");
    let rows = printed(says(run, "db:sda was saturated in 50.0%"));
    assert_eq!(
        column(&rows, "device"),
        ["db:sda", "\'=queue:sda", "web:sda"]
    );
    assert_eq!(
        rows.iter()
            .map(|row| row["wall_bytes_per_s"].is_empty())
            .collect_vec(),
        [false, false, true]
    );
}

#[test]
fn a_history_of_any_length_is_saved_in_bounded_space() {
    let mut rng = fastrand::Rng::with_seed(1);
    let any = |_| -> Statistics {
        DRIVE.at(
            rng.u8(..=100),
            512 << rng.u8(..12),
            rng.f64(),
            100.0 * rng.f64(),
        )
    };
    let lab = Lab::new();
    lab.write(
        "a.log",
        iostat_log("6.1", &(0..50_000).map(any).collect_vec()),
    );
    lab.run("train a.log --out learned").success();
    assert!(lab.read("learned/model.json").len() < 300_000);
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn a_mysql_servers_wall_is_found_though_util_reads_73() {
    let dir =
        PathBuf::from(std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA")).join("production");
    // Each has 120 reports at 1, 16, 4, 128, 32, 512, 64 and 256 threads. `?` is too near the wall to call.
    for (name, states, walls) in [
        ("read-only", "00011011", 480e6..510e6),
        ("read-write", "0001??11", 275e6..310e6),
    ] {
        let log = dir.join(format!("mysql-{name}.iostat"));
        let predict = |flags: &str| {
            printed(
                Lab::new()
                    .command(&format!("predict {flags}"))
                    .arg(&log)
                    .assert(),
            )
        };
        for (run, state) in predict("").chunks(120).zip_eq(states.chars()) {
            let right = run
                .iter()
                .filter(|row| row["saturated"].starts_with(state))
                .count();
            assert!(
                state == '?' || right >= 117,
                "{name}: {right} of {:?}",
                run[60]
            );
        }
        assert!(walls.contains(&number(
            &predict("--summary --format csv")[0],
            "wall_bytes_per_s"
        )));
    }
}

#[test]
fn what_was_learned_of_a_disk_is_for_that_hosts_disk_alone() {
    let lab = Lab::new();
    lab.write("monday.log", history(&FULL[..1]));
    lab.write("tuesday.log", history(&FULL[1..]));
    lab.run("train monday.log tuesday.log --out learned")
        .success();
    let today = history(&[(0.5, 4.3)]);
    lab.write("same.log", &today);
    lab.write("other.log", today.replace("(lab)", "(web9)"));
    let headroom = |run| printed(run)[9]["headroom_percent"].clone();
    assert_eq!(headroom(lab.run("predict same.log --model learned")), "50");
    let other = lab.run("predict other.log --model learned");
    assert_eq!(headroom(says(other, "trained on sda of lab")), "");
    let lent = lab.run("predict other.log --model learned --drive sda");
    assert_eq!(headroom(lent), "50");
}

#[test]
fn a_capped_volume_is_saturated_though_its_queue_is_neither_long_nor_steady() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut saturated = |share_at: fn(f64) -> f64| {
        let mut samples = vec![DRIVE.at(70, 16 << 10, 0.1, 1.1); 20];
        for _ in 0..100 {
            let queue = 16.0 + 10.0 * rng.f64();
            samples.push(DRIVE.at(70, 16 << 10, share_at(queue), queue));
        }
        let rows = judged(&iostat_log("6.1", &samples));
        column(&rows, "saturated").concat().matches('1').count()
    };
    assert!(saturated(|_| 0.4) > 90);
    // Four queues with room, whose lengths follow the load.
    assert_eq!(saturated(|queue| 0.47 * queue / (queue + 4.0)), 0);
}

#[test]
fn a_history_without_busy_time_can_show_a_wall() {
    let samples = FULL.map(|(share, queue)| Statistics {
        util_percent: 0.0,
        ..DRIVE.at(70, 16 << 10, share, queue)
    });
    let rows = judged(&iostat_log(
        "6.1",
        samples.map(|each| [each; 10]).as_flattened(),
    ));
    assert_eq!(every_tenth(&rows, "saturated"), ["0", "1", "0", "1"]);
}

#[test]
fn a_spell_ends_at_a_break_and_each_run_has_its_own_step() {
    let timed = |loads: &[(f64, f64)], day: u32, step: usize| {
        let log = history(loads);
        let (banner, reports) = log.split_once("\n\n").unwrap();
        let stamped = reports
            .split_inclusive("\n\n")
            .enumerate()
            .map(|(at, report)| {
                let (minute, second) = (at * step / 60, at * step % 60);
                format!("2027-01-{day:02}T08:{minute:02}:{second:02}\n{report}")
            });
        format!("{banner}\n\n{}", stamped.format(""))
    };
    let lab = Lab::new();
    let run = (lab.command("predict --summary"))
        .write_stdin(timed(&FULL[..2], 2, 1) + &timed(&FULL[1..2], 9, 60))
        .assert();
    says(run, "lasted 10m. That makes 10m 10s in all, in 2 spells");
}

#[test]
fn a_few_large_requests_or_one_slow_one_are_no_stall() {
    let header = "Device r/s rkB/s rrqm/s r_await w/s wkB/s wrqm/s w_await aqu-sz %util";
    for figures in ["8 10240 0 1500 12 100", "1 4 0 1200 1.2 100"] {
        let rows = judged(&format!("{header}\nsda 0 0 0 0 {figures}\n\n").repeat(4));
        assert!(!column(&rows, "verdict").contains(&"stalled"), "{figures}");
    }
}

#[test]
fn a_disk_that_is_busy_with_discards_is_not_idle() {
    let header = "Device r/s rkB/s r_await w/s wkB/s w_await d/s aqu-sz %util";
    let rows = judged(&format!("{header}\nsda 0 0 0 0 0 0 200 8.15 100\n\n").repeat(3));
    assert_eq!(column(&rows, "verdict"), ["unknown"; 2]);
    assert!(rows[0]["note"].contains("discards") && rows[0]["headroom_percent"].is_empty());
}

#[test]
fn hosts_that_differ_only_in_their_domains_are_learned_apart() {
    let lab = Lab::new();
    for host in ["db1.eu", "db1.us"] {
        let log = history(&FULL);
        let reports = &log[log.find("Device").unwrap()..];
        lab.write(
            host,
            format!("Linux 6.1.0 ({host}) \t05/20/2025 \t_x86_64_\t(4 CPU)\n\n{reports}"),
        );
    }
    let run = lab.run("train db1.eu db1.us --out learned").success();
    let table = String::from_utf8_lossy(&run.get_output().stdout);
    assert!(
        table.contains("db1.eu:sda") && table.contains("db1.us:sda"),
        "{table}"
    );
}
