//! Tables that other tools wrote or that can be misread, and the flags that settle them.

use itertools::Itertools;

use crate::tables::{lab_with, listed, table};
use crate::{Lab, assert_has};

/// Each wall of the table, and the lines on how it was read.
fn read(text: &str, flags: &[&str]) -> (Vec<String>, String) {
    let lab = lab_with(text);
    let done = lab
        .run(&[&["t.csv", "--method", "slope"], flags].concat())
        .success();
    (
        listed(&lab),
        String::from_utf8_lossy(&done.get_output().stderr).into_owned(),
    )
}

/// The walls after the refusal's advice to give `flag` is followed, with the value that it names.
fn follow(text: &str, flag: &str) -> Vec<String> {
    let refusal = lab_with(text).refusal(&["t.csv"]);
    let advice = refusal.split(&format!("{flag} ")).nth(1).expect(&refusal);
    let value = match advice.strip_prefix('\'') {
        Some(quoted) => quoted.split('\'').next(),
        None => advice.split([',', ' ', '\n']).next(),
    };
    read(text, &[flag, value.unwrap()]).0
}

#[test]
fn ezfios_load_is_threads_times_depth_and_its_megabytes_are_binary() {
    let (walls, how) = read(include_str!("cases/ezfio_tests.csv"), &[]);
    assert_eq!(
        walls,
        [
            "t, random read 4 KiB, 64, 1633",
            "t, random write 4 KiB, 4, 409"
        ]
    );
    insta::assert_snapshot!("ezfio", how);
}

#[test]
fn trims_are_left_out_and_not_taken_for_a_drives_reads() {
    let modes = ["randwrite", "randtrim", "Trim"];
    let long = table("rw,iodepth,MB/s", |load, rate| {
        modes.map(|mode| format!("{mode},{load},{rate}")).join("\n")
    });
    let wide = table("iodepth,randwrite MB/s,randtrim MB/s", |load, rate| {
        format!("{load},{rate},{rate}")
    });
    for (text, left_out) in [(long, "12 rows"), (wide, "'randtrim MB/s'")] {
        let (walls, how) = read(&text, &[]);
        assert_eq!(walls, ["t, random write, 4, 400"]);
        assert_has(&how, &format!("Left out: {left_out}"));
    }
    let drives = table("iodepth,A trim MB/s,A no trim MB/s", |load, rate| {
        format!("{load},{rate},{rate}")
    });
    assert_eq!(read(&drives, &[]).0.len(), 2);
}

#[test]
fn elbenchos_load_is_hosts_times_threads() {
    let text = include_str!("cases/elbencho-seq.csv");
    let (walls, how) = read(text, &[]);
    assert_eq!(walls, ["t, sequential write 4 KiB, 64, 735"]);
    assert_has(&how, "load from 'hosts' x 'threads' x 'IO depth'");
    let header =
        "threads,block size,random,operation,MiB/s [first],MiB/s [last],rwmix read MiB/s [first]";
    let rows = |n, r| format!("{n},4096,1,MKDIRS,,,\n{n},4096,1,RWMIX75,{r},1,{}", 3 * r);
    assert_eq!(
        read(&table(header, rows), &[]).0,
        ["t, random 75% read 4 KiB, 4, 1678"]
    );
}

#[test]
fn a_drive_called_max_is_no_total() {
    let text = include_str!("cases/pro-and-max.csv").to_owned() + "Max,64,604\nTotal,254,4093\n";
    let (walls, how) = read(&text, &[]);
    assert_eq!(
        walls,
        ["PRO, random read, 16, 301", "MAX, random read, 16, 602"]
    );
    assert_has(
        &how,
        "Left out: 2 rows that are totals, trims or have no result, from line 16",
    );
    let wide = table("QD,PRO MB/s,MAX MB/s,PRO min MB/s", |n, r| {
        format!("{n},{r},{r},1")
    });
    assert_eq!(
        read(&wide, &[]).0,
        ["pro, random read, 4, 400", "max, random read, 4, 400"]
    );
}

#[test]
fn a_capacity_is_no_request_size() {
    let text = include_str!("cases/capacity-column.csv");
    assert_eq!(
        follow(text, "--request-size"),
        ["a, random read 4 KiB, 16, 308"]
    );
    let sized = |sizes: [&str; 2]| {
        table("Size,QD,MB/s", |n, r| {
            sizes.map(|size| format!("{size},{n},{r}")).join("\n")
        })
    };
    assert_eq!(
        read(&sized(["960GB", "1.92TB"]), &[]).0[1],
        "1.92TB, random read, 4, 400"
    );
    assert_eq!(
        read(&sized(["4k", "65536"]), &[]).0[1],
        "t, random read 64 KiB, 4, 400"
    );
    assert_eq!(
        follow(&sized(["512", "1024"]), "--drive-column")[1],
        "1024, random read, 4, 400"
    );
    assert_eq!(
        follow(&sized(["512", "1024"]), "--size-column")[1],
        "t, random read 1 KiB, 4, 400"
    );
}

#[test]
fn columns_that_contradict_each_other_stop_it() {
    let text = table("QD,bs,IOPS,MB/s", |n, r| format!("{n},4k,{r}000,{r}"));
    assert_has(&lab_with(&text).refusal(&["t.csv"]), "t.csv, line 2");
    assert_eq!(
        follow(&text, "--value-column"),
        ["t, random read 4 KiB, 4, 1638"]
    );
    assert_eq!(
        read(&text, &["--value-column", "MB/s"]).0,
        ["t, random read 4 KiB, 4, 400"]
    );
}

