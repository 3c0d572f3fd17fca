//! Makes the names of a table's series from the cells that name them.

use std::collections::HashSet;

use itertools::Itertools;
use ssdwall_table::name_key;

use super::gather::{Group, NAME_JOINER};
use super::remarks::Remarks;
use super::rows::Rows;

/// One group for each series, in the order in which they first appear.
pub(super) fn resolve(mut groups: Vec<Group>, remarks: &mut Remarks) -> Vec<Group> {
    groups.retain(|group| {
        group
            .rows
            .as_ref()
            .is_none_or(|rows| !rows.lines.is_empty())
    });
    let names = shortest_names(&groups);
    groups
        .iter_mut()
        .zip(names)
        .for_each(|(group, name)| group.name = name);
    let spellings = groups
        .into_iter()
        .into_group_map_by(|group| group.name.clone());
    let spellings = spellings
        .into_values()
        .map(merged)
        .into_group_map_by(|group| name_key(&group.name));
    let mut all = Vec::new();
    for mut alike in spellings
        .into_values()
        .sorted_by_key(|alike| alike.iter().map(|group| group.first_line).min())
    {
        alike.sort_by_key(|group| {
            (
                std::cmp::Reverse(group.rows.as_ref().map(|rows| rows.lines.len())),
                group.first_line,
            )
        });
        if alike.len() > 1 && alike[0].rows.is_some() {
            let names = alike.iter().map(|group| &group.name).join("` and `");
            if share_a_time(&alike) {
                remarks.add(
                    "Names that are nearly the same are kept apart, since they share a time",
                    &names,
                );
            } else {
                remarks.add(
                    "Names that differ only in case or a full stop are taken as one",
                    &names,
                );
                alike = vec![merged(alike)];
            }
        }
        all.extend(alike);
    }
    all
}

/// A later column adds to the names only if it parts some, as `host` does for two devices called `sda`.
fn shortest_names(groups: &[Group]) -> Vec<String> {
    let cells = |column| {
        groups
            .iter()
            .map(move |group| group.name.split(NAME_JOINER).nth(column))
    };
    let count = |names: &[String]| {
        names
            .iter()
            .map(|name| name_key(name).replace("./", "/"))
            .unique()
            .count()
    };
    let mut names = cells(0).flatten().map(str::to_owned).collect_vec();
    for column in (1..).map_while(|column| {
        cells(column)
            .collect::<Option<Vec<_>>>()
            .filter(|cells| !cells.is_empty())
    }) {
        let longer = column
            .iter()
            .zip(&names)
            .map(|(cell, name)| format!("{cell}/{name}"))
            .collect_vec();
        if count(&longer) > count(&names) {
            names = longer;
        }
    }
    names
}

fn share_a_time(groups: &[Group]) -> bool {
    let rows = groups.iter().filter_map(|group| group.rows.as_ref());
    let times = rows.flat_map(|rows| rows.times(0).collect::<HashSet<_>>());
    !times.into_iter().all_unique()
}

/// Under the name of the first.
fn merged(mut groups: Vec<Group>) -> Group {
    let parts = groups
        .iter_mut()
        .filter_map(|group| group.rows.take())
        .collect_vec();
    Group {
        first_line: groups
            .iter()
            .map(|group| group.first_line)
            .min()
            .unwrap_or_default(),
        name: groups.swap_remove(0).name,
        rows: (!parts.is_empty()).then(|| Rows::merged(parts)),
    }
}
