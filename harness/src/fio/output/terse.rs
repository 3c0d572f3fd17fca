//! fio's terse output (`--minimal`), versions 2 to 5, as the documents that its JSON would have been.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::document::{Direction, Disk, Document, Entry, Format, Times};

/// A job's CPU use, and its distributions of depth and latency, stand between its rates and the disks.
const FIELDS_BEFORE_DISKS: usize = 5 + 7 + 22;
/// Jobs that ran side by side with the same options differ in latency by less than this share.
const CLONES_DIFFER: f64 = 0.25;
/// Interim reports come a second apart or more, and runs of one length differ by far less.
const LEAST_STATUS_MS: u64 = 500;

/// Whether `line` is the result of a job.
pub(super) fn is_result(line: &str) -> bool {
    matches!(line.split_once(';'), Some(("2" | "3" | "4" | "5", rest)) if rest.contains("%;"))
}

/// One job, or with `group_reporting` one group.
struct Line {
    version: String,
    entry: Entry,
    /// Every line of an invocation has the same counters.
    disk: Option<Disk>,
}

/// The document of each invocation. Nothing but the disk's counters shows where one ends, so it may
/// take `lines_per_run` to tell.
pub(super) fn documents(lines: &[&str], lines_per_run: Option<usize>) -> Result<Vec<Document>> {
    let results = (1..).zip(lines).filter(|(_, line)| is_result(line));
    let read = |(number, line): (usize, &&str)| {
        Line::parse(line).with_context(|| format!("line {number} is not a whole terse result"))
    };
    let all: Vec<Line> = results.map(read).try_collect()?;
    let mut results = Vec::new();
    for line in all {
        results.pop_if(|earlier| line.continues(earlier));
        results.push(line);
    }
    let lengths = match lines_per_run {
        Some(count) => {
            ensure!(
                results.len().is_multiple_of(count),
                "its {} results are no multiple of --lines-per-run {count}",
                results.len()
            );
            vec![count; results.len() / count]
        }
        None if results
            .iter()
            .tuple_windows()
            .any(|(a, b)| a.may_be_clone_of(b)) =>
        {
            bail!(
                "its lines could be jobs that ran together, or one run each: pass --lines-per-run"
            )
        }
        None => {
            let runs = results.chunk_by(|a, b| a.disk.is_some() && a.disk == b.disk);
            runs.map(<[Line]>::len).collect()
        }
    };
    let mut results = results.into_iter();
    let document = |length| {
        let lines = results.by_ref().take(length).collect_vec();
        Document {
            format: Format::Terse,
            version: lines[0].version.clone(),
            disk_util: lines[0].disk.iter().cloned().collect(),
            jobs: lines.into_iter().map(|line| line.entry).collect(),
            ..Document::default()
        }
    };
    Ok(lengths.into_iter().map(document).collect())
}

impl Line {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split(';').collect_vec();
        let (directions, width) = match fields[0] {
            "3" => (2, 41),
            "5" => (3, 47),
            _ => (3, 41),
        };
        if fields[0] == "2" {
            fields.insert(1, "");
        }
        let (head, rest) = fields.split_at_checked(5)?;
        let (rates, rest) = rest.split_at_checked(directions * width)?;
        let (usage, disks) = rest.split_at_checked(FIELDS_BEFORE_DISKS)?;
        let percent = |field: &str| field.strip_suffix('%')?.parse().ok();
        Some(Self {
            version: head[1].to_owned(),
            entry: Entry {
                jobname: head[2].to_owned(),
                groupid: head[3].parse().ok()?,
                error: head[4].parse().ok()?,
                read: direction(rates)?,
                write: direction(&rates[width..])?,
                usr_cpu: percent(usage[0])?,
                sys_cpu: percent(usage[1])?,
                ..Entry::default()
            },
            disk: disk(disks),
        })
    }

    /// Whether `earlier` was an interim report of the same run, as `--status-interval` prints them.
    fn continues(&self, earlier: &Self) -> bool {
        let (now, then) = (&self.entry, &earlier.entry);
        let runtime = |entry: &Entry| entry.read.runtime.max(entry.write.runtime);
        let slowest = |d: &Direction| d.lat.as_ref().map_or(0.0, |times| times.max);
        let pairs = [(&now.read, &then.read), (&now.write, &then.write)];
        (&now.jobname, now.groupid) == (&then.jobname, then.groupid)
            && pairs
                .iter()
                .all(|(now, then)| slowest(now) >= slowest(then))
            && match runtime(now).saturating_sub(runtime(then)) {
                0 => false,
                // The last report may follow an interim one at once.
                1..LEAST_STATUS_MS => pairs
                    .iter()
                    .all(|(now, then)| slowest(now) == slowest(then)),
                _ => pairs.iter().any(|(now, then)| now.io_bytes > then.io_bytes),
            }
    }

    fn may_be_clone_of(&self, other: &Self) -> bool {
        let (a, b) = (&self.entry, &other.entry);
        let is_near = |a: f64, b: f64| (a - b).abs() <= CLONES_DIFFER * a.max(b);
        let is_alike = |(a, b): (&Direction, &Direction)| {
            let mean = |d: &Direction| d.lat.as_ref().map_or(0.0, |times| times.mean);
            is_near(a.io_bytes as f64, b.io_bytes as f64) && is_near(mean(a), mean(b))
        };
        self.disk.is_none()
            && (&a.jobname, a.groupid) == (&b.jobname, b.groupid)
            && [(&a.read, &b.read), (&a.write, &b.write)]
                .into_iter()
                .all(is_alike)
    }
}

/// KiB, KiB/s, IOPS and milliseconds; then the latencies, in microseconds.
fn direction(fields: &[&str]) -> Option<Direction> {
    // Each has its minimum, maximum, mean and deviation.
    let times = |at: usize| {
        Some(Times {
            max: fields[at + 1].parse().ok()?,
            mean: fields[at + 2].parse().ok()?,
            ..Times::default()
        })
    };
    let percentile = fields[12..32].iter().map(|field| {
        let (percent, time) = field.split_once("%=")?;
        Some((percent.to_owned(), time.parse().ok()?))
    });
    Some(Direction {
        io_bytes: fields[0].parse().ok()?,
        iops: fields[2].parse().ok()?,
        runtime: fields[3].parse().ok()?,
        slat: Some(times(4)?),
        clat: Some(Times {
            percentile: percentile.collect::<Option<_>>()?,
            ..times(8)?
        }),
        lat: Some(times(32)?),
        ..Direction::default()
    })
}

/// The first disk, which is the target.
fn disk(fields: &[&str]) -> Option<Disk> {
    Some(Disk {
        util: fields.get(8)?.strip_suffix('%')?.parse().ok()?,
        name: fields[0].to_owned(),
        hostname: None,
        read_ios: fields[1].parse().ok()?,
        write_ios: fields[2].parse().ok()?,
        read_merges: fields[3].parse().ok()?,
        write_merges: fields[4].parse().ok()?,
        read_ticks: fields[5].parse().ok()?,
        write_ticks: fields[6].parse().ok()?,
    })
}