#[test]
fn a_column_that_tells_repeats_apart_is_not_passed_over() {
    let text = table("Tiefe,threads,MB/s,ms", |n, r| {
        format!("1,{n},{r},{n}\n2,{n},{},{r}", 2 * r)
    });
    assert_eq!(
        follow(&text, "--drive-column"),
        ["1, random read, 4, 400", "2, random read, 4, 800"]
    );
    assert_has(
        &read(&text, &["--depth-column", "tiefe"]).1,
        "load from 'Tiefe' x 'threads'",
    );
    // As repeats, they disagree too much for a wall.
    assert!(follow(&text, "--ignore-column").is_empty());
}

#[test]
fn flags_name_any_column_and_unit() {
    let text = table("Platte,Tiefe,Größe,Art,Tempo,IOPS", |n, r| {
        format!("a,{n},64,seq,{r},1")
    });
    let flags = "--drive-column Platte --load-column Tiefe --size-column größe --size-unit KiB \
                 --workload-column Art --read-percent 0 --value-column Tempo --value-unit MiB/s";
    assert_eq!(
        read(&text, &flags.split(' ').collect_vec()).0,
        ["a, sequential write 64 KiB, 4, 419"]
    );
    let ambiguous = table("QD,Mb/s", |n, r| format!("{n},{r}"));
    assert_eq!(
        read(&ambiguous, &["--value-unit", "Mbit/s"]).0,
        ["t, random read, 4, 50"]
    );
    lab_with(&ambiguous)
        .run(&["t.csv", "--value-unit", "Mb/s"])
        .code(2);
    let in_kib = table("QD,bs,MB/s", |n, r| format!("{n},4,{r}"));
    assert_eq!(
        follow(&in_kib, "--size-unit"),
        ["t, random read 4 KiB, 4, 400"]
    );
    let twice = table("QD,depth,MB/s", |n, r| format!("{n},1,{r}"));
    assert_eq!(
        follow(&twice, "--ignore-column"),
        ["t, random read, 4, 400"]
    );
}

#[test]
fn a_name_in_another_case_is_the_same_drive() {
    let name = |n| {
        if n == 2 {
            "OLD"
        } else if n == 8 {
            "old."
        } else {
            "old"
        }
    };
    let (walls, how) = read(
        &table("drive,QD,MB/s", |n, r| format!("{},{n},{r}", name(n))),
        &[],
    );
    assert_eq!(walls, ["old, random read, 4, 400"]);
    assert_has(&how, "\"OLD\" is taken for \"old\"");
}

/// A table with this header, and the `cells` of each depth and its multiple of the slowest rate.
fn rising(header: &str, cells: impl Fn(u32, f64) -> String) -> String {
    let rows = [1, 2, 4, 8, 16, 32].map(|depth| cells(depth, f64::from(depth.min(4))));
    format!("{header}\n{}\n", rows.join("\n"))
}

#[test]
fn iops_win_over_a_speed_that_states_no_unit() {
    let text = rising("bs,QD,IOPS,Link speed", |qd, x| {
        format!("4k,{qd},{},16", 25e3 * x)
    });
    assert_eq!(read(&text, &[]).0, ["t, random read 4 KiB, 4, 410"]);
}

#[test]
fn only_the_gap_between_a_binary_and_a_decimal_unit_is_put_right() {
    let text = rising("bs,QD,IOPS,MiB/s", |qd, x| {
        format!("4k,{qd},{},{}", 23.8e3 * x, 100.0 * x)
    });
    assert_has(
        &lab_with(&text).refusal(&["t.csv"]),
        "Name the one to believe",
    );
}

#[test]
fn a_lone_column_called_max_may_be_a_drive() {
    let header = "QD,7450 (MB/s),7450 MAX (MB/s)";
    let text = rising(header, |qd, x| format!("{qd},{},{}", 100.0 * x, 200.0 * x));
    assert_eq!(follow(&text, "--ignore-column").len(), 1);
    let both = [
        "--value-column",
        "7450 (MB/s)",
        "--value-column",
        "7450 MAX (MB/s)",
    ];
    assert_eq!(read(&text, &both).0.len(), 2);
}

#[test]
fn a_new_workload_does_not_inherit_the_share_of_reads_above_it() {
    let first = rising("workload,read %,QD,MB/s", |qd, x| {
        format!("random mix,70,{qd},{}", 100.0 * x)
    });
    let second = rising("", |qd, x| format!("random 50/50,,{qd},{}", 60.0 * x));
    assert_eq!(read(&(first + &second), &[]).0.len(), 2);
}

#[test]
fn a_mix_without_a_share_takes_it_from_the_flag() {
    let lab = Lab::new();
    let rows = [(1, 1), (2, 2), (4, 3), (8, 3), (16, 3)]
        .map(|(depth, times)| format!("{depth},4k,randrw,{},{}\n", 7_000 * times, 3_000 * times));
    std::fs::write(
        lab.path("t.csv"),
        format!("iodepth,bs,rw,read_iops,write_iops\n{}", rows.concat()),
    )
    .unwrap();
    assert_has(&lab.refusal(&["t.csv"]), "give --read-percent");
    lab.run(&["t.csv", "--read-percent", "70"]).success();
    let wall = &lab.walls()[0];
    assert_eq!(wall.workload.read_percent, 70);
    assert!((wall.wall_iops.unwrap() / 30_000.0 - 1.0).abs() < 0.01);
}
