//! Plain tables of load and bandwidth.

use itertools::Itertools;
use labeler::wall::Method;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Lab, assert_has};

/// `header`, then `row` for each load of a curve that reaches 400 at load 4.
pub(crate) fn table(header: &str, row: impl Fn(u32, u32) -> String) -> String {
    let rows = [1, 2, 4, 8, 16, 32].map(|load| row(load, 100 * load.min(4)));
    format!("{header}\n{}\n", rows.join("\n"))
}

pub(crate) fn lab_with(text: &str) -> Lab {
    let lab = Lab::new();
    std::fs::write(lab.path("t.csv"), text).unwrap();
    lab
}

/// Each curve as `drive, workload, critical load, MB/s`.
fn walls(text: &str) -> Vec<String> {
    let lab = lab_with(text);
    lab.run(&["t.csv"]).success();
    listed(&lab)
}

/// Those of the curves in the lab's results that have a wall.
pub(crate) fn listed(lab: &Lab) -> Vec<String> {
    let describe = |wall: &ssdwall_dataset::Wall| {
        let (load, rate) = (
            wall.critical_load.unwrap(),
            wall.wall_bytes_per_s.unwrap() / 1e6,
        );
        format!("{}, {}, {load}, {rate:.0}", wall.drive, wall.workload)
    };
    let walls = lab.walls();
    let reached = walls.iter().filter(|wall| wall.critical_load.is_some());
    reached.map(describe).collect()
}

#[test]
fn one_curve_reads_the_same_however_it_is_written() {
    let tables = [
        table("load,bytes_per_s", |n, r| format!("{n},{r}000000")),
        table("My drive\n\nQueue Depth;Bandwidth (MB/s)", |n, r| {
            format!("{n};{r},0")
        }),
        table("QD\tThroughput\tLatency (ms)", |n, r| {
            format!("QD{n}\t{r} MB/s\t0.2")
        }),
        table("GB/s,threads,stddev MB/s", |n, r| format!("0.{r},{n},3")),
        table("iodepth,numjobs,mb_per_s", |n, r| {
            format!("{},{},{r}", n / n.min(2), n.min(2))
        }),
    ];
    for text in tables {
        assert_eq!(walls(&text), ["t, random read, 4, 400"], "{text}");
    }
}

#[test]
fn columns_on_the_workload_and_the_drive_separate_curves() {
    let rows = |n, r| format!("a,randrw,70,4k,{n},{r}\nb,write,70,128 KiB,{n},{}", 2 * r);
    let expected = [
        "a, random 70% read 4 KiB, 4, 400",
        "b, sequential write 128 KiB, 4, 800",
    ];
    assert_eq!(
        walls(&table("Drive,rw,rwmixread,bs,iodepth,MB/s", rows)),
        expected
    );
}

#[test]
fn a_curve_may_be_named_on_its_first_row_alone() {
    let row = |n, r| format!("{},{n},{r}", if n == 1 { "Seq write 1M" } else { "" });
    assert_eq!(
        walls(&table("Workload,Load,MB/s", row)),
        ["t, sequential write 1 MiB, 4, 400"]
    );
}

#[test]
fn each_column_of_bandwidth_is_a_curve() {
    let text = table(
        "QD,old 4k randread (MB/s),new 4k randread (MB/s)",
        |n, r| format!("{n},{r},{}", 2 * r),
    );
    assert_eq!(
        walls(&text),
        [
            "old, random read 4 KiB, 4, 400",
            "new, random read 4 KiB, 4, 800"
        ]
    );
}

#[test]
fn iops_count_with_a_block_size() {
    let text = table("load,block size,IOPS", |n, r| format!("{n},1M,{r}"));
    assert_eq!(walls(&text), ["t, random read 1 MiB, 4, 419"]);
}

#[test]
fn iops_count_with_their_multiplier() {
    for (heading, suffix) in [
        ("IOPS (K)", ""),
        ("kIOPS", ""),
        ("K IOPS", ""),
        ("IOPS x 1000", ""),
        ("4 K read IOPS", "000"),
        ("Acme 1000 IOPS", "000"),
        ("IOPS (x1000)", ""),
        ("IOPS", "k"),
    ] {
        let text = table(&format!("load,bs,{heading}"), |n, r| {
            format!("{n},4k,{r}{suffix}")
        });
        assert_eq!(walls(&text), ["t, random read 4 KiB, 4, 1638"], "{heading}");
    }
}

#[test]
fn iometers_share_of_random_requests_is_no_share_of_reads() {
    for (workload, wall) in [
        (
            "4 KiB 100% Read 0% Random",
            "t, sequential read 4 KiB, 4, 400",
        ),
        ("4 KiB 0% Read 100% Random", "t, random write 4 KiB, 4, 400"),
        (
            "4k 100% sequential write",
            "t, sequential write 4 KiB, 4, 400",
        ),
        (
            "4k 65% read 60% random",
            "60% random, random 65% read 4 KiB, 4, 400",
        ),
    ] {
        let text = table("workload,QD,MB/s", |n, r| format!("{workload},{n},{r}"));
        assert_eq!(walls(&text), [wall], "{workload}");
    }
}

