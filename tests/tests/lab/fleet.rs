//! Prometheus judges a model drive by ssdwall's rules, and then serves as that drive's history.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use model_drive::{ModelDrive, PoissonLoad, Settings};
use serde_json::Value;

use crate::prometheus::Prometheus;
use crate::support::{Lab, run};

/// The sweep does not run this size.
const BLOCK_BYTES: u64 = 16 << 10;
/// The rules' window, and the number of `watch`'s samples.
const WINDOW_SECONDS: u64 = 4;

struct Fleet {
    lab: Lab,
    drive: ModelDrive,
    device: String,
    wall_iops: f64,
}

impl Fleet {
    fn classifier(&self, flags: &str) -> duct::Expression {
        self.lab.program("ssd-classifier", flags.split(' '))
    }

    fn write_rules(&self, model: &str) {
        let device = &self.device;
        let flags = format!(
            "rules --model {model} --device {device} --instance 127.0.0.1 --window {WINDOW_SECONDS}s"
        );
        // Its notes on stderr come first, and are comments in the file too.
        let printed = run(&self.classifier(&flags));
        let text = &printed.succeeded().text;
        self.lab
            .write("rules.yml", &text[text.find("# Written").unwrap()..]);
    }

    /// Offers this share of the wall, and has `watch` and the rules tell the used share over the same seconds.
    fn compare(&self, prometheus: &Prometheus, model: &str, share: f64) {
        let load = PoissonLoad {
            iops: share * self.wall_iops,
            block_bytes: BLOCK_BYTES,
            read_percent: 100,
            seconds: WINDOW_SECONDS as f64 + 3.5,
            depth: 128,
            seed: 1,
        };
        let (device, path) = (&self.device, self.drive.path());
        let (samples, end) = std::thread::scope(|scope| {
            scope.spawn(|| load.offer(path).unwrap());
            std::thread::sleep(Duration::from_secs(2));
            let flags =
                format!("watch --model {model} --format json --count {WINDOW_SECONDS} {device}");
            let samples = self.classifier(&flags).read().unwrap();
            (
                samples,
                SystemTime::now().duration_since(UNIX_EPOCH).unwrap(),
            )
        });
        let headroom = |line: &str| {
            let sample: Value = serde_json::from_str(line).expect(line);
            sample["headroom_percent"].as_f64().expect(line)
        };
        let watched = 100.0 - samples.lines().map(headroom).sum::<f64>() / WINDOW_SECONDS as f64;
        let ruled = 100.0
            * prometheus.wait_for(&format!(
                "ssdwall:disk_used:ratio @ {}",
                end.as_secs_f64() + 0.5
            ));
        println!("{model}, {share} of the wall: {watched:.1}% by watch, {ruled:.1}% by the rules");
        assert!((watched - ruled).abs() < 3.0, "{samples}");
        let alert = format!(
            "ALERTS{{alertname=~\"DiskSaturated|DiskSlowed\"}} @ {}",
            end.as_secs_f64()
        );
        assert_eq!(
            prometheus.value(&alert).is_some(),
            share > 1.0,
            "{}",
            prometheus.answer(&alert)
        );
    }
}

#[test]
#[ignore = "needs root, Prometheus and node_exporter"]
fn rules_agree_with_watch_and_prometheus_serves_as_a_history() {
    let settings = Settings {
        jitter: 0.3,
        read_ms: 2.0,
        bus_mb_per_s: 100.0,
        size_mib: 32,
        ..Settings::default()
    };
    let drive = ModelDrive::start(&settings).unwrap();
    let fleet = Fleet {
        lab: Lab::new(),
        device: drive
            .path()
            .file_name()
            .unwrap()
            .to_string_lossy()
            .into_owned(),
        drive,
        wall_iops: settings.wall(100, BLOCK_BYTES) / BLOCK_BYTES as f64,
    };
    let (lab, device) = (&fleet.lab, &fleet.device);
    lab.sweep(
        fleet.drive.path(),
        "--destroy {} --block-sizes 8k,32k --read-percents 100",
    )
    .succeeded();
    fleet.write_rules("out");
    let prometheus = Prometheus::start(lab);
    assert_eq!(prometheus.wait_for("ssdwall:disk_used:ratio"), 0.0);
    for share in [0.3, 0.8, 1.3] {
        fleet.compare(&prometheus, "out", share);
    }

    // Four hours of seconds are more steps than one query may have.
    let history = format!("{} --from 4h --step 1s --device {device}", prometheus.url);
    let judged = run(&fleet.classifier(&format!("predict {history} --summary --out page")));
    judged
        .succeeded()
        .saying(&format!("{device} was saturated"));
    let forecaster = lab.program("ssd-forecaster", format!("series {history}").split(' '));
    let series = run(&forecaster);
    let values = series
        .succeeded()
        .text
        .lines()
        .filter_map(|line| line.split_once("Z,")?.1.parse().ok());
    let peak = values.fold(0.0, f64::max) / BLOCK_BYTES as f64;
    assert!(
        (0.8..1.1).contains(&(peak / fleet.wall_iops)),
        "{}",
        series.text
    );
    let refused = run(&fleet.classifier(&format!("predict {}", history.replace("%2Fpw", ""))));
    refused.failed().saying("refuses access");
    let page = std::fs::read_to_string(lab.path("page/report.html")).unwrap();
    for shown in [&judged.text, &series.text, &refused.text, &page] {
        assert!(!shown.contains("s3cret"), "{shown}");
    }

    lab.write(
        "saved.json",
        prometheus.answer("{__name__=~\"node_disk_.+\"}[1h]"),
    );
    run(&fleet.classifier(&format!("predict saved.json --summary --device {device}")))
        .succeeded()
        .saying(&format!("{device} was saturated"));

    run(&fleet.classifier(&format!("train {history} --out learned"))).succeeded();
    fleet.write_rules("learned");
    prometheus.reload();
    fleet.compare(&prometheus, "learned", 0.55);
}
