//! What the rows of a table, taken together, say of how it was read.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;
use ssdwall_dataset::Point;
use ssdwall_report::bandwidth;
use ssdwall_table::{Table, name_key};

use super::columns::{Columns, quoted};
use super::heading::Unit;
use crate::average::median;

/// Bandwidth and IOPS that differ by less than this share were only rounded.
const ROUNDING: f64 = 0.015;
/// Two figures of one run that differ by this factor are not of the same thing.
const UNLIKE: f64 = 1.25;

/// One result.
pub(super) struct Measured {
    /// The position of its row under the header.
    pub row: usize,
    pub drive: String,
    pub point: Point,
    /// IOPS times the request size, where the row has that and a precise bandwidth too.
    pub by_iops: Option<f64>,
}

/// Holds bandwidths against IOPS times size. Many tools write `MB/s` for MiB/s; then the IOPS count,
/// unless a flag gave the unit, and this says so.
pub(super) fn reconcile(
    measured: &mut [Measured],
    table: &Table,
    columns: &Columns,
    has_unit_flag: bool,
) -> Result<Option<String>> {
    let Some(((stated, unit), (iops, _))) =
        columns.results.iter().find_map(|r| r.bandwidth.zip(r.iops))
    else {
        return Ok(None);
    };
    let (stated, iops) = (quoted(table, stated), quoted(table, iops));
    let excess = |m: &Measured| Some((m.by_iops? / m.point.bytes_per_s).ln());
    let usual = median(measured.iter().filter_map(excess));
    let is_rounding = usual.abs() < ROUNDING;
    let is_slip =
        binary_over_decimal(unit).is_some_and(|slip| (usual - slip.ln()).abs() < ROUNDING);
    let limit = if is_rounding || is_slip {
        UNLIKE.ln()
    } else {
        ROUNDING
    };
    if let Some(odd) = measured
        .iter()
        .find(|m| excess(m).is_some_and(|excess| excess.abs() > limit))
    {
        bail!(
            "{}: {iops} times the request size is {}, but {stated} says {}. Name the one to believe: \
             --value-column {iops} or --value-column {stated}",
            table
                .rows()
                .flatten()
                .nth(odd.row)
                .map(|row| row.place())
                .unwrap_or_default(),
            bandwidth(odd.by_iops.unwrap_or_default()),
            bandwidth(odd.point.bytes_per_s)
        );
    }
    if has_unit_flag || !is_slip || is_rounding {
        return Ok(None);
    }
    for Measured { point, by_iops, .. } in measured {
        point.bytes_per_s = by_iops.unwrap_or(point.bytes_per_s);
    }
    Ok(Some(format!(
        "{iops} times the request size differs from {stated} by {:.1}%, as binary and decimal units do, \
         so the IOPS count.",
        100.0 * usual.exp_m1().abs()
    )))
}

/// How much more a bandwidth is if its `unit` was meant as its binary or decimal twin.
fn binary_over_decimal(unit: Unit) -> Option<f64> {
    let Unit::BytesPerS(scale) = unit else {
        return None;
    };
    let twins = (1..=3).map(|power| (1000_f64.powi(power), 1024_f64.powi(power)));
    let mut both_ways = twins.flat_map(|(decimal, binary)| [(decimal, binary), (binary, decimal)]);
    both_ways.find_map(|(stated, meant)| (stated == scale).then_some(meant / stated))
}

/// Fails if rows that pass for repeats disagree, and a column that was not understood tells them apart.
pub(super) fn refuse_hidden_setting(
    measured: &[Measured],
    table: &Table,
    columns: &Columns,
) -> Result<()> {
    if columns.unknown.is_empty() {
        return Ok(());
    }
    let mut runs = measured
        .iter()
        .into_group_map_by(|m| (&m.drive, m.point.workload, m.point.load, m.point.jobs));
    runs.retain(|_, repeats| repeats.len() > 1);
    let ends = runs.values().filter_map(|runs| {
        runs.iter()
            .minmax_by_key(|m| m.point.bytes_per_s)
            .into_option()
    });
    let unlike =
        ends.filter(|(slow, fast)| fast.point.bytes_per_s > UNLIKE * slow.point.bytes_per_s);
    let pairs = unlike
        .map(|(slow, fast)| [slow.row, fast.row])
        .collect_vec();
    // Noise sets a few repeats apart, and a setting sets many.
    if pairs.len() < 2.max(runs.len() / 3) {
        return Ok(());
    }
    let wanted = pairs.iter().flatten().counts();
    let rows = table.rows().flatten().enumerate();
    let rows: HashMap<_, _> = rows.filter(|(at, _)| wanted.contains_key(at)).collect();
    for &at in &columns.unknown {
        let cells = pairs.iter().map(|pair| pair.map(|row| rows[&row].text(at)));
        // A result, such as a latency, is new in every row.
        let is_setting = cells.clone().flatten().unique().count() <= pairs.len();
        if is_setting && cells.clone().all(|[slow, fast]| slow != fast) {
            bail!(
                "rows with the same drive, workload and load disagree, and differ in the column {0}. Say \
                 what that is: --drive-column {0} (a curve for each value), --depth-column {0}, \
                 --jobs-column {0}, --size-column {0}, or --ignore-column {0} (they are repeats)",
                quoted(table, at)
            );
        }
    }
    Ok(())
}

/// Gives names that differ only in letter case or a closing full stop their commonest spelling, and
/// says so.
pub(super) fn merge_spellings(measured: &mut [Measured]) -> Option<String> {
    let counts = measured.iter().map(|m| &m.drive).counts();
    let spellings = counts
        .into_iter()
        .into_grouping_map_by(|(name, _)| name_key(name));
    let commonest = spellings.max_by_key(|_, &(name, count)| (count, name));
    let commonest: HashMap<_, _> = commonest
        .into_iter()
        .map(|(key, (name, _))| (key, name.clone()))
        .collect();
    let mut first = None;
    for Measured { drive, .. } in measured {
        let usual = &commonest[&name_key(drive)];
        if drive != usual {
            first.get_or_insert_with(|| format!("The drive {drive:?} is taken for {usual:?}."));
            drive.clone_from(usual);
        }
    }
    first
}
