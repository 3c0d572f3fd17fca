//! `ssd-classifier rules`: Prometheus rules that judge disks from node_exporter's counters.
//!
//! The library of limits gives each drive's formulas. `judgement` turns those into one used share for each
//! disk, as the monitor would, and `selector` says which disks get which.

mod judgement;
mod selector;
mod yaml;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_input::units::parse_duration;
use ssdwall_limits::{DiskSelector, Formula};

use crate::model::{DeviceHistory, Model, Prior};
use judgement::Source;
use selector::Scope;

/// Print Prometheus rules that tell how full each disk is from node_exporter's own counters
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  ssd-classifier rules --model drive-a --device 'nvme*n1' --instance 'db*' > \
        ssdwall.rules.yml\n  ssd-classifier train http://localhost:9090 --from 30d --out fleet\n  ssd-classifier \
        rules --model fleet > ssdwall.rules.yml"
)]
pub struct Options {
    /// The model.json that `train` wrote from sweeps or histories, or its folder
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Give every chosen disk the limits of this drive or device of the model
    #[arg(long, value_name = "NAME")]
    drive: Option<String>,
    #[command(flatten)]
    scope: Scope,
    /// The time over which rates are taken: at least four scrapes
    #[arg(long, default_value = "5min", value_name = "TIME", value_parser = parse_duration)]
    window: Duration,
}

/// The formulas of a model, with what the user should know of them.
struct ModelFormulas {
    source: Source,
    /// All disks that get any.
    disks: DiskSelector,
    formulas: Vec<Formula>,
    notes: Vec<String>,
}

/// Prints the rules.
pub fn run(options: &Options) -> Result<()> {
    ensure!(options.window.as_secs() > 0, "--window must be at least 1s");
    let model = match Prior::read(&options.model)? {
        Prior::Swept(model) => swept(&model, options)?,
        Prior::Learned(model) => learned(&model.histories, options)?,
    };
    model.notes.iter().for_each(|note| eprintln!("{note}"));
    let rules = judgement::rules(
        model.source,
        &model.disks,
        model.formulas,
        options.window.as_secs(),
    );
    let text = yaml::file(&model.notes, &rules);
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn swept(model: &Model, options: &Options) -> Result<ModelFormulas> {
    let drive = named(&model.drives, |drive| &drive.name, options.drive.as_deref())?;
    ensure!(
        !drive
            .identity
            .as_ref()
            .is_some_and(|identity| identity.is_array()),
        "{drive} is an array, whose limits are those of its members together, and node_exporter counts each alone: \
         sweep one member, or train on their history"
    );
    let patterns = drive.limits.0.values().enumerate();
    let disks = options.scope.selector();
    let formulas = patterns.flat_map(|(number, limits)| limits.formulas(number, &disks));
    let formulas = formulas.collect_vec();
    ensure!(!formulas.is_empty(), "the model holds no limits of {drive}");
    let mut notes = vec![format!("The limits are those of the sweep of {drive}.")];
    notes.extend(options.scope.warning());
    Ok(ModelFormulas {
        source: Source::Sweep {
            patterns: drive.limits.0.len(),
        },
        disks,
        formulas,
        notes,
    })
}

fn learned(histories: &[DeviceHistory], options: &Options) -> Result<ModelFormulas> {
    let scope = &options.scope;
    let (chosen, disks, warning) = match options.drive.as_deref() {
        Some(name) => {
            let history = named(histories, |history| &history.name, Some(name))?;
            (
                vec![(history, scope.selector())],
                scope.selector(),
                scope.warning(),
            )
        }
        None => {
            let names = || histories.iter().map(|history| history.name.as_str());
            let own = histories
                .iter()
                .map(|history| (history, scope.selector_of([history.name.as_str()])));
            (
                own.collect(),
                scope.selector_of(names()),
                scope.warning_of(names()),
            )
        }
    };
    let (mut formulas, mut bounded, mut walled) = (Vec::new(), Vec::new(), 0);
    for (number, (history, own)) in chosen.iter().enumerate() {
        let learned = history.levels.learned();
        formulas.extend(own.peak_formulas(number, &learned.peaks));
        match &learned.walls {
            Some(walls) => formulas.extend(walls.formulas(number, own)),
            None => bounded.push(&history.name),
        }
        let mut anchors = learned.walls.iter().flat_map(|walls| walls.anchors());
        walled += usize::from(anchors.any(|anchor| anchor.bound.is_wall()));
    }
    ensure!(!formulas.is_empty(), "no device of the model did any work");
    let mut notes = vec![format!(
        "The limits were learned from histories, in which {walled} of {} devices reached a wall.",
        chosen.len()
    )];
    if !bounded.is_empty() {
        notes.push(format!(
            "These were never full, so they get only {}, and no alert on their load: {:.300}.",
            judgement::USED_AT_MOST,
            bounded.iter().join(", ")
        ));
    }
    notes.extend(warning);
    Ok(ModelFormulas {
        source: Source::Histories,
        disks,
        formulas,
        notes,
    })
}

/// The one of `all` that is `wanted`, or the only one.
fn named<'a, T>(all: &'a [T], name: fn(&T) -> &String, wanted: Option<&str>) -> Result<&'a T> {
    let found = all
        .iter()
        .filter(|one| wanted.is_none_or(|wanted| name(one) == wanted));
    found.exactly_one().ok().with_context(|| {
        format!(
            "choose one of the model's drives with --drive: {:.300}",
            all.iter().map(name).join(", ")
        )
    })
}
