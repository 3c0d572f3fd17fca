//! From one group of fio jobs to a point and its sample.

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use ssdwall_dataset::{Finding, Point};
use ssdwall_kernel::Interval;

use super::blocking::Submission;
use super::job::{self, Job};
use super::unrecorded::Stated;
use crate::audit::BUSY_CORE_PERCENT;
use crate::fio::output::{Disk, Format, Group, Output};

/// The smallest pieces that a device splits a request into, as a rule.
const SPLIT_BYTES: f64 = 65_536.0;
/// The kernel's counts of milliseconds have 32 bits.
const TICKS_WRAP: i128 = 1 << 32;

/// One run, not yet numbered.
pub(super) struct Imported {
    pub point: Point,
    /// The kernel's counters, if they are usable.
    pub interval: Option<Interval>,
    pub submission: Submission,
    pub format: Format,
    pub fio_version: String,
    pub host: Option<String>,
    pub device: Option<String>,
    timestamp_ms: Option<u64>,
    job_name: String,
}

impl Imported {
    /// What only a copy of the same run has too.
    pub(super) fn identity(&self) -> impl std::hash::Hash + Eq + use<> {
        let Point {
            workload,
            load,
            jobs,
            bytes_per_s,
            latency_mean_ms,
            ..
        } = self.point;
        let run = (self.timestamp_ms, self.host.clone(), self.job_name.clone());
        let figures = [Some(bytes_per_s), latency_mean_ms].map(|figure| figure.map(f64::to_bits));
        (run, workload, load, jobs, figures)
    }
}

/// A point for each group of `output`, or the reason why there is none.
pub(super) fn from_output(mut output: Output, stated: &mut Stated) -> Vec<Result<Imported>> {
    // Failed runs too have their places in the flags' lists.
    let complete = |group: &mut Group| stated.complete(group, output.format);
    let completions = output.groups.iter_mut().map(complete).collect_vec();
    if let Some(failure) = output.failure() {
        return vec![Err(anyhow!(
            "the run failed or was interrupted ({failure})"
        ))];
    }
    let import = |(group, completion): (&Group, Result<()>)| {
        let imported = completion.and_then(|()| import(&output, group, stated));
        imported.with_context(|| format!("job `{}`", group.name))
    };
    output.groups.iter().zip(completions).map(import).collect()
}

fn import(output: &Output, group: &Group, stated: &Stated) -> Result<Imported> {
    let neighbours = output
        .groups
        .iter()
        .filter(|g| g.host == group.host)
        .collect_vec();
    let summed_s: f64 = neighbours.iter().map(|g| g.runtime.as_secs_f64()).sum();
    let took_s = neighbours.iter().filter_map(|g| g.elapsed_s).max();
    ensure!(
        neighbours.len() == 1 || took_s.is_none_or(|took| summed_s <= took as f64 + 0.5),
        "other groups ran at the same time (no stonewall)"
    );
    let jobs = job::jobs(group, &output.version)?;
    let mut point = point(group, &jobs)?;
    let is_json = output.format == Format::Json;
    if !is_json {
        stated.allow_for_rate(&mut point, group)?;
    }
    // The counters span the whole invocation, and the target is listed before the disks under it.
    let disk = output.disks.iter().find(|disk| disk.hostname == group.host);
    let own_disk = disk.filter(|_| neighbours.len() == 1);
    let seconds = point.seconds + jobs[0].ramp_s;
    let seen_requests = |disk: &Disk| -> f64 {
        let counts = [
            disk.read_ios,
            disk.write_ios,
            disk.read_merges,
            disk.write_merges,
        ];
        counts.iter().map(|&count| count as f64).sum()
    };
    let seen_share = own_disk.map(|disk| seen_requests(disk) / (point.iops * seconds));
    let pieces = (point.workload.block_bytes as f64 / SPLIT_BYTES).max(1.0);
    let matches_fio = seen_share.is_some_and(|share| (0.8..1.25 * pieces).contains(&share));
    // On a device, counters that stand still are the kernel's fault; under a file, they mean holes.
    let read_holes = jobs[0].is_on_file && seen_share.is_some_and(|share| share < 0.1);
    // Only JSON records `direct`.
    let all_requests: f64 = neighbours.iter().map(|g| g.ios as f64).sum();
    let looks_cached = disk.is_some_and(|disk| seen_requests(disk) < 0.5 * all_requests);
    let was_cached = match is_json {
        true => jobs[0].is_buffered && !matches_fio,
        false => looks_cached && !stated.flags.direct,
    };
    if read_holes || was_cached {
        point.findings.push(Finding::BytesMissing);
    }
    let interval = (own_disk.filter(|_| matches_fio))
        .and_then(|disk| interval(disk, group, seconds, f64::from(point.load) * pieces));
    Ok(Imported {
        submission: match point.is_open_loop() {
            true => Submission::Unknown,
            false => Submission::of(group, jobs[0].depth, interval.as_ref()),
        },
        interval,
        format: output.format,
        point,
        fio_version: output.version.clone(),
        host: group.host.clone(),
        device: disk.map(|disk| disk.name.clone()),
        timestamp_ms: output.timestamp_ms,
        job_name: group.name.clone(),
    })
}

