//! `ssd-classifier train` on histories: saves what each device has shown.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use ssdwall_dataset::{Bound, MODEL_FILE};
use ssdwall_limits::{Learned, Learner};
use ssdwall_output::{Folder, Results};
use ssdwall_report::{TextTable, bandwidth, significant};

use super::history::{Event, Histories, HistoryOptions};
use crate::model::{DeviceHistory, LearnedModel};

/// Learns from the histories `inputs`, writes `model.json` to `out`, and prints the limits.
pub fn run(inputs: &[PathBuf], out: &Path, options: &HistoryOptions) -> Result<()> {
    let out = Folder::claim(out, Results::History, &[MODEL_FILE], inputs)?;
    let devices = learn(Histories::open(inputs, options)?)?;
    let rows = devices
        .iter()
        .flat_map(|device| rows(&device.name, &device.levels.learned()));
    let table = TextTable::new(
        [
            "Device",
            "Wall",
            "IOPS",
            "Request (KiB)",
            "Reads",
            "Critical queue",
        ],
        rows,
    );
    out.write(MODEL_FILE, |file| {
        Ok(serde_json::to_writer(file, &LearnedModel::new(devices))?)
    })?;
    println!("{table}\nModel: {}", out.path(MODEL_FILE).display());
    Ok(())
}

/// One history for each device, however many files it is in.
fn learn(histories: Histories) -> Result<Vec<DeviceHistory>> {
    let (mut devices, mut positions) = (Vec::<DeviceHistory>::new(), Vec::new());
    histories.read(&mut |event| {
        match event {
            Event::Device(device) => {
                let known = devices.iter().position(|history| history.is_at(&device));
                let position = known.unwrap_or(devices.len());
                positions.push(position);
                if position == devices.len() {
                    let place = device.place().map(|(host, disk)| format!("{host}:{disk}"));
                    devices.push(DeviceHistory {
                        name: place.unwrap_or(device.name.to_owned()),
                        host: device.host.map(str::to_owned),
                        identity: device.identity.cloned(),
                        levels: Learner::default(),
                    });
                }
            }
            Event::Reading(reading) => {
                let learner = &mut devices[positions[reading.device]].levels;
                if reading.begins_run {
                    learner.start_afresh();
                }
                learner.add(&reading.activity);
            }
        }
        Ok(())
    })?;
    // As in a history, devices of one host go by their bare names.
    let hosts = devices
        .iter()
        .map(|device| Some(device.facts().place()?.0.to_owned()));
    if let Ok(Some(host)) = hosts.collect_vec().into_iter().all_equal_value() {
        for device in &mut devices {
            device.name.drain(..=host.len());
        }
    }
    Ok(devices)
}

/// A row for each mix at which a device was full or, if it never was, for its fastest reading.
fn rows(device: &str, learned: &Learned) -> Vec<Vec<String>> {
    let anchors = learned.walls.iter().flat_map(|walls| walls.anchors());
    let walls = anchors.map(|anchor| {
        (
            anchor.traffic,
            anchor.queueing.filter(|_| anchor.bound.is_wall()),
        )
    });
    let fastest = learned.peaks.first().filter(|_| learned.walls.is_none());
    let row = |(traffic, queueing): (ssdwall_kernel::Traffic, Option<ssdwall_limits::Queueing>)| {
        vec![
            device.to_owned(),
            Bound::of(queueing.is_some(), false).qualify(bandwidth(traffic.bytes_per_s())),
            significant(traffic.iops()),
            significant(traffic.request_bytes() / 1024.0),
            format!("{:.0}%", 100.0 * traffic.read_ratio()),
            queueing.map_or("-".into(), |queueing| significant(queueing.critical_queue)),
        ]
    };
    walls
        .chain(fastest.map(|&peak| (peak, None)))
        .map(row)
        .collect()
}
