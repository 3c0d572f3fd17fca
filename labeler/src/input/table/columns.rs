//! Which columns of a table are read, and as what. A flag wins over a heading.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use ssdwall_input::units;
use ssdwall_table::{Table, column_key};

use super::description::{Description, MAX_REQUEST_BYTES};
use super::heading::{self, Rate, Role, Unit};
use super::options::TableOptions;

/// Words that mark a statistic of the results, and never a curve.
const STATISTICS: [&str; 9] = [
    "std", "stddev", "stdev", "sd", "error", "err", "offered", "percent", "%",
];
/// Words that mark a statistic beside a column without them, and are otherwise part of a name.
const EXTREMES: [&str; 4] = ["min", "max", "low", "high"];
/// elbencho counts the reads of a mix under this label, and leaves them out of its other columns.
const MIXED_READS: &str = "rwmix read";

/// The results of one curve: a bandwidth, IOPS, or both, each with its position.
pub(super) struct Results {
    pub label: String,
    pub bandwidth: Option<(usize, Unit)>,
    pub iops: Option<(usize, Unit)>,
}

/// The columns that are read, by position.
pub(super) struct Columns {
    /// All but the results.
    pub settings: Vec<(usize, Role)>,
    pub results: Vec<Results>,
    /// Whether the results are of reads and of writes, which add up in a row that gives a mix.
    pub are_parts: bool,
    /// Those that neither a heading nor a flag explains.
    pub unknown: Vec<usize>,
}

/// The columns that flags name. One without a role is left out.
pub(super) fn flagged(options: &TableOptions) -> Vec<(&String, Option<Role>)> {
    let unit = |name| {
        options
            .size_unit
            .or(heading::stated_size_unit(&column_key(name)))
    };
    let rate = |name| {
        let unnamed = Rate {
            unit: Unit::Unstated,
            label: column_key(name),
        };
        heading::rate(&column_key(name)).unwrap_or(unnamed)
    };
    let mut flagged = Vec::new();
    for (names, role) in [
        (options.load_column.as_slice(), Some(Role::Load)),
        (options.depth_column.as_slice(), Some(Role::Depth)),
        (&options.jobs_column, Some(Role::Jobs)),
        (&options.workload_column, Some(Role::Workload)),
        (&options.drive_column, Some(Role::Name)),
        (&options.ignore_column, None),
    ] {
        flagged.extend(names.iter().map(|name| (name, role.clone())));
    }
    let sizes = options.size_column.iter();
    flagged.extend(sizes.map(|name| (name, Some(Role::RequestSize(unit(name).unwrap_or(1))))));
    flagged.extend((options.value_column.iter()).map(|name| (name, Some(Role::Rate(rate(name))))));
    flagged
}

impl Columns {
    pub(super) fn new(table: &Table, options: &TableOptions) -> Result<Self> {
        let keys = table.columns();
        let named = flagged(options)
            .into_iter()
            .map(|(name, role)| anyhow::Ok((table.column(name)?, role)));
        let named: Vec<_> = named.try_collect()?;
        let (mut roles, mut unknown) = (Vec::new(), Vec::new());
        for (at, key) in keys.iter().enumerate() {
            let by_flag = named.iter().find(|(column, _)| *column == at);
            let is_taken = |role: &Role| {
                let is_same =
                    |other: &Role| std::mem::discriminant(other) == std::mem::discriminant(role);
                !may_repeat(role) && named.iter().flat_map(|(_, other)| other).any(is_same)
            };
            let role = match (by_flag, heading::role(key)) {
                (Some((_, role)), _) => role.clone(),
                (None, Some(Role::RequestSize(unit))) => {
                    Some(Role::RequestSize(options.size_unit.unwrap_or(unit)))
                }
                (None, Some(Role::Size(unit))) => size_role(table, at, options.size_unit.or(unit))?,
                (None, role) => role.or_else(|| {
                    unknown.push(at);
                    None
                }),
            };
            roles.extend(
                role.filter(|role| by_flag.is_some() || !is_taken(role))
                    .map(|role| (at, role)),
            );
        }
        let (mut rates, mut settings) = (Vec::new(), Vec::new());
        for (at, role) in roles {
            match role {
                Role::Rate(rate) => rates.push((at, rate)),
                setting => settings.push((at, setting)),
            }
        }
        if settings.iter().any(|(_, role)| *role == Role::ReadPercent) {
            settings.retain(|(_, role)| *role != Role::WritePercent);
        }
        let results = results(table, rates, options)?;
        let reads = results
            .iter()
            .map(|results| Description::of(&results.label).read_percent);
        let columns = Self {
            are_parts: reads.sorted().eq([Some(0), Some(100)])
                || results.iter().any(Results::is_mixed_reads),
            settings,
            results,
            unknown,
        };
        columns.check(table, options).map(|()| columns)
    }

