//! Tells how a table was read: which column means what, in which unit, and what was left out.

use itertools::Itertools;

use super::layout::Layout;
use super::remarks::{list, quoted};
use crate::series::ValueUnit;
use crate::time::{Grid, SECOND};

/// One or two lines. `values` are the columns that gave series, with their units, and
/// `passed_over` the lines that gave nothing.
pub(super) fn of(
    layout: &Layout,
    format: usize,
    values: &[(usize, Option<ValueUnit>)],
    passed_over: &[u32],
) -> String {
    let Layout {
        sample,
        clock,
        names,
        ..
    } = layout;
    let keys = |columns: &mut dyn Iterator<Item = usize>| {
        list(columns.map(|column| quoted(&sample.keys[column])))
    };
    let mut parts = vec![clock.describe(sample, format)];
    if !names.is_empty() {
        parts.push(format!(
            "series named by {}",
            keys(&mut names.iter().copied())
        ));
    }
    let units = values
        .iter()
        .map(|&(_, unit)| unit_name(unit))
        .collect_vec();
    for unit in units.iter().unique() {
        let columns = values.iter().zip(&units).filter(|(_, own)| *own == unit);
        parts.push(format!(
            "values from {} ({unit})",
            keys(&mut columns.map(|(column, _)| column.0))
        ));
    }
    let kind = layout
        .export
        .name
        .map(|name| format!(" as {name}"))
        .unwrap_or_default();
    let mut account = format!("Read {}{kind}: {}.\n", sample.source, parts.join("; "));

    let mut is_used = sample.keys.iter().map(String::is_empty).collect_vec();
    let used = values
        .iter()
        .map(|(column, _)| column)
        .chain(&clock.columns)
        .chain(&layout.units)
        .chain(names);
    used.for_each(|&column| is_used[column] = true);
    let mut left_out = Vec::new();
    if is_used.contains(&false) {
        left_out.push(keys(&mut is_used.iter().positions(|is_used| !is_used)));
    }
    if !passed_over.is_empty() {
        left_out.push(format!(
            "totals or titles on {} {}",
            sample.row_word,
            list(passed_over.iter().sorted())
        ));
    }
    if !left_out.is_empty() {
        account += &format!("Left out: {}.\n", left_out.join("; "));
    }
    account
}

fn unit_name(unit: Option<ValueUnit>) -> String {
    let seconds = Grid {
        start: 0,
        interval: SECOND,
        as_dates: false,
    };
    match unit {
        None => "no unit is stated".to_owned(),
        Some(unit) if unit.per_ns.is_some() => unit.label(&seconds),
        Some(unit) => unit.label(&seconds).replace("per second", "in each row"),
    }
}
