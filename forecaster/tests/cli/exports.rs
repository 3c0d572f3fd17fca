//! Files as other tools write them.

use itertools::Itertools;

use crate::{Lab, number, rows};

/// A lab that holds one of the files in `exports/`.
fn lab(name: &str) -> Lab {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/exports");
    Lab::with(name, std::fs::read(format!("{folder}/{name}")).unwrap())
}

fn values(series: &str) -> Vec<f64> {
    rows(series)
        .iter()
        .map(|row| number(row, "value"))
        .collect()
}

fn times(series: &str) -> Vec<String> {
    rows(series).iter().map(|row| row["time"].clone()).collect()
}

#[test]
fn grafanas_shortened_counts_are_read_with_their_unit() {
    let (series, notes) = lab("grafana-iops.csv").outputs("series grafana-iops.csv");
    assert_eq!(values(&series), [0.0, 850.0, 1200.0, 37500.0, 12.0]);
    assert!(notes.contains("(requests per second)"), "{notes}");
    for (cells, expected) in [
        (["1.10 K", "999", "2.5 Mil"], [1100.0, 999.0, 2.5e6]),
        (["1.5M ops/s", "3 ops/s", "0"], [1.5e6, 3.0, 0.0]),
        (
            ["-1.5 KiB/s", "-2 MiB/s", "0 B/s"],
            [1536.0, 2097152.0, 0.0],
        ),
        (["512 B", "1 KiB", "1 kB"], [512.0, 1024.0, 1000.0]),
    ] {
        let [a, b, c] = cells;
        let table = format!("sep=,\n\"Time\",\"sda\"\n0,{a}\n1,{b}\n2,{c}\n");
        assert_eq!(values(&Lab::with("t", table).run("series t")), expected);
    }
    Lab::with("t", "Time,sda\n0,1 MB/s\n1,2 io/s\n")
        .refuses("series t", "line 3: column `sda`: its unit is not");
}

#[test]
fn netdatas_negative_writes_are_loads() {
    let lab = lab("netdata.csv");
    let (writes, notes) = lab.outputs("series netdata.csv --series writes");
    assert_eq!(
        values(&writes),
        (0..30).map(|row| 200.5 + f64::from(row)).collect_vec()
    );
    assert!(notes.contains("without their sign: `writes`"), "{notes}");
    assert_eq!(
        values(&lab.run("series netdata.csv --series reads"))[29],
        129.0
    );
}

#[test]
fn dstats_times_take_their_year_from_its_title() {
    let (series, notes) = lab("dstat.csv").outputs("series dstat.csv --series dsk/total:write");
    assert_eq!(
        times(&series)[..2],
        ["2025-05-20T10:00:00Z", "2025-05-20T10:00:05Z"]
    );
    assert_eq!(
        values(&series),
        (1..=6).map(|n| 8192.0 * f64::from(n)).collect_vec()
    );
    assert!(notes.contains("(bytes per second)"), "{notes}");
}

#[test]
fn dstat_gives_its_disks_over_new_year_and_several_runs() {
    let run = |date: &str, rows: &str| {
        format!(
            "\"Dstat 0.8.0 CSV output\"\n\"Host:\",\"db1\",,,,\"User:\",\"ops\"\n\"Cmdline:\",\"dstat -tcd \
             60\",,,,\"Date:\",\"{date} CET\"\n\"system\",\"total cpu \
             usage\",,\"dsk/sda\",,\"dsk/sdb\",\n\"time\",\"usr\",\"sys\",\"read\",\"writ\",\"read\",\"writ\"\n{rows}\n"
        )
    };
    let first = run(
        "31 Dec 2024 23:58:00",
        "31-12 23:58:00,1,2,3,4,5,6\n31-12 23:59:00,1,2,3,4,7,6\n01-01 00:00:00,1,2,3,4,8,6",
    );
    let lab = Lab::with(
        "t",
        first + &run("01 Jan 2025 00:01:00", "01-01 00:01:00,1,2,3,4,9,6"),
    );
    let (series, notes) = lab.outputs("series t");
    assert_eq!(rows(&series).len(), 4 * 4);
    assert!(notes.contains("Left out: `total_cpu_usage:usr`"), "{notes}");
    let reads = lab.run("series t --series dsk/sdb:read");
    assert_eq!(values(&reads), [5.0, 7.0, 8.0, 9.0]);
    assert_eq!(times(&reads)[3], "2025-01-01T00:01:00Z");
}

