//! Tables and iostat logs into series.

use crate::Lab;

#[test]
fn unsorted_rows_repeats_and_gaps_are_handled_and_reported() {
    let lab = Lab::with(
        "t.csv",
        "time,value\n10,2\n0,1\n20,3\n20,5\n50,0\n60,NaN\n70,7\n",
    );
    let (series, notes) = lab.outputs("series t.csv");
    assert_eq!(
        series,
        "time,value\n0,1\n10,2\n20,4\n30,\n40,\n50,0\n60,\n70,7\n"
    );
    for note in [
        "1 rows were earlier",
        "1 rows repeat a time",
        "3 points are missing, in 2 gap(s) of up to 20s",
    ] {
        assert!(notes.contains(note), "{notes}");
    }
    assert!(lab.run("series t.csv --repeats sum").contains("\n20,8\n"));
    assert_eq!(
        lab.run("series t.csv --interval 20s"),
        "time,value\n0,1.5\n20,4\n40,0\n60,7\n"
    );
}

#[test]
fn dates_are_read_however_they_are_written() {
    for table in [
        "timestamp,value\n2024-03-13 00:00:00,1.5\n2024-03-13 13:00:00,2\n",
        "ds,y\n2024-03-13T01:00:00+01:00,1.5\n2024-03-13T13:00Z,2\n",
        "Disk load\n\nZeit;Bytes\n13.03.2024;1,5\n13.03.2024 13:00;2\n",
        "Date,Time,MB\n3/13/24,12:00 AM,1.5\n3/13/24,1:00 PM,2\n",
        "year,month,day,hour,load\n2024,3,13,0,1.5\n2024,3,13,13,2\n",
        "2024/03/13 00:00,1.5\n2024/03/13 13:00,2\n",
    ] {
        assert_eq!(
            Lab::with("t", table).run("series t"),
            "time,value\n2024-03-13T00:00:00Z,1.5\n2024-03-13T13:00:00Z,2\n",
            "{table}"
        );
    }
}

#[test]
fn a_series_of_one_row_is_left_out_with_a_warning() {
    let (series, notes) =
        Lab::with("t", "host,time,value\na,0,1\na,1,2\nnew,1,3\n").outputs("series t");
    assert_eq!(series, "time,value\n0,1\n1,2\n");
    assert!(notes.contains("series new: left out"), "{notes}");
}

#[test]
fn the_size_of_a_unix_time_tells_a_unit_that_is_not_stated() {
    for table in [
        "day,value\n1700000000,1\n1700000300,2\n",
        "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\tvalue\n1700000000;2;9;1\n1700000300;2;9;2\n",
        "time,value\n1700000000000,1\n1700000300000,2\n",
    ] {
        assert_eq!(
            Lab::with("t", table).run("series t"),
            "time,value\n1700000000,1\n1700000300,2\n"
        );
    }
    assert_eq!(
        Lab::with("t", "time_ms,value\n0,1\n500,2\n").run("series t"),
        "time,value\n0,1\n0.5,2\n"
    );
}

#[test]
fn long_and_wide_tables_hold_several_series() {
    for table in [
        "host,time,value\na,0,1\nb,0,3\na,1,2\nb,1,4\n",
        ",time,a,b,remark\n0,0,1,3,\n1,1,2,4,fine\n",
    ] {
        let lab = Lab::with("t.csv", table);
        assert_eq!(
            lab.run("series t.csv"),
            "series,time,value\nt:a,0,1\nt:a,1,2\nt:b,0,3\nt:b,1,4\n"
        );
        assert_eq!(lab.run("series t.csv --series b"), "time,value\n0,3\n1,4\n");
    }
}

#[test]
fn series_under_an_unknown_column_are_not_averaged_together() {
    let lab = Lab::with("t", "lun,at,load\na,0,1\nb,0,3\na,1,2\nb,1,4\n");
    lab.refuses("series t", "--time-column");
    lab.refuses("series t --time-column at", "--series-column");
    assert_eq!(
        lab.run("series t --time-column at --series-column lun --series a"),
        "time,value\n0,1\n1,2\n"
    );
}

