//! `predict` (and field reports 20 to 23).

use std::path::PathBuf;

use itertools::Itertools;
use ssdwall_dataset::Pattern;
use ssdwall_kernel::Statistics;

use crate::simulated::{DRIVE, FormulaDrive, iostat_log};
use crate::support::{Lab, Row, column, number, printed, says};

const PREDICT: &str = "predict --model out/model.json";

fn judged(lab: &Lab, samples: &[Statistics]) -> Vec<Row> {
    printed(
        lab.command(PREDICT)
            .write_stdin(iostat_log("6.1", samples))
            .assert(),
    )
}

/// A size and a mix that no sweep here runs.
fn unswept(share: f64, queue: f64) -> Statistics {
    DRIVE.at(70, 16 << 10, share, queue)
}

#[test]
fn a_drive_that_is_always_busy_under_light_load_has_its_headroom() {
    let rows = judged(
        &Lab::trained(&DRIVE.quick()),
        &[unswept(0.3, 2.6), unswept(0.6, 6.0)],
    );
    assert_eq!(column(&rows, "util_percent"), ["100"; 2]);
    assert_eq!(column(&rows, "saturated"), ["0"; 2]);
    for (row, headroom) in rows.iter().zip([70.0, 40.0]) {
        assert!(
            (number(row, "headroom_percent") - headroom).abs() < 3.0,
            "{row:?}"
        );
    }
}

#[test]
fn a_long_queue_from_bursts_is_no_alarm_even_if_the_sweep_had_no_bursts() {
    for sweep in [DRIVE.quick(), DRIVE.sweep(&[100, 50, 0], &[])] {
        let rows = judged(
            &Lab::trained(&sweep),
            &[[unswept(0.85, 23.0); 4], [unswept(1.0, 128.0); 4]].concat(),
        );
        assert_eq!(column(&rows, "saturated").concat(), "00000111");
        assert!(number(&rows[0], "probability") < 0.3 && number(&rows[7], "probability") > 0.9);
    }
}

#[test]
fn the_verdict_does_not_flap_at_the_boundary() {
    let (below, above) = (unswept(0.91, 7.5), unswept(1.0, 16.0));
    let samples = [
        below,
        above,
        below,
        above,
        above,
        below,
        above,
        below,
        below,
        below,
        above,
        unswept(0.5, 4.0),
    ];
    let rows = judged(&Lab::trained(&DRIVE.quick()), &samples);
    assert!(number(&rows[0], "probability") < 0.5 && number(&rows[1], "probability") > 0.5);
    assert_eq!(column(&rows, "saturated").concat(), "000011111110");
}

#[test]
fn busy_time_without_requests_is_a_stall_after_work_and_otherwise_the_kernels_fault() {
    let only_busy = Statistics {
        util_percent: 100.0,
        ..Statistics::default()
    };
    let rows = judged(
        &Lab::trained(&DRIVE.quick()),
        &[
            only_busy,
            only_busy,
            unswept(0.5, 4.0),
            only_busy,
            only_busy,
            Statistics::default(),
        ],
    );
    assert_eq!(
        column(&rows, "verdict"),
        ["idle", "idle", "unsaturated", "stalled", "stalled", "idle"]
    );
    assert_eq!(
        [&rows[0], &rows[3]].map(|row| number(row, "headroom_percent")),
        [100.0, 0.0]
    );
}

#[test]
fn another_kernel_gets_a_warning_and_util_above_100_a_note() {
    let lab = Lab::trained(&DRIVE.quick());
    let samples = [3.0, 170.0].map(|util_percent| Statistics {
        util_percent,
        ..unswept(0.5, 4.0)
    });
    let run = lab
        .command(PREDICT)
        .write_stdin(iostat_log("4.18", &samples))
        .assert();
    let rows = printed(says(run, "measured under Linux 6.1, and this is 4.18"));
    assert_eq!(rows[0]["probability"], rows[1]["probability"]);
    assert!(rows[0]["note"].is_empty() && rows[1]["note"].contains("%util above 100"));
}

#[test]
fn outside_what_it_knows_the_model_says_so_and_gives_no_figures() {
    let cases = [
        (DRIVE.at(0, 4096, 0.9, 30.0), "more writes"),
        (DRIVE.at(100, 4 << 20, 0.9, 30.0), "far larger requests"),
        (DRIVE.at(100, 4096, 5.0, 30.0), "far faster"),
    ];
    let rows = judged(
        &Lab::trained(&DRIVE.sweep(&[100], &[])),
        &cases.map(|(sample, _)| sample),
    );
    for (row, (_, why)) in rows.iter().zip_eq(cases) {
        assert!(row["note"].contains(why), "{row:?}");
        assert_eq!(
            ["verdict", "saturated", "probability", "headroom_percent"].map(|name| &row[name]),
            ["unknown", "", "", ""]
        );
    }
}

#[test]
fn a_workload_whose_wall_was_not_reached_has_room_only_as_far_as_it_was_run() {
    let mut sweep = DRIVE.sweep(&[100], &[]);
    sweep.retain(|sample| sample.workload.block_bytes > 4096 || sample.load <= Some(6));
    let rows = judged(
        &Lab::trained(&sweep),
        &[
            DRIVE.at(100, 4096, 0.25, 2.0),
            DRIVE.at(100, 4096, 0.9, 8.0),
        ],
    );
    assert_eq!(column(&rows, "verdict"), ["unsaturated", "unknown"]);
    assert_eq!(column(&rows, "headroom_percent"), ["", ""]);
}

