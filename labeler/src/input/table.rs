//! A plain table of load and bandwidth, as saved from a spreadsheet or by ezfio or elbencho.

mod cells;
mod checks;
mod columns;
mod description;
mod heading;
mod options;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, chain};
use ssdwall_dataset::{Dataset, Point};
use ssdwall_table::{Table, column_key};

use cells::Cells;
use checks::Measured;
use columns::{Columns, Results};
use description::Description;
use heading::Role;
pub use options::TableOptions;

/// Far more than a lab measures: 100 drives with 100 curves of 100 points.
const MAX_ROWS: usize = 1_000_000;
const MAX_CURVES: usize = 20_000;

/// One dataset, without samples, for each drive that the table names, and how the table was read. A
/// drive's name may be empty.
pub(super) fn read(path: &Path, options: &TableOptions) -> Result<(Vec<Dataset>, String)> {
    let named = columns::flagged(options);
    let is_named = |key: &str| named.iter().any(|(name, _)| column_key(name) == key);
    let is_known = |key: &&String| is_named(key) || heading::role(key).is_some();
    let table = &Table::open(path, |keys| keys.iter().filter(is_known).count())?;
    let source = path.display().to_string();
    let columns = &Columns::new(table, options).context(source.clone())?;
    let mut reader = Reader {
        options,
        columns,
        carried: vec![String::new(); columns.settings.len()],
        measured: Vec::new(),
        cautions: BTreeSet::new(),
    };
    let first_cells = LazyCell::new(|| {
        table
            .rows()
            .flatten()
            .counts_by(|row| row.text(0).to_owned())
    });
    let (mut first_left_out, mut rows_left_out) = (None, 0);
    for (index, row) in table.rows().enumerate() {
        ensure!(
            index < MAX_ROWS,
            "{source}: more than the limit of {MAX_ROWS} rows"
        );
        let (row, keys) = (&row?, table.columns());
        let cells = Cells { row, keys };
        let is_total = cells.is_total(columns, |first| first_cells[first] > 1);
        if is_total || !reader.add(index, &cells).with_context(|| row.place())? {
            first_left_out
                .get_or_insert_with(|| row.place().replacen(&format!("{source}, "), "", 1));
            rows_left_out += 1;
        }
    }
    let Reader {
        mut measured,
        cautions,
        ..
    } = reader;
    let merged = checks::merge_spellings(&mut measured);
    let curves = measured
        .iter()
        .unique_by(|m| (&m.drive, m.point.workload))
        .count();
    ensure!(
        curves > 0,
        "{source}: there are no results under the headings"
    );
    ensure!(
        curves <= MAX_CURVES,
        "{source}: more than the limit of {MAX_CURVES} curves"
    );
    let reconciled =
        checks::reconcile(&mut measured, table, columns, options.value_unit.is_some())?;
    checks::refuse_hidden_setting(&measured, table, columns).context(source.clone())?;

    let (meanings, mut left_out) = columns.explain(table);
    left_out.extend(first_left_out.map(|first| match rows_left_out {
        1 => format!("{first}, which is a total, a trim or has no result"),
        count => format!("{count} rows that are totals, trims or have no result, from {first}"),
    }));
    let left_out = (!left_out.is_empty()).then(|| format!("Left out: {}.", left_out.join(", ")));
    let remarks = chain!(reconciled, merged, left_out).join(" ");
    let how_read = format!("Read {source}: {meanings}.\n{remarks}");
    Ok((
        datasets(measured, &cautions),
        how_read.trim_end().to_owned(),
    ))
}

/// The drives, in the order in which they first appear.
fn datasets(measured: Vec<Measured>, cautions: &BTreeSet<&str>) -> Vec<Dataset> {
    let names = measured
        .iter()
        .map(|m| &m.drive)
        .unique()
        .cloned()
        .collect_vec();
    let mut points = measured
        .into_iter()
        .map(|m| (m.drive, m.point))
        .into_group_map();
    let dataset = |name: String| {
        let mut dataset = Dataset {
            points: points.remove(&name).unwrap_or_default(),
            ..Dataset::default()
        };
        let lone =
            (dataset.points.len() == 1).then_some("This name has only one row. Is it misspelt?");
        dataset.manifest.gaps = chain(&lone, cautions).map(|&text| text.into()).collect();
        dataset.manifest.drive.name = name;
        dataset
    };
    names.into_iter().map(dataset).collect()
}

struct Reader<'a> {
    options: &'a TableOptions,
    columns: &'a Columns,
    /// The text last seen in each setting's column: a spreadsheet names a curve on its first row only.
    carried: Vec<String>,
    measured: Vec<Measured>,
    /// What had to be assumed.
    cautions: BTreeSet<&'static str>,
}

