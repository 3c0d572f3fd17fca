//! What fio reports: its JSON, from version 2.1 on, and for import its text and terse output too.

mod document;
mod latency;
mod terse;
#[cfg(test)]
mod tests;
mod text;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

pub use document::{Disk, Format, Options};
use document::{Document, Entry};
pub use latency::Latency;

/// What one invocation of fio reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// The form that it came in.
    pub format: Format,
    /// fio's version: `fio-3.33`.
    pub version: String,
    /// When the report was made, in milliseconds since 1970.
    pub timestamp_ms: Option<u64>,
    /// fio's messages: the lines of text around the result.
    pub diagnostics: Vec<String>,
    /// One result for each reporting group of each host. Never empty.
    pub groups: Vec<Group>,
    /// The kernel's counters over the whole invocation, ramp time included.
    pub disks: Vec<Disk>,
}

/// The jobs of one reporting group, summed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    /// The name of its first job.
    pub name: String,
    /// The server that ran it, in client/server mode.
    pub host: Option<String>,
    /// The options of each job that fio listed, global ones included. Empty where it recorded none.
    pub options: Vec<Options>,
    /// How many jobs ran.
    pub jobs: u32,
    /// The first error number of a job, or 0.
    pub error: i64,
    /// Bytes read.
    pub read_bytes: u64,
    /// Bytes written.
    pub written_bytes: u64,
    /// Reads and writes issued.
    pub ios: u64,
    /// The reads among them.
    pub read_ios: u64,
    /// How long the longest job ran, after its ramp.
    pub runtime: Duration,
    /// Whole seconds from the start of fio to the report, from fio 2.2 on.
    pub elapsed_s: Option<u64>,
    /// The latency of its requests.
    pub latency: Latency,
    /// The CPU use of one job, in percent of a core: the busiest, where fio lists each.
    pub cpu_percent: f64,
}

/// Parses the output of one invocation. Interim reports (`--status-interval`) are passed over.
pub fn parse(text: &str) -> Result<Output> {
    parse_all(text)?.pop().context("fio wrote no JSON")
}

/// Parses the invocations in a saved file, whatever its format. Terse output may need
/// `lines_per_run` to tell them apart.
pub fn parse_saved(saved: &str, lines_per_run: Option<usize>) -> Result<Vec<Result<Output>>> {
    if saved.contains("\"fio version\"") {
        return Ok(parse_all(saved)?.into_iter().map(Ok).collect());
    }
    // fio's progress line ends in a bare carriage return.
    let lines = saved.lines().flat_map(|line| line.split('\r'));
    let lines = lines.map(str::trim).collect_vec();
    let messages = |lines: &[&str]| {
        let messages = lines
            .iter()
            .filter_map(|line| line.get(line.find("fio: ")?..));
        messages.map(str::to_owned).collect_vec()
    };
    if lines.iter().any(|line| text::is_result(line)) {
        let output = |lines: &Vec<&str>| Output::new(text::document(lines)?, messages(lines));
        return Ok(text::invocations(&lines).iter().map(output).collect());
    }
    // A message comes before the results of the invocation that it is about.
    let mut leads = lines.split(|line| terse::is_result(line));
    let output = |document: Document| {
        let leads = leads.by_ref().take(document.jobs.len());
        Output::new(document, leads.flat_map(messages).collect())
    };
    let outputs = terse::documents(&lines, lines_per_run)?.into_iter();
    let outputs = outputs.map(output).collect_vec();
    match lines.iter().find(|line| !line.is_empty()) {
        _ if !outputs.is_empty() => Ok(outputs),
        Some(line) => bail!("no fio result, only text that begins `{line:.80}`"),
        None => bail!("no fio result: it is empty"),
    }
}

/// Parses the JSON of one or more invocations that were appended to one another.
fn parse_all(text: &str) -> Result<Vec<Output>> {
    let mut outputs: Vec<Output> = Vec::new();
    let mut rest = text;
    while let Some(start) = document_start(rest) {
        let mut stream = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
        let document = stream.next().context("fio wrote no JSON")?;
        let document = document.context("not a whole fio result in JSON")?;
        let mut output = Output::new(document, lines(&rest[..start]).collect())?;
        if let Some(interim) = outputs.pop_if(|earlier| output.continues(earlier)) {
            output.diagnostics.splice(..0, interim.diagnostics);
        }
        outputs.push(output);
        rest = &rest[start + stream.byte_offset()..];
    }
    match (outputs.last_mut(), lines(rest).next()) {
        (Some(last), _) => last.diagnostics.extend(lines(rest)),
        (None, Some(line)) => bail!("no fio JSON, only text that begins `{line:.80}`"),
        (None, None) => bail!("no fio JSON: it is empty"),
    }
    Ok(outputs)
}