#[test]
fn headroom_is_against_the_pattern_that_the_statistics_fit() {
    let sequential = FormulaDrive {
        slots: 24.0,
        pattern: Pattern::Sequential,
    };
    let lab = Lab::trained(&[DRIVE.sweep(&[100], &[]), sequential.sweep(&[100], &[])].concat());
    let verdict = |sample| judged(&lab, &[sample]).remove(0);
    assert_eq!(
        verdict(DRIVE.at(100, 4096, 1.0, 32.0))["verdict"],
        "saturated"
    );
    let half = verdict(sequential.at(100, 4096, 0.5, 12.3));
    assert!(
        half["verdict"] == "unsaturated" && (number(&half, "headroom_percent") - 50.0).abs() < 3.0,
        "{half:?}"
    );
}

#[test]
fn a_dataset_gets_its_labels_back_unless_it_is_of_another_drive_model() {
    let (lab, samples) = (Lab::trained(&DRIVE.quick()), DRIVE.quick());
    let rows = printed(lab.run(&format!("{PREDICT} data")));
    let wrong = rows
        .iter()
        .zip_eq(&samples)
        .filter(|(row, sample)| Some(row["saturated"] == "1") != sample.saturated);
    assert!(wrong.count() < samples.len() / 30);
    assert_eq!(
        printed(
            lab.command(PREDICT)
                .write_stdin(lab.read("data/labeled.csv"))
                .assert()
        ),
        rows
    );

    lab.dataset("other", "Other 9", &samples);
    let other = printed(says(lab.run(&format!("{PREDICT} other")), "--drive NAME"));
    assert!(other.iter().all(|row| row["verdict"] == "unknown"));
    assert_eq!(
        printed(lab.run(&format!("{PREDICT} other --drive simulated"))),
        rows
    );
}

#[test]
fn a_timeline_names_the_saturated_device_and_when_it_began() {
    let lab = Lab::trained(&DRIVE.quick());
    lab.write(
        "a.log",
        iostat_log(
            "6.1",
            &[
                vec![unswept(0.5, 4.0); 2999],
                vec![unswept(1.0, 64.0); 1001],
            ]
            .concat(),
        ),
    );
    lab.run(&format!("{PREDICT} a.log --out page --device /dev/sda"))
        .success();
    assert!(
        lab.read("page/report.html")
            .contains("sda was saturated in 25.0% of its samples; the longest spell began at 3001")
    );
    says(
        lab.run(&format!("{PREDICT} a.log --device sdb")).code(1),
        "no device `sdb`; it has sda",
    );
    says(
        lab.run(&format!("{PREDICT} a.log --out out")).code(1),
        "would replace",
    );
}

#[test]
fn the_headroom_to_a_latency_target_is_shown_beside_that_to_the_wall() {
    let lab = Lab::new();
    lab.dataset("data", "Acme 1", &DRIVE.sweep(&[100], &[]));
    let mut answers =
        String::from("drive,pattern,read_percent,block_bytes,target,status,iops,bytes_per_s\n");
    for (size, (target, share)) in itertools::iproduct!(
        [4 << 10, 32 << 10, 256 << 10],
        [("read-p99=5ms", 0.8), ("p99=2ms", 0.5)]
    ) {
        let Statistics {
            iops, bytes_per_s, ..
        } = DRIVE.at(100, size, share, 1.0);
        answers += &format!("simulated,random,100,{size},{target},reached,{iops},{bytes_per_s}\n");
    }
    lab.write("data/latency-walls.csv", answers);
    lab.run("train data --out out").success();
    lab.write("a.log", iostat_log("6.1", &[DRIVE.at(100, 8192, 0.4, 3.3)]));
    for (flags, room) in [("", 20.0), ("--latency READ-P99=5000us", 50.0)] {
        let rows = printed(lab.run(&format!("{PREDICT} a.log {flags}")));
        assert!(
            (number(&rows[0], "latency_headroom_percent") - room).abs() < 3.0,
            "{rows:?}"
        );
    }
    says(
        lab.run(&format!("{PREDICT} a.log --latency p99=9ms"))
            .code(1),
        "ssd-labeler SWEEP --latency p99=9ms",
    );
}

#[test]
fn a_newer_damaged_or_foreign_model_is_refused() {
    let lab = Lab::trained(&DRIVE.sweep(&[100], &[]));
    let model = lab.read("out/model.json");
    let cases = [
        (
            model.replace("\"format_version\": 2", "\"format_version\": 3"),
            "upgrade ssdwall",
        ),
        (model.replace("\"width\": ", "\"width\": 1"), "is damaged"),
        (lab.read("data/manifest.json"), "ssd-classifier train"),
    ];
    for (text, cause) in cases {
        lab.write("out/model.json", text);
        says(lab.run(&format!("{PREDICT} data")).code(1), cause);
    }
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn published_iostat_logs_are_judged_or_refused_with_the_command_to_use() {
    let lab = Lab::trained(&DRIVE.quick());
    let dir = PathBuf::from(std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA")).join("iostat");
    let predict = |name: &str| {
        lab.command("predict --model out/model.json")
            .arg(dir.join(name))
            .assert()
    };
    for (name, samples) in [
        ("iostat-tool/sample_iostat_killo.output", 88),
        ("iostat-tool/sample_iostat_without_cpu.output", 44),
    ] {
        assert_eq!(printed(predict(name)).len(), samples, "{name}");
    }
    says(predict("jc/ubuntu-18.04/iostat-1.out").code(1), "iostat -x");
}
