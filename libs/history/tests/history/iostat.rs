//! iostat logs in each form that sysstat prints, and damaged ones.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_kernel::Statistics;

use crate::support::{Owned, readings};

const BANNER: &str = "Linux 6.1.0 (lab) \t01/02/27 \t_x86_64_\t(2 CPU)\n\n";

/// Each form's report of 3,000 reads and 1,000 writes of 16 KiB a second, at 1 and 5 ms.
const NEW: &str = "\
01/02/27 08:00:01
avg-cpu:  %user   %nice %system %iowait  %steal   %idle
           1.49    0.00    1.67    0.94    0.00   95.90

Device r/s rkB/s rrqm/s %rrqm r_await rareq-sz w/s wkB/s wrqm/s %wrqm w_await wareq-sz aqu-sz %util
sda 3000.00 48000.00 1.00 0.03 1.00 16.00 1000.00 16000.00 2.00 0.20 5.00 16.00 8.00 100.40

";
const OLD_SECTORS: &str = "\
Device: rrqm/s wrqm/s r/s w/s rsec/s wsec/s avgrq-sz avgqu-sz await svctm %util
sda
        1.00 2.00 3000.00 1000.00 96000.00 32000.00 32.00 8.00 2.00 0.25 100.40
";
const OLD_MEGABYTES: &str = "\
Device: rrqm/s wrqm/s r/s w/s rMB/s wMB/s avgrq-sz avgqu-sz await r_await w_await svctm %util
sda 1,00 2,00 3000,00 1000,00 46,88 15,62 32,00 8,00 2,00 1,00 5,00 0,25 100,40
";
const HUMAN: &str = "\
r/s rkB/s rrqm/s %rrqm r_await rareq-sz Device
3000.00 46.9M 1.00 0.0% 1.00 16.0k sda

w/s wkB/s wrqm/s %wrqm w_await wareq-sz Device
1000.00 15.6M 2.00 0.2% 5.00 16.0k sda

f/s f_await aqu-sz %util Device
0.00 0.00 8.00 100.4% sda
";
const JSON_START: &str =
    r#"{"sysstat": {"hosts": [{"nodename": "lab", "release": "6.1.0", "statistics": ["#;
const JSON: &str = r#"{"timestamp": "01/02/27 08:00:01", "avg-cpu": {"user": 1.49}, "disk": [{"disk_device": "sda",
    "r/s": 3000.00, "w/s": 1000.00, "rkB/s": 48000.00, "wkB/s": 16000.00, "rrqm/s": 1.00, "wrqm/s": 2.00,
    "rrqm": 0.03, "r_await": 1.00, "w_await": 5.00, "aqu-sz": 8.00, "util": 100.40}]},"#;

const EXPECTED: Statistics = Statistics {
    read_ratio: 0.75,
    iops: 4000.0,
    bytes_per_s: 65_536_000.0,
    request_bytes: 16384.0,
    queue_size: 8.0,
    await_ms: 2.0,
    merges_per_s: 3.0,
    util_percent: 100.4,
};

fn read(log: impl AsRef<[u8]>) -> Result<Vec<Statistics>, String> {
    let statistics = |reading: &Owned| reading.activity.statistics();
    Ok(readings(log)?.iter().map(statistics).collect())
}

fn logs() -> Vec<String> {
    let text = [NEW, OLD_SECTORS, OLD_MEGABYTES, HUMAN]
        .map(|report| BANNER.to_owned() + &report.repeat(3));
    text.into_iter()
        .chain([JSON_START.to_owned() + &JSON.repeat(3)])
        .collect()
}

#[test]
fn every_form_gives_the_same_statistics_without_the_first_report() {
    for log in logs() {
        assert_eq!(read(&log), Ok(vec![EXPECTED; 2]), "{log}");
    }
}

