//! A table in text.

use anyhow::Result;
use itertools::Itertools;
use ssdwall_input::{dates, units};
use ssdwall_table::{Row, Table};

use super::columns;
use super::frame::{Column, Frame};
use super::options::TableOptions;
use crate::series::ValueUnit;
use crate::time::SECOND;

pub(super) fn read(
    source: &str,
    mut text: String,
    options: &TableOptions,
    flag: Option<ValueUnit>,
) -> Result<Frame> {
    if let Some(header) = missing_header(&text) {
        // A lone CR ends the row without adding a line, so messages keep their line numbers.
        text.insert_str(0, &format!("{header}\r"));
    }
    let table = Table::parse(source, text, |keys| columns::header_score(keys, options))?;
    let keys = table.columns().to_vec();
    let names = columns::series(&keys, options);
    let mut columns = (0..keys.len())
        .map(|index| {
            if names.first() == Some(&index) {
                Column::Texts(Vec::new())
            } else {
                Column::Numbers(Vec::new())
            }
        })
        .collect_vec();
    let mut units = vec![None; keys.len()];
    // In a column of names, `total` may be a series.
    let is_named_first = names.contains(&0);
    let is_data =
        move |row: &Result<Row>| is_named_first || !row.as_ref().is_ok_and(Row::is_summary);
    let mut rows = 0;
    for row in table.rows().filter(is_data) {
        let row = row?;
        columns
            .iter_mut()
            .enumerate()
            .for_each(|(index, column)| push(column, &mut units[index], &row, index));
        rows += 1;
    }
    for (index, unit) in units.iter_mut().enumerate() {
        // Only a last word, since one such as `thousands` may follow a unit.
        let mut words = table.heading(index).rsplit(|c: char| " _()[],".contains(c));
        let stated = words
            .find(|word| !word.is_empty())
            .filter(|word| word.ends_with("/s"));
        // The user's flag outranks a heading, but not the cells, which have been converted.
        *unit = unit.or(flag);
        if let (None, Err(cause)) = (&unit, units::refuse_ambiguous(table.heading(index))) {
            columns[index] = Column::Broken(format!("{source}: {cause}, or give --value-unit"));
        }
        *unit = unit.or(stated.and_then(ValueUnit::stated));
    }
    let place = move |index| {
        table
            .rows()
            .filter(is_data)
            .flatten()
            .nth(index)
            .map(|row| row.place())
            .unwrap_or_default()
    };
    Ok(Frame {
        source: source.to_owned(),
        keys,
        columns,
        units,
        rows,
        place: Box::new(place),
    })
}

/// A column is one of numbers if its first filled cell is a number.
fn push(column: &mut Column, unit: &mut Option<ValueUnit>, row: &Row, index: usize) {
    let cell = row.text(index);
    match column {
        Column::Texts(texts) => texts.push(cell.to_owned()),
        Column::Numbers(numbers) if ssdwall_table::is_blank(cell) => numbers.push(f64::NAN),
        Column::Numbers(numbers) => match row.parse_number(cell) {
            Ok(number) if unit.is_none() || number == 0.0 => numbers.push(number),
            Err(_)
                if let Some((number, own)) = with_unit(row, cell)
                    && (unit.is_some() || !numbers.iter().any(|&bare| bare > 0.0)) =>
            {
                *unit = Some(own.measure.per(SECOND));
                numbers.push(number * own.size);
            }
            Err(_) if let Err(cause) = units::refuse_ambiguous(cell) => {
                *column = Column::Broken(format!("{}: {cause}", row.place()));
            }
            Ok(_) => {
                *column = Column::Broken(format!(
                    "{}: `{cell}` has no unit, where the cells above it have one",
                    row.place()
                ))
            }
            Err(_) if numbers.iter().all(|number| number.is_nan()) && !is_misspelt_number(cell) => {
                let gaps = numbers.iter().map(|_| String::new());
                *column = Column::Texts(gaps.chain([cell.to_owned()]).collect());
            }
            Err(_) => {
                *column = Column::Broken(
                    row.number(index)
                        .err()
                        .map(|cause| format!("{cause:#}"))
                        .unwrap_or_default(),
                )
            }
        },
        Column::Instants(_) | Column::Broken(_) => {}
    }
}

/// A cell such as `1.5 MB/s`, as Grafana exports them.
fn with_unit(row: &Row, cell: &str) -> Option<(f64, ValueUnit)> {
    let number = cell.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    let unit = ValueUnit::stated(&cell[number.len()..])?;
    Some((row.parse_number(number.trim_end()).ok()?, unit))
}

/// Such as `1,234`, where nothing in the table says whether that is a fraction.
fn is_misspelt_number(cell: &str) -> bool {
    cell.replacen([',', '.'], "", 1).parse::<u64>().is_ok()
}

/// The header that a table of bare values, or of times and values, lacks.
fn missing_header(text: &str) -> Option<String> {
    let line = text
        .split(['\r', '\n'])
        .find(|line| !line.trim().is_empty())?;
    let separator = ['\t', ';', ',']
        .into_iter()
        .find(|&separator| line.contains(separator))
        .unwrap_or(',');
    let cells = line
        .split(separator)
        .map(|cell| cell.trim_matches([' ', '"']))
        .collect_vec();
    let is_number = |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok();
    match cells[..] {
        [value] if is_number(value) => Some("value".into()),
        [time, value] if is_number(value) && (is_number(time) || dates::is_date(time)) => {
            Some(format!("time{separator}value"))
        }
        _ => None,
    }
}
