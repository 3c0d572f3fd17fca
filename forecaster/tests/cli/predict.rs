//! Saved models, walls and live devices.

use crate::{Lab, Row, bursty, number, rows};

const WALLS: &str = "drive,pattern,read_percent,block_bytes,status,critical_load,wall_bytes_per_s\n\
    slow,random,100,65536,reached,8,500000000\nfast,random,100,65536,reached,8,3000000000\n";
const MIX: &str = "--value-unit MB/s --request-size 64k --read-percent 100";

fn trained(flags: &str) -> Lab {
    let lab = Lab::with("load.csv", bursty(0..600));
    lab.write("walls.csv", WALLS);
    lab.run(&format!("train load.csv --out m {flags}"));
    lab
}

fn bursts(forecasts: &[Row]) -> Vec<f64> {
    forecasts
        .iter()
        .filter(|row| number(row, "forecast") > 500.0)
        .map(|row| number(row, "time") / 60.0)
        .collect()
}

#[test]
fn every_kind_of_model_survives_its_file() {
    for kind in ["naive", "seasonal", "arima", "svr", "rnn", "lstm", "auto"] {
        let lab = trained(&format!("--model {kind} --epochs 2 --horizon 5"));
        let (from_history, from_data) = (
            rows(&lab.run("predict --model m/model.json")),
            rows(&lab.run("predict --model m load.csv")),
        );
        assert_eq!(
            (
                from_history.len(),
                from_history[0]["time"].as_str(),
                from_history[0]["model"].as_str()
            ),
            (5, "36000", kind)
        );
        assert_eq!(from_history, from_data);
    }
}

/// The files in `format-N` stand for those that users have stored: never write them anew.
#[test]
fn models_of_every_format_give_the_forecasts_that_they_gave() {
    check_stored_models(1, 1e-3);
    // Its forest is grown afresh, and a split can turn on the last digit of a logarithm.
    check_stored_models(2, 2.0);
}

fn check_stored_models(format: u32, tolerance: f64) {
    let lab = Lab::new();
    let stored = format!("{}/tests/cli/format-{format}", env!("CARGO_MANIFEST_DIR"));
    std::os::unix::fs::symlink(stored, lab.path("old")).unwrap();
    for then in rows(&lab.read("old/forecasts.csv")).chunks(3) {
        let now = rows(&lab.run(&format!("predict --model old/{}.json", then[0]["model"])));
        for (then, now) in itertools::zip_eq(then, now) {
            assert_eq!(then["time"], now["time"]);
            assert!(
                (number(then, "forecast") - number(&now, "forecast")).abs() < tolerance,
                "{now:?}"
            );
        }
    }
}

#[test]
fn new_data_goes_on_from_the_saved_history() {
    let lab = trained("");
    lab.write("new.csv", bursty(600..603));
    assert_eq!(
        bursts(&rows(&lab.run("predict --model m new.csv --horizon 20min"))),
        [618.0, 619.0]
    );
    lab.write("later.csv", bursty(9_000..9_205));
    assert_eq!(
        bursts(&rows(&lab.run("predict --model m later.csv --horizon 20"))),
        [9_218.0, 9_219.0]
    );
}

#[test]
fn the_chance_of_reaching_the_wall_rises_at_the_next_burst() {
    let lab = trained(MIX);
    let (table, verdict) =
        lab.outputs("predict --model m --walls . --drive slow --horizon 20 --out o");
    let forecasts = rows(&table);
    assert_eq!(
        [17, 18].map(|lead| number(&forecasts[lead], "chance")),
        [0.0, 1.0]
    );
    assert!((number(&forecasts[0], "wall") - 500.0).abs() < 0.01);
    assert!(
        verdict.contains("100% chance") && verdict.contains("after 19m"),
        "{verdict}"
    );
    assert!(lab.read("o/report.html").contains("100% chance"));
    assert_eq!(
        number(
            &rows(&lab.run("predict --model m --walls . --drive fast --horizon 20"))[19],
            "chance"
        ),
        0.0
    );
    assert!(
        lab.run(&format!(
            "evaluate load.csv --walls . --drive slow --horizon 20 {MIX}"
        ))
        .contains("100% chance")
    );
}

#[test]
fn a_load_that_has_settled_above_all_its_training_is_expected_to_stay() {
    let flat: String = (600..606)
        .map(|minute| format!("{},2990\n", 60 * minute))
        .collect();
    for kind in ["auto", "svr", "lstm"] {
        let lab = trained(&format!("{MIX} --model {kind} --epochs 5"));
        lab.write("new.csv", &flat);
        let (table, verdict) =
            lab.outputs("predict --model m new.csv --walls . --drive fast --horizon 10");
        let last = &rows(&table)[9];
        assert!(
            number(last, "forecast") > 2_900.0 && number(last, "chance") > 0.5,
            "{last:?}"
        );
        assert!(verdict.contains("at the wall now"), "{verdict}");
    }
}

#[test]
fn a_regular_burst_that_sets_a_record_is_still_expected_to_end() {
    let row = |minute: u32| {
        let level = if minute % 40 < 32 {
            100
        } else if minute < 600 {
            900
        } else {
            1_200
        };
        format!("{},{}\n", 60 * minute, level + minute % 7)
    };
    let lab = Lab::with("old.csv", (0..600).map(row).collect::<String>());
    lab.write("new.csv", (600..636).map(row).collect::<String>());
    lab.run("train old.csv");
    let forecasts = rows(&lab.run("predict --model forecast new.csv --horizon 20"));
    assert!(number(&forecasts[19], "forecast") < 200.0, "{forecasts:?}");
}

