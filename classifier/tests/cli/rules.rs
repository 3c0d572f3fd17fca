//! `rules`, with Prometheus's own engine as the judge of what its formulas come to.

use std::process::Command;

use itertools::{Itertools, iproduct};
use serde_json::{Value, json};
use ssdwall_dataset::Pattern;
use ssdwall_kernel::Statistics;

use crate::simulated::{DRIVE, FormulaDrive, iostat_log};
use crate::support::{Lab, number, printed, says};

const USED: &str = "ssdwall:disk_used:ratio";
const AT_MOST: &str = "ssdwall:disk_used_at_most:ratio";

/// node_exporter's series for an hour of this steady load, with so many requests in flight.
fn counters(instance: &str, device: &str, load: &Statistics, in_flight: u32) -> Vec<Value> {
    let activity = load.activity();
    let traffic = activity.traffic;
    let series = |name: &str, values: String| {
        let labels = format!("instance={},device={}", json!(instance), json!(device));
        json!({"series": format!("node_disk_{name}{{{labels}}}"), "values": values})
    };
    let rates = [
        ("reads_completed", traffic.reads),
        ("writes_completed", traffic.writes),
        ("read_bytes", traffic.read_bytes),
        ("written_bytes", traffic.write_bytes),
        ("read_time_seconds", activity.read_queue),
        ("write_time_seconds", activity.write_queue),
        ("io_time_seconds", activity.util_percent / 100.0),
    ];
    let counter = |(name, rate): (&str, f64)| {
        series(&format!("{name}_total"), format!("0+{}x60", 60.0 * rate))
    };
    let gauge = series("io_now", format!("{in_flight}+0x60"));
    rates.into_iter().map(counter).chain([gauge]).collect()
}

/// A check that a query has no result after 20 minutes.
fn none(query: String) -> Value {
    json!({"expr": query, "eval_time": "20m", "exp_samples": []})
}

/// A check that one device's `series` exists, and is within half a point of `value`.
fn near(series: &str, device: &str, value: f64) -> Value {
    let own = format!("{series}{{device={}}}", json!(device));
    none(format!(
        "absent({own}) or ({own} unless abs({own} - {value}) < 0.005)"
    ))
}

/// A check that just these alerts fire, each for its device.
fn firing(alerts: &[(&str, &str)]) -> Value {
    let sample = |(name, device): &(&str, &str)| json!({"labels": format!("{{alertname=\"{name}\",device=\"{device}\"}}"), "value": 1});
    json!({
        "expr": "count by (alertname, device) (ALERTS{alertstate=\"firing\"})",
        "eval_time": "20m",
        "exp_samples": alerts.iter().map(sample).collect_vec(),
    })
}

fn promtool(lab: &Lab, arguments: &[&str]) {
    let outcome = Command::new("promtool")
        .args(arguments)
        .current_dir(lab.path(""))
        .output()
        .unwrap();
    let said = [outcome.stdout, outcome.stderr].concat();
    assert!(
        outcome.status.success(),
        "{}",
        String::from_utf8_lossy(&said)
    );
}

fn check(lab: &Lab, rules: &[u8], series: Vec<Value>, checks: Vec<Value>) {
    lab.write("rules.yml", rules);
    let test = json!({"interval": "1m", "input_series": series, "promql_expr_test": checks});
    lab.write(
        "test.yml",
        json!({"rule_files": ["rules.yml"], "tests": [test]}).to_string(),
    );
    promtool(lab, &["check", "rules", "rules.yml"]);
    promtool(lab, &["test", "rules", "test.yml"]);
}

fn rules(lab: &Lab, flags: &str) -> Vec<u8> {
    lab.run(&format!("rules {flags}"))
        .success()
        .get_output()
        .stdout
        .clone()
}

/// A load at this share of the wall, with the queue that random arrivals give.
fn load(drive: FormulaDrive, read_percent: u8, bytes: u64, share: f64) -> Statistics {
    let iops = drive.at(read_percent, bytes, share, 1.0).iops;
    let seconds = 2e-3 - 1e-5 * f64::from(read_percent) + bytes as f64 / 200e6;
    drive.at(
        read_percent,
        bytes,
        share,
        iops * seconds / (1.0 - share).sqrt(),
    )
}

#[test]
#[ignore = "needs promtool"]
fn the_formulas_give_the_monitors_used_share_at_any_mix_and_pattern() {
    let sequential = FormulaDrive {
        slots: 24.0,
        pattern: Pattern::Sequential,
    };
    let mut both = DRIVE.quick();
    both.extend(sequential.quick().into_iter().map(|mut sample| {
        sample.point.push('s');
        sample
    }));
    for sweep in [DRIVE.quick(), both] {
        let lab = Lab::trained(&sweep);
        let mixes = iproduct!(
            [100, 70, 20, 0],
            [2 << 10, 4 << 10, 12 << 10, 100 << 10, 512 << 10],
            [0.2, 0.7]
        );
        let loads = mixes
            .map(|(reads, bytes, share)| load(DRIVE, reads, bytes, share))
            .collect_vec();
        let (mut series, mut checks) = (Vec::new(), vec![firing(&[])]);
        for (index, load) in loads.iter().enumerate() {
            lab.write("log", iostat_log("6.1", &[*load]));
            let headroom = number(
                &printed(lab.run("predict log --model out"))[0],
                "headroom_percent",
            );
            series.extend(counters("db1:9100", &format!("sd{index}"), load, 1));
            checks.push(near(USED, &format!("sd{index}"), 1.0 - headroom / 100.0));
        }
        check(&lab, &rules(&lab, "--model out"), series, checks);
    }
}