#[test]
fn a_systor_trace_is_a_trace() {
    let (series, notes) = lab("vdi-LUN0.csv").outputs("series vdi-LUN0.csv");
    let found = values(&series);
    assert!(found.len() >= 4 && notes.contains("SYSTOR"), "{notes}");
    assert_eq!(
        found,
        (1..=found.len())
            .map(|n| 655_360.0 * n as f64)
            .collect_vec()
    );
    let unanswered = "Timestamp,Response,IOType,LUN,Offset,Size\n100.5,,,2,0,512\n100.6,0.001,R,2,0,4096\n\
        101.0,0.001,W,2,0,512\n";
    assert_eq!(
        Lab::with("t", unanswered).run("series t --unit 2"),
        "time,value\n100,4096\n"
    );
}

#[test]
fn blkparses_times_from_before_zero_are_left_out() {
    let (series, notes) = lab("wrapped.blkparse").outputs("series wrapped.blkparse --action C");
    assert_eq!(values(&series), [4096.0, 8192.0, 12288.0, 16384.0]);
    assert!(notes.contains("left out 1 record"), "{notes}");
}

#[test]
fn a_fio_log_of_means_and_peaks_gives_the_means() {
    let log =
        "1000, 4, 9, 0, 0, 0\n1000, 1, 2, 1, 0, 0\n2000, 8, 70, 0, 0, 0\n2000, 1, 1, 1, 0, 0\n";
    let lab = Lab::with("job_bw.1.log", log);
    for flags in ["", "--format fio", "--format fio-both"] {
        assert_eq!(
            values(&lab.run(&format!("series job_bw.1.log {flags}"))),
            [5120.0, 9216.0]
        );
    }
    assert_eq!(
        values(&lab.run("series job_bw.1.log --direction write")),
        [1024.0, 1024.0]
    );
}

#[test]
fn a_stated_unit_of_time_wins() {
    let (series, notes) = lab("uptime-ms.csv").outputs("series uptime-ms.csv");
    assert_eq!(times(&series)[..2], ["1000000", "1000001"]);
    assert!(notes.contains("--time-unit s if"), "{notes}");
    let seconds = lab("uptime-ms.csv").run("series uptime-ms.csv --time-unit s");
    assert_eq!(times(&seconds)[..2], ["1000000000", "1000001000"]);
}

#[test]
fn months_are_calendar_months() {
    let lab = lab("monthly.csv");
    let series = lab.run("series monthly.csv");
    assert_eq!(
        series,
        lab.read("monthly.csv").replace("-01,", "-01T00:00:00Z,")
    );
    assert_eq!(
        times(&lab.run("series monthly.csv --interval 3months"))[5],
        "2023-04-01T00:00:00Z"
    );
    lab.run("train monthly.csv --model naive --horizon 3months");
    let forecast = lab.run("predict --model forecast");
    assert_eq!(
        times(&forecast),
        ["01", "02", "03"].map(|month| format!("2026-{month}-01T00:00:00Z"))
    );

    for (table, third) in [
        (
            "date,value\n2024-01-31,1\n2024-02-29,2\n2024-03-31,3\n2024-04-30,4\n",
            "2024-03-31",
        ),
        (
            "month,value\n2024-01,1\n2024-02,2\n2024-03,3\n",
            "2024-03-01",
        ),
        (
            "Month,value\nDec 2023,1\nJan 2024,2\nFeb 2024,3\n",
            "2024-02-01",
        ),
        (
            "year,month,value\n2024,1,1\n2024,4,2\n2024,7,3\n",
            "2024-07-01",
        ),
        (
            "date,value\n2024-01-01,1\n2024-01-31,2\n2024-03-01,3\n2024-03-31,4\n",
            "2024-03-01",
        ),
    ] {
        assert_eq!(
            times(&Lab::with("t", table).run("series t"))[2],
            format!("{third}T00:00:00Z"),
            "{table}"
        );
    }
}

