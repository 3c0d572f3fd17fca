//! fio's default output, from version 2.0 on, as the document that its JSON would have been.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::document::{Direction, Disk, Document, Entry, Format, Times};

/// fio rounds its rates and totals by less than this share.
const ROUNDING: f64 = 0.01;

/// Whether `line` opens the result of a job.
pub(super) fn is_result(line: &str) -> bool {
    line.contains(": (groupid=") && line.contains("err=")
}

/// Whether `line` announces a job, which fio does before it starts any.
fn is_announcement(line: &str) -> bool {
    line.contains(": (g=") && line.contains("rw=")
}

/// The lines of each invocation. A report that a later one of the same job replaces is left out.
pub(super) fn invocations<'a>(lines: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut all = Vec::new();
    let mut current: Vec<&str> = Vec::new();
    let (mut has_started, mut has_ended) = (false, false);
    for &line in lines {
        let first_result = || current.iter().position(|line| is_result(line));
        if is_result(line) && has_ended {
            match first_result().filter(|&at| word(current[at], "pid=") == word(line, "pid=")) {
                Some(interim) => {
                    let report = current.split_off(interim);
                    current.extend(report.iter().filter(|line| line.starts_with("fio:")));
                }
                None => all.push(std::mem::take(&mut current)),
            }
            has_ended = false;
        } else if is_announcement(line) && has_started {
            all.push(std::mem::take(&mut current));
            (has_started, has_ended) = (false, false);
        }
        has_started |= line.starts_with("Starting ") && current.iter().any(|l| is_announcement(l));
        has_started |= is_result(line);
        has_ended |= line.starts_with("Run status group");
        current.push(line);
    }
    all.push(current);
    all
}

/// The document of one invocation.
pub(super) fn document(lines: &[&str]) -> Result<Document> {
    let summary = lines.iter().position(|l| l.starts_with("Run status group"));
    let summary = summary.context("not a whole fio result: it ends before `Run status group`")?;
    ensure!(
        !lines.iter().any(|line| line.starts_with("All clients:")),
        "the text of a client does not say which server ran each job: use --output-format=json"
    );
    let announced = lines.iter().filter(|line| is_announcement(line));
    let announced: Vec<_> = announced.map(|line| announcement(line)).try_collect()?;
    let jobs = lines[..summary].chunk_by(|_, next| !is_result(next));
    let jobs = jobs.filter(|job| is_result(job[0]));
    let version = lines.iter().find(|line| {
        let number = line.strip_prefix("fio-").or(line.strip_prefix("fio "));
        number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    });
    Ok(Document {
        format: Format::Text,
        version: version.map_or_default(|line| (*line).to_owned()),
        jobs: jobs.map(|job| entry(job, &announced)).try_collect()?,
        disk_util: lines[summary..].iter().filter_map(|l| disk(l)).collect(),
        ..Document::default()
    })
}

struct Announcement<'a> {
    name: &'a str,
    group: i64,
    options: Value,
}

/// `a: (g=0): rw=read, bs=(R) 4096B-4096B, (W) 4096B-4096B, (T) 4096B-4096B, ioengine=psync, iodepth=1`,
/// with `bs=4K-4K/4K-4K/4K-4K` in older versions.
fn announcement(line: &str) -> Result<Announcement<'_>> {
    let read = || {
        let (sizes, _) = line.split_once(" bs=")?.1.split_once("ioengine=")?;
        let ranges = sizes.split([',', '/', ' ']);
        let (reads, writes) = ranges.filter_map(|r| r.split_once('-')).next_tuple()?;
        let mut options = json!({
            "rw": word(line, "rw=")?,
            "bs": format!("{},{}", reads.0, writes.0),
            "ioengine": word(line, "ioengine=")?,
            "iodepth": word(line, "iodepth=")?,
        });
        if reads.0 != reads.1 || writes.0 != writes.1 {
            options["bsrange"] = json!(sizes);
        }
        Some(Announcement {
            name: line.split_once(": (g=")?.0,
            group: number(line, "(g=")? as i64,
            options,
        })
    };
    read().with_context(|| unreadable(line))
}