#[test]
fn a_trace_tells_its_own_unit_and_mix() {
    let lab = Lab::with(
        "t",
        (0..200)
            .map(|second| format!("0,8,65536,R,{second}.5\n"))
            .collect::<String>(),
    );
    lab.write("walls.csv", WALLS);
    lab.run("train t --interval 2s --model naive --unit 0 --out m");
    let first = &rows(&lab.run("predict --model m t --unit 0 --walls . --drive slow"))[0];
    assert_eq!(
        (number(first, "forecast"), number(first, "wall")),
        (131_072.0, 1e9)
    );
    lab.refuses(
        "predict --model m --value-unit MB/s",
        "trained on bytes per 2s",
    );
    lab.refuses(
        "predict --model m t",
        "trained on reads and writes of unit 0",
    );
    lab.run("train t --model naive --direction read --out m");
    lab.refuses(
        "predict --model m --walls . --drive slow",
        "leave out --direction",
    );
}

#[test]
fn what_a_wall_needs_is_asked_for() {
    let lab = trained("--model naive");
    lab.refuses("predict --model m --walls .", "--drive: slow, fast");
    lab.refuses("predict --model m --walls . --drive slow", "--value-unit");
    lab.refuses(
        "predict --model m --walls . --drive slow --value-unit MB/s",
        "--request-size",
    );
    lab.write(
        "walls.csv",
        "drive,pattern,read_percent,block_bytes,status,critical_load,wall_bytes_per_s\n\
        a,random,100,4096,not_reached,,\n",
    );
    lab.refuses("predict --model m --walls .", "no curve reached a wall");
}

#[test]
fn a_model_is_not_used_for_what_it_was_not_made_for() {
    let lab = trained("--model seasonal --horizon 5");
    lab.refuses(
        "predict --model m --horizon 6",
        "train again with --horizon 6",
    );
    lab.write("seconds.csv", "0,1\n1,2\n");
    lab.refuses(
        "predict --model m seconds.csv",
        "1s apart, and the model's 1m",
    );
    let model = lab.read("m/model.json");
    lab.write(
        "newer.json",
        model.replace("\"format_version\":2", "\"format_version\":3"),
    );
    lab.refuses("predict --model newer.json", "format version 3");
    lab.write(
        "edited.json",
        model.replace("\"period\":20", "\"period\":0"),
    );
    lab.refuses("predict --model edited.json", "was changed");
}

#[test]
fn more_series_than_a_model_can_hold_are_refused_before_any_training() {
    let table: String = (0..16_000)
        .map(|row| format!("s{},{},1\n", row / 2, row % 2))
        .collect();
    let lab = Lab::with("fleet.csv", format!("series,time,value\n{table}"));
    lab.refuses("train fleet.csv", "8000 series could pass the limit");
}

#[test]
fn each_series_of_a_new_file_gets_its_own_model() {
    let table = |times: std::ops::Range<u32>| {
        "time,a,b\n".to_owned()
            + &times
                .map(|time| format!("{time},{},{}\n", time % 2, time % 3))
                .collect::<String>()
    };
    let lab = Lab::with("old.csv", table(0..120));
    lab.write("new.csv", table(120..122));
    lab.run("train old.csv --model seasonal --out m");
    let forecasts: Vec<f64> = rows(&lab.run("predict --model m new.csv --horizon 3"))
        .iter()
        .map(|row| number(row, "forecast"))
        .collect();
    assert_eq!(forecasts, [0.0, 1.0, 0.0, 2.0, 0.0, 1.0]);
}

#[test]
#[ignore = "needs root"]
fn watching_counts_a_devices_bytes_and_learns_to_forecast_them() {
    let lab = Lab::with("disk", vec![1; 1 << 20]);
    lab.write("walls.csv", WALLS);
    // The loop device is made, read and removed by one shell, so that it goes whatever happens.
    let script = r#"
        device=$(losetup --find --show disk) || exit
        trap 'losetup --detach "$device"' EXIT
        (sleep 1; dd if="$device" of=/dev/null bs=64k iflag=direct status=none) &
        "$0" watch "$device" --interval 40ms --count 130 --walls . --drive slow
    "#;
    let mut shell = assert_cmd::Command::new("bash");
    let outcome = shell
        .args(["-c", script, env!("CARGO_BIN_EXE_ssd-forecaster")])
        .current_dir(lab.path(""))
        .assert()
        .success();
    let watched = rows(str::from_utf8(&outcome.get_output().stdout).unwrap());
    // Each interval's bytes are scaled by how late it was read.
    let bytes: f64 = watched.iter().map(|row| number(row, "actual")).sum();
    assert!((0.3..3.0).contains(&(bytes / 1_048_576.0)), "{bytes}");
    assert_eq!(
        (watched.len(), watched[0]["next_forecast"].as_str()),
        (130, "")
    );
    assert_eq!(watched[128]["next_forecast"], watched[129]["forecast"]);
    assert!(number(&watched[129], "forecast") < 1_000.0 && number(&watched[129], "chance") == 0.0);
}
