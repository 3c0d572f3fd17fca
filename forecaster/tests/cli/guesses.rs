//! A table's reading is told, what is stated wins, and the advice in a refusal works.

use itertools::Itertools;

use crate::Lab;

/// Checks that `series t` is refused with each advice, and that following it gives the rows beside it.
#[track_caller]
fn asks(table: &str, answers: &[(&[&str], &str)]) {
    let lab = Lab::with("t", table);
    for (flags, expected) in answers {
        let quoted = flags.iter().map(|word| word.to_string()).join(" ");
        let refusal = lab.command("series t").assert().code(1);
        let message = String::from_utf8_lossy(&refusal.get_output().stderr).replace('\'', "");
        assert!(message.contains(&quoted), "`{quoted}` is not in: {message}");
        let followed = lab.command("series t").args(*flags).assert().success();
        let series = String::from_utf8_lossy(&followed.get_output().stdout);
        assert!(series.contains(expected), "{flags:?} gave {series}");
    }
}

#[test]
fn the_reading_is_told_in_two_lines() {
    let table = "host,time_ms,read (MB/s),write_iops,queue,state,\na,0,1,2,3,ok,\na,500,2,1,3,ok,\n,Total,3,3,6,,\n";
    let (_, notes) = Lab::with("t.csv", table).outputs("series t.csv --ignore-column queue");
    assert_eq!(
        notes,
        "Read t.csv: times from `time_ms` (in units of 1ms); series named by `host`; values from `read_(mb/s)` (MB \
         per second); values from `write_iops` (requests per second).\nLeft out: `queue`, `state`; totals or titles \
         on line 4.\n"
    );
}

#[test]
fn flags_outrank_every_name() {
    let lab = Lab::with(
        "t",
        "time,device,value,d,at\n7,1,x,2024-03-13,10:00\n5,2,x,2024-03-13,10:05\n",
    );
    assert_eq!(
        lab.run(
            "series t --value-column time --time-column d --time-column at --series-column value"
        ),
        "time,value\n2024-03-13T10:00:00Z,7\n2024-03-13T10:05:00Z,5\n"
    );
}

#[test]
fn a_day_that_could_be_a_month_is_asked_about() {
    asks(
        "date,value\n01/02/2024,1\n01/02/2024 12:00,2\n",
        &[
            (
                &["--time-format", "%d/%m/%Y %H:%M"],
                "2024-02-01T12:00:00Z,2",
            ),
            (
                &["--time-format", "%m/%d/%Y %H:%M"],
                "2024-01-02T12:00:00Z,2",
            ),
        ],
    );
    asks(
        "time,value\n01-02 23:00,1\n01-03 00:00,2\n",
        &[(&["--time-format", "%m-%d %H:%M"], "\n0,1\n3600,2\n")],
    );
}

#[test]
fn a_late_row_settles_the_day_and_the_month() {
    let hours =
        (0..13 * 24).map(|hour| format!("{:02}/03/2024 {:02}:00,1\n", 1 + hour / 24, hour % 24));
    let series = Lab::with("t", hours.collect::<String>()).run("series t");
    assert!(series.ends_with("2024-03-13T23:00:00Z,1\n"));
}

#[test]
fn times_without_a_date_or_a_year_count_from_the_first() {
    for table in [
        "time,value\n23:59:55,1\n00:00:00,2\n00:00:05,3\n",
        "time,value\n00:00:05,3\n00:00:00,2\n23:59:55,1\n",
        "time,value\nDec 31 23:59:55,1\nJan 01 00:00:00,2\nJan 01 00:00:05,3\n",
        "time,value\n28-02 23:59:55,1\n01-03 00:00:00,2\n01-03 00:00:05,3\n",
        "time,value\n28-02 23:59:55,1\n29-02 00:00:00,2\n29-02 00:00:05,3\n",
    ] {
        let (series, notes) = Lab::with("t", table).outputs("series t");
        assert_eq!(series, "time,value\n0,1\n5,2\n10,3\n", "{table}");
        assert!(notes.contains("counted from the first"), "{notes}");
    }
}

#[test]
fn doubts_about_times_name_flags_that_work() {
    asks(
        "time,value\n45364.5,1\n45364.503472,2\n",
        &[
            (&["--time-unit", "d"], "2024-03-13T12:05:00Z,2"),
            (&["--time-unit", "s"], "45364.5,1"),
        ],
    );
    asks(
        "when,time,value\n2024-03-13,5,1\n2024-03-14,6,2\n",
        &[
            (&["--time-column", "when"], "2024-03-14T00:00:00Z,2"),
            (&["--time-column", "time"], "\n6,2"),
        ],
    );
    asks(
        "month,value\n1,5\n2,6\n",
        &[(
            &["--ignore-column", "month", "--interval", "1month"],
            ",6\n",
        )],
    );
    asks(
        "1538323200\t8\t8\t0\t1\n1538323201\t8\t8\t1\t0\n",
        &[(&["--format", "tencent"], "1538323200,4096")],
    );
    let lab = Lab::with("t", "time,value\n13|03|2024 1h,1\n13|03|2024 2h,2\n");
    lab.refuses(
        "series t",
        "line 2: column `time`: `13|03|2024 1h` is not a date that is understood; give \
        --time-format",
    );
    lab.command("series t --time-format")
        .arg("%d|%m|%Y %Hh")
        .assert()
        .success();
}

