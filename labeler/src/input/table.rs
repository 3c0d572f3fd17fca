//! A plain table of load and bandwidth, as saved from a spreadsheet.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_dataset::{Dataset, Pattern, Point};
use ssdwall_input::units;
use ssdwall_table::{Row, Table};

use super::columns::{Columns, Rate, Role, Unit, role};
use super::description::Description;

/// Far more than a lab measures: 100 drives with 100 curves of 100 points.
const MAX_ROWS: usize = 1_000_000;
const MAX_CURVES: usize = 20_000;
const MAX_LOAD: f64 = 16_777_216.0;

/// One dataset, without samples, for each drive that the table names. The name may be empty.
pub(super) fn read(path: &Path) -> Result<Vec<Dataset>> {
    let table = Table::open(path, |keys| keys.iter().filter_map(|key| role(key)).count())?;
    let source = path.display().to_string();
    let columns = Columns::new(table.columns()).context(source.clone())?;
    for (at, _) in &columns.rates {
        units::refuse_ambiguous(table.heading(*at)).context(source.clone())?;
    }
    let (mut reader, keys) = (Reader::default(), table.columns());
    for (count, row) in table.rows().enumerate() {
        ensure!(
            count < MAX_ROWS,
            "{source}: more than the limit of {MAX_ROWS} rows"
        );
        let row = &row?;
        if !row.is_summary() {
            let added = reader.add(&Cells { row, keys }, &columns);
            added.with_context(|| row.place())?;
        }
    }
    let Reader { points, notes, .. } = reader;
    let curves = points
        .iter()
        .unique_by(|(name, p)| (name, p.workload))
        .count();
    ensure!(
        curves > 0,
        "{source}: there are no results under the headings"
    );
    ensure!(
        curves <= MAX_CURVES,
        "{source}: more than the limit of {MAX_CURVES} curves"
    );
    let names = points
        .iter()
        .map(|(name, _)| name)
        .unique()
        .cloned()
        .collect_vec();
    let mut points = points.into_iter().into_group_map();
    let dataset = |name: String| {
        let mut dataset = Dataset::default();
        dataset
            .points
            .extend(points.remove(&name).unwrap_or_default());
        let lone =
            (dataset.points.len() == 1).then_some("This name has only one row. Is it misspelt?");
        dataset.manifest.gaps = lone.iter().chain(&notes).map(|&note| note.into()).collect();
        dataset.manifest.drive.name = name;
        dataset
    };
    Ok(names.into_iter().map(dataset).collect())
}

#[derive(Default)]
struct Reader {
    /// Each with the name of its drive.
    points: Vec<(String, Point)>,
    /// What had to be assumed.
    notes: BTreeSet<&'static str>,
    /// The text last seen in each column: a spreadsheet names a curve on its first row only.
    carried: HashMap<usize, String>,
}

impl Reader {
    fn add(&mut self, cells: &Cells, columns: &Columns) -> Result<()> {
        let is_measured = |(at, _): &&(usize, Rate)| !ssdwall_table::is_blank(cells.row.text(*at));
        let row = self.describe(cells, columns)?;
        // Where the row gives the mix, its reads and its writes are two parts of one result.
        let are_parts = row.read_percent.is_some() && columns.are_reads_and_writes;
        for (index, (at, rate)) in columns.rates.iter().filter(is_measured).enumerate() {
            let (mut curve, mut column) = (row.clone(), Description::of(&rate.label));
            // A lone column's heading may say what was run, but names no drive.
            let is_lone = columns.rates.len() == 1 || are_parts;
            column.name.retain(|_| !is_lone);
            if is_lone || column.read_percent == Some(50) {
                column.read_percent = row.read_percent.or(column.read_percent);
            }
            curve.add(column);
            let bytes_per_s = self.bandwidth(cells, *at, rate.unit, &curve);
            let bytes_per_s = bytes_per_s.with_context(|| cells.column(*at))?;
            if let Some((_, reads)) = self.points.last_mut().filter(|_| are_parts && index > 0) {
                reads.bytes_per_s += bytes_per_s;
                continue;
            }
            if curve.pattern.is_none() || curve.read_percent.is_none() {
                self.notes.insert(
                    "The table does not give both pattern and direction, so random and read stand \
                     in for what is missing.",
                );
            }
            let (load, jobs) = cells.load_and_jobs(columns)?;
            let point = Point {
                point: self.points.len() as u32 + 1,
                workload: curve.workload(),
                load,
                jobs,
                bytes_per_s,
                ..Point::default()
            };
            self.points.push((curve.name.join(" "), point));
        }
        Ok(())
    }