#[test]
fn a_table_of_numbers_is_not_taken_for_a_trace() {
    let lab = Lab::with("t", "time,reads,errors,writes\n0,5,0,7\n1,6,1,8\n");
    assert_eq!(
        lab.run("series t --series writes"),
        "time,value\n0,7\n1,8\n"
    );
}

#[test]
fn a_bad_cell_is_named() {
    Lab::with("t", "time,value\n0,1\n\n1,lots\n").refuses(
        "series t",
        "t, line 4: column `value`: `lots` is not a number",
    );
    Lab::with("t", "0,1\n1,-1\n")
        .refuses("series t", "t, line 2: column `value`: -1 cannot be a load");
    Lab::with("t", "time,value\n2024-01-01,1\nsoon,2\n")
        .refuses("series t", "t, line 3: column `time`: `soon` is not a date");
    Lab::with("t", "").refuses("series t", "t is empty");
}

#[test]
fn tables_past_the_limits_are_refused() {
    Lab::with("t", "time,value\n0,1\n1,1\n2,1\n4000000000,1\n")
        .refuses("series t", "limit of 5000000 points");
    let many: String = (0..10_001).map(|name| format!("s{name},0,1\n")).collect();
    Lab::with("t", format!("series,time,value\n{many}"))
        .refuses("series t", "limit of 10000 series");
    let sparse: String = (0..100)
        .flat_map(|name| [0, 1, 2, 4_000_000].map(|time| format!("s{name},{time},1\n")))
        .collect();
    Lab::with("t", format!("series,time,value\n{sparse}"))
        .refuses("series t", "limit of 50000000 points");
    let lab = Lab::with("t", format!("time,value\n{}", "0,1\n".repeat(20_000)));
    std::fs::File::options()
        .write(true)
        .open(lab.path("t"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    lab.refuses("series t", "longer than the limit of 1024 KiB");
}

#[test]
fn an_iostat_log_gives_the_bandwidth_of_each_busy_device() {
    let report = |time: &str, kib: u32| {
        format!(
            "{time}Device r/s rkB/s rrqm/s r_await w/s wkB/s wrqm/s w_await aqu-sz %util\nsda 1 {kib} 0 1 1 1 0 1 1 \
             1\nsdb 0 0 0 0 0 0 0 0 0 0\n\n"
        )
    };
    let timed = [(0, 99), (5, 1), (10, 3), (20, 7)]
        .map(|(second, kib)| report(&format!("03/13/2024 01:00:{second:02} PM\n"), kib));
    let expected = "time,value\n2024-03-13T13:00:05Z,2048\n2024-03-13T13:00:10Z,4096\n2024-03-13T13:00:15Z,\n\
        2024-03-13T13:00:20Z,8192\n";
    assert_eq!(Lab::with("log", timed.concat()).run("series log"), expected);

    let untimed = Lab::with("log", [99, 1, 3].map(|kib| report("", kib)).concat());
    untimed.refuses("series log", "--interval");
    assert_eq!(
        untimed.run("series log --interval 5s"),
        "time,value\n0,2048\n5,4096\n"
    );
}

#[test]
fn sar_prometheus_and_logs_in_any_locale_give_their_series() {
    let cases = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../libs/history/tests/history/cases"
    );
    let values = |name: &str, flags: &str| {
        let lab = Lab::with(name, std::fs::read(format!("{cases}/{name}")).unwrap());
        let series = lab.run(&format!("series {name} {flags}"));
        let values = series
            .lines()
            .skip(1)
            .filter_map(|line| line.rsplit(',').next());
        values.collect::<Vec<_>>().join(" ")
    };
    let steps = "6553600 9830400 13107200";
    assert_eq!(values("sar-d.txt", ""), format!("3276800 {steps}"));
    assert_eq!(
        values("sadf-d.csv", "--series sda"),
        format!("3276800 {steps} 16384000")
    );
    assert_eq!(values("zh.log", ""), format!("{steps} 16384000"));
    assert_eq!(values("time-only.log", ""), format!("{steps} 16384000"));
    assert_eq!(
        values("prom.json", "--series sdb"),
        "50 100 150 200 250 300"
    );
    assert_eq!(
        values("cpu-heading.csv", "--value-column MB/s")
            .split(' ')
            .count(),
        5
    );
}

/// The file is pyarrow's, with zstd: zoned times, a dictionary of hosts, 16-bit values with a null, and a list.
#[cfg(feature = "parquet")]
#[test]
fn parquet_is_read_like_text() {
    let whole = include_bytes!("hosts.parquet");
    let expected =
        "time,value\n2024-03-13T00:00:00Z,4\n2024-03-13T00:05:00Z,\n2024-03-13T00:10:00Z,6\n";
    assert_eq!(Lab::with("t", whole).run("series t --series b"), expected);
    Lab::with("t", whole).refuses("series t --series c", "only a, b");
    Lab::with("t", &whole[..whole.len() / 2]).refuses("series t", "as Parquet");
}

#[test]
fn a_unit_in_the_cells_or_the_heading_is_read() {
    let lab = Lab::with("grafana.csv", "Time,sda\n0,1.5 MB/s\n1,700 kB/s\n2,0 B/s\n");
    assert_eq!(
        lab.run("series grafana.csv"),
        "time,value\n0,1500000\n1,700000\n2,0\n"
    );
    lab.write("mixed.csv", "Time,sda\n0,1.5 MB/s\n1,2\n");
    lab.refuses("series mixed.csv", "line 3: column `sda`: `2` has no unit");
    lab.write(
        "t.csv",
        crate::bursty(0..100).replace("value", "Throughput (MB/s)"),
    );
    let unit = |flags| lab.run(&format!("evaluate t.csv --models naive {flags}"));
    assert!(unit("").contains("errors are in MB per second"));
    assert!(unit("--value-unit MiB/s").contains("errors are in MiB per second"));
}

#[test]
fn devices_of_one_name_are_kept_apart_by_their_hosts() {
    let table = "time,host,device,value\n0,a,sda,1\n0,b,sda,3\n1,a,sda,2\n1,b,sda,4\n";
    let lab = Lab::with("t.csv", table);
    assert_eq!(
        lab.run("series t.csv --series b/sda"),
        "time,value\n0,3\n1,4\n"
    );
    lab.write("t.csv", table.replace("b,sda", "b,sdb"));
    assert_eq!(
        lab.run("series t.csv --series sdb"),
        "time,value\n0,3\n1,4\n"
    );
}

#[test]
fn a_row_of_totals_is_no_point_but_a_series_may_be_called_total() {
    let lab = Lab::with("t.csv", "time,value\n0,1\n1,2\nTotal,3\n");
    assert_eq!(lab.run("series t.csv"), "time,value\n0,1\n1,2\n");
    lab.write("t.csv", "device,time,value\ntotal,0,1\ntotal,1,2\n");
    assert_eq!(lab.run("series t.csv"), "time,value\n0,1\n1,2\n");
}

#[test]
fn a_rate_that_could_be_bits_or_bytes_is_refused_wherever_it_stands() {
    let lab = Lab::with("heading.csv", "time,load (Mb/s)\n0,1\n1,2\n");
    lab.write("cells.csv", "time,load\n0,1 Mb/s\n1,2 Mb/s\n");
    lab.refuses("series heading.csv", "could be bits or bytes");
    lab.refuses(
        "series cells.csv",
        "line 2: column `load`: `Mb/s` could be bits or bytes",
    );
    let flagged = lab.command("series heading.csv --value-unit Mb/s").assert();
    assert!(String::from_utf8_lossy(&flagged.code(2).get_output().stderr).contains("bits or"));
    lab.run("series heading.csv --value-unit Mbit/s");
}

#[test]
fn a_name_is_the_same_however_its_accent_is_stored() {
    let lab = Lab::with(
        "t",
        "series,time,value\nbaie-\u{e9},0,1\nbaie-e\u{301},60,2\nbaie-\u{e9},120,3\n",
    );
    assert_eq!(lab.run("series t"), "time,value\n0,1\n60,2\n120,3\n");
}