#[test]
fn a_list_of_requests_is_not_taken_for_series() {
    asks(
        "time_us,op,lba,sectors\n100,R,8,8\n900000,W,64,2\n2000001,R,8,1\n3000000,R,8,1\n",
        &[(
            &["--size-column", "sectors"],
            "time,value\n0,5120\n1,0\n2,512\n",
        )],
    );
    // It has SPC's kinds of column, in other units.
    asks(
        "disk,lba,sectors,op,time_ms\n0,8,8,R,250\n0,8,2,W,2500\n",
        &[(&["--size-column", "sectors"], "time,value\n0,4096\n")],
    );

    let (mut rng, mut clock) = (fastrand::Rng::with_seed(1), 0.0);
    let rows = (0..500).map(|_| {
        clock -= 0.01 * rng.f64().ln();
        format!("{clock:.6},4096\n")
    });
    let lab = Lab::with("t", format!("time,n\n{}", rows.collect::<String>()));
    lab.refuses("series t", "not evenly spaced in time; give --size-column");
    assert_eq!(
        lab.run("series t --size-column n").lines().count(),
        1 + clock as usize
    );
    lab.run("series t --repeats mean");
}

/// A table of minutes whose column `name` sums up 600, 1200, 1800, 600 and so on.
fn counter(name: &str) -> String {
    let rows = (0..30).map(|row: u64| {
        format!(
            "{},{}\n",
            60 * row,
            5_000 + row / 3 * 3_600 + [0, 600, 1_800][row as usize % 3]
        )
    });
    format!("time,{name}\n{}", rows.collect::<String>())
}

#[test]
fn a_counter_gives_its_rate() {
    let series = |table: String| Lab::with("t", table).run("series t");
    assert!(
        series(counter("sectors_read"))
            .starts_with("time,value\n0,5120\n60,10240\n120,15360\n180,5120\n")
    );
    assert!(series(counter("written_bytes_total")).starts_with("time,value\n0,10\n60,20\n"));
    assert!(series(counter("ios") + "1800,0\n1860,60\n").ends_with("\n1740,\n1800,1\n"));
    assert_eq!(
        series("time,idle_total\n0,7\n1,7\n2,7\n".into()),
        "time,value\n0,0\n1,0\n"
    );
    assert!(series(counter("sectors (MB/s)")).starts_with("time,value\n0,5000\n"));
}

#[test]
fn a_column_that_only_rises_is_asked_about() {
    asks(
        &counter("sda"),
        &[
            (&["--value-kind", "counter"], "\n0,10\n60,20\n"),
            (&["--value-kind", "load"], "\n0,5000\n"),
        ],
    );
    asks(
        &counter("sda").lines().take(6).join("\n"),
        &[(&["--value-kind", "counter"], "\n0,10\n60,20\n")],
    );
}

#[test]
fn a_slip_in_a_name_makes_no_second_series() {
    let lab = Lab::with(
        "t",
        "disk,time,value\nOLD,0,1\nold,1,2\nold.,2,3\nold,3,4\nnew,0,1\nnew,1,1\n",
    );
    let (series, notes) = lab.outputs("series t --series old");
    assert_eq!(series, "time,value\n0,1\n1,2\n2,3\n3,4\n");
    assert!(
        notes.contains("taken as one: `old` and `OLD` and `old.`"),
        "{notes}"
    );
    lab.write("t", "disk,time,value\nA,0,1\na,0,2\nA,1,3\na,1,4\n");
    assert_eq!(lab.run("series t --series a"), "time,value\n0,2\n1,4\n");
}

#[test]
fn a_disk_may_be_called_max() {
    let lab = Lab::with(
        "t",
        "disk,date,value\nMAX,\"Mar 1, 2024\",1\nMAX,\"Mar 2, 2024\",2\nMax,,2\n",
    );
    assert_eq!(lab.run("series t").lines().count(), 3);
}

/// 600,000 rows, so that threads share them. `late` is filled only in the last half, and a remark holds a line break.
fn long_table() -> String {
    let row = |row: usize| {
        let late = if row < 300_000 {
            String::new()
        } else {
            (row % 7).to_string()
        };
        format!(
            "d{},{},{},{late},\"see\nabove\"\n",
            row % 3,
            row / 3,
            row % 1_000
        )
    };
    "disk,time,early,late,remark\n".to_owned() + &(0..600_000).map(row).collect::<String>()
}

#[test]
fn a_long_table_is_read_whole_and_in_order() {
    let lab = Lab::with("t", long_table());
    let (series, notes) = lab.outputs("series t --series d1/early");
    let expected = (0..200_000).map(|time| format!("{time},{}\n", (3 * time + 1) % 1_000));
    assert!(series == "time,value\n".to_owned() + &expected.collect::<String>());
    assert!(!notes.contains("sorted"), "{notes}");
    assert!(
        lab.run("series t --series d2/late")
            .starts_with("time,value\n100000,3\n")
    );
    lab.write("t", long_table() + "d1,200000,lots,1,\n");
    lab.refuses(
        "series t",
        "t, line 1200002: column `early`: `lots` is not a number",
    );
}
