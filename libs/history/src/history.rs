//! An open history, and the one way to read it.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_input::Source;
use tempfile::{NamedTempFile, TempPath};

use crate::prometheus::{QueryResults, Server};
use crate::reports::{Reading, Reports};
use crate::{json, sadf, text};

/// The most that is copied from a pipe: a year of five-minute readings from 500 disks.
const MAX_COPY_BYTES: u64 = 16 << 30;

/// The recorded statistics of any number of disks and hosts.
pub struct History {
    /// What messages call it. It holds no credentials.
    pub name: String,
    /// A short name, such as its file's without the extension.
    pub stem: String,
    parts: Vec<Part>,
    /// The hosts that its files name.
    hosts: BTreeSet<String>,
    /// Whether sar recorded it. sar keeps a file for each day, and those belong together.
    is_daily: bool,
}

/// How one of sysstat's programs wrote a file.
#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Text,
    Table,
    Json,
}

enum Part {
    /// It is opened when its turn comes, since there may be thousands.
    File {
        name: String,
        path: Box<dyn AsRef<Path> + Send>,
        syntax: Syntax,
    },
    Pipe(Source, Syntax),
    Results(QueryResults),
    Server(Server),
}

impl History {
    pub(crate) fn of_stream(source: Source, path: &Path, syntax: Syntax) -> Result<Self> {
        let (name, stem) = (source.name.clone(), ssdwall_input::stem(path));
        match source.stored_bytes {
            Some(_) => Self::of_file(name, stem, PathBuf::from(path), syntax),
            None => Ok(Self::new(name, stem, Part::Pipe(source, syntax))),
        }
    }

    pub(crate) fn of_sar(source: Source, path: &Path) -> Result<Self> {
        Self::of_stream(source, path, Syntax::Text).map(Self::daily)
    }

    /// sadf always comes to an end, so its pipe is kept, and then judged like a file.
    pub(crate) fn of_sadf(source: Source, path: &Path, syntax: Syntax) -> Result<Self> {
        let (name, stem) = (source.name.clone(), ssdwall_input::stem(path));
        match source.stored_bytes {
            Some(_) => Self::of_file(name, stem, PathBuf::from(path), syntax),
            None => Self::of_file(name, stem, copy(source)?, syntax),
        }
        .map(Self::daily)
    }

    pub(crate) fn of_binary(source: Source, path: &Path) -> Result<Self> {
        let (name, stem) = (source.name.clone(), ssdwall_input::stem(path));
        let table = sadf::export(&copy(source)?)?;
        Self::of_file(name, stem, table, Syntax::Table).map(Self::daily)
    }

    pub(crate) fn of_results(results: QueryResults, path: &Path) -> Self {
        let (name, stem) = (results.name.clone(), ssdwall_input::stem(path));
        Self::new(name, stem, Part::Results(results))
    }

    pub(crate) fn served(server: Server) -> Self {
        let name = server.name.clone();
        Self::new(name, "prometheus".to_owned(), Part::Server(server))
    }

    /// A first look through the file finds its hosts, on whose number the devices' names depend.
    fn of_file(
        name: String,
        stem: String,
        path: impl AsRef<Path> + Send + 'static,
        syntax: Syntax,
    ) -> Result<Self> {
        let source = Source::open(path.as_ref())?;
        let hosts = match syntax {
            Syntax::Text => text::hosts(source),
            Syntax::Table => sadf::hosts(source),
            Syntax::Json => json::hosts(source),
        }?;
        let file = Part::File {
            name: name.clone(),
            path: Box::new(path),
            syntax,
        };
        Ok(Self {
            hosts,
            ..Self::new(name, stem, file)
        })
    }

    fn new(name: String, stem: String, part: Part) -> Self {
        Self {
            name,
            stem,
            parts: vec![part],
            hosts: BTreeSet::new(),
            is_daily: false,
        }
    }

    fn daily(self) -> Self {
        // Any number of machines may be called that.
        let is_named = |host: &String| !host.starts_with("localhost");
        Self {
            is_daily: self.hosts.iter().any(is_named),
            ..self
        }
    }

    /// Adds a later one of sar's files.
    pub(crate) fn append(&mut self, later: Self) {
        self.parts.extend(later.parts);
        self.hosts.extend(later.hosts);
        (self.name, self.stem) = ("sar's files".to_owned(), "sar".to_owned());
    }

    /// The same histories, with all of sar's files as one, so that each disk has all of its days, and
    /// with stems that differ.
    pub fn join(histories: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut joined = Vec::<Self>::new();
        for history in histories {
            match joined
                .iter_mut()
                .find(|earlier| earlier.is_daily && history.is_daily)
            {
                Some(all) => all.append(history),
                None => joined.push(history),
            }
        }
        let stems = joined.iter().map(|history| history.stem.clone()).counts();
        for history in joined.iter_mut().filter(|history| stems[&history.stem] > 1) {
            history.stem.clone_from(&history.name);
        }
        joined
    }

    /// Whether it may still be growing.
    pub fn is_live(&self) -> bool {
        matches!(self.parts[..], [Part::Pipe(..)])
    }

    /// Passes each reading to `visit`. A log that breaks off within its last report is read up to there.
    pub fn read(self, mut visit: impl FnMut(Reading) -> Result<()>) -> Result<()> {
        let mut reports = Reports::new(&mut visit, self.hosts.len() > 1);
        for part in self.parts {
            let name = match &part {
                Part::File { name, .. } => name.clone(),
                _ => self.name.clone(),
            };
            let outcome = part.read(&mut reports).and_then(|()| reports.end_report());
            outcome.with_context(|| format!("cannot use {name}"))?;
        }
        reports
            .finish()
            .with_context(|| format!("cannot use {}", self.name))
    }
}

impl Part {
    fn read(self, reports: &mut Reports) -> Result<()> {
        let (source, syntax) = match self {
            Self::File {
                ref path, syntax, ..
            } => (Source::open((**path).as_ref())?, syntax),
            Self::Pipe(source, syntax) => (source, syntax),
            Self::Results(results) => return results.read_counters(reports),
            Self::Server(server) => return server.read_counters(reports),
        };
        reports.begin_run(None, None)?;
        match syntax {
            Syntax::Text => text::read(source, reports),
            Syntax::Table => sadf::read(source, reports),
            Syntax::Json => json::read(source, reports),
        }
    }
}

fn copy(source: Source) -> Result<TempPath> {
    let mut copy = NamedTempFile::new().context("cannot make a temporary file")?;
    let bytes = io::copy(&mut source.take(MAX_COPY_BYTES), &mut copy)?;
    ensure!(
        bytes < MAX_COPY_BYTES,
        "it is larger than the limit of 16 GiB"
    );
    Ok(copy.into_temp_path())
}
