//! What sar and sadf print, and the real programs on a file that the real sadc wrote.

use std::fs;

use duct::cmd;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_history::{History, Input};

use crate::support::{self, bandwidths, breaks, devices, read, readings, times};

const TEXT: &str = include_str!("cases/sar-d.txt");
const TABLE: &str = include_str!("cases/sadf-d.csv");
const STEP: f64 = 3_276_800.0;

/// A day of sysstat 10 in German, among other tables, with a restart and a last reading past midnight.
const OLD_DAY: &str = "\
Linux 3.10.0 (db1) \t31.05.2025 \t_x86_64_\t(4 CPU)

23:20:01        CPU     %user     %nice   %system   %iowait    %steal     %idle
23:30:01        all      1,00      0,00      1,00      0,00      0,00     98,00

23:20:01          DEV       tps  rd_sec/s  wr_sec/s  avgrq-sz  avgqu-sz     await     svctm     %util
23:30:01       dev8-0    100,00   4800,00   1600,00     64,00      0,20      2,00      0,30      3,00
Durchschn.:    dev8-0    100,00   4800,00   1600,00     64,00      0,20      2,00      0,30      3,00

23:30:01        IFACE   rxpck/s   txpck/s    rxkB/s    txkB/s   rxcmp/s   txcmp/s  rxmcst/s   %ifutil
23:40:01         eth0      1,00      1,00      1,00      1,00      0,00      0,00      0,00      0,00

23:41:07       LINUX RESTART

23:42:01          DEV       tps  rd_sec/s  wr_sec/s  avgrq-sz  avgqu-sz     await     svctm     %util
23:50:01       dev8-0    200,00   9600,00   3200,00     64,00      0,40      2,00      0,30      6,00
00:00:01       dev8-0    300,00  14400,00   4800,00     64,00      0,60      2,00      0,30      9,00
";

#[test]
fn text_and_table_give_the_same_readings() {
    let mut table = readings(TABLE).unwrap();
    table.retain(|reading| reading.device == "sda");
    let text = readings(TEXT).unwrap();
    assert_eq!(bandwidths(&text), [1.0, 2.0, 3.0, 4.0].map(|n| n * STEP));
    assert_eq!(times(&text), times(&table[..4]));
    assert!(
        text.iter()
            .zip(&table)
            .all(|(a, b)| a.activity == b.activity)
    );
    let first = text[0].activity;
    assert_eq!((first.traffic.reads, first.traffic.writes), (75.0, 25.0));
    assert!((first.statistics().await_ms - 0.4).abs() < 0.006);
}

#[test]
fn old_columns_other_tables_a_restart_and_midnight_are_followed() {
    let all = readings(OLD_DAY).unwrap();
    assert_eq!(bandwidths(&all), [STEP, 2.0 * STEP, 3.0 * STEP]);
    assert_eq!(breaks(&all), [true, true, false]);
    assert_eq!(all[2].time, "2025-06-01 00:00:01");
    assert_eq!(
        times(&all).seconds,
        [1_748_734_201, 1_748_735_401, 1_748_736_001]
    );
}

#[test]
fn days_whose_month_is_in_doubt_still_follow_each_other() {
    let day = |date| OLD_DAY.replace("31.05.2025", date);
    let found = times(&readings(day("03/04/25") + &day("04/04/25")).unwrap());
    assert!(found.are_dates);
    assert_eq!(found.seconds[5] - found.seconds[2], 86_400);
    assert_eq!(found.seconds[2] - found.seconds[1], 600);
}

#[test]
fn the_devices_of_several_hosts_are_named_after_them() {
    for one in [TEXT, TABLE] {
        let both = readings(one.to_owned() + &one.replace("host1", "host2")).unwrap();
        assert_eq!(both[0].device, "host1:sda");
        assert_eq!(both[both.len() / 2].device, "host2:sda");
    }
}

#[test]
fn the_files_of_a_host_are_one_history() {
    let joined = |second: String| {
        let (inputs, _files): (Vec<_>, Vec<_>) = [TEXT.to_owned(), second]
            .map(|text| support::open(text).unwrap())
            .into_iter()
            .unzip();
        let histories = inputs.into_iter().map(|input| match input {
            Input::History(history) => history,
            _ => panic!("not a history"),
        });
        let [all] = History::join(histories).try_into().ok().unwrap();
        support::read(all).unwrap()
    };
    assert_eq!(devices(&joined(TEXT.replace("05/20", "05/21"))), ["sda"; 8]);
    assert_eq!(
        devices(&joined(TEXT.replace("host1", "host2")))[3..5],
        ["host1:sda", "host2:sda"]
    );
}