    fn check(&self, table: &Table, options: &TableOptions) -> Result<()> {
        let found = (0..table.columns().len())
            .map(|at| table.heading(at).trim())
            .join(", ");
        ensure!(
            self.settings
                .iter()
                .any(|(_, role)| is_count(role) && *role != Role::Hosts),
            "a table of curves needs a heading for load, such as `load`, `iodepth` or `threads`: name \
             its column with --load-column (found: {found:.300})"
        );
        ensure!(
            !self.results.is_empty(),
            "a table of curves needs a heading for bandwidth, such as `MB/s` or `IOPS`: name its column \
             with --value-column, and give --value-unit (found: {found:.300})"
        );
        for [(first, role), (second, other)] in self.settings.iter().array_combinations() {
            let are_factors = *role == Role::Jobs && !options.jobs_column.is_empty();
            let is_same = std::mem::discriminant(role) == std::mem::discriminant(other);
            ensure!(
                !is_same || may_repeat(role) || are_factors,
                "the columns {} and {} seem to mean the same: leave one out, as with --ignore-column {1}",
                quoted(table, *first),
                quoted(table, *second)
            );
        }
        Ok(())
    }

    /// Each column that is read, with its meaning, and then those that are not.
    pub(super) fn explain(&self, table: &Table) -> (String, Vec<String>) {
        let has_load = self.settings.iter().any(|(_, role)| *role == Role::Load);
        let settings = self.settings.iter().map(|(at, role)| {
            let meaning = match role {
                Role::Jobs | Role::Hosts if has_load => "jobs",
                Role::Depth if has_load => "each job's depth",
                _ if is_count(role) => "load",
                Role::Name => "drive",
                Role::RequestSize(_) => "request size",
                _ => "workload",
            };
            (*at, meaning.to_owned())
        });
        let rates = self
            .results
            .iter()
            .flat_map(|results| [results.bandwidth, results.iops]);
        let rates = rates.flatten().map(|(at, unit)| (at, unit_name(unit)));
        let used = settings.chain(rates).collect_vec();
        let meanings = used
            .iter()
            .map(|(_, meaning)| meaning)
            .unique()
            .map(|meaning| {
                let columns = used.iter().filter(|(_, other)| other == meaning);
                let between = if meaning == "load" { " x " } else { ", " };
                format!(
                    "{meaning} from {}",
                    columns.map(|(at, _)| quoted(table, *at)).join(between)
                )
            });
        let is_left_out = |at: &usize| {
            used.iter().all(|(other, _)| other != at) && !table.columns()[*at].is_empty()
        };
        let left_out = (0..table.columns().len()).filter(is_left_out);
        (
            meanings.format("; ").to_string(),
            left_out.map(|at| quoted(table, at)).collect(),
        )
    }
}

impl Results {
    pub(super) fn is_mixed_reads(&self) -> bool {
        self.label == MIXED_READS
    }
}

/// A heading as a shell takes it.
pub(super) fn quoted(table: &Table, at: usize) -> String {
    let heading = table.heading(at).trim().replace(char::is_control, " ");
    format!("'{}'", heading.replace('\'', r"'\''"))
}

pub(super) fn is_count(role: &Role) -> bool {
    matches!(role, Role::Load | Role::Depth | Role::Jobs | Role::Hosts)
}

fn may_repeat(role: &Role) -> bool {
    matches!(role, Role::Name | Role::Workload)
}

fn unit_name(unit: Unit) -> String {
    let names = [
        "B/s", "kB/s", "KiB/s", "MB/s", "MiB/s", "GB/s", "GiB/s", "Mbit/s", "Gbit/s",
    ];
    match unit {
        Unit::BytesPerS(scale) => match names
            .iter()
            .find(|name| units::bytes_per_s(name) == Some(scale))
        {
            Some(name) => format!("bandwidth in {name}"),
            None => format!("bandwidth in units of {scale} B/s"),
        },
        Unit::Unstated => "bandwidth".to_owned(),
        Unit::Iops(1.0) => "IOPS".to_owned(),
        Unit::Iops(scale) => format!("IOPS in units of {scale}"),
    }
}