#[test]
fn days_are_averaged_over_whole_calendar_months() {
    let days = jiff::civil::date(2024, 1, 20)
        .series(jiff::Span::new().days(1))
        .take(80);
    let table = days.map(|day| format!("{day},{}\n", day.month())).join("");
    assert_eq!(
        Lab::with("t", table).run("series t --interval 1month"),
        "time,value\n2024-02-01T00:00:00Z,2\n2024-03-01T00:00:00Z,3\n"
    );
}

#[test]
fn dools_bits_dates_and_appended_runs_are_read() {
    let run = |flags: &str, second: u32| {
        format!(
            "\"Host:\",\"db1\",,,,\"User:\",\"root\"\n\
             \"Cmdline:\",\"dool -t -d {flags}\",,,,\"Date:\",\"04 Jan 2027 18:17:4{second} UTC\"\n\
             \"system\",\"dsk/sda\",\n\"time\",\"read\",\"writ\"\n\
             Jan-04 18:17:4{second},800,0\nJan-04 18:17:4{},1600,0\n",
            second + 1
        )
    };
    for (version, flags, unit) in [
        ("1.3.8", "", "bits"),
        ("1.3.8", "--bytes", "bytes"),
        ("1.1.0", "", "bytes"),
    ] {
        let file = format!(
            "\"dool {version} CSV output\"\n{}\n{}",
            run(flags, 0),
            run(flags, 2)
        );
        let (series, notes) = Lab::with("t", file).outputs("series t --series dsk/sda:read");
        assert_eq!(values(&series), [800.0, 1600.0, 800.0, 1600.0]);
        assert_eq!(times(&series)[3], "2027-01-04T18:17:43Z");
        assert!(notes.contains(&format!("({unit} per second)")), "{notes}");
    }
}

#[test]
fn a_unit_is_read_wherever_the_table_states_it() {
    for (table, unit, expected) in [
        (
            "time,value,unit\n0,120,MB/s\n60,0.23,GB/s\n",
            "bytes per second",
            [120e6, 230e6],
        ),
        (
            "time,kIOPS\n0,1\n60,2\n",
            "units of 1000 requests per second",
            [1.0, 2.0],
        ),
        (
            "time,IOPS (K)\n0,1\n60,2\n",
            "units of 1000 requests per second",
            [1.0, 2.0],
        ),
        (
            "|time|MB/s read|\n|---|---|\n|0|1|\n|60|2|\n",
            "MB per second",
            [1.0, 2.0],
        ),
    ] {
        let (series, notes) = Lab::with("t", table).outputs("series t");
        assert_eq!(values(&series), expected);
        assert!(notes.contains(&format!("({unit})")), "{notes}");
    }
}

#[test]
fn series_are_chosen_by_host_or_by_the_name_that_is_printed() {
    let cells = itertools::iproduct!([0, 60], ["db1", "db2"], ["sda", "sdb"]);
    let lines = cells.map(|(time, host, device)| format!("{time},{host},{device},5\n"));
    let lab = Lab::with(
        "t.csv",
        format!("time,host,device,value\n{}", lines.format("")),
    );
    let table = rows(&lab.run("series t.csv --series db1"));
    let names = table.iter().map(|row| row["series"].as_str()).unique();
    assert_eq!(names.collect_vec(), ["t:db1/sda", "t:db1/sdb"]);
    assert_eq!(
        values(&lab.run("series t.csv --series t:db2/sda")),
        [5.0; 2]
    );
}