#[test]
#[ignore = "needs promtool"]
fn alerts_fire_for_full_slowed_and_stalled_disks_of_the_chosen_hosts_alone() {
    let lab = Lab::trained(&DRIVE.quick());
    let full = DRIVE.at(100, 4096, 1.0, 64.0);
    let full_for_a_fifth = Statistics {
        util_percent: 20.0,
        ..DRIVE.at(100, 4096, 0.2, 25.0)
    };
    let series = [
        counters("db1.example.com:9100", "sd-full", &full, 64),
        counters("db1:9100", "sd-slowed", &DRIVE.at(100, 4096, 0.3, 32.0), 32),
        counters("db1:9100", "sd-stalled", &Statistics::default(), 15),
        counters("db1:9100", "sd-idle", &Statistics::default(), 0),
        counters("db1:9100", "sd-bursty", &full_for_a_fifth, 0),
        counters("db1:9100", "sd-unmeasured", &load(DRIVE, 100, 512, 0.5), 1),
        counters("db1:9100", "vda", &full, 64),
        counters("db10:9100", "sd-elsewhere", &full, 64),
    ];
    let checks = vec![
        near(USED, "sd-idle", 0.0),
        near(USED, "sd-slowed", 1.0),
        near(USED, "sd-bursty", 0.2),
        near("ssdwall:disk_speed:ratio", "sd-slowed", 0.3),
        none(format!(
            "{USED}{{device=~\"sd-unmeasured|vda|sd-elsewhere\"}}"
        )),
        firing(&[
            ("DiskSaturated", "sd-full"),
            ("DiskSlowed", "sd-slowed"),
            ("DiskStalled", "sd-stalled"),
        ]),
    ];
    check(
        &lab,
        &rules(&lab, "--model out --device sd* --instance db1"),
        series.concat(),
        checks,
    );
}

#[test]
#[ignore = "needs promtool"]
fn each_device_of_a_history_has_its_own_limits_and_a_lower_bound_raises_no_alert() {
    let lab = Lab::new();
    let light = [0.1, 0.2, 0.4]
        .map(|share| vec![load(DRIVE, 100, 4096, share); 20])
        .concat();
    let full = DRIVE.at(100, 4096, 1.0, 128.0);
    let odd = "sd\"`{{a}}.*\\é";
    lab.write(
        "db1.log",
        iostat_log("6.1", &[&light[..], &[full; 20]].concat()).replace("(lab)", "(db1)"),
    );
    lab.write(
        "db2.log",
        iostat_log("6.1", &light)
            .replace("sda", odd)
            .replace("(lab)", "(db2)"),
    );
    lab.run("train db1.log db2.log --out out").success();
    says(lab.run("rules --model out").success(), "never full");
    let series = [
        counters("db1:9100", "sda", &load(DRIVE, 100, 4096, 0.6), 1),
        counters("db2:9100", odd, &load(DRIVE, 100, 4096, 0.2), 1),
        counters("db2:9101", odd, &load(DRIVE, 100, 4096, 0.9), 1),
        counters("db2:9100", "sda", &full, 128),
    ];
    let checks = vec![
        near(USED, "sda", 0.6),
        none(format!("{USED}{{instance=~\"db2.*\"}}")),
        none(format!(
            "abs(sum({AT_MOST}) - 1.5) > 0.005 or absent({AT_MOST})"
        )),
        firing(&[]),
    ];
    check(&lab, &rules(&lab, "--model out"), series.concat(), checks);
}

#[test]
#[ignore = "needs promtool"]
fn the_packaged_alerts_are_valid() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../packaging/monitoring/ssdwall.rules.yml"
    );
    promtool(&Lab::new(), &["check", "rules", path]);
}

#[test]
fn a_model_of_several_drives_needs_one_named_and_an_open_scope_is_told() {
    let lab = Lab::new();
    for (dir, model) in [("a", "Acme 1"), ("b", "Acme 2")] {
        lab.dataset(dir, model, &DRIVE.quick());
    }
    lab.run("train a b --out out").success();
    let refusal = says(lab.run("rules --model out").failure(), "--drive: ");
    let said = String::from_utf8_lossy(&refusal.get_output().stderr).into_owned();
    let name = said.trim_end().rsplit(", ").next().unwrap();
    let named = lab.command("rules --model out --drive").arg(name).assert();
    says(named.success(), "every disk that Prometheus knows");
}