    fn describe(&mut self, cells: &Cells, columns: &Columns) -> Result<Description> {
        let mut description = Description::default();
        let mut read_percent = None;
        for (at, role) in &columns.settings {
            if matches!(role, Role::Load | Role::Depth | Role::Jobs) {
                continue;
            }
            let text = self.carried.entry(*at).or_default();
            if !cells.row.text(*at).is_empty() {
                cells.row.text(*at).clone_into(text);
            }
            match role {
                _ if text.is_empty() => {}
                Role::Name => description.name.push(text.clone()),
                Role::BlockSize(unit) => {
                    let size = cells.block_size(text, *unit);
                    description.block_bytes = Some(size.with_context(|| cells.column(*at))?);
                }
                Role::ReadPercent | Role::WritePercent if ssdwall_table::is_blank(text) => {}
                Role::ReadPercent | Role::WritePercent => {
                    let percent = cells.whole(text.trim_end_matches('%').trim(), 0.0, 100.0);
                    let percent = percent.with_context(|| cells.column(*at))? as u8;
                    let is_of_reads = *role == Role::ReadPercent;
                    read_percent = Some(if is_of_reads { percent } else { 100 - percent });
                }
                Role::FioMode => {
                    description.pattern.get_or_insert(Pattern::Sequential);
                    description.add(Description::of(text));
                }
                _ => description.add(Description::of(text)),
            }
        }
        // As in fio, a share of reads matters only to a mix.
        if !matches!(description.read_percent, Some(0 | 100)) {
            description.read_percent = read_percent.or(description.read_percent);
        }
        Ok(description)
    }

    fn bandwidth(
        &mut self,
        cells: &Cells,
        at: usize,
        unit: Unit,
        curve: &Description,
    ) -> Result<f64> {
        let text = cells.row.text(at);
        units::refuse_ambiguous(text)?;
        let number = text.trim_end_matches(|c: char| c.is_alphabetic() || "/ ".contains(c));
        let (number, scale) = match (units::bytes_per_s(&text[number.len()..]), unit) {
            (Some(scale), _) => (number, scale),
            (None, Unit::BytesPerS(scale)) => (text, scale),
            (None, Unit::Iops(scale)) => {
                let needed = "IOPS need a block size: add a column `block size`";
                let own = units::multiplier(text[number.len()..].trim());
                let (number, own) = own.map_or((text, 1.0), |own| (number, own));
                let size = curve.block_bytes.context(needed)? as f64;
                (number, scale.max(own) * size)
            }
            (None, Unit::Unstated) => {
                self.notes.insert(
                    "The table gives no unit of bandwidth, so its figures are shown as bytes per \
                     second. Put the unit in the heading, as in `Bandwidth (MB/s)`.",
                );
                (text, 1.0)
            }
        };
        let bytes_per_s = cells.row.parse_number(number)? * scale;
        ensure!(
            (0.0..1e18).contains(&bytes_per_s),
            "`{text}` cannot be a bandwidth"
        );
        Ok(bytes_per_s)
    }
}

/// A row, with the headings that errors name.
struct Cells<'a> {
    row: &'a Row<'a>,
    keys: &'a [String],
}

impl Cells<'_> {
    fn column(&self, at: usize) -> String {
        format!("column `{}`", self.keys[at])
    }

    fn whole(&self, text: &str, least: f64, most: f64) -> Result<u32> {
        let number = self.row.parse_number(text)?;
        let is_valid = number.fract() == 0.0 && (least..=most).contains(&number);
        ensure!(
            is_valid,
            "`{text}` is not a whole number from {least} to {most}"
        );
        Ok(number as u32)
    }

    fn load_and_jobs(&self, columns: &Columns) -> Result<(u32, u32)> {
        let count = |wanted: Role| {
            let column = columns.settings.iter().find(|(_, role)| *role == wanted);
            let read = |&(at, _): &(usize, Role)| {
                let text = self
                    .row
                    .text(at)
                    .trim_start_matches(['Q', 'q', 'D', 'd', ' ']);
                (self.whole(text, 1.0, MAX_LOAD)).with_context(|| self.column(at))
            };
            column.map(read).transpose()
        };
        let jobs = count(Role::Jobs)?.unwrap_or(1);
        let product = count(Role::Depth)?.unwrap_or(1).saturating_mul(jobs);
        Ok((count(Role::Load)?.unwrap_or(product), jobs))
    }

    fn block_size(&self, text: &str, unit: u64) -> Result<u64> {
        let Ok(number) = self.row.parse_number(text) else {
            return Ok(units::parse_size(text)?);
        };
        let bytes = number * unit as f64;
        ensure!(
            bytes >= 512.0 && bytes.fract() == 0.0,
            "`{text}` is not a block size in bytes: write its unit, as in `4k`"
        );
        Ok(bytes as u64)
    }
}