#[test]
fn discards_alone_are_neither_reads_nor_writes() {
    let trim = TEXT.replace("2400.00    800.00      0.00", "0.00 0.00 9000.00");
    let activity = readings(trim).unwrap()[0].activity;
    assert_eq!((activity.traffic.iops(), activity.discards), (0.0, 100.0));
}

#[test]
fn a_damaged_row_is_an_error_that_names_its_line() {
    let error = |log: &str| readings(log.replacen("4800.00", "48OO.00", 1)).unwrap_err();
    assert_eq!(
        error(TEXT),
        "line 5: `48OO.00` is not a number that sysstat prints"
    );
    assert_eq!(
        error(TABLE),
        "line 4: `48OO.00` is not a number that sysstat prints"
    );
}

#[test]
#[ignore = "needs sysstat"]
fn every_output_of_the_real_sysstat_gives_the_same_readings() {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let shell = |line: &str| {
        let path = format!(
            "/usr/lib/sysstat:/usr/lib64/sa:{}",
            std::env::var("PATH").unwrap()
        );
        let shell = cmd!("sh", "-ec", line).dir(dir.path()).env("PATH", path);
        shell.env("TZ", "UTC").read().unwrap() + "\n"
    };
    shell(
        "(sleep 0.4; dd if=/dev/zero of=load bs=1M count=8 conv=fsync status=none) &
         sadc -S DISK 1 3 sa; sadc -S DISK sa; sadc -C note sa; sleep 3; sadc -S DISK 1 2 sa",
    );
    let expected = readings(fs::read(dir.path().join("sa")).unwrap()).unwrap();
    let disks = expected.len() / 3;
    assert_eq!(
        breaks(&expected),
        [true, false, true].map(|is| vec![is; disks]).concat()
    );
    for export in [
        "sar -dp -f sa",
        "sar -ApC -f sa",
        "S_TIME_FORMAT=ISO sar -dp -f sa",
        "S_COLORS=always sar -dp -f sa",
        "sadf -d sa -- -dp",
        "sadf -dh sa -- -dp",
        "sadf -dUC sa -- -Ap",
        "sadf -j sa -- -dp",
        "sadf -j sa -- -Ap",
    ] {
        let found = readings(shell(export)).expect(export);
        assert_eq!(devices(&found), devices(&expected), "{export}");
        assert_eq!(bandwidths(&found), bandwidths(&expected), "{export}");
        assert_eq!(breaks(&found), breaks(&expected), "{export}");
        let seconds = |all| {
            let printed = times(all).seconds;
            printed
                .iter()
                .map(|time| time - printed[0])
                .collect::<Vec<_>>()
        };
        assert_eq!(seconds(&found), seconds(&expected), "{export}");
    }
    let error = readings(shell("sadf sa -- -d")).unwrap_err();
    assert!(error.contains("sadf -d FILE -- -d"), "{error}");

    shell("mkdir days; cp sa days/sa31; sadc -S DISK 1 2 days/sa01; sar -f sa > days/sar31");
    let Ok(Input::History(days)) =
        ssdwall_history::open(&dir.path().join("days"), &Default::default())
    else {
        panic!("sar's folder is no history");
    };
    let days = read(days).unwrap();
    assert!(days.len() == 4 * disks && days.starts_with(&expected));

    shell("sadc 1 2 no-disks");
    let error = readings(fs::read(dir.path().join("no-disks")).unwrap()).unwrap_err();
    assert!(error.contains("sadc -S DISK"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_never_panics_or_gives_impossible_statistics(form in 0..3_usize, damage: Vec<(prop::sample::Index, u8)>) {
        let mut log = [TEXT, TABLE, OLD_DAY][form].as_bytes().to_vec();
        for (place, byte) in damage.iter().take(4) {
            *place.get_mut(&mut log) = *byte;
        }
        for reading in readings(log).unwrap_or_default() {
            prop_assert!(reading.activity.traffic.rates().iter().all(|rate| (0.0..f64::INFINITY).contains(rate)));
        }
    }

    #[test]
    fn a_plain_decimal_is_read_as_the_standard_library_reads_it(hundredths in 0..10_u64.pow(14)) {
        let text = format!("{}.{:02}", hundredths / 100, hundredths % 100);
        let first = readings(TABLE.replacen("2400.00", &text, 1)).unwrap()[0].activity;
        prop_assert_eq!(first.traffic.read_bytes, 1024.0 * text.parse::<f64>().unwrap());
    }
}