/// A rate-limited run with this many requests always outstanding was held back by the drive.
const LEAST_BACKLOG: u32 = 16;

fn point(group: &Group, jobs: &[Job]) -> Result<Point> {
    let (first, seconds) = (jobs[0], group.runtime.as_secs_f64());
    let workload = first.workload;
    // `group_reporting` echoes the options of the first job alone, so the results must agree too.
    let bytes = group.read_bytes as f64 + group.written_bytes as f64;
    let size_ratio = bytes / group.ios as f64 / workload.block_bytes as f64;
    let read_gap = group.read_bytes as f64 / bytes - f64::from(workload.read_percent) / 100.0;
    let as_typed =
        (0.75..1.5).contains(&size_ratio) && read_gap.abs() < 0.1 + (group.ios as f64).powf(-0.5);
    ensure!(
        as_typed && jobs.iter().all(|job| job.workload == workload),
        "its jobs did not all run {workload}"
    );
    let planned_s = first.duration_s.unwrap_or(0.0);
    ensure!(
        seconds >= 0.9 * planned_s,
        "it stopped after {seconds} of {planned_s} s"
    );

    let clones = group.jobs / jobs.len() as u32;
    let depth = jobs
        .iter()
        .map(|job| job.depth)
        .fold(0, u32::saturating_add);
    let has_unlisted_jobs = jobs.len() == 1 && group.jobs > first.clones;
    let fits_depth = |measured: f64| (0.8..1.2).contains(&(measured / f64::from(depth)));
    ensure!(
        !has_unlisted_jobs || job::measured_depth(group).is_none_or(fits_depth),
        "group_reporting hides jobs of another depth"
    );
    let offered: Option<f64> = jobs.iter().map(|job| job.bytes_per_s).sum();
    let offered = offered.map(|rate| rate * f64::from(clones));
    let is_short = offered.is_some_and(|rate| group.bytes_per_s() < 0.9 * rate);
    // At a depth of a few, the depth may have held the rate back as well as the drive.
    let outstanding = job::measured_depth(group).map(|each| each * f64::from(group.jobs));
    let load = depth.saturating_mul(clones);
    let is_queue_full = load >= LEAST_BACKLOG && outstanding >= Some(0.9 * f64::from(load));
    let findings = [
        (
            Finding::HostLimited,
            group.cpu_percent >= BUSY_CORE_PERCENT && !first.is_polled,
        ),
        (Finding::FellBehind, is_short && is_queue_full),
        (Finding::RateNotReached, is_short && !is_queue_full),
    ];
    let mut point = Point {
        workload,
        load,
        jobs: group.jobs,
        offered_bytes_per_s: offered,
        bytes_per_s: group.bytes_per_s(),
        iops: group.iops(),
        seconds,
        cpu_percent: Some(group.cpu_percent),
        written_bytes: group.written_bytes,
        findings: findings
            .into_iter()
            .filter_map(|(finding, holds)| holds.then_some(finding))
            .collect(),
        ..Point::default()
    };
    group.latency.store_in(&mut point);
    Ok(point)
}

/// The counters over `seconds`, which include the ramp, unless their times cannot be right.
fn interval(disk: &Disk, group: &Group, seconds: f64, longest_queue: f64) -> Option<Interval> {
    // fio before 3.36 subtracts across a wrap as if there were none.
    let [read_ms, write_ms] =
        [disk.read_ticks, disk.write_ticks].map(|ms| ms.rem_euclid(TICKS_WRAP) as u64);
    let most_ms = 1.1 * longest_queue * seconds * 1e3;
    // md keeps no times; and in a long, deep run they may have wrapped more than once.
    let is_timed = disk.util > 0.0 && (1.0..=most_ms).contains(&((read_ms + write_ms) as f64));
    // The ramp is taken to have run at the measured rate, as the count of requests bore out.
    let sectors =
        |bytes: u64| (bytes as f64 * seconds / group.runtime.as_secs_f64() / 512.0) as u64;
    (is_timed && most_ms < TICKS_WRAP as f64).then(|| Interval {
        seconds,
        reads: disk.read_ios,
        read_merges: disk.read_merges,
        read_sectors: sectors(group.read_bytes),
        read_ms,
        writes: disk.write_ios,
        write_merges: disk.write_merges,
        write_sectors: sectors(group.written_bytes),
        write_ms,
        busy_ms: (disk.util * seconds * 10.0).round() as u64,
        weighted_ms: read_ms + write_ms,
        ..Interval::default()
    })
}