fn unreadable(line: &str) -> String {
    format!("cannot read fio's line `{line:.160}`")
}

/// The result of one job, or with `group_reporting` of one group.
fn entry(lines: &[&str], announced: &[Announcement]) -> Result<Entry> {
    let title = lines[0];
    let required = |key| number(title, key).with_context(|| unreadable(title));
    let (name, _) = title.split_once(": (groupid=").unwrap_or_default();
    let (group, jobs) = (required("(groupid=")? as i64, required("jobs=")?);
    let starting = |start| lines.iter().find(|line| line.starts_with(start));
    let cpu = |key| starting("cpu").and_then(|line| number(line, key));
    // `total=5237,2340,0,0`, or in older versions `total=r=5237/w=2340/d=0`.
    let issued = starting("issued").and_then(|line| line.split_once("total="));
    let issued = issued.map_or("", |(_, counts)| counts);
    let mut issued = (issued.split(|c: char| !c.is_ascii_digit())).flat_map(str::parse::<u64>);

    let in_group = || announced.iter().filter(|job| job.group == group);
    let own = in_group().find(|job| job.name.ends_with(name));
    let mut options = own.map(|job| job.options.clone());
    // Otherwise the group holds unlike jobs, and how many of each is not known.
    if in_group().map(|job| &job.options).all_equal()
        && let Some(options) = &mut options
    {
        options["numjobs"] = json!(jobs.to_string());
    }
    let block_bytes = |index: usize| {
        let sizes = own?.options["bs"].as_str()?;
        ssdwall_input::units::parse_size(sizes.split(',').nth(index)?).ok()
    };
    let read = direction(lines, "read", issued.next(), block_bytes(0))?;
    let write = direction(lines, "write", issued.next(), block_bytes(1))?;
    let mixed = direction(lines, "mixed", None, None)?;
    let runtime_ms = read.runtime.max(write.runtime).max(mixed.runtime);
    Ok(Entry {
        jobname: name.to_owned(),
        groupid: group,
        error: required("err=")? as i64,
        options,
        job_runtime: Some((jobs * runtime_ms as f64) as u64),
        read,
        write,
        mixed: Some(mixed),
        usr_cpu: cpu("usr=").unwrap_or(0.0),
        sys_cpu: cpu("sys=").unwrap_or(0.0),
        ..Entry::default()
    })
}

/// The direction whose figures `line` opens, if it does.
fn opened_direction(line: &str) -> Option<&str> {
    let (name, figures) = line.split_once(':')?;
    (figures.contains("IOPS=") || figures.contains("iops=")).then_some(name.trim_end())
}

/// Its first line is `read: IOPS=10.0k, BW=39.1MiB/s (41.0MB/s)(391MiB/10000msec)`, or in older
/// versions `read : io=784996KB, bw=133662KB/s, iops=33415, runt=  5873msec`.
fn direction(
    job: &[&str],
    name: &str,
    issued: Option<u64>,
    block_bytes: Option<u64>,
) -> Result<Direction> {
    let mut directions = job.chunk_by(|_, next| opened_direction(next).is_none());
    let Some(lines) = directions.find(|lines| opened_direction(lines[0]) == Some(name)) else {
        return Ok(Direction::default());
    };
    let title = lines[0];
    let totals = || match number(title, "IOPS=") {
        Some(iops) => {
            let (bytes, runtime) = title.rsplit_once('(')?.1.split_once('/')?;
            Some((iops, amount(bytes, 1e3)?, amount(runtime, 1e3)?))
        }
        None => Some((
            number(title, "iops=")?,
            amount(word(title, "io=")?, 1024.0)?,
            number(title, "runt=")?,
        )),
    };
    let (iops, bytes, runtime_ms) = totals().with_context(|| unreadable(title))?;
    // The count of requests is exact, but some versions include the ramp in it.
    let is_near = |exact: f64, rounded: f64| (exact / rounded - 1.0).abs() < ROUNDING;
    let counted_bytes = issued
        .zip(block_bytes)
        .map(|(n, size)| n as f64 * size as f64);
    let counted_bytes = counted_bytes.filter(|&counted| is_near(counted, bytes));
    let by_size = block_bytes.map(|size| bytes / size as f64);
    let by_rate = (iops * runtime_ms / 1e3).max(1.0);
    let agrees = |ios: &f64| is_near(*ios, by_rate) || (ios - by_rate).abs() < runtime_ms / 1e3;
    let ios = (counted_bytes.and(issued).map(|n| n as f64).or(by_size)).filter(agrees);
    Ok(Direction {
        io_bytes: counted_bytes.unwrap_or(bytes) as u64,
        runtime: runtime_ms as u64,
        total_ios: Some(ios.unwrap_or(by_rate).round() as u64),
        slat_ns: Some(times(lines, "slat")),
        clat_ns: Some(times(lines, "clat")),
        lat_ns: Some(times(lines, "lat")),
        ..Direction::default()
    })
}