/// A column called `Size` holds either requests or capacities, which tell drives apart if they differ.
fn size_role(table: &Table, at: usize, unit: Option<u64>) -> Result<Option<Role>> {
    let rows = table.rows().flatten();
    let texts = rows
        .map(|row| row.text(at).to_owned())
        .filter(|text| !text.is_empty());
    let texts = texts.unique().collect_vec();
    let is_request = |text: &String| match (text.parse::<u64>(), unit) {
        (Ok(number), Some(unit)) => Some(number.saturating_mul(unit) <= MAX_REQUEST_BYTES),
        // Drives are sold as 512, 1024 and 7680 too, meaning gigabytes.
        (Ok(number), None) => {
            (number >= 4096 && number.is_power_of_two()).then_some(number <= MAX_REQUEST_BYTES)
        }
        (Err(_), _) => Some(
            units::parse_size(text)
                .is_ok_and(|bytes| bytes <= MAX_REQUEST_BYTES && unit < Some(1 << 30)),
        ),
    };
    let has_another = (table.columns().iter())
        .any(|key| matches!(heading::role(key), Some(Role::RequestSize(_))));
    let kinds = texts.iter().map(is_request).collect_vec();
    Ok(
        match (kinds.contains(&Some(true)), kinds.contains(&Some(false))) {
            (true, false) if !has_another => Some(Role::RequestSize(unit.unwrap_or(1))),
            (false, _) if !kinds.contains(&None) => (texts.len() > 1).then_some(Role::Name),
            _ if has_another => (texts.len() > 1).then_some(Role::Name),
            _ => bail!(
                "the column {0} could hold the size of requests or of drives: give --size-column {0} or \
             --drive-column {0}",
                quoted(table, at)
            ),
        },
    )
}

/// The same results often stand in several units, or as a total beside its parts.
fn results(
    table: &Table,
    mut rates: Vec<(usize, Rate)>,
    options: &TableOptions,
) -> Result<Vec<Results>> {
    if let Some((at, _)) = rates
        .iter()
        .duplicates_by(|(at, _)| &table.columns()[*at])
        .next()
    {
        bail!(
            "two columns are called {}: name each for its curve",
            quoted(table, *at)
        );
    }
    let is_named = !options.value_column.is_empty();
    let labels = rates
        .iter()
        .map(|(_, rate)| rate.label.clone())
        .collect_vec();
    // Several drives are called MAX, and a statistic would have its minimum beside it.
    let is_lone_max = |rate: &Rate| {
        let has = |label: String| labels.contains(&label);
        (rate.label.strip_suffix(" max"))
            .is_some_and(|rest| has(rest.into()) && !has(format!("{rest} min")))
    };
    if let Some((at, _)) = rates
        .iter()
        .find(|(_, rate)| !is_named && is_lone_max(rate))
    {
        bail!(
            "the column {0} could be a drive, or a statistic of another column: give --value-column \
             for each drive's column, or --ignore-column {0}",
            quoted(table, *at)
        );
    }
    rates.retain(|(_, rate)| is_named || !is_statistic(&rate.label, &labels));
    rates.retain(|(_, rate)| is_named || !Description::of(&rate.label).is_trim);
    let mut results: Vec<Results> = Vec::new();
    for (at, Rate { unit, label }) in rates
        .into_iter()
        .sorted_by_key(|(_, rate)| rate.unit == Unit::Unstated)
    {
        let is_iops = |unit| matches!(unit, Unit::Iops(_));
        let stated = options
            .value_unit
            .filter(|&stated| is_named || is_iops(stated) == is_iops(unit));
        let unit = stated.unwrap_or(unit);
        let known = results.iter().position(|results| results.label == label);
        let index = known.unwrap_or(results.len());
        if known.is_none() {
            results.push(Results {
                label,
                bandwidth: None,
                iops: None,
            });
        }
        let slot = if is_iops(unit) {
            &mut results[index].iops
        } else {
            &mut results[index].bandwidth
        };
        if slot.is_none() && stated.is_none() {
            let remedy = |error| anyhow::anyhow!("{error}, in the heading or with --value-unit");
            units::refuse_ambiguous(table.heading(at)).map_err(remedy)?;
        }
        slot.get_or_insert((at, unit));
    }
    // A bandwidth with a unit is best, and one without may be any other speed or rate.
    let rank = |results: &Results| {
        let is_part = !results.label.is_empty() && !results.is_mixed_reads();
        let has_unit = |(_, unit)| unit != Unit::Unstated;
        let has_unit = results.bandwidth.is_some_and(has_unit);
        (!has_unit, !has_unit && results.iops.is_none(), is_part)
    };
    let best = results.iter().map(rank).min();
    results.retain(|results| is_named || Some(rank(results)) == best);
    Ok(results)
}

fn is_statistic(label: &str, labels: &[String]) -> bool {
    let rest = label
        .split(' ')
        .filter(|word| !EXTREMES.contains(word))
        .join(" ");
    label.split(' ').any(|word| STATISTICS.contains(&word))
        || rest != label && labels.contains(&rest)
}
