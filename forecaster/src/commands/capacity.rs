//! `capacity`: which disk runs out first.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use itertools::Itertools;
use ssdwall_cli::Format;

use super::steps;
use crate::capacity::{self, CAPACITY_FILE, CapacityRow, DiskPlan, Question};
use crate::input::InputOptions;
use crate::options::number;
use crate::series::Series;
use crate::time::{self, MILLISECOND, SECOND};
use crate::wall::SweptDrive;
use crate::wall_options::{self, WallOptions};
use crate::{progress, read_write, report, trace};

/// Ranks disks by when they will reach their walls, and then by how full they are
///
/// Prints one row for each disk, and writes capacity.csv and report.html. A disk is judged against the drive of its
/// name in --walls, or the only one there. Otherwise its limits are learned from its own history.
#[derive(clap::Args)]
#[command(
    mut_arg("format", |arg| arg.long("trace-format").hide(true)),
    after_help = "Example:\n  ssd-forecaster capacity iostat.log --walls drive-a --horizon 60d"
)]
pub(super) struct Args {
    /// Histories of the disks: anything that `series` reads; - is standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// How far to look ahead, such as 28d [default: 90d, or three times the history if that is less]
    #[arg(long, value_name = "TIME", value_parser = time::parse_interval)]
    horizon: Option<i64>,
    /// Asks whether each drive holds this many times its load, and for the largest factor that fits
    #[arg(long, value_name = "FACTOR", value_parser = number(1e-6, 1e9))]
    scale: Option<f64>,
    /// How rows are printed: table, csv or json [default: table on a terminal, else csv]; or a trace's format
    #[arg(id = "formats", long = "format", value_name = "FORMAT", value_parser = parse_format)]
    formats: Vec<AnyFormat>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = steps::DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    wall: WallOptions,
}

/// `watch` has `--format` for its rows and the other commands for a trace, and this one has both.
#[derive(Clone, Copy)]
enum AnyFormat {
    Rows(Format),
    Trace(trace::Format),
}

fn parse_format(text: &str) -> Result<AnyFormat, &'static str> {
    let rows = Format::from_str(text, true).map(AnyFormat::Rows);
    rows.or(trace::Format::from_str(text, true).map(AnyFormat::Trace))
        .or(Err(
            "give table, csv or json, or one of the trace formats in `series --help`",
        ))
}

pub(super) fn run(args: &Args) -> Result<()> {
    let files = [&report::PAGE_FILES[..], &[CAPACITY_FILE]].concat();
    let out = steps::claim(&args.out, &files, &args.inputs)?;
    let drives = args.wall.read_all()?;
    let mut input = args.input.clone();
    input.trace.keeps_readings = drives.is_empty() || !input.profile.sets_mix();
    let mut format = if stdout().is_terminal() {
        Format::Table
    } else {
        Format::Csv
    };
    for &given in &args.formats {
        match given {
            AnyFormat::Rows(rows) => format = rows,
            AnyFormat::Trace(trace) => input.trace.format = Some(trace),
        }
    }
    // Whether a multiple of a trace fits is decided by bursts of less than a second.
    let trace_interval = args.scale.map_or(SECOND, |_| 100 * MILLISECOND);
    let all = progress::during(
        || "reading".into(),
        || input.read_with(&args.inputs, trace_interval),
    )?;
    let all = read_write::joined(all);

    let is_named = all
        .iter()
        .any(|series| drive_named(series, &drives).is_some());
    ensure!(
        is_named || drives.len() <= 1,
        "no series has the name of a drive; {}",
        wall_options::choose_from(&drives)
    );
    let for_all = drives
        .first()
        .filter(|_| !is_named || args.wall.names_drive());
    let question = Question {
        horizon: args.horizon,
        scale: args.scale,
    };
    let outcomes = progress::map("forecasting", all, |series| {
        DiskPlan::new(&series, for_all.or(drive_named(&series, &drives)), question)
            .context(series.name)
    });
    let (mut plans, ending) = steps::keep_successes(outcomes)?;
    DiskPlan::rank(&mut plans);

    let write = || {
        out.write_table::<CapacityRow>(CAPACITY_FILE, plans.iter().map(CapacityRow::from))?;
        report::write_beside_evaluation(&capacity::page(&plans, question), &out)
    };
    progress::during(|| "drawing".into(), write)?;
    let rows = plans.iter().map(CapacityRow::from);
    match format {
        Format::Table => print!("{}", capacity::summary(&plans, question)),
        Format::Csv => ssdwall_table::Writer::new(stdout().lock())
            .header::<CapacityRow>()?
            .finish(rows)?,
        Format::Json => {
            for row in rows {
                println!("{}", serde_json::to_string(&row)?);
            }
        }
    }
    let silent = plans
        .iter()
        .filter(|plan| plan.silent_for.is_some())
        .map(|plan| &plan.name)
        .join(", ");
    if !silent.is_empty() {
        eprintln!(
            "warning: the readings of {silent:.300} end days before the others', and are forecast from there"
        );
    }
    for gap in plans.iter().filter_map(|plan| plan.gap).sorted().dedup() {
        let names = plans
            .iter()
            .filter(|plan| plan.gap == Some(gap))
            .map(|plan| &plan.name)
            .join(", ");
        eprintln!("warning: the wall of {names:.300} is a guess: {gap}");
    }
    ending.and(check_horizon(&plans, args.horizon.is_some()))
}

/// The drive that has the name of a series' device, with or without its host, or of its file.
fn drive_named<'a>(series: &Series, drives: &'a [SweptDrive]) -> Option<&'a SweptDrive> {
    let own = series.label.as_str();
    let mut names = [own]
        .into_iter()
        .chain(own.rsplit(['/', ':']))
        .chain(series.name.split(':').next());
    names.find_map(|name| drives.iter().find(|drive| drive.name == name))
}

/// Tells of disks whose history is too short. That is a failure if a horizon was asked for, and none has an answer.
fn check_horizon(plans: &[DiskPlan], is_asked: bool) -> Result<()> {
    let short = plans
        .iter()
        .filter(|plan| !plan.is_forecast())
        .collect_vec();
    let Some(longest) = short.iter().map(|plan| plan.longest_horizon).min() else {
        return Ok(());
    };
    let names = short.iter().map(|plan| &plan.name).join(", ");
    let advice = match longest {
        0 => "record three days or more".to_owned(),
        _ => format!("the longest possible is --horizon {}", time::flag(longest)),
    };
    if is_asked && short.len() == plans.len() {
        bail!("the history of {names:.300} is too short for that horizon; {advice}");
    }
    eprintln!("note: the history of {names:.300} is too short for a date; {advice}");
    Ok(())
}