/// One kind of latency, in nanoseconds. fio chooses a unit for each line.
fn times(lines: &[&str], kind: &str) -> Times {
    let with_unit = |heading: String, mark: &str| {
        let is_heading = |line: &&str| line.starts_with(&heading) && line.contains(mark);
        let at = lines.iter().position(is_heading)?;
        let units = [("nsec", 1.0), ("usec", 1e3), ("msec", 1e6)];
        let (_, ns) = units.iter().find(|(unit, _)| lines[at].contains(unit))?;
        Some((at, *ns))
    };
    let mut times = Times::default();
    if let Some((at, ns)) = with_unit(format!("{kind} ("), "avg=") {
        times.mean = ns * number(lines[at], "avg=").unwrap_or(0.0);
        times.max = ns * number(lines[at], "max=").unwrap_or(0.0);
    }
    if let Some((at, ns)) = with_unit(format!("{kind} percentiles"), ":") {
        let rows = lines[at + 1..].iter().map_while(|l| l.strip_prefix('|'));
        let cells = rows.flat_map(|row| row.split(',')).filter_map(|cell| {
            let (percent, time) = cell.split_once("th=[")?;
            Some((percent.trim().to_owned(), ns * amount(time.trim(), 1e3)?))
        });
        times.percentile = cells.collect();
    }
    times
}

/// `vda: ios=10834/4725, merge=0/1, ticks=501/219, in_queue=723, util=19.32%`
fn disk(line: &str) -> Option<Disk> {
    let pair = |key| -> Option<(i128, i128)> {
        let counts = word(line, key)?.split('/');
        counts.flat_map(str::parse).collect_tuple()
    };
    let (ios, merges, ticks) = (pair("ios=")?, pair("merge=")?, pair("ticks=")?);
    Some(Disk {
        name: line.split_once(':')?.0.to_owned(),
        hostname: None,
        read_ios: ios.0.try_into().ok()?,
        write_ios: ios.1.try_into().ok()?,
        read_merges: merges.0.try_into().ok()?,
        write_merges: merges.1.try_into().ok()?,
        read_ticks: ticks.0,
        write_ticks: ticks.1,
        util: number(line, "util=")?,
    })
}

/// What follows the first `key` in `line`.
fn word<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let rest = line.split_once(key)?.1.trim_start();
    rest.split([' ', ',', ':', ')']).next()
}

fn number(line: &str, key: &str) -> Option<f64> {
    amount(word(line, key)?, 1e3)
}

/// `17.4k`, `391MiB` or `10000msec` without its prefix, which is a power of `step` unless it has an `i`.
fn amount(text: &str, step: f64) -> Option<f64> {
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, unit) = text.split_at(digits.unwrap_or(text.len()));
    let power = match unit.chars().next() {
        Some('k' | 'K') => 1,
        Some('M') => 2,
        Some('G') => 3,
        Some('T') => 4,
        _ => 0,
    };
    let step = if unit.contains('i') { 1024.0 } else { step };
    Some(number.parse::<f64>().ok()? * step.powi(power))
}