#[test]
fn a_mix_is_read_however_it_is_written_and_its_parts_add_up() {
    for (headings, cells) in [
        ("workload", "4K 70/30 R/W"),
        ("workload", "4k random mixed 70R/30W"),
        ("workload", "4k 30:70 write/read"),
        ("workload", "4k write/read 30/70"),
        ("workload", "4k Read 70% Write 30%"),
        ("workload", "4k write 30%"),
        ("workload", "4k randwrite 30%"),
        ("workload", "4k R 70% W 30%"),
        ("workload", "4k 70%R 30%W"),
        ("workload", "4k 70 % reads"),
        ("workload", "4k (Reads: 70% Writes: 30%)"),
        ("workload", "4k 70% Read/30% Write"),
        ("workload", "4k 70% random read 30% random write"),
        ("workload", "4k Read 70% Write 30% Random"),
        ("workload", "4k W/R 30%/70%"),
        ("workload", "4k read-write 70-30"),
        ("workload", "randrw_70_30_4k"),
        ("workload", "4k W30 R70"),
        ("workload", "4 KiB 70% Read 100% Random"),
        ("workload,write %", "4k 70% read 30% write,n/a"),
        ("bs,read %,write %", "4k,70,29.9"),
        ("rw,bs,rwmixread", "randrw,4k,70"),
        ("bs,Write %", "4k,30"),
    ] {
        let text = table(&format!("{headings},QD,read MB/s,write MB/s"), |n, r| {
            format!("{cells},{n},{},{r}", 2 * r)
        });
        assert_eq!(
            walls(&text),
            ["t, random 70% read 4 KiB, 4, 1200"],
            "{cells}"
        );
    }
    let three = table(
        "bs,rwmixread,QD,randread MB/s,randwrite MB/s,randrw MB/s",
        |n, r| format!("4k,70,{n},{r},{r},{r}"),
    );
    assert_eq!(
        walls(&three),
        ["read", "70% read", "write"].map(|mix| format!("t, random {mix} 4 KiB, 4, 400"))
    );
    let apart = table("bs,QD,read MB/s,write MB/s", |n, r| {
        format!("4k,{n},{},{r}", 2 * r)
    });
    assert_eq!(
        walls(&apart),
        [
            "t, random read 4 KiB, 4, 800",
            "t, random write 4 KiB, 4, 400"
        ]
    );
}

#[test]
fn a_bandwidth_without_a_unit_is_pointed_out() {
    let lab = lab_with(&table("load,bandwidth", |n, r| format!("{n},{r}")));
    let stdout = lab.run(&["t.csv"]).success().get_output().stdout.clone();
    assert_has(&String::from_utf8_lossy(&stdout), "no unit of bandwidth");
}

#[test]
fn errors_name_the_file_the_place_and_the_cause() {
    for (text, message) in [
        (
            "load,MB/s\n1,10\n2,fast\n",
            "t.csv, line 3: column `mb/s`: `fast` is not a number",
        ),
        (
            "load,MB/s\n1.5,10\n",
            "line 2: column `load`: `1.5` is not a whole number",
        ),
        ("load,MB/s\n1,-10\n", "`-10` cannot be a bandwidth"),
        ("load,IOPS\n1,10\n", "IOPS need a block size"),
        ("load,bs,MB/s\n1,4,10\n", "write its unit"),
        ("load,MB/s\n", "no results"),
        ("load,Mb/s\n1,10\n", "bits or bytes"),
        ("1,10\n2,20\n", "needs a heading for load"),
    ] {
        assert_has(&lab_with(text).refusal(&["t.csv"]), message);
    }
}

#[test]
fn tables_past_the_limits_are_refused() {
    let long = (1..=1025).map(|load| format!("{load},5")).join("\n");
    assert_has(
        &lab_with(&format!("load,MB/s\n{long}")).refusal(&["t.csv"]),
        "the limit is 1024",
    );
    let many = (0..=20_000).map(|drive| format!("{drive},1,5")).join("\n");
    assert_has(
        &lab_with(&format!("drive,load,MB/s\n{many}")).refusal(&["t.csv"]),
        "20000 curves",
    );
}

#[test]
fn a_table_called_walls_is_not_replaced() {
    let (lab, text) = (Lab::new(), table("load,MB/s", |n, r| format!("{n},{r}")));
    std::fs::create_dir(lab.path("out")).unwrap();
    std::fs::write(lab.path("out/walls.csv"), &text).unwrap();
    assert_has(&lab.refusal(&["out/walls.csv"]), "would be replaced");
    assert_eq!(lab.output("walls.csv"), text);
}

#[test]
fn a_drives_name_stays_text() {
    let lab = lab_with(&table("drive,load,MB/s", |n, r| {
        format!("=1+<script>,{n},{r}")
    }));
    lab.run(&["t.csv"]).success();
    assert_has(&lab.output("walls.csv"), "\n'=1+<script>,");
    assert!(!lab.output("report.html").contains("<script>"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_table_gives_curves_or_an_error_that_names_it(
        header in "(load|qd|é),((drive|rw|bs|workload|read %|jobs|\\PC{0,4}),){0,2}(MB/s|iops|bw)",
        rows in prop::collection::vec("[0-9]{1,3}(,([0-9]{1,12}|4k|30% write|1e308|-1|\\PC{0,3})){1,3}", 0..4),
    ) {
        let lab = lab_with(&format!("{header}\n{}", rows.join("\n")));
        match labeler::read(&[lab.path("t.csv")], Method::Slope) {
            Ok(drives) => prop_assert!(drives.iter().all(|drive| !drive.curves.is_empty())),
            Err(error) => assert_has(&format!("{error:#}"), "t.csv"),
        }
    }
}