/// Where the next JSON object begins. fio prints its messages to the same stream.
fn document_start(text: &str) -> Option<usize> {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    braces.find(|at| text[at + 1..].trim_start().starts_with('"'))
}

fn lines(text: &str) -> impl Iterator<Item = String> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty()).map(str::to_owned)
}

impl Output {
    fn new(mut document: Document, diagnostics: Vec<String>) -> Result<Self> {
        document.assign_unified()?;
        // The client's own total would count every byte twice.
        let entries = document.jobs.iter().filter(|e| e.jobname != "All clients");
        let groups: Vec<Group> = entries
            .into_group_map_by(|entry| (entry.groupid, &entry.hostname))
            .into_iter()
            .sorted_by_key(|(key, _)| *key)
            .map(|(_, entries)| Group::new(&entries, &document))
            .try_collect()?;
        if groups.is_empty() {
            bail!("fio's result lists no jobs");
        }
        Ok(Self {
            format: document.format,
            version: document.version,
            timestamp_ms: document.timestamp_ms,
            diagnostics,
            groups,
            disks: document.disk_util,
        })
    }

    /// Whether this run was already under way when `earlier` was reported.
    fn continues(&self, earlier: &Self) -> bool {
        let names = |output: &Self| output.groups.iter().map(|g| g.name.clone()).collect_vec();
        let ran: Duration = self.groups.iter().map(|group| group.runtime).sum();
        let overlaps = match (earlier.timestamp_ms, self.timestamp_ms) {
            (Some(then), Some(now)) => then <= now && Duration::from_millis(now - then) < ran,
            _ => true,
        };
        overlaps && names(self) == names(earlier)
    }

    /// Why the run cannot be trusted, if fio says so. It reports error 0 after a signal, a crashed
    /// job and some failures to start, so the text and the I/O count are checked too.
    pub fn failure(&self) -> Option<String> {
        const ALARMS: [&str; 4] = ["terminating on signal", "got signal", "err=", "io_u error"];
        let is_alarm =
            |line: &&String| line.starts_with("fio:") && ALARMS.iter().any(|a| line.contains(a));
        if let Some(line) = self.diagnostics.iter().find(is_alarm) {
            return Some(format!("{line:.200}"));
        }
        self.groups.iter().find_map(|group| match group {
            Group {
                error: 0, ios: 0, ..
            } => Some(format!("job `{}` did no I/O", group.name)),
            Group { error: 0, .. } => None,
            Group { error, name, .. } => Some(format!("job `{name}` failed with error {error}")),
        })
    }
}

impl Group {
    fn new(entries: &[&Entry], document: &Document) -> Result<Self> {
        let first = entries[0];
        let directions = || entries.iter().flat_map(|entry| [&entry.read, &entry.write]);
        let runtime_ms = directions().map(|d| d.runtime).max().unwrap_or(0);
        let unit = document.io_bytes_unit();
        let total = |count: fn(&Entry) -> u64| {
            let counts = entries.iter().map(|entry| count(entry));
            counts.fold(0, u64::saturating_add)
        };
        let options = entries.iter().filter_map(|e| document.options_of(e));
        let options = options.collect_vec();
        let jobs = match entries {
            [summed] => summed.summed_jobs(options.first(), runtime_ms),
            listed => listed.len() as u32,
        };
        let cpu_percents = entries.iter().map(|entry| entry.usr_cpu + entry.sys_cpu);
        Ok(Self {
            name: first.jobname.clone(),
            host: first.hostname.clone(),
            options,
            jobs,
            error: (entries.iter().map(|e| e.error).find(|&e| e != 0)).unwrap_or(0),
            read_bytes: total(|entry| entry.read.io_bytes).saturating_mul(unit),
            written_bytes: total(|entry| entry.write.io_bytes).saturating_mul(unit),
            ios: total(|entry| entry.read.ios().saturating_add(entry.write.ios())),
            read_ios: total(|entry| entry.read.ios()),
            runtime: Duration::from_millis(runtime_ms),
            elapsed_s: entries.iter().filter_map(|entry| entry.elapsed).max(),
            latency: Latency::of(entries)
                .with_context(|| format!("fio's result for job `{}`", first.jobname))?,
            cpu_percent: cpu_percents.fold(0.0, f64::max),
        })
    }

    /// Bandwidth, reads and writes together.
    pub fn bytes_per_s(&self) -> f64 {
        self.per_s(self.read_bytes as f64 + self.written_bytes as f64)
    }

    /// Requests per second.
    pub fn iops(&self) -> f64 {
        self.per_s(self.ios as f64)
    }

    fn per_s(&self, total: f64) -> f64 {
        total / self.runtime.as_secs_f64().max(0.001)
    }
}
