//! Timestamps in the forms that locales and flags give them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ssdwall_history::Times;

use crate::support::{bandwidths, readings, times};

/// 2025-05-20 at 22:04:05.
const EVENING: i64 = 1_747_778_645;

fn of(texts: &[&str]) -> (Vec<i64>, bool) {
    let times = Times::of(texts.iter().map(|text| Some(*text))).unwrap();
    (times.seconds, times.are_dates)
}

fn log(stamps: &[&str]) -> String {
    let report = |stamp: &&str| {
        format!(
            "{stamp}\nDevice r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\nsda 1 4 1 0 0 0 0 1\n\n"
        )
    };
    stamps.iter().map(report).collect()
}

#[test]
fn one_moment_is_read_alike_in_every_locale() {
    for text in [
        "05/20/25 22:04:05",
        "05/20/2025 10:04:05 PM",
        "20/05/25 22:04:05",
        "20.05.2025 22:04:05",
        "20.05.2025 22.04.05",
        "20. 05. 2025 22:04:05",
        "20-05-2025 22:04:05",
        "2025-05-20 22-04-05",
        "2025-05-20T22:04:05Z",
        "2025-05-21T00:04:05+0200",
        "2025-05-20T16:34:05-05:30",
        "2025年05月20日 22时04分05秒",
        "西元2025年05月20日 22時04分05秒",
        "2025年05月20日 星期二 下午 10時04分05秒 HKT",
        "2025년 05월 20일 22시 04분 05초",
        "Tuesday 20 May 2025 10:04:05  IST pm",
        "Tuesday, May 20, 2025 10:04:05 p.m.",
        "zzz ***Tue May 20 22:04:05 UTC 2025",
        "20/05/2025 10:04:05 μμ",
        "1747778645",
    ] {
        let found = times(&readings(log(&[text, text])).expect(text));
        assert_eq!(
            (found.seconds, found.are_dates),
            (vec![EVENING], true),
            "{text}"
        );
    }
}

#[test]
fn a_short_year_beside_dashes_is_found_by_the_day_that_follows() {
    let next_day = (vec![EVENING, EVENING + 86_400], true);
    assert_eq!(of(&["20-05-25 22:04:05", "21-05-25 22:04:05"]), next_day);
    assert_eq!(of(&["25-05-20 22:04:05", "25-05-21 22:04:05"]), next_day);
    let same_day = of(&["25-05-20 22:04:05", "25-05-20 22:04:06"]);
    assert_eq!(same_day, (vec![0, 1], false));
}

#[test]
fn a_time_of_day_goes_on_past_midnight() {
    for texts in [
        ["23:59:58", "23:59:59", "00:00:00"],
        ["11:59:58 PM", "11:59:59 PM", "12:00:00 AM"],
        [
            "20 mai 2025 23:59:58",
            "20 mai 2025 23:59:59",
            "21 mai 2025 00:00:00",
        ],
        [
            "20/5/25 12:59:58 अपराह्न",
            "20/5/25 12:59:59 अपराह्न",
            "20/5/25 01:00:00 अपराह्न",
        ],
    ] {
        assert_eq!(of(&texts), (vec![0, 1, 2], false), "{texts:?}");
    }
}

#[test]
fn the_next_day_tells_day_from_month() {
    assert_eq!(
        of(&["05/06/25 10:00:00", "05/06/25 10:00:05"]),
        (vec![0, 5], false)
    );
    let [may_6, june_5] = [1_746_576_000, 1_749_168_000];
    assert_eq!(
        of(&["05/06/25 23:59:59", "05/07/25 00:00:00"]),
        (vec![may_6 - 1, may_6], true)
    );
    assert_eq!(
        of(&["05/06/25 23:59:59", "06/06/25 00:00:00"]),
        (vec![june_5 - 1, june_5], true)
    );
}

#[test]
fn a_time_that_cannot_be_read_costs_no_statistics() {
    let all = readings(log(&["۱۰:۰۰:۰۰", "۱۰:۰۰:۰۱", "۱۰:۰۰:۰۲"])).unwrap();
    assert_eq!(bandwidths(&all), [4096.0; 2]);
    assert_eq!(
        Times::of(all.iter().map(|reading| Some(&*reading.time))),
        None
    );
    assert_eq!(
        of(&[
            "?", "10:00:05", "10:00:10", "99:00:15", "10:00:20", "10:00:25"
        ])
        .0,
        [0, 5, 10, 15, 20, 25]
    );
}

#[test]
fn logs_in_chinese_or_without_dates_give_their_bandwidths_and_steps() {
    for (log, step) in [
        (include_str!("cases/zh.log"), 1),
        (include_str!("cases/time-only.log"), 5),
    ] {
        let all = readings(log).unwrap();
        assert_eq!(
            bandwidths(&all),
            [6_553_600.0, 9_830_400.0, 13_107_200.0, 16_384_000.0]
        );
        assert_eq!(times(&all).usual_step(), Some(step));
    }
}

#[test]
fn a_table_that_speaks_of_cpus_or_devices_is_no_log() {
    for table in [
        include_str!("cases/cpu-heading.csv"),
        "time Device MB/s\n0 sda 1\n",
        "Device MB/s\nsda 1\n",
        "",
    ] {
        assert_eq!(readings(table), Err("not a history".to_owned()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_texts_give_one_time_each_or_none(texts in prop::collection::vec("([0-9]{1,4}[-:/.+ 时]){0,9}", 0..6)) {
        let times = Times::of(texts.iter().map(|text| Some(text.as_str())));
        prop_assert!(times.is_none_or(|times| times.seconds.len() == texts.len()));
    }
}
