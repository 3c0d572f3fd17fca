//! Temperature and wear, where the drive offers them. Asking costs the drive a command, so it is
//! done between points.

use std::path::{Path, PathBuf};
use std::time::Duration;

use duct::cmd;
use serde_json::Value;
use ssdwall_dataset::Health;

/// The temperature of the disk at `disk` in sysfs.
pub(crate) fn temperature_c(disk: &Path) -> Option<f64> {
    // NVMe, NVMe under multipath, and SATA with the drivetemp module.
    let sensors = ["", "nvme*/", "hwmon/"].into_iter().flat_map(|between| {
        let disk = glob::Pattern::escape(&disk.to_string_lossy());
        let paths = glob::glob(&format!("{disk}/device/{between}hwmon*/temp1_input"));
        paths.into_iter().flatten().flatten()
    });
    let read = |path: PathBuf| std::fs::read_to_string(path).ok()?.trim().parse().ok();
    (sensors.filter_map(read).next()).map(|millidegrees: f64| millidegrees / 1000.0)
}

/// All that sysfs and smartctl tell. Most of it needs root and smartmontools.
pub(crate) fn read(disk: &Path) -> Health {
    let smart = || {
        let node = Path::new("/dev").join(disk.file_name()?);
        // Its exit status is a mask of findings, not a failure.
        let smartctl = cmd!("smartctl", "--json", "--all", "--log=devstat", node).unchecked();
        let smartctl = smartctl.env("PATH", crate::program_path());
        let running = smartctl.stdout_capture().stderr_null().start().ok()?;
        let Some(output) = running.wait_timeout(Duration::from_secs(10)).ok()? else {
            return running.kill().ok().and(None);
        };
        serde_json::from_slice(&output.stdout).ok()
    };
    let health = from_smartctl(&smart().unwrap_or_default());
    Health {
        temperature_c: temperature_c(disk).or(health.temperature_c),
        ..health
    }
}

fn from_smartctl(smart: &Value) -> Health {
    const NVME_DATA_UNIT_BYTES: u64 = 512_000;
    /// Vendors' SATA attributes that count down from 100 as the flash wears.
    const LIFE_LEFT: [&str; 4] = [
        "Wear_Leveling_Count",
        "Media_Wearout_Indicator",
        "SSD_Life_Left",
        "Percent_Lifetime_Remain",
    ];
    let nvme = &smart["nvme_smart_health_information_log"];
    let sata = smart["ata_smart_attributes"]["table"].as_array();
    let is_life_left = |row: &&Value| LIFE_LEFT.iter().any(|name| row["name"] == *name);
    let life_left = sata.and_then(|table| table.iter().find(is_life_left)?["value"].as_f64());
    let sata_wear = life_left.map(|left| (100.0 - left).max(0.0));
    let nvme_written = || {
        nvme["data_units_written"]
            .as_u64()?
            .checked_mul(NVME_DATA_UNIT_BYTES)
    };
    Health {
        temperature_c: smart["temperature"]["current"].as_f64(),
        wear_percent: nvme["percentage_used"].as_f64().or(sata_wear),
        lifetime_written_bytes: nvme_written().or_else(|| sata_written_bytes(smart)),
    }
}

/// From the standard device statistics. The SMART attribute for it has each vendor's own unit.
fn sata_written_bytes(smart: &Value) -> Option<u64> {
    let pages = smart["ata_device_statistics"]["pages"].as_array()?;
    let mut rows = (pages.iter().filter_map(|page| page["table"].as_array())).flatten();
    let sectors = rows.find(|row| row["name"] == "Logical Sectors Written")?["value"].as_u64()?;
    sectors.checked_mul(smart["logical_block_size"].as_u64()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_temperature_is_found_wherever_the_driver_puts_it() {
        for sensor in ["hwmon3", "nvme0/hwmon1", "hwmon/hwmon2"] {
            let disk = tempfile::tempdir().unwrap();
            assert_eq!(temperature_c(disk.path()), None);
            let dir = disk.path().join("device").join(sensor);
            std::fs::create_dir_all(&dir).unwrap();
            std::fs::write(dir.join("temp1_input"), "41850\n").unwrap();
            assert_eq!(temperature_c(disk.path()), Some(41.85));
        }
    }

    #[test]
    fn wear_is_read_from_nvme_and_sata_drives() {
        let log = json!({"percentage_used": 3, "data_units_written": 10});
        let nvme = from_smartctl(&json!({"nvme_smart_health_information_log": log}));
        assert_eq!(nvme.wear_percent, Some(3.0));
        assert_eq!(nvme.lifetime_written_bytes, Some(5_120_000));

        let table =
            json!([{"name": "Power_On_Hours", "value": 5}, {"name": "SSD_Life_Left", "value": 93}]);
        let written = json!({"name": "Logical Sectors Written", "value": 1000});
        let sata = json!({
            "ata_smart_attributes": {"table": table},
            "ata_device_statistics": {"pages": [{"number": 0}, {"table": [written]}]},
            "logical_block_size": 4096,
            "temperature": {"current": 30},
        });
        let sata = from_smartctl(&sata);
        assert_eq!(
            (sata.wear_percent, sata.temperature_c),
            (Some(7.0), Some(30.0))
        );
        assert_eq!(sata.lifetime_written_bytes, Some(4_096_000));
        assert_eq!(from_smartctl(&Value::Null), Health::default());
    }
}
