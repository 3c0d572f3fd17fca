//! `watch`, on a made-up sysfs tree.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::simulated::DRIVE;
use crate::support::{Lab, PROGRAM, column, printed, says};

const WATCH: &str = "watch --model out/model.json --sysfs sys --interval 50ms";

fn lab() -> Lab {
    let lab = Lab::trained(&DRIVE.sweep(&[100], &[]));
    for (device, model) in [("sda", "Acme 1"), ("sdb", "Other 9")] {
        lab.write(&format!("sys/class/block/{device}/device/model"), model);
        set(&lab, device, 0, 0, 0);
    }
    lab
}

/// Sets the counters of reads of 4 KiB.
fn set(lab: &Lab, device: &str, reads: u64, read_ms: u32, in_flight: u32) {
    lab.write(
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
    fn start(lab: &Lab, flags: &str) -> Self {
        Self::of(lab, &format!("{WATCH} {flags}"))
    }

    fn of(lab: &Lab, arguments: &str) -> Self {
        let mut command = Command::new(PROGRAM);
        command
            .current_dir(lab.path(""))
            .args(format!("{arguments} --format json").split(' '));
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
    let lab = lab();
    set(&lab, "sdb", 0, 0, 3);
    let rows = printed(lab.run(&format!("{WATCH} sda sdb --count 2 --format csv")));
    assert_eq!(column(&rows[2..], "verdict"), ["idle", "stalled"]);
    assert_eq!(column(&rows[2..], "saturated"), ["0", "1"]);
    assert_eq!(column(&rows[2..], "headroom_percent"), ["100", "0"]);
}

#[test]
fn it_survives_a_wrap_a_restart_and_a_device_that_goes_away() {
    let lab = lab();
    set(&lab, "sda", 1000, u32::MAX - 9, 0);
    let mut watch = Running::start(&lab, "sda");
    set(&lab, "sda", 1050, 40, 0);
    assert_eq!(watch.until("verdict", "unsaturated")["await_ms"], 1.0);
    set(&lab, "sda", 0, 0, 0);
    watch.until("note", "the device's counters restarted");
    std::fs::remove_file(lab.path("sys/class/block/sda/stat")).unwrap();
    assert_eq!(
        watch.until("note", "the device is gone")["saturated"],
        Value::Null
    );

    lab.write("sys/class/block/sda/device/model", "Other 9");
    set(&lab, "sda", 0, 0, 0);
    watch.until("verdict", "idle");
    set(&lab, "sda", 50, 50, 0);
    assert_eq!(
        watch.until("note", "not a drive that the model was trained on")["verdict"],
        "unknown"
    );
}

#[test]
fn metrics_are_served_on_loopback_past_idle_connections_and_kept_in_a_textfile() {
    let lab = lab();
    let mut watch = Running::start(&lab, "sda --listen 0 --textfile node/ssdwall.prom");
    let mut notices = BufReader::new(watch.child.stderr.take().unwrap()).lines();
    let address = notices
        .find_map(|line| Some(line.ok()?.split_once("http://")?.1.replace("/metrics", "")))
        .unwrap();
    assert!(address.starts_with("127.0.0.1:"));

    let idle = Vec::from_iter((0..600).map(|_| TcpStream::connect(&address).unwrap()));
    let (mut scraper, mut response) = (TcpStream::connect(&address).unwrap(), String::new());
    scraper.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    scraper.read_to_string(&mut response).unwrap();
    drop(idle);
    let rules = include_str!("../../../packaging/monitoring/ssdwall.rules.yml");
    for text in [response, lab.read("node/ssdwall.prom")] {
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
    let lab = lab();
    says(
        lab.run(&format!("{WATCH} sdz")).code(1),
        "no block device sdz",
    );
    says(
        lab.run(&format!("{WATCH} sda --drive x")).code(1),
        "no drive `x`; it has simulated",
    );
    lab.write("sys/class/block/sda/queue/iostats", "0\n");
    says(
        lab.run(&format!("{WATCH} sda")).code(1),
        "does not count the I/O of sda",
    );
}

#[test]
fn a_textfile_that_holds_something_else_is_not_replaced() {
    let lab = lab();
    lab.write("backup.prom", "backup_age_seconds 5\n");
    let watch = |name| lab.run(&format!("{WATCH} sda --count 1 --textfile {name}"));
    says(
        watch("backup.prom").code(1),
        "backup.prom holds something other",
    );
    assert_eq!(lab.read("backup.prom"), "backup_age_seconds 5\n");
    for _ in 0..2 {
        watch("ssdwall.prom").success();
    }
}

#[test]
fn a_bare_watch_shows_every_whole_disk_and_needs_no_model() {
    let lab = lab();
    for (name, attribute, value) in [
        ("sda/sda1", "partition", "1"),
        ("loop0", "size", "0"),
        ("nvme0c0n1", "hidden", "1"),
    ] {
        set(&lab, name, 0, 0, 0);
        lab.write(&format!("sys/class/block/{name}/{attribute}"), value);
    }
    std::os::unix::fs::symlink("sda/sda1", lab.path("sys/class/block/sda1")).unwrap();
    let rows = printed(lab.run("watch --sysfs sys --interval 10ms --count 1 --format csv"));
    assert_eq!(column(&rows, "device"), ["sda", "sdb"]);
    assert_eq!(column(&rows, "verdict"), ["idle"; 2]);
}

#[test]
fn a_bare_watch_finds_a_disk_that_is_plugged_in() {
    let lab = lab();
    let mut watch = Running::of(&lab, "watch --sysfs sys --interval 50ms");
    set(&lab, "sdc", 0, 0, 0);
    assert_eq!(watch.until("device", "sdc")["verdict"], "idle");
}

#[test]
fn what_was_learned_outlasts_a_restart_and_follows_the_drive_to_another_name() {
    let lab = lab();
    lab.write("sys/class/block/sda/device/serial", "S1");
    let mut watch = Running::of(
        &lab,
        "watch --sysfs sys --interval 50ms --state state.json sda",
    );
    set(&lab, "sda", 5000, 500, 0);
    watch.until("note", "a single load so far: too little to tell");
    let pid = watch.child.id().to_string();
    assert!(Command::new("kill").arg(pid).status().unwrap().success());
    assert!(watch.child.wait().unwrap().success());

    lab.write("sys/class/block/sdb/device/model", "Acme 1");
    lab.write("sys/class/block/sdb/device/serial", "S1");
    let mut watch = Running::of(
        &lab,
        "watch --sysfs sys --interval 50ms --state state.json sdb",
    );
    set(&lab, "sdb", 50, 5, 0);
    let row = watch.until("note", "not yet seen full at this mix");
    assert!(row["headroom_low_percent"].as_f64() > Some(90.0), "{row}");

    let model = lab.read("out/model.json");
    let run = lab.run("watch --sysfs sys --count 1 --state out/model.json");
    says(run.code(1), "choose another --state");
    assert!(lab.read("out/model.json") == model);
}
