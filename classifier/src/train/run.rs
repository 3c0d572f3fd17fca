//! `ssd-classifier train`: cross-validate, fit the model, and write the lab job's report.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};
use labeler::TestedDrive;
use rayon::prelude::*;
use ssdwall_dataset::MODEL_FILE;
use ssdwall_output::{Folder, REPORT_FILE, Results};
use ssdwall_report::{TextTable, percent};

use super::corpus::Corpus;
use super::evaluate::{Folded, Method};
use super::folds::Folds;
use super::metrics::{self, Group, Metric, Scored};
use super::{allowances, anchors, best, report};
use crate::model::{Identity, Model, SweptDrive};

const METRICS_FILE: &str = "metrics.csv";
const SCORES_FILE: &str = "scores.csv";
/// What training may replace in its folder.
pub const FILES: [&str; 5] = [
    REPORT_FILE,
    METRICS_FILE,
    SCORES_FILE,
    MODEL_FILE,
    labeler::MODEL_REPORT_FILE,
];

/// How to cross-validate.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct Options {
    /// What cross-validation holds out
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub folds: Folds,
    /// The seed of the folds
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

/// What a run found. Its `Display` is the summary for a terminal.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Why no model could be trained, if none could. The report then holds only the walls.
    pub untrained: Option<String>,
    /// The rows of `metrics.csv`.
    pub metrics: Vec<Metric>,
    /// The page.
    pub report: PathBuf,
    finding: String,
}

/// Trains on labelled dataset folders or tables, and writes `metrics.csv`, `scores.csv`, `model.json`
/// and `report.html` to `out`. Too little data is an error only where a model would be lost: see
/// [`Summary::untrained`].
pub fn run(inputs: &[PathBuf], out: &Path, options: &Options) -> Result<Summary> {
    let out = Folder::claim(out, Results::Lab, &FILES, inputs)?;
    run_on(&labeler::read_labelled(inputs)?, &out, options)
}

/// As [`run`], for drives that are at hand and a folder in which [`FILES`] are claimed.
pub fn run_on(drives: &[TestedDrive], out: &Folder, options: &Options) -> Result<Summary> {
    let corpus = Corpus::new(drives);
    let samples = corpus.samples.iter().collect_vec();
    if let Some(shortage) = metrics::shortage(&samples) {
        return untrained(drives, out, &shortage);
    }
    let Options { folds, seed } = *options;
    let folded = corpus.folded(folds, seed)?;
    eprintln!("Training on {} labelled samples", samples.len());

    let (all, model) = rayon::join(
        || Scored::all(folded.clone(), folds, seed),
        || fit(drives, &folded, seed),
    );
    let present = Group::ALL[1..]
        .par_iter()
        .filter(|group| samples.iter().any(|sample| group.holds(sample)));
    let parts: Vec<_> = present
        .map(|&group| all.part(group, folds, seed).map_err(|why| (group, why)))
        .collect();
    let (results, skipped): (Vec<_>, Vec<_>) =
        [Ok(all)].into_iter().chain(parts).partition_result();

    let metrics = results
        .iter()
        .flat_map(|scored| scored.metrics.clone())
        .collect_vec();
    let outcome = report::Outcome {
        model: &model,
        results: &results,
        skipped: &skipped,
        unlabelled_share: corpus.unlabelled_share,
        folds,
        seed,
    };
    let (page, written) = rayon::join(
        || report::page(drives, &outcome),
        || out.write_table::<metrics::ScoreRow>(SCORES_FILE, metrics::scores(&corpus, &results)),
    );
    written?;
    out.write_table::<Metric>(METRICS_FILE, &metrics)?;
    out.write_json(MODEL_FILE, &model)?;
    let report = page.write(out)?;
    out.remove(&[labeler::MODEL_REPORT_FILE])?;
    Ok(Summary {
        untrained: None,
        metrics,
        report,
        finding: outcome.finding(),
    })
}

/// The model of all samples.
fn fit(tested: &[TestedDrive], folded: &Folded, seed: u64) -> Model {
    let walls = tested.iter().enumerate().flat_map(|(index, drive)| {
        drive
            .walls()
            .map(move |wall| ((index, wall.workload), wall))
    });
    let mut profiles = anchors::profiles(folded.runs(), &walls.collect());
    let drives = tested.iter().enumerate().map(|(index, drive)| SweptDrive {
        name: drive.name.clone(),
        identity: Identity::of(&drive.dataset.manifest),
        kernel_version: drive.dataset.manifest.kernel_version.clone(),
        limits: profiles.remove(&index).unwrap_or_default(),
        latency_targets: allowances::of(drive),
    });
    let measured = best::measured(&folded.samples, folded.unlabelled, seed);
    let general = (tested.len() > 1).then(|| best::general(&folded.samples, seed));
    Model::new(folded.samples.len(), drives.collect(), measured, general)
}

fn untrained(drives: &[TestedDrive], out: &Folder, shortage: &str) -> Result<Summary> {
    let why = format!(
        "{shortage}; training needs points on both sides of a wall, so sweep more loads or workloads"
    );
    ensure!(
        !out.path(MODEL_FILE).exists(),
        "no model was trained, because {why}. The earlier model, {}, is kept",
        out.path(MODEL_FILE).display()
    );
    let finding = format!("No model was trained, because {why}.");
    let report = report::walls_only(drives, &finding).write(out)?;
    Ok(Summary {
        untrained: Some(why),
        metrics: Vec::new(),
        report,
        finding,
    })
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.finding)?;
        if !self.metrics.is_empty() {
            let row = |metrics: &[Metric]| {
                let cell =
                    |metric: &Metric| format!("{:.3} {:>5}", metric.auc, percent(metric.error));
                chain([metrics[0].io_type.to_string()], metrics.iter().map(cell)).collect()
            };
            let header = chain(
                ["AUC, error".to_owned()],
                Method::ALL.map(|method| method.to_string()),
            );
            let rows = self.metrics.chunks(Method::ALL.len()).map(row);
            writeln!(f, "{}", TextTable::new(header, rows))?;
            writeln!(
                f,
                "Model:  {}",
                self.report.with_file_name(MODEL_FILE).display()
            )?;
        }
        write!(f, "Report: {}", self.report.display())
    }
}
