//! Which wall a load is judged against, and live devices.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Lab, bursty, number, rows};

const HEADER: &str =
    "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s,at_least_bytes_per_s\n";

fn steady(level: u32) -> String {
    (0..120)
        .map(|at| format!("{at},{}\n", level + at % 5))
        .collect()
}

#[test]
fn a_size_that_was_swept_without_a_wall_is_judged_against_its_lower_bound() {
    let lab = Lab::with("load.csv", steady(450));
    let walls = |bound: &str| {
        let rows =
            format!("d,random,100,4096,reached,2e8,\nd,random,100,16384,not_reached,,{bound}\n");
        lab.write("walls.csv", HEADER.to_owned() + &rows);
        lab.outputs("predict --model forecast --walls . --request-size 16k --read-percent 100")
    };
    lab.run("train load.csv --value-unit MB/s --model arima");
    let (table, verdict) = walls("1.5e9");
    let first = &rows(&table)[0];
    assert!((number(first, "wall") - 1_500.0).abs() < 1.0 && number(first, "chance") == 0.0);
    assert!(verdict.contains("wall of at least 1.5"), "{verdict}");

    let (table, verdict) = walls("");
    assert_eq!(rows(&table)[0]["wall"], "");
    assert!(
        verdict.contains("found no wall") && !verdict.contains("at the wall"),
        "{verdict}"
    );
}

#[test]
fn columns_of_reads_and_writes_share_one_wall() {
    let table: String = (0..200)
        .map(|at| format!("{at},{},{}\n", 260 + at % 7, 250 + at % 3))
        .collect();
    let lab = Lab::with("t.csv", format!("time,read MB/s,write MB/s\n{table}"));
    lab.write(
        "walls.csv",
        format!("{HEADER}d,random,50,65536,reached,5e8,\n"),
    );
    let wall = "--walls . --request-size 64k";
    assert!(
        lab.run(&format!("evaluate t.csv --models naive {wall}"))
            .contains("at the wall now")
    );
    lab.run("train t.csv --model arima --horizon 3");
    for input in ["", "t.csv"] {
        let forecasts = rows(&lab.run(&format!("predict --model forecast {input} {wall}")));
        assert_eq!(forecasts.len(), 3);
        assert!(
            number(&forecasts[0], "forecast") > 505.0 && number(&forecasts[0], "chance") == 1.0
        );
    }
    lab.refuses(
        &format!("predict --model forecast --series read_mb/s {wall}"),
        "share the wall",
    );
}

#[test]
fn half_of_a_disks_load_is_not_judged_against_its_wall() {
    let rows = |row: fn(u32) -> String| (0..200).map(row).collect::<String>();
    let wide = rows(|at| format!("{at},{},250\n", 260 + at % 7));
    let lab = Lab::with("wide", format!("time,read,write\n{wide}"));
    let long = rows(|at| format!("{at},sda read,{}\n{at},sda write,250\n", 260 + at % 7));
    lab.write(
        "long",
        format!("time,series,value\n{}", long.replace(' ', "_")),
    );
    lab.write(
        "walls.csv",
        format!("{HEADER}d,random,50,65536,reached,5e8,\n"),
    );
    let wall = "--walls . --request-size 64k --read-percent 50 --value-unit MB/s";
    for command in ["capacity", "evaluate --models naive"] {
        for half in [
            "wide --series read",
            "wide --value-column write",
            "wide --ignore-column write",
            "long --series sda_read",
        ] {
            lab.refuses(&format!("{command} {half} {wall}"), "share the wall");
        }
    }
    for whole in ["wide", "long --series sda_read,sda_write"] {
        let disks = crate::rows(&lab.run(&format!("capacity {whole} {wall}")));
        assert!(disks.len() == 1 && number(&disks[0], "peak") > 1.0);
    }
}

#[test]
fn an_iostat_log_is_judged_in_the_kernels_requests() {
    let report = "Device r/s rkB/s rrqm/s r_await w/s wkB/s wrqm/s w_await aqu-sz %util\nsda 100 12800 0 1 0 0 0 0 1 \
        1\n\n";
    let lab = Lab::with("log", report.repeat(60));
    lab.write(
        "walls.csv",
        "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s,kernel_request_bytes\n\
        d,random,100,524288,reached,5e8,131072\n",
    );
    let printed = lab.run("evaluate log --interval 1s --models naive --walls .");
    assert!(
        printed.contains("wall of 500") && !printed.contains("a guess"),
        "{printed}"
    );
}

#[test]
fn a_model_is_checksummed_as_it_was_stored() {
    let lab = Lab::with("load.csv", bursty(0..100));
    lab.run("train load.csv --model naive");
    let mut file: serde_json::Value =
        serde_json::from_str(&lab.read("forecast/model.json")).unwrap();
    file["forecasters"][0]["of_a_later_release"] = 1.into();
    let mut sum = flate2::Crc::new();
    sum.update(file["forecasters"][0].to_string().as_bytes());
    file["checksum"] = sum.sum().into();
    lab.write("later.json", file.to_string());
    assert_eq!(
        lab.run("predict --model later.json"),
        lab.run("predict --model forecast")
    );
}

#[test]
fn watching_goes_on_when_one_of_several_devices_vanishes() {
    let lab = Lab::new();
    for name in ["sdx", "sdy"] {
        std::fs::create_dir_all(lab.path(&format!("sys/class/block/{name}"))).unwrap();
        lab.write(
            &format!("sys/class/block/{name}/stat"),
            "0 0 0 0 0 0 0 0 0 0 0\n",
        );
    }
    let mut watch = Command::new(env!("CARGO_BIN_EXE_ssd-forecaster"))
        .args("watch sdx sdy --sysfs sys --interval 20ms".split(' '))
        .current_dir(lab.path(""))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .take(2_000);
    let mut shows = |text: &str| lines.any(|line| line.contains(text));
    let before = shows(",sdy,0,");
    std::fs::remove_dir_all(lab.path("sys/class/block/sdy")).unwrap();
    let after = [shows(",sdy,,"), shows(",sdx,0,"), shows(",sdy,,")];
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!((before, after), (true, [true; 3]));
}
