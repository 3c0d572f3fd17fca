//! A model from the default plan judges live load that the sweep never ran (and field reports 20 and 23).

use std::path::Path;
use std::time::Duration;

use duct::cmd;
use model_drive::{ModelDrive, Settings};
use serde_json::Value;

use crate::support::Lab;

/// Neither is in the default plan.
const BLOCK_BYTES: u64 = 16 << 10;
const READ_PERCENT: u8 = 70;
const SAMPLES: usize = 8;

/// The verdicts on Poisson arrivals at `iops`, starting `settle` after them.
fn watched(lab: &Lab, device: &Path, iops: f64, settle: Duration) -> Vec<Value> {
    let reads = iops * f64::from(READ_PERCENT) / 100.0;
    let flags = format!(
        "--name=live --thread --direct=1 --ioengine=libaio --iodepth=128 --rw=randrw --bs={BLOCK_BYTES} --time_based --runtime=60 \
         --rate_process=poisson --rate_iops={reads:.0},{:.0} --filename={}",
        iops - reads,
        device.display()
    );
    let load = cmd("fio", flags.split(' '))
        .stdout_null()
        .unchecked()
        .start()
        .unwrap();
    std::thread::sleep(settle);
    let flags = format!(
        "watch --model out/model.json --format json --count {SAMPLES} {}",
        device.display()
    );
    let text = lab.program("ssd-classifier", flags.split(' ')).read();
    load.kill().unwrap();
    load.wait().unwrap();
    text.unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect()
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
    lab.sweep(drive.path(), "--destroy {}").succeeded();
    let wall_iops = settings.wall(READ_PERCENT, BLOCK_BYTES) / BLOCK_BYTES as f64;

    for share in [0.3, 0.6, 0.85] {
        let samples = watched(
            &lab,
            drive.path(),
            share * wall_iops,
            Duration::from_secs(1),
        );
        let headroom = samples
            .iter()
            .map(|sample| sample["headroom_percent"].as_f64().unwrap())
            .sum::<f64>()
            / SAMPLES as f64;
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
    let samples = watched(&lab, drive.path(), 1.3 * wall_iops, Duration::ZERO);
    assert!(
        samples[2..].iter().all(|sample| sample["saturated"] == 1),
        "{samples:#?}"
    );
}
