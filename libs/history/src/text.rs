//! What iostat and sar print. Each line is known by its own look, so blank lines, prompts and notes do no harm.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::Result;

use crate::lines::each_line;
use crate::reports::Reports;
use crate::{iostat, sar};

/// The line with which both begin: `Linux 6.1.0 (db1)  01/02/27  _x86_64_  (2 CPU)`.
pub(crate) struct Banner<'a> {
    kernel: &'a str,
    host: &'a str,
    date: &'a str,
}

impl<'a> Banner<'a> {
    pub(crate) fn of(line: &'a str) -> Option<Self> {
        let (kernel, rest) = line
            .trim_ascii_start()
            .strip_prefix("Linux ")?
            .split_once('(')?;
        let (host, rest) = rest.split_once(')')?;
        let (kernel, date) = (kernel.trim(), rest.split('_').next()?.trim());
        let is_release = kernel.starts_with(|c: char| c.is_ascii_digit()) && !kernel.contains(' ');
        is_release.then_some(Self { kernel, host, date })
    }
}

pub(crate) fn hosts(log: impl Read) -> Result<BTreeSet<String>> {
    let mut hosts = BTreeSet::new();
    each_line(log, |line| {
        hosts.extend(Banner::of(line).map(|banner| banner.host.to_owned()));
        Ok(())
    })?;
    Ok(hosts)
}

pub(crate) fn read(log: impl Read, reports: &mut Reports) -> Result<()> {
    let (mut iostat, mut sar) = (iostat::Parser::default(), sar::Parser::default());
    each_line(log, |line| {
        if let Some(Banner { kernel, host, date }) = Banner::of(line) {
            (iostat, sar) = (iostat::Parser::default(), sar::Parser::new(date));
            return reports.begin_run(Some(host), Some(kernel));
        }
        // Until a header shows which program it is, both follow.
        if !iostat.has_begun() {
            sar.line(line, reports)?;
        }
        if !sar.has_begun() {
            iostat.line(line, reports)?;
        }
        Ok(())
    })
}
