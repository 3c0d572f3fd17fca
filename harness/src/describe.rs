//! A sweep in words and facts: for the terminal beforehand, and for the manifest.

use std::time::SystemTime;

use anyhow::Result;
use itertools::Itertools;
use ssdwall_dataset::{DriveIdentity, Manifest, Preconditioning, size_name};

use crate::plan::{LoadBy, Plan, Precondition};
use crate::precondition;
use crate::progress::duration_name;
use crate::safety::{Access, Target};
use crate::sweep::Sweep;
use crate::testbed::Setup;

const QUEUE_SETTINGS: [&str; 7] = [
    "scheduler",
    "nr_requests",
    "max_sectors_kb",
    "nomerges",
    "write_cache",
    "logical_block_size",
    "rotational",
];

/// The manifest of a sweep that is about to start.
pub(crate) fn manifest(plan: &Plan, target: &Target, name: Option<&str>) -> Result<Manifest> {
    let device = &target.device;
    let first_of = |names: &[&str]| names.iter().find_map(|name| device.disk_attribute(name));
    let sectors = device.attribute("size").and_then(|n| n.parse::<u64>().ok());
    let model = device.model();
    let drive = DriveIdentity {
        name: name.or(model.as_deref()).unwrap_or(&device.name).to_owned(),
        model,
        serial: device.serial(),
        firmware: first_of(&["device/firmware_rev", "device/rev"]),
        device: Some(device.name.clone()),
        capacity_bytes: sectors.map(|sectors| sectors * 512),
        disk_bytes: device.disk_bytes(),
    };
    let setting = |name: &&str| {
        let value = device.queue_setting(name)?;
        // The scheduler in use is the one in brackets.
        let chosen = value.split(['[', ']']).nth(1).unwrap_or(&value);
        Some(((*name).to_owned(), chosen.to_owned()))
    };
    let mut plan = serde_json::to_value(plan)?;
    plan["access"] = serde_json::to_value(target.access())?;
    plan["target"] = target.part()?.into();
    Ok(Manifest {
        drive,
        queue: QUEUE_SETTINGS.iter().filter_map(setting).collect(),
        host: Some(ssdwall_kernel::host_name()),
        kernel_version: Some(ssdwall_kernel::release()),
        started: Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
        plan,
        ..Manifest::default()
    })
}

/// What is about to happen, as names with their values.
pub(crate) fn announcement(
    sweep: &Sweep,
    target: &Target,
    setup: &Setup,
    drive: &DriveIdentity,
) -> Vec<(&'static str, String)> {
    let plan = sweep.plan;
    let (path, size) = (target.path.display(), size_name(target.bytes));
    let target_line = match target.access() {
        Access::Scratch => format!("a scratch file of {size} in {path}, removed afterwards"),
        Access::ReadOnly => {
            format!("{path} ({size}), only read: write workloads are left out without --destroy")
        }
        Access::Destroy => format!("{path} ({size}), whose contents will be DESTROYED"),
    };
    let names = [&drive.device, &drive.model, &drive.serial];
    let workloads = plan.workloads();
    let sizes = workloads
        .iter()
        .map(|w| size_name(w.block_bytes))
        .unique()
        .join(", ");
    let kinds = workloads.iter().map(|w| w.kind()).unique().join(", ");
    let curves = workloads.len();
    let plural = if curves == 1 { "" } else { "s" };
    let open_loop = match sweep.open_loop_points() {
        0 => String::new(),
        count => format!("; then {count} open-loop points a curve"),
    };
    let latency = match plan.latency.iter().join(", ").as_str() {
        "" => String::new(),
        targets => format!("; then the most IOPS inside {targets}"),
    };
    let (swept, before) = (sweep.seconds(), precondition::seconds(plan, setup));
    let mut duration = time_range([0, 1].map(|i| swept[i] + before[i]));
    if plan.precondition != Precondition::None {
        let what = match plan.precondition {
            Precondition::Steady => "fill the target and bring it to a steady state",
            _ => "fill the target",
        };
        duration += &format!(
            ", of which {} to {what}, by the drive's speed",
            time_range(before)
        );
    }
    let holds = match plan.hold_seconds {
        0.0 => "none, so a wall may be a burst".into(),
        seconds if plan.writes() => format!(
            "{} at the wall in each direction, or until that has used half the write limit",
            duration_name(seconds)
        ),
        seconds => format!("{} at the wall", duration_name(seconds)),
    };
    let by_points = if plan.writes() { plan.write_limit.0 } else { 0 };
    let written = by_points.saturating_add(precondition::most_written(plan, setup));
    vec![
        ("Target", target_line),
        ("Drive", names.into_iter().flatten().join(", ")),
        (
            "Plan",
            format!("{curves} curve{plural}: {kinds} at {sizes}"),
        ),
        ("Loads", loads(plan) + &open_loop + &latency),
        ("Hold", holds),
        ("Duration", duration),
        (
            "Writes",
            format!("at most {} ({written} bytes)", size_name(written)),
        ),
    ]
}

fn time_range(seconds: [f64; 2]) -> String {
    seconds.map(duration_name).iter().dedup().join(" to ")
}

fn loads(plan: &Plan) -> String {
    let by = match plan.load_by {
        LoadBy::Depth => "queue depth",
        LoadBy::Threads => "threads",
    };
    match plan.loads.iter().join(", ").as_str() {
        "" => format!("searched from 1 to {}, by {by}", plan.max_load),
        loads => format!("{loads}, by {by}"),
    }
}

/// The report's sentences on how the drive was measured. `blank_share` is of the target before.
pub(crate) fn notes(plan: &Plan, target: &Target, blank_share: f64) -> Vec<String> {
    let size = size_name(target.bytes);
    let mut notes = vec![
        match target.access() {
            Access::Scratch => format!("Measured with direct I/O on a scratch file of {size}."),
            Access::ReadOnly => format!("Measured with direct I/O on {size}, without writing."),
            Access::Destroy => format!("Measured with direct I/O on the whole target ({size})."),
        },
        format!(
            "Loads: {}. Each point dropped its first {} s, and was sampled every {} s.",
            loads(plan),
            plan.ramp_seconds,
            plan.sample_seconds
        ),
    ];
    // Real data has blank blocks too.
    if blank_share > 0.1 {
        notes.push(format!(
            "About {:.0}% of the target read as never-written space, which a drive answers for \
             without reading its flash: read speeds may be too high.",
            100.0 * blank_share
        ));
    }
    if target.device.disk_attribute("loop/backing_file").is_some() {
        notes.push("The target is a loop device, not a physical drive.".into());
    }
    notes
}

/// The report's sentence on what was written before the sweep.
pub(crate) fn preconditioning(done: &Preconditioning) -> String {
    let (rounds, written) = (done.rounds, size_name(done.written_bytes));
    match done {
        Preconditioning { fills: 0, .. } => "The drive was not preconditioned.".into(),
        Preconditioning { rounds: 0, .. } => format!("Preconditioning filled it once ({written})."),
        Preconditioning {
            covers_drive: false,
            ..
        } => {
            format!(
                "Preconditioning wrote {written}, to too little of the drive to bring it to a steady state."
            )
        }
        Preconditioning {
            is_steady: true, ..
        } => format!(
            "Preconditioning wrote {written}: a fill, and {rounds} rounds of random writes that reached a steady state."
        ),
        _ => format!(
            "Preconditioning wrote {written}: a fill, and {rounds} rounds of random writes whose speed had not settled."
        ),
    }
}