impl Reader<'_> {
    /// Takes in a row's results, and says whether it had any.
    fn add(&mut self, index: usize, cells: &Cells) -> Result<bool> {
        let (columns, before) = (self.columns, self.measured.len());
        self.carry(cells);
        for results in &columns.results {
            let values = [cells.value(results.bandwidth)?, cells.value(results.iops)?];
            // ezfio writes zeros for a test that it skipped.
            if values.iter().flatten().all(|value| value.rate == 0.0) {
                continue;
            }
            let row = cells.describe(columns, &self.carried)?;
            if row.is_trim {
                continue;
            }
            // Where the row gives the mix, its reads and its writes are two parts of one result.
            let is_part = columns.are_parts && row.has_direction();
            let curve = self.curve(row, results, is_part);
            let (bytes_per_s, by_iops) = self.bandwidth(values, curve.block_bytes)?;
            if let Some(whole) = self.measured[before..].last_mut().filter(|_| is_part) {
                let smaller_share = bytes_per_s.min(whole.point.bytes_per_s)
                    / (bytes_per_s + whole.point.bytes_per_s);
                ensure!(
                    curve.read_percent.is_some() || smaller_share > 0.45,
                    "its reads and writes are no even mix, and it states no other: give --read-percent"
                );
                whole.point.bytes_per_s += bytes_per_s;
                whole.by_iops = whole.by_iops.zip(by_iops).map(|(sum, part)| sum + part);
                continue;
            }
            let (load, jobs) = cells.load_and_jobs(columns)?;
            let point = Point {
                point: self.measured.len() as u32 + 1,
                workload: curve.workload(),
                load,
                jobs,
                bytes_per_s,
                ..Point::default()
            };
            let drive = curve.name.join(" ");
            self.measured.push(Measured {
                row: index,
                drive,
                point,
                by_iops,
            });
        }
        Ok(self.measured.len() > before)
    }

    /// Takes the row's settings. An empty cell repeats the one above, unless a new workload says otherwise.
    fn carry(&mut self, cells: &Cells) {
        let settings = self.columns.settings.iter();
        let mut stated = Description::default();
        for ((at, role), above) in settings.clone().zip(&self.carried) {
            if *role == Role::Workload && cells.row.text(*at) != above {
                stated.add(Description::of(cells.row.text(*at)));
            }
        }
        for ((at, role), text) in settings.zip(&mut self.carried) {
            let is_restated = match role {
                Role::ReadPercent | Role::WritePercent => stated.has_direction(),
                Role::RequestSize(_) => stated.block_bytes.is_some(),
                Role::Randomness => stated.pattern.is_some(),
                _ => false,
            };
            if is_restated || !cells.row.text(*at).is_empty() {
                cells.row.text(*at).clone_into(text);
            }
        }
    }

    /// The curve of a `row` in one of its columns of `results`.
    fn curve(&mut self, row: Description, results: &Results, is_part: bool) -> Description {
        let mut column = Description::of(&results.label);
        // A lone column's heading may say what was run, but names no drive.
        let is_lone = is_part || self.columns.results.len() == 1;
        column.name.retain(|_| !is_lone);
        if is_lone && row.has_direction() {
            (column.read_percent, column.is_mix) = (None, false);
        }
        let mut curve = Description {
            pattern: self.options.pattern,
            read_percent: self.options.read_percent,
            block_bytes: self.options.request_size,
            ..Description::default()
        };
        curve.add(row);
        curve.add(column);
        if curve.is_mix && curve.read_percent.is_none() {
            self.cautions.insert(
                "The table gives no share of reads for its mix, so 50% stands in. --read-percent \
                sets it.",
            );
        }
        if curve.pattern.is_none() || !curve.has_direction() {
            self.cautions.insert(
                "The table does not give both pattern and direction, so random and read stand in for \
                 what is missing. --pattern and --read-percent set them.",
            );
        }
        curve
    }

    /// The bandwidth from the better of a row's two figures, and a second opinion from its IOPS.
    fn bandwidth(
        &mut self,
        [stated, iops]: [Option<cells::Value>; 2],
        size: Option<u64>,
    ) -> Result<(f64, Option<f64>)> {
        let by_iops = iops
            .zip(size)
            .map(|(iops, size)| (iops.rate * size as f64, iops.is_coarse));
        if stated.is_some_and(|stated| stated.overrules_unit) {
            self.cautions
                .insert("Cells that state another unit than their column are read in their own.");
        }
        Ok(match (stated, by_iops) {
            (Some(stated), Some((rate, _))) if !stated.has_unit => {
                self.cautions.insert(
                    "The bandwidth has no unit, so IOPS times the request size count in its place.",
                );
                (rate, None)
            }
            (Some(stated), Some((rate, false))) if stated.is_coarse => (rate, None),
            (Some(stated), by_iops) => {
                if !stated.has_unit {
                    self.cautions.insert(
                        "The table gives no unit of bandwidth, so its figures are shown as bytes per \
                         second. Give the unit, as in --value-unit MB/s.",
                    );
                }
                let precise = by_iops.filter(|&(_, is_coarse)| !is_coarse);
                (stated.rate, precise.map(|(rate, _)| rate))
            }
            (None, by_iops) => {
                let needed = "IOPS need a block size, and the table gives none for its requests: give \
                              it, as in --request-size 4k, or name its column with --size-column";
                (by_iops.context(needed)?.0, None)
            }
        })
    }
}
