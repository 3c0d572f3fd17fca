//! What a drive shows now overrules its sweep.

use ssdwall_kernel::Statistics;

use crate::simulated::{DRIVE, iostat_log};
use crate::stored::FORMAT_1;
use crate::support::{CASES, Lab, Row, column, number, printed, says};

fn judged(lab: &Lab, model: &str, samples: &[Statistics]) -> Vec<Row> {
    lab.write("a.log", iostat_log("6.1", samples));
    printed(lab.run(&format!("predict a.log --model {model}")))
}

/// Reads of 4 KiB, whose wall is 8,000 a second from a queue of 8.
fn reads(share: f64, queue: f64) -> Statistics {
    DRIVE.at(100, 4096, share, queue)
}

#[test]
fn a_drive_that_slows_is_saturated_at_its_new_speed_until_it_recovers() {
    let lab = Lab::trained(&DRIVE.quick());
    // Half of the slowed wall, served four times as slowly; and the same rate from a healthy drive.
    let (slow, healthy) = (reads(0.125, 4.0), reads(0.125, 1.0));
    let samples = [
        vec![reads(0.5, 4.0); 2],
        vec![reads(0.25, 32.0); 3],
        vec![slow; 12],
        vec![healthy; 10],
    ]
    .concat();
    for model in ["out", FORMAT_1] {
        let rows = judged(&lab, model, &samples);
        assert_eq!(column(&rows[..7], "saturated").concat(), "0001100");
        assert_eq!(
            rows[4]["note"],
            "the drive runs at 25% of its measured wall"
        );
        for (index, headroom, speed) in [(4, 0.0, 25.0), (16, 50.0, 25.0), (26, 87.5, 100.0)] {
            assert!(
                (number(&rows[index], "headroom_percent") - headroom).abs() < 1.0,
                "{:?}",
                rows[index]
            );
            assert!(
                (number(&rows[index], "speed_percent") - speed).abs() < 1.0,
                "{:?}",
                rows[index]
            );
        }
    }
}

#[test]
fn bursts_and_a_spell_at_the_wall_within_a_long_sample_are_no_slowdown() {
    let lab = Lab::trained(&DRIVE.quick());
    let part_full = |part: f64| Statistics {
        util_percent: 100.0 * part,
        ..reads(part, part * 128.0)
    };
    for sample in [
        reads(0.85, 30.0),
        reads(0.6, 12.0),
        part_full(0.2),
        part_full(0.7),
    ] {
        let rows = judged(&lab, "out", &[sample; 5]);
        assert_eq!(column(&rows, "verdict"), ["unsaturated"; 5], "{sample:?}");
        assert_eq!(column(&rows, "speed_percent"), ["100"; 5]);
    }
}

#[test]
fn a_stuck_drive_is_stalled_and_a_nearly_idle_one_is_not_saturated_with_or_without_a_model() {
    for model in [format!("--model {CASES}/virtual-disk.json"), String::new()] {
        let predict =
            |log: &str| printed(Lab::new().run(&format!("predict {CASES}/{log} {model}")));
        let stuck = predict("stuck.log");
        for row in &stuck[1..] {
            let answer = ["verdict", "queue_size", "headroom_percent"].map(|name| &row[name]);
            assert_eq!(answer, ["stalled", "15", "0"]);
        }
        let light = predict("light.log");
        assert_eq!(column(&light, "verdict"), vec!["unsaturated"; light.len()]);
    }
}

#[test]
fn a_log_of_another_kind_of_drive_is_judged_by_itself_and_the_model_is_named() {
    let lab = Lab::trained(&DRIVE.quick());
    let slower = [
        (0.02, 1.0),
        (0.04, 2.0),
        (0.1, 5.0),
        (0.16, 16.0),
        (0.16, 64.0),
        (0.08, 4.0),
    ];
    let samples = slower
        .map(|(share, queue)| [reads(share, queue); 6])
        .concat();
    lab.write("a.log", iostat_log("6.1", &samples));
    let rows = printed(says(
        lab.run("predict a.log --model out"),
        "sda does not behave like simulated (Acme 1)",
    ));
    assert_eq!(rows[29]["verdict"], "saturated");
    assert!((number(&rows[35], "headroom_percent") - 50.0).abs() < 1.0);
}
