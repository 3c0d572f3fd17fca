//! Verdicts in Prometheus's text format, on a port or in a file.

use std::fmt::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::PoisonError;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};

use super::row::Line;
use super::server::{Latest, serve};
use super::verdict::State;

type Gauge = (&'static str, &'static str, fn(&Line) -> Option<f64>);

/// A gauge whose value is unknown is left out.
const GAUGES: [Gauge; 13] = [
    (
        "device_up",
        "Whether the device's counters could be read.",
        |line| Some(f64::from(line.activity.is_some())),
    ),
    (
        "saturated",
        "Whether the drive is saturated or stalled.",
        |line| line.verdict.state.is_saturated().map(f64::from),
    ),
    (
        "saturation_probability",
        "The probability of saturation in the last sample.",
        |line| line.verdict.probability,
    ),
    (
        "headroom_ratio",
        "The unused share of the wall for the mix now running.",
        |line| line.verdict.headroom.likely,
    ),
    (
        "headroom_low_ratio",
        "The least that the headroom may be.",
        |line| line.verdict.headroom.low,
    ),
    (
        "headroom_high_ratio",
        "The most that the headroom may be.",
        |line| line.verdict.headroom.high,
    ),
    (
        "latency_headroom_ratio",
        "The unused share of what the drive gives within its latency targets.",
        |line| line.verdict.latency_headroom,
    ),
    (
        "speed_ratio",
        "The share of its measured wall that the drive can give now.",
        |line| line.verdict.speed,
    ),
    (
        "requests_per_second",
        "Reads and writes completed.",
        |line| Some(line.activity?.statistics().iops),
    ),
    (
        "bytes_per_second",
        "Bandwidth, reads and writes together.",
        |line| Some(line.activity?.statistics().bytes_per_s),
    ),
    (
        "await_seconds",
        "The mean time that a request took.",
        |line| Some(line.activity?.statistics().await_ms / 1e3),
    ),
    (
        "queue_size",
        "The mean number of requests outstanding.",
        |line| line.queue_size(),
    ),
    (
        "busy_ratio",
        "The share of time with a request outstanding (%util).",
        |line| Some(line.activity?.statistics().util_percent / 100.0),
    ),
];

/// A bare port is one of the loopback address.
pub(super) fn address(text: &str) -> Result<SocketAddr> {
    match text
        .trim_start_matches("localhost")
        .trim_start_matches(':')
        .parse::<u16>()
    {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text
            .parse()
            .context("give a port (9839) or an IP address and port (0.0.0.0:9839)"),
    }
}

pub(super) struct Exporter<'a> {
    served: Option<Latest>,
    textfile: Option<&'a Path>,
}

impl<'a> Exporter<'a> {
    pub(super) fn start(address: Option<SocketAddr>, textfile: Option<&'a Path>) -> Result<Self> {
        if let Some(path) = textfile.filter(|path| path.exists()) {
            let is_ours = |text: String| text.is_empty() || text.starts_with("# HELP ssdwall_");
            ensure!(
                path.is_file() && ssdwall_input::read_text(path).is_ok_and(is_ours),
                "{} holds something other than ssdwall's metrics: choose another --textfile",
                path.display()
            );
        }
        Ok(Self {
            served: address.map(serve).transpose()?,
            textfile,
        })
    }

    pub(super) fn publish(&self, lines: &[Line], now: SystemTime) -> Result<()> {
        if self.served.is_none() && self.textfile.is_none() {
            return Ok(());
        }
        let text = exposition(lines, now)?;
        if let Some(path) = self.textfile {
            ssdwall_table::write_atomically(path, |out| Ok(out.write_all(text.as_bytes())?))?;
        }
        if let Some(served) = &self.served {
            *served.lock().unwrap_or_else(PoisonError::into_inner) = text;
        }
        Ok(())
    }
}

fn exposition(lines: &[Line], now: SystemTime) -> Result<String> {
    let mut text = String::new();
    let describe = |text: &mut String, name: &str, help: &str| {
        writeln!(
            text,
            "# HELP ssdwall_{name} {help}\n# TYPE ssdwall_{name} gauge"
        )
    };
    let device = |line: &Line| {
        line.device
            .replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n")
    };
    for (name, help, value) in GAUGES {
        describe(&mut text, name, help)?;
        for (line, value) in lines.iter().filter_map(|line| Some((line, value(line)?))) {
            writeln!(
                text,
                "ssdwall_{name}{{device=\"{}\"}} {value}",
                device(line)
            )?;
        }
    }
    describe(
        &mut text,
        "verdict",
        "1 for the drive's present state, 0 for the others.",
    )?;
    for (line, state) in itertools::iproduct!(lines, State::ALL) {
        let value = u8::from(line.verdict.state == state);
        writeln!(
            text,
            "ssdwall_verdict{{device=\"{}\",verdict=\"{state}\"}} {value}",
            device(line)
        )?;
    }
    describe(
        &mut text,
        "sample_timestamp_seconds",
        "When the last sample ended.",
    )?;
    writeln!(
        text,
        "ssdwall_sample_timestamp_seconds {}",
        now.duration_since(UNIX_EPOCH)?.as_secs()
    )?;
    Ok(text)
}
