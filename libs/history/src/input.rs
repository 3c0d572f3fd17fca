//! Tells a history from any other input.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use memchr::memmem;
use ssdwall_input::Source;

use crate::history::{History, Syntax};
use crate::prometheus::{self, QueryOptions, QueryResults, Server};
use crate::{iostat, sadf, sar, text};

/// What an input turned out to be.
pub enum Input {
    /// Disks' statistics.
    History(History),
    /// Saved results of Prometheus queries for something other than node_exporter's disk counters.
    Queried(QueryResults),
    /// Neither. None of it has been used up.
    Other(Source),
}

/// Opens a file, standard input (`-`), sar's folder, or the Prometheus at a URL, to which the `options` apply.
pub fn open(path: &Path, options: &QueryOptions) -> Result<Input> {
    if prometheus::is_url(path) {
        return Ok(Input::History(History::served(Server::new(path, options)?)));
    }
    if let Some((first, later)) = daily_files(path).split_first() {
        let day = |file: &PathBuf| {
            History::of_binary(Source::open(file)?, path)
                .with_context(|| format!("cannot use {}", file.display()))
        };
        let mut all = day(first)?;
        for file in later {
            all.append(day(file)?);
        }
        return Ok(Input::History(all));
    }
    let mut source = Source::open(path)?;
    let kind = loop {
        match Kind::of(source.head()) {
            Some(kind) => break kind,
            None if source.extend_head()? => {}
            None => return Ok(Input::Other(source)),
        }
    };
    let name = source.name.clone();
    let input = match kind {
        Kind::Iostat(syntax) => History::of_stream(source, path, syntax).map(Input::History),
        Kind::Sar => History::of_sar(source, path).map(Input::History),
        Kind::Sadf(syntax) => History::of_sadf(source, path, syntax).map(Input::History),
        Kind::SadfFigures => Err(anyhow!(
            "sadf wrote one figure on each line. Have it write a table: `sadf -d FILE -- -d`"
        )),
        Kind::Binary => History::of_binary(source, path).map(Input::History),
        Kind::Results => {
            QueryResults::read(source, options).map(|results| match results.lacking().is_empty() {
                true => Input::History(History::of_results(results, path)),
                false => Input::Queried(results),
            })
        }
    };
    input.with_context(|| format!("cannot use {name}"))
}

/// Whether an input that begins with `head` is one of sysstat's or Prometheus's.
pub fn is_recorded(head: &[u8]) -> bool {
    Kind::of(head).is_some()
}

/// sar's binary files in `folder`, from the oldest. Their names may hold only the day of the month.
pub fn daily_files(folder: &Path) -> Vec<PathBuf> {
    let is_daily = |file: &PathBuf| {
        let name = ssdwall_input::stem(file);
        name.strip_prefix("sa")
            .is_some_and(|day| day.parse::<u32>().is_ok())
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(is_daily).collect();
    files.sort_by_cached_key(|file| {
        (
            file.metadata().and_then(|known| known.modified()).ok(),
            file.clone(),
        )
    });
    files
}

enum Kind {
    Iostat(Syntax),
    Sar,
    Sadf(Syntax),
    /// What sadf prints when it is given no format.
    SadfFigures,
    /// One of sar's own daily files.
    Binary,
    Results,
}

impl Kind {
    fn of(head: &[u8]) -> Option<Self> {
        if let [0x96, 0xd5, ..] | [0xd5, 0x96, ..] = head {
            return Some(Self::Binary);
        }
        let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
        if let [b'{' | b'[', ..] = head.trim_ascii_start() {
            if has("\"sysstat\"") && has("\"file-date\"") {
                return Some(Self::Sadf(Syntax::Json));
            } else if has("\"sysstat\"") && has("\"statistics\"") {
                return Some(Self::Iostat(Syntax::Json));
            } else if has("\"resultType\"") || has("\"errorType\"") || has("{\"metric\":") {
                return Some(Self::Results);
            }
        }
        let head = anstream::adapter::strip_bytes(head).into_vec();
        let mut has_banner = false;
        String::from_utf8_lossy(&head).lines().find_map(|line| {
            let words: Vec<_> = line.split_ascii_whitespace().collect();
            has_banner |= text::Banner::of(line).is_some();
            if iostat::is_heading(&words) {
                Some(Self::Iostat(Syntax::Text))
            } else if sar::is_disk_header(&words) || (has_banner && sar::is_any_header(&words)) {
                Some(Self::Sar)
            } else if let [_, _, _, _, "tps", _] = line.split('\t').collect::<Vec<_>>()[..] {
                Some(Self::SadfFigures)
            } else {
                sadf::separator(line).map(|_| Self::Sadf(Syntax::Table))
            }
        })
    }
}
