//! The section on which statistics matter, by the paper's two models.

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use ssdwall_report::{Axis, Cell, Chart, Page, Series, significant};

use super::accuracy::title;
use super::outcome::Outcome;
use crate::learn::{Scaler, svm, tuning};
use crate::model::features::{self, PAPER_NAMES};
use crate::train::metrics::{Group, Scored};
use crate::train::sample::Sample;

pub(super) fn add(page: &mut Page, outcome: &Outcome) {
    page.heading("Which statistics matter");
    page.text(
        "The LASSO's weights are per standard deviation of each statistic; a dash is one that it dropped. Statistics \
         that move together can stand in for each other, so read the weights beside the correlations.",
    );
    let trained = outcome
        .results
        .par_iter()
        .filter(|scored| scored.group != Group::OpenLoop);
    let rows: Vec<Vec<String>> = trained.map(settings).collect();
    let header =
        ["Samples"]
            .into_iter()
            .chain(PAPER_NAMES)
            .chain(["LASSO lambda", "SVM C", "SVM gamma"]);
    page.table(header, rows);
    page.charts([correlations(&outcome.results[0].folded.samples)]);
}

/// The paper's models, fitted to all of a group's samples.
fn settings(Scored { group, folded, .. }: &Scored) -> Vec<String> {
    let (lasso, _) = tuning::tuned_lasso(&folded.examples(features::paper));
    let ([cost, gamma], _) = svm::tuned(&folded.examples(features::general), &[]);
    let weights = lasso.weights.iter().map(|&weight| {
        if weight == 0.0 {
            "–".into()
        } else {
            significant(weight)
        }
    });
    let chosen = [lasso.lambda, cost, gamma].map(significant);
    [title(*group)]
        .into_iter()
        .chain(weights)
        .chain(chosen)
        .collect()
}

fn correlations(samples: &[&Sample]) -> Chart {
    let names = PAPER_NAMES
        .into_iter()
        .chain(["%util", "saturated"])
        .collect_vec();
    let values = |sample: &&Sample| {
        features::paper(&sample.statistics)
            .into_iter()
            .chain([sample.statistics.util_percent, f64::from(sample.saturated)])
    };
    let (rows, width) = (samples.iter().flat_map(values).collect_vec(), names.len());
    let scaled = Scaler::fit(&rows, width).apply(&rows);
    let cells = iproduct!(0..width, 0..width).map(|(a, b)| {
        let shade = scaled
            .chunks_exact(width)
            .map(|row| row[a] * row[b])
            .sum::<f64>()
            / samples.len() as f64;
        // A constant has no correlation, and is scaled to zero.
        let (shade, text) = if shade == 0.0 {
            (f64::NAN, String::new())
        } else {
            (shade, format!("{shade:.2}"))
        };
        Cell {
            column: a,
            row: width - 1 - b,
            shade,
            text,
        }
    });
    let (across, down) = (
        Axis::categories("", &names),
        Axis::categories("", names.iter().rev()),
    );
    Chart::new("Correlations between the statistics", across, down)
        .with(Series::cells(cells))
        .wide()
}
