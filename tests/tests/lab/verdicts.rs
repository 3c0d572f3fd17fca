//! Live verdicts under load that no sweep ran (and field reports 20 and 23).

use std::path::Path;
use std::thread;
use std::time::Duration;

use model_drive::{ModelDrive, PoissonLoad, Settings};
use serde_json::Value;

use crate::support::Lab;

/// Neither is in the default plan.
const BLOCK_BYTES: u64 = 16 << 10;
const READ_PERCENT: u8 = 70;
const SAMPLES: usize = 8;
const SWEPT: &str = "--model out/model.json";

fn mixed(iops: f64) -> PoissonLoad {
    PoissonLoad {
        iops,
        block_bytes: BLOCK_BYTES,
        read_percent: READ_PERCENT,
        seconds: SAMPLES as f64 + 1.5,
        depth: 128,
        seed: 1,
    }
}

/// The verdicts of `watch` with these `flags`, from a second into `load` to just before its end.
fn watched(lab: &Lab, device: &Path, load: PoissonLoad, flags: &str) -> Vec<Value> {
    let count = (load.seconds - 1.5).round();
    let arguments = format!(
        "watch {flags} --format json --count {count} {}",
        device.display()
    );
    let text = thread::scope(|scope| {
        scope.spawn(|| load.offer(device).unwrap());
        thread::sleep(Duration::from_secs(1));
        lab.program("ssd-classifier", arguments.split(' '))
            .read()
            .unwrap()
    });
    let rows = text.lines().filter(|line| !line.starts_with("warning: "));
    rows.map(|line| serde_json::from_str(line).expect(line))
        .collect()
}

fn mean(samples: &[Value], name: &str) -> f64 {
    samples
        .iter()
        .map(|sample| sample[name].as_f64().expect(name))
        .sum::<f64>()
        / samples.len() as f64
}

#[test]
#[ignore = "needs root"]
fn bursty_load_raises_no_alarm_until_it_passes_the_wall() {
    let settings = Settings {
        jitter: 0.3,
        read_ms: 2.0,
        write_ms: 3.0,
        bus_mb_per_s: 100.0,
        size_mib: 32,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    lab.sweep(drive.path(), "--destroy {} --precondition fill --hold 0s")
        .succeeded();
    let wall_iops = settings.wall(READ_PERCENT, BLOCK_BYTES) / BLOCK_BYTES as f64;

    for share in [0.3, 0.6, 0.85] {
        let samples = watched(&lab, drive.path(), mixed(share * wall_iops), SWEPT);
        let headroom = mean(&samples, "headroom_percent");
        println!("{share} of the wall: {headroom:.1}% headroom");
        assert!(
            samples.iter().all(|sample| sample["saturated"] == 0),
            "{share}: {samples:#?}"
        );
        assert!(
            (headroom - 100.0 * (1.0 - share)).abs() < 5.0,
            "{share}: {samples:#?}"
        );
    }
    let samples = watched(&lab, drive.path(), mixed(1.3 * wall_iops), SWEPT);
    assert!(
        samples[2..].iter().all(|sample| sample["saturated"] == 1),
        "{samples:#?}"
    );
}

#[test]
#[ignore = "needs root"]
fn a_volume_out_of_credits_is_saturated_at_a_quarter_of_the_wall_that_was_learned() {
    let settings = Settings {
        read_ms: 2.0,
        base_iops: Some(1000.0),
        credit_seconds: 8.0,
        ..Settings::default()
    };
    let (lab, drive) = (Lab::new(), ModelDrive::start(&settings).unwrap());
    // Its wall is 4,000 reads a second. Each `watch` goes on from what the one before it learned.
    let watch = |iops, seconds| {
        let load = PoissonLoad {
            block_bytes: 4096,
            read_percent: 100,
            seconds,
            ..mixed(iops)
        };
        watched(&lab, drive.path(), load, "--state state.json")
    };
    watch(500.0, 4.5);
    let samples = watch(6000.0, 13.5);
    let is_slow = |sample: &Value| sample["iops"].as_f64() < Some(1200.0);
    let (fast, slow) = samples.split_at(samples.iter().position(is_slow).unwrap());
    assert!(
        fast[3..]
            .iter()
            .chain(slow)
            .all(|sample| sample["saturated"] == 1),
        "{samples:#?}"
    );
    assert!(
        (mean(&slow[2..], "speed_percent") - 25.0).abs() < 3.0,
        "{samples:#?}"
    );
    let samples = watch(400.0, 4.5);
    assert!(
        (mean(&samples, "headroom_percent") - 90.0).abs() < 3.0,
        "{samples:#?}"
    );
}
