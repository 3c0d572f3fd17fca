//! A drive's walls in the form that another system loads.

mod formula;
mod iocost;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use ssdwall_dataset::{Pattern, Workload};

use crate::drive::TestedDrive;
use formula::{Formula, Maxima, PAGE_BYTES};

/// A system that throttles or schedules I/O by a drive's figures.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum System {
    /// The lines for Linux's io.cost.model and io.cost.qos
    #[value(name = "io.cost", alias = "iocost")]
    IoCost,
    /// A hwdb file, from which systemd sets up io.cost
    Systemd,
    /// The io_properties.yaml of ScyllaDB and Redpanda
    Seastar,
    /// The settings of Ceph's mClock scheduler
    Ceph,
}

/// What an export needs that a dataset does not tell.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "export_options")]
pub struct Options {
    /// The disk that io.cost's lines are for: MAJ:MIN, or a device of this machine [default: the
    /// drive that was swept, if it is here]
    #[arg(long, value_name = "DEVICE", requires = "export")]
    pub device: Option<PathBuf>,
    /// Where the drive is mounted, for Seastar [default: /var/lib/scylla]
    #[arg(long, value_name = "DIR", requires = "export")]
    pub mountpoint: Option<String>,
}

/// An export.
#[derive(Debug)]
pub struct Export {
    /// What the system loads.
    pub text: String,
    /// For people: where to put it, and how far the system's formula is from the measured walls.
    pub notes: Vec<String>,
}

/// The walls of the one drive in `drives`, for `system`.
pub fn export(drives: &[TestedDrive], system: System, options: &Options) -> Result<Export> {
    let [drive] = drives else {
        let names = drives.iter().map(|drive| &drive.name).join(", ");
        bail!(
            "--export takes one drive, and the inputs hold {}: {names:.200}",
            drives.len()
        );
    };
    let mut walls = Walls {
        drive,
        lacking: Vec::new(),
    };
    let mut notes = Vec::new();
    let (text, formula) = match system {
        System::IoCost | System::Systemd => {
            let maxima = [100, 0].map(|reads| walls.maxima(reads, Pattern::Sequential));
            walls.ensure_whole()?;
            let text = match system {
                System::IoCost => {
                    iocost::lines(drive, maxima, options.device.as_deref(), &mut notes)?
                }
                _ => iocost::hwdb(drive, maxima, &mut notes)?,
            };
            (text, Formula::IoCost(maxima))
        }
        System::Seastar => {
            let maxima = [100, 0].map(|reads| walls.maxima(reads, Pattern::Random));
            walls.ensure_whole()?;
            (
                seastar(maxima, options, &mut notes)?,
                Formula::Seastar(maxima),
            )
        }
        System::Ceph => {
            let iops = walls.iops(Pattern::Random, 0);
            walls.ensure_whole()?;
            ceph(
                iops,
                Some(walls.bandwidth(0)).filter(|&rate| rate > 0.0),
                &mut notes,
            )
        }
    };
    notes.extend(drive.upper_bound_note());
    notes.extend(drive.dataset.manifest.gaps.iter().cloned());
    notes.push(formula.errors(drive));
    Ok(Export { text, notes })
}

/// Looks up the walls that a system needs, and remembers those that are not there.
struct Walls<'a> {
    drive: &'a TestedDrive,
    lacking: Vec<String>,
}

impl Walls<'_> {
    /// Smaller requests may be held back by the drive's IOPS, and not by its bandwidth.
    const LARGE_BYTES: u64 = 128 << 10;

    /// A system that does not tell the patterns apart takes `Random` for `sequential_iops` too.
    fn maxima(&mut self, read_percent: u8, sequential: Pattern) -> Maxima {
        Maxima {
            bytes_per_s: self.bandwidth(read_percent),
            sequential_iops: self.iops(sequential, read_percent),
            random_iops: self.iops(Pattern::Random, read_percent),
        }
    }

    fn iops(&mut self, pattern: Pattern, read_percent: u8) -> f64 {
        let workload = Workload {
            pattern,
            read_percent,
            block_bytes: PAGE_BYTES as u64,
        };
        self.highest(|other| other == workload, workload.to_string()) / PAGE_BYTES
    }

    fn bandwidth(&mut self, read_percent: u8) -> f64 {
        let least = Workload {
            pattern: Pattern::Sequential,
            read_percent,
            block_bytes: Self::LARGE_BYTES,
        };
        let is_large = |w: Workload| w.kind() == least.kind() && w.block_bytes >= least.block_bytes;
        self.highest(is_large, format!("{least} or more"))
    }

    fn highest(&mut self, is_wanted: impl Fn(Workload) -> bool, name: String) -> f64 {
        let mut curves = self.drive.curves.iter().filter(|c| is_wanted(c.workload));
        let walls = curves.clone().filter_map(|curve| curve.estimate.wall());
        walls
            .map(|wall| wall.value)
            .reduce(f64::max)
            .unwrap_or_else(|| {
                let why = curves
                    .next()
                    .map_or("not run".to_owned(), |c| c.estimate.status.to_string());
                self.lacking.push(format!("{name} ({why})"));
                0.0
            })
    }

    fn ensure_whole(&self) -> Result<()> {
        ensure!(
            self.lacking.is_empty(),
            "this export needs walls that {} lacks: {}. `ssd-harness --plan export` measures them all",
            self.drive.name,
            self.lacking.iter().unique().join(", ")
        );
        Ok(())
    }
}

fn seastar(
    [read, write]: [Maxima; 2],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<String> {
    let mountpoint = options.mountpoint.as_deref().unwrap_or("/var/lib/scylla");
    notes.push(format!(
        "Give this file to --io-properties-file. It is for the drive at {mountpoint}; --mountpoint names another place."
    ));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    // A JSON string is a YAML string too.
    let mountpoint = match mountpoint.starts_with('/') && mountpoint.chars().all(is_plain) {
        true => mountpoint.to_owned(),
        false => serde_json::to_string(mountpoint)?,
    };
    let figures = [
        ("read_iops", read.random_iops),
        ("read_bandwidth", read.bytes_per_s),
        ("write_iops", write.random_iops),
        ("write_bandwidth", write.bytes_per_s),
    ];
    let lines = figures.map(|(key, value)| format!("    {key}: {value:.0}\n"));
    Ok(format!(
        "disks:\n  - mountpoint: {mountpoint}\n{}",
        lines.concat()
    ))
}

fn ceph(iops: f64, bytes_per_s: Option<f64>, notes: &mut Vec<String>) -> (String, Formula) {
    /// What `osd_mclock_max_sequential_bandwidth_ssd` is unless it is set.
    const USUAL_BYTES_PER_S: f64 = (1200 << 20) as f64;
    notes.push(
        "Put this in ceph.conf, or set each value with `ceph config set osd.N`. These are the bare \
         drive's figures: an OSD writes each request more than once, and gives less. On a disk that \
         Ceph takes to be rotational, write _hdd for _ssd."
            .to_owned(),
    );
    let mut text = format!("[osd]\nosd_mclock_max_capacity_iops_ssd = {iops:.0}\n");
    text.extend(
        bytes_per_s.map(|rate| format!("osd_mclock_max_sequential_bandwidth_ssd = {rate:.0}\n")),
    );
    let bytes_per_s = bytes_per_s.unwrap_or(USUAL_BYTES_PER_S);
    (text, Formula::Ceph { iops, bytes_per_s })
}
