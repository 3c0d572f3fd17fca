//! Sorts a table's rows by their names as they stream by, and keeps the wanted ones.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Error, Result, anyhow, ensure};
use foldhash::HashMap;
use ssdwall_table::is_blank;

use super::cells::{Cell, LoadParser};
use super::layout::{Layout, ValueColumn};
use super::rows::Rows;
use crate::input::regular::MAX_TABLE_POINTS;
use crate::series::ValueUnit;

/// The most series that are read from one table.
pub(super) const MAX_SERIES: usize = 10_000;
/// The most that `--series` may choose from.
const MAX_NAMES: usize = 1_000_000;
/// Stands between the cells of a name that is spread over several columns.
pub(super) const NAME_JOINER: char = '\0';
/// Threads add to their common count of values in steps of this many.
const COUNT_STEP: usize = 1 << 16;

/// The rows that share a name.
pub(super) struct Group {
    pub name: String,
    pub first_line: u32,
    /// `None` if they are not wanted.
    pub rows: Option<Rows>,
}

/// What was seen in a column of values.
#[derive(Default)]
pub(super) struct Seen {
    /// The unit in its first cell that is not a plain 0, and that cell's line.
    pub unit: Option<(Option<ValueUnit>, u32)>,
    pub has_values: bool,
    /// The first cell that is no load, in a column that may hold remarks.
    pub fault: Option<(u32, Error)>,
}

/// One thread's share of a table.
#[derive(Default)]
pub(super) struct Gathered {
    pub groups: Vec<Group>,
    pub columns: Vec<Seen>,
    /// The lines of the rows without a time that sum up others, repeat a title or hold no value.
    pub passed_over: Vec<u32>,
}

pub(super) struct Gatherer<'a> {
    layout: &'a Layout,
    parser: LoadParser,
    positions: HashMap<String, usize>,
    /// Where a name of several cells is put together.
    name: String,
    wanted: usize,
    uncounted: usize,
    /// How many values all threads hold.
    count: &'a AtomicUsize,
    pub gathered: Gathered,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(layout: &'a Layout, count: &'a AtomicUsize) -> Self {
        Self {
            layout,
            parser: LoadParser::new(layout.sample.numbers),
            positions: HashMap::default(),
            name: String::new(),
            wanted: 0,
            uncounted: 0,
            count,
            gathered: Gathered {
                columns: layout.values.iter().map(|_| Seen::default()).collect(),
                ..Gathered::default()
            },
        }
    }

    /// The position of a row's group, if that is wanted. Only the cells of its name are looked at.
    #[inline(always)]
    pub(super) fn group<'c>(
        &mut self,
        line: u32,
        cell: &impl Fn(usize) -> Cell<'c>,
    ) -> Result<Option<usize>> {
        let known = match self.layout.names[..] {
            [column] => self.positions.get(&*cell(column).text()),
            _ => {
                self.spell(cell);
                self.positions.get(&self.name)
            }
        };
        let position = match known {
            Some(&position) => position,
            None => {
                self.spell(cell);
                self.add_group(line)?
            }
        };
        Ok(self.gathered.groups[position]
            .rows
            .is_some()
            .then_some(position))
    }

    fn spell<'c>(&mut self, cell: &impl Fn(usize) -> Cell<'c>) {
        self.name.clear();
        for &column in &self.layout.names {
            self.name.push_str(&cell(column).text());
            self.name.push(NAME_JOINER);
        }
        self.name.pop();
    }

    #[cold]
    fn add_group(&mut self, first_line: u32) -> Result<usize> {
        let (groups, source) = (&mut self.gathered.groups, &self.layout.sample.source);
        let is_wanted = self
            .name
            .split(NAME_JOINER)
            .any(|name| self.layout.wanted.may_hold(name));
        self.wanted += usize::from(is_wanted);
        ensure!(
            self.wanted <= MAX_SERIES && groups.len() < MAX_NAMES,
            "{source} holds more than the limit of {MAX_SERIES} series; choose some with --series, or name their \
             column with --series-column"
        );
        self.positions.insert(self.name.clone(), groups.len());
        groups.push(Group {
            name: self.name.clone(),
            first_line,
            rows: is_wanted.then(Rows::default),
        });
        Ok(groups.len() - 1)
    }

    /// Adds a row to the wanted group at `position`.
    #[inline]
    pub(super) fn add<'c>(
        &mut self,
        position: usize,
        line: u32,
        cell: &impl Fn(usize) -> Cell<'c>,
    ) -> Result<()> {
        let Layout {
            sample,
            clock,
            names,
            values,
            ..
        } = self.layout;
        let rows = self.gathered.groups[position].rows.get_or_insert_default();
        // A row with a time is a reading, even if its drive is called MAX.
        let is_label = |column| sample.is_label(&cell(column).text());
        let is_empty = |column: &ValueColumn| is_blank(&cell(column.index).text());
        let is_reading = match clock.read(cell, sample.numbers, &mut rows.times) {
            Ok(()) if clock.columns.is_empty() && !names.contains(&0) && is_label(0) => {
                rows.times.pop();
                false
            }
            Ok(()) => true,
            Err(_) if is_label(0) || is_label(clock.columns[0]) || values.iter().all(is_empty) => {
                false
            }
            Err(cause) => return Err(cause.context(sample.at(line, clock.columns[0]))),
        };
        if !is_reading {
            self.gathered.passed_over.push(line);
            return Ok(());
        }
        rows.lines.push(line);
        for (column, seen) in values.iter().zip(&mut self.gathered.columns) {
            let load = match (cell(column.index), self.layout.units) {
                (value, Some(units)) if !is_empty(column) => self.parser.parse(Cell::Text(
                    &format!("{} {}", value.text(), cell(units).text()),
                )),
                (value, _) => self.parser.parse(value),
            };
            let load = load.and_then(|(load, unit)| seen.note(load, unit, line).map(|()| load));
            match load.with_context(|| sample.at(line, column.index)) {
                Ok(load) => rows.values.push(load),
                Err(fault) if column.is_unproven => {
                    seen.fault.get_or_insert((line, fault));
                    rows.values.push(f64::NAN);
                }
                Err(fault) => return Err(fault),
            }
        }
        self.uncounted += values.len();
        if self.uncounted >= COUNT_STEP {
            let count = self
                .count
                .fetch_add(std::mem::take(&mut self.uncounted), Ordering::Relaxed);
            ensure!(
                count <= MAX_TABLE_POINTS,
                "{} holds more than the limit of {MAX_TABLE_POINTS} points; choose fewer series with --series",
                sample.source
            );
        }
        Ok(())
    }
}

impl Seen {
    /// Fails if the column's cells differ in what they count, or only some of them say.
    #[inline]
    pub(super) fn note(&mut self, load: f64, unit: Option<ValueUnit>, line: u32) -> Result<()> {
        self.has_values |= !load.is_nan();
        if unit.is_none() && (load == 0.0 || load.is_nan()) {
            return Ok(());
        }
        match *self.unit.get_or_insert((unit, line)) {
            (first, _) if first == unit => Ok(()),
            (_, other) if unit.is_none() => {
                Err(anyhow!("`{load}` has no unit, where line {other} has one"))
            }
            (_, other) => Err(anyhow!("its unit is not that of line {other}")),
        }
    }
}
