//! `watch`, on a made-up sysfs tree.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::simulated::DRIVE;
use crate::support::{Bench, PROGRAM, column, printed, says};

const WATCH: &str = "watch --model out/model.json --sysfs sys --interval 50ms";

fn bench() -> Bench {
    let bench = Bench::trained(&DRIVE.sweep(&[100], &[]));
    for (device, model) in [("sda", "Acme 1"), ("sdb", "Other 9")] {
        bench.write(&format!("sys/class/block/{device}/device/model"), model);
        set(&bench, device, 0, 0, 0);
    }
    bench
}

/// Sets the counters of reads of 4 KiB.
fn set(bench: &Bench, device: &str, reads: u64, read_ms: u32, in_flight: u32) {
    bench.write(
        &format!("sys/class/block/{device}/stat"),
        format!(
            "{reads} 0 {} {read_ms} 0 0 0 0 {in_flight} 0 {read_ms}\n",
            8 * reads
        ),
    );
}

struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    /// Returns once the first sample is out.
    fn start(bench: &Bench, flags: &str) -> Self {
        let mut command = Command::new(PROGRAM);
        command
            .current_dir(bench.path(""))
            .args(format!("{WATCH} --format json {flags}").split(' '));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut running = Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
        };
        running.until("verdict", "idle");
        running
    }

    #[track_caller]
    fn until(&mut self, field: &str, value: &str) -> Value {
        let mut records = self
            .lines
            .by_ref()
            .take(100)
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        records.find(|record| record[field] == value).expect(value)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn an_idle_drive_has_full_headroom_and_a_stalled_one_none() {
    let bench = bench();
    set(&bench, "sdb", 0, 0, 3);
    let rows = printed(bench.run(&format!("{WATCH} sda sdb --count 2 --format csv")));
    assert_eq!(column(&rows[2..], "verdict"), ["idle", "stalled"]);
    assert_eq!(column(&rows[2..], "saturated"), ["0", "1"]);
    assert_eq!(column(&rows[2..], "headroom_percent"), ["100", "0"]);
}

#[test]
fn it_survives_a_wrap_a_restart_and_a_device_that_goes_away() {
    let bench = bench();
    set(&bench, "sda", 1000, u32::MAX - 9, 0);
    let mut watch = Running::start(&bench, "sda");
    set(&bench, "sda", 1050, 40, 0);
    assert_eq!(watch.until("verdict", "unsaturated")["await_ms"], 1.0);
    set(&bench, "sda", 0, 0, 0);
    watch.until("note", "the device's counters restarted");
    std::fs::remove_file(bench.path("sys/class/block/sda/stat")).unwrap();
    assert_eq!(
        watch.until("note", "the device is gone")["saturated"],
        Value::Null
    );

    bench.write("sys/class/block/sda/device/model", "Other 9");
    set(&bench, "sda", 0, 0, 0);
    watch.until("verdict", "idle");
    set(&bench, "sda", 50, 50, 0);
    assert_eq!(
        watch.until("note", "not a drive that the model was trained on")["verdict"],
        "unknown"
    );
}

#[test]
fn metrics_are_served_on_loopback_and_kept_in_a_textfile() {
    let bench = bench();
    let mut watch = Running::start(&bench, "sda --listen 0 --textfile node/ssdwall.prom");
    let mut notices = BufReader::new(watch.child.stderr.take().unwrap()).lines();
    let address = notices
        .find_map(|line| Some(line.ok()?.split_once("http://")?.1.replace("/metrics", "")))
        .unwrap();
    assert!(address.starts_with("127.0.0.1:"));

    let (mut scraper, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    scraper.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    scraper.read_to_string(&mut response).unwrap();
    let rules = include_str!("../../../packaging/monitoring/ssdwall.rules.yml");
    for text in [response, bench.read("node/ssdwall.prom")] {
        assert!(
            text.contains("\nssdwall_saturated{device=\"sda\"} 0\n")
                && text.contains("\nssdwall_headroom_ratio{device=\"sda\"} 1\n")
        );
        for name in rules
            .split(|c: char| !c.is_alphabetic() && c != '_')
            .filter(|word| word.starts_with("ssdwall_"))
        {
            assert!(text.contains(&format!("# TYPE {name} gauge")), "{name}");
        }
    }
}

#[test]
fn a_device_that_cannot_be_watched_is_an_error_at_once() {
    let bench = bench();
    says(
        bench.run(&format!("{WATCH} sdz")).code(1),
        "no block device sdz",
    );
    says(
        bench.run(&format!("{WATCH} sda --drive x")).code(1),
        "no drive `x`; it has simulated",
    );
    bench.write("sys/class/block/sda/queue/iostats", "0\n");
    says(
        bench.run(&format!("{WATCH} sda")).code(1),
        "does not count the I/O of sda",
    );
}