#[test]
fn a_report_without_a_time_or_a_busy_disk_still_counts() {
    let busy = JSON.replace(r#""timestamp": "01/02/27 08:00:01", "#, "");
    let log = [JSON_START, &busy, &busy, r#"{"disk": []},"#, &busy].concat();
    let (Ok((ssdwall_history::Input::History(history), _file)), mut reports) =
        (crate::support::open(log), Vec::new())
    else {
        panic!("it is no history");
    };
    history
        .read(|reading| {
            reports.push(reading.report);
            Ok(())
        })
        .unwrap();
    assert_eq!(reports[reports.len() - 1] - reports[0], 2);
}

#[test]
fn each_run_appended_to_a_log_loses_its_own_first_report() {
    for log in logs() {
        assert_eq!(
            read(
                log.replace("]},", "]}")
                    .repeat(2)
                    .replace("]}{\"sysstat", "]}]}]}}{\"sysstat")
            ),
            Ok(vec![EXPECTED; 4]),
            "{log}"
        );
    }
}

#[test]
fn time_and_kernel_are_passed_on() {
    for log in [&logs()[0], &logs()[4]] {
        let first = &readings(log).unwrap()[0];
        assert_eq!(
            [&first.time, &first.kernel, &first.device],
            ["01/02/27 08:00:01", "6.1.0", "sda"]
        );
    }
}

#[test]
fn a_log_saved_from_a_terminal_or_on_windows_reads_the_same() {
    let log = &logs()[0];
    let typed = format!("$ iostat -x 1\n{log}^C\n$ exit\n").replace('\n', "\r\n");
    let coloured = log.replace("sda", "\x1b[32;22msda\x1b[0m");
    for saved in [typed.as_bytes(), coloured.as_bytes()] {
        assert_eq!(read(saved), Ok(vec![EXPECTED; 2]));
    }
}

#[test]
fn a_queue_size_lost_to_a_counter_wrap_is_recovered_from_the_await() {
    let queue = read(logs()[0].replace("8.00 100.40", "0.00 100.40")).unwrap()[0].queue_size;
    assert!((queue - 8.0).abs() < 0.03);
}

#[test]
fn reads_writes_and_flushes_are_kept_apart() {
    let log = logs()[3].replace("0.00 0.00 8.00", "900.00 0.10 8.00");
    let activity = readings(log).unwrap()[0].activity;
    assert_eq!(
        activity.traffic.rates(),
        [3e3, 1e3, 49_152e3, 16_384e3, 900.0]
    );
    assert_eq!((activity.read_queue, activity.write_queue), (3.0, 5.0));
}

#[test]
fn logs_that_will_not_do_name_the_command_to_use() {
    let plain = "Device tps kB_read/s kB_wrtn/s kB_read kB_wrtn\nsda 1.00 2.00 3.00 4 5\n";
    let plain_json = JSON_START.to_owned() + r#"{"disk": [{"disk_device": "sda", "tps": 1.0}]}"#;
    for log in [
        plain,
        &plain_json,
        NEW,
        &(NEW.to_owned() + &"x".repeat(1 << 20)),
    ] {
        assert!(
            read(log)
                .unwrap_err()
                .contains("`iostat -x -t 1 > iostat.log`"),
            "{log:.80}"
        );
    }
}

#[test]
fn a_damaged_row_is_an_error_that_names_its_line() {
    let error = read(logs()[0].replacen("48000.00", "48OOO.00", 1)).unwrap_err();
    assert_eq!(
        error,
        "line 8: `48OOO.00` is not a number that sysstat prints"
    );
    assert!(
        read(logs()[0].replacen(" 48000.00", "", 1))
            .unwrap_err()
            .starts_with("line 8: the row has 13")
    );
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn published_logs_are_read() {
    let dir = PathBuf::from(std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA")).join("iostat");
    let published = |name: &str| read(std::fs::read(dir.join(name)).unwrap());
    assert!(
        published("sysstat/expected.iostat-x-pretty")
            .unwrap_err()
            .contains("since boot")
    );
    assert_eq!(published("sysstat/expected.iostat-x").unwrap().len(), 5);
    assert_eq!(
        published("iostat-tool/sample_iostat_small.output")
            .unwrap()
            .len(),
        22
    );
    assert!(
        published("jc/centos-7.7/iostat-x.out")
            .unwrap_err()
            .contains("since boot")
    );
    assert!(
        published("jc/centos-7.7/iostat-1.out")
            .unwrap_err()
            .contains("iostat -x")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_log_that_breaks_off_keeps_its_whole_reports(form in 0..5_usize, lost in 0..150_usize) {
        let log = &logs()[form];
        let readings = read(&log[..log.len() - lost]).unwrap();
        prop_assert_eq!(readings[0], EXPECTED);
        prop_assert!(readings.iter().all(|reading| reading.bytes_per_s == EXPECTED.bytes_per_s));
    }

    #[test]
    fn damage_never_panics_or_gives_impossible_statistics(form in 0..5_usize, damage: Vec<(prop::sample::Index, u8)>) {
        let mut log = logs().swap_remove(form).into_bytes();
        for (place, byte) in damage.iter().take(4) {
            *place.get_mut(&mut log) = *byte;
        }
        for reading in read(log).unwrap_or_default() {
            prop_assert!((0.0..=1.0).contains(&reading.read_ratio));
            prop_assert!([reading.request_bytes, reading.queue_size, reading.await_ms].iter().all(|value| (0.0..f64::INFINITY).contains(value)));
        }
    }
}

#[test]
fn a_device_that_a_report_leaves_out_was_idle() {
    let empty = NEW.lines().filter(|line| !line.starts_with("sda"));
    let empty: String = empty.map(|line| format!("{line}\n")).collect();
    let all = readings([BANNER, NEW, NEW, &empty, &empty, NEW].concat()).unwrap();
    let iops: Vec<_> = all.iter().map(|one| one.activity.traffic.iops()).collect();
    assert_eq!(iops, [4000.0, 0.0, 0.0, 4000.0]);
}
