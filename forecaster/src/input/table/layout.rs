//! What each column of a table means. A flag outranks the header, and the header the cells.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use ssdwall_input::units;
use ssdwall_table::name_key;

use super::clock::Clock;
use super::exports::Export;
use super::sample::{Content, Sample};
use super::{cells, columns};
use crate::input::options::InputOptions;
use crate::series::ValueUnit;

pub(super) struct Layout {
    pub sample: Sample,
    pub export: Export,
    pub clock: Clock,
    /// The columns that name a row's series.
    pub names: Vec<usize>,
    /// The columns of values that are read.
    pub values: Vec<ValueColumn>,
    /// The column that states the unit of each row's one value.
    pub units: Option<usize>,
    /// Those that `--series` leaves out.
    pub unread: Vec<usize>,
    pub wanted: WantedNames,
}

/// The [`name_key`]s of `--series`, if columns name the rows.
#[derive(Clone)]
pub(super) struct WantedNames(Vec<String>);

pub(super) struct ValueColumn {
    pub index: usize,
    /// What a flag or the heading states.
    pub unit: Option<ValueUnit>,
    /// Whether it is empty so far, and may yet turn out to hold remarks.
    pub is_unproven: bool,
}

impl Layout {
    pub(super) fn of(mut sample: Sample, options: &InputOptions) -> Result<Self> {
        let (flags, export) = (&options.table, Export::of(&mut sample));
        ensure!(
            !sample.rows.is_empty(),
            "{} is neither a trace of a known format nor a table with rows under its header",
            sample.source
        );
        let mut values = sample.find_all(&flags.value_column)?;
        values.extend(sample.find_all(flags.size_column.as_slice())?);
        let mut names = sample.find_all(&flags.series_column)?;
        // The keys of the columns that have no meaning yet.
        let mut keys = sample.keys.clone();
        let claim = |keys: &mut [String], columns: &[usize]| {
            columns.iter().for_each(|&column| keys[column].clear())
        };
        claim(
            &mut keys,
            &[&values[..], &names, &sample.find_all(&flags.ignore_column)?].concat(),
        );
        if let ([], Some(sizes)) = (&values[..], columns::request_sizes(&keys)) {
            bail!(
                "{} lists single requests, in no known trace format; give --size-column '{}' to sum them over each \
                 --interval",
                sample.source,
                keys[sizes]
            );
        }
        let clock = Clock::find(&sample, &keys, &export, options)?;
        claim(&mut keys, &clock.columns);
        if names.is_empty() {
            names = name_columns(&sample, &keys);
            claim(&mut keys, &names);
        }
        let states_units = |&column: &usize| {
            let is_unit = |cell| cells::rate(cell).or_else(|| cells::amount(cell)).is_some();
            sample.content(column) == Content::Text && sample.filled(column).all(is_unit)
        };
        let units = columns::position(&keys, &["unit", "units"]).filter(states_units);
        let is_chosen = !values.is_empty();
        if !is_chosen {
            values = value_columns(&sample, &keys, &export)?;
        }

        let is_named = |&column: &usize| {
            let key = &sample.keys[column];
            options
                .series
                .iter()
                .any(|name| name == key || name.ends_with(&format!("/{key}")))
        };
        let are_any_named = values.iter().any(is_named);
        let is_lone = values.len() == 1;
        let (read, unread): (Vec<_>, _) = values
            .into_iter()
            .partition(|column| !are_any_named || is_named(column));
        let describe = |index: usize| {
            Ok(ValueColumn {
                index,
                unit: stated_unit(&sample, index, &export, options)?,
                is_unproven: !is_chosen && !is_lone && sample.content(index) == Content::Nothing,
            })
        };
        Ok(Self {
            values: read.into_iter().map(describe).collect::<Result<_>>()?,
            wanted: WantedNames(
                options
                    .series
                    .iter()
                    .filter(|_| !names.is_empty())
                    .map(|name| name_key(name))
                    .collect(),
            ),
            sample,
            export,
            clock,
            names,
            units: units.filter(|_| is_lone),
            unread,
        })
    }
}

impl WantedNames {
    pub(super) fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the rows that have `name` in a column of names could belong to a wanted series.
    pub(super) fn may_hold(&self, name: &str) -> bool {
        let name = name_key(name);
        let holds = |wanted: &String| {
            let parts = format!("/{wanted}/").replace("./", "/");
            parts.contains(&format!("/{name}/")) || name.ends_with(&format!(":{wanted}"))
        };
        self.is_all() || self.0.iter().any(holds)
    }
}

/// Beside a column of names, one of numbers called `disk` or `volume` is a load. So is one with fractions.
fn name_columns(sample: &Sample, keys: &[String]) -> Vec<usize> {
    let (numeric, named): (Vec<_>, Vec<_>) = columns::series(keys)
        .into_iter()
        .partition(|&column| sample.content(column) == Content::Numbers);
    let first = columns::series(keys).first().copied();
    let is_numbered = |&column: &usize| {
        Some(column) == first
            && sample
                .numbers_in(column)
                .iter()
                .all(|number| number.fract() == 0.0)
    };
    numeric
        .into_iter()
        .filter(is_numbered)
        .chain(named)
        .collect()
}

fn value_columns(sample: &Sample, keys: &[String], export: &Export) -> Result<Vec<usize>> {
    // A column without a name is a spreadsheet's row numbers.
    let is_free = |column: &usize| !keys[*column].is_empty();
    let exported = export.values.iter().copied().filter(is_free).collect_vec();
    let free = (0..keys.len()).filter(is_free).collect_vec();
    let is_load = |&column: &usize| {
        sample.content(column) != Content::Text && !columns::TIMES.contains(&keys[column].as_str())
    };
    let values = match columns::position(keys, &columns::VALUES) {
        _ if !exported.is_empty() => exported,
        Some(column) => vec![column],
        None if free.len() == 1 => free,
        None => free.into_iter().filter(is_load).collect(),
    };
    ensure!(
        !values.is_empty(),
        "{}: no column holds loads (found: {:.300}); name one with --value-column",
        sample.source,
        sample.keys.join(", ")
    );
    Ok(values)
}

fn stated_unit(
    sample: &Sample,
    column: usize,
    export: &Export,
    options: &InputOptions,
) -> Result<Option<ValueUnit>> {
    if let Some(unit) = options.profile.unit.or(export.units.get(&column).copied()) {
        return Ok(Some(unit));
    }
    let heading = &sample.headings[column];
    let place = || {
        format!(
            "{}: give --value-unit for column `{}`",
            sample.source, sample.keys[column]
        )
    };
    units::refuse_ambiguous(heading).with_context(place)?;
    Ok(columns::rate(heading))
}
