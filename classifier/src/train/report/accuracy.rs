//! The sections on how often each method is right.

use itertools::Itertools;
use ssdwall_report::{Axis, Chart, Page, Series, percent};

use super::outcome::Outcome;
use crate::learn::{forest, lasso, probability, roc, svm};
use crate::model::scorer;
use crate::train::evaluate::{BUSY_PERCENT, Method};
use crate::train::folds::Folds;
use crate::train::metrics::{Group, Metric, Scored};

/// The calibration table's rows end at these probabilities.
const PROBABILITY_BANDS: [f64; 6] = [0.0, 0.05, 0.3, 0.7, 0.95, 1.0];

pub(super) fn add(page: &mut Page, outcome: &Outcome) {
    let all = &outcome.results[0];
    page.heading("How often each method is wrong");
    page.text(format!(
        "A false alarm (over-estimate) calls a drive saturated that has room; a miss (under-estimate) is the reverse. \
         The error is the mean of the two rates, so a coin would score 50%. Each of the {} samples was judged by \
         models that were scaled, tuned and fitted without its fold ({} folds, seed {}). {}",
        all.folded.samples.len(),
        all.folded.folds.iter().unique().count(),
        outcome.seed,
        held_out(outcome.folds),
    ));
    let rows = all.metrics.iter().map(|metric| {
        [name(metric.model).into(), meaning(metric.model, outcome)]
            .into_iter()
            .chain(figures(metric))
    });
    page.table(["Method", "What it is"].into_iter().chain(FIGURES), rows);
    if let Some(caution) = subsampling(all.folded.samples.len()) {
        page.caution(caution);
    }
    by_group(page, outcome);

    page.heading("ROC curves");
    page.text("Each curve shows what a method catches as its threshold is loosened; the nearer the top left corner, \
        the better. The area under it (AUC) is 1 for a perfect method and 0.5 for a coin. Dots mark the rates above; \
        one lies off its curve where the folds chose different thresholds.");
    page.charts(outcome.results.iter().map(roc_chart));
    page.text(format!(
        "To reproduce these figures, run `ssd-classifier train DATASET --folds {} --seed {} --out OUT` on the same \
         data. The paper's own study is a sweep with `ssd-harness --plan paper`, trained with `--folds shuffled`.",
        outcome.folds, outcome.seed,
    ));
    page.folded("AUC with its interval, for each kind of I/O", |page| {
        let metrics = outcome.results.iter().flat_map(|scored| &scored.metrics);
        let rows = metrics.map(|metric| {
            [title(metric.io_type), name(metric.model).into()]
                .into_iter()
                .chain(figures(metric))
        });
        page.table(["Samples", "Method"].into_iter().chain(FIGURES), rows);
    });
    page.folded("Can the model's probability be believed?", |page| {
        calibration(page, all)
    });
}

const FIGURES: [&str; 5] = ["False alarms", "Misses", "Error", "AUC", "95% interval"];

fn figures(metric: &Metric) -> [String; 5] {
    let interval = format!("{:.3}\u{a0}to\u{a0}{:.3}", metric.auc_low, metric.auc_high);
    [
        percent(metric.over),
        percent(metric.under),
        percent(metric.error),
        format!("{:.4}", metric.auc),
        interval,
    ]
}

fn by_group(page: &mut Page, outcome: &Outcome) {
    page.subheading("False alarms / misses, for each kind of I/O");
    let header = ["Samples", "Count"]
        .into_iter()
        .chain(Method::ALL.map(name));
    page.table(
        header,
        outcome.results.iter().map(|scored| {
            let rates = scored
                .metrics
                .iter()
                .map(|metric| format!("{} / {}", percent(metric.over), percent(metric.under)));
            [title(scored.group), scored.folded.samples.len().to_string()]
                .into_iter()
                .chain(rates)
        }),
    );
    page.list(
        outcome
            .skipped
            .iter()
            .map(|(group, why)| format!("{}: not scored apart, because {why}.", title(*group))),
    );
    if outcome.results[0]
        .folded
        .samples
        .iter()
        .any(|sample| sample.is_open_loop)
    {
        page.text("Read, write and mixed are the points at a fixed load, as in the paper. In open loop, requests \
            arrive at random whatever the drive is doing, as applications send them. Bursts then make long queues on \
            a drive that still has room.");
    } else {
        page.caution("No point is known to have run in open loop, so these figures do not show how the methods do \
            when requests arrive in bursts.");
    }
}

fn roc_chart(scored: &Scored) -> Chart {
    let axis = |title| Axis::linear(title).range(-1.0..101.0);
    // The stock alert shares the queue threshold's curve. The model is drawn last, on top.
    let drawn = scored
        .metrics
        .iter()
        .enumerate()
        .filter(|(_, metric)| metric.model != Method::Queue10)
        .rev();
    let series = drawn.flat_map(|(colour, metric)| {
        let line = Series::line(metric.curve.iter().map(|(x, y)| (100.0 * x, 100.0 * y)));
        let threshold = Series::dots([(100.0 * metric.over, 100.0 * (1.0 - metric.under))]);
        [
            line.label(format!("{} {:.3}", name(metric.model), metric.auc))
                .colour(colour),
            threshold.colour(colour),
        ]
    });
    Chart::new(
        format!("ROC: {}", title(scored.group)),
        axis("False alarms (%)"),
        axis("Saturation caught (%)"),
    )
    .with_all(series)
}

fn calibration(page: &mut Page, all: &Scored) {
    let labels = all.folded.labels();
    let totals = roc::counts(labels.iter().copied());
    let probabilities = all.calls[Method::Best as usize]
        .iter()
        .map(|call| probability(call.score.into()));
    let rows = PROBABILITY_BANDS.windows(2).filter_map(|band| {
        let inside = probabilities
            .clone()
            .zip(&labels)
            .filter(|(probability, _)| (band[0]..=band[1]).contains(probability));
        let counts = roc::counts(inside.map(|(_, &label)| label));
        let [unsaturated, saturated] = [0, 1].map(|label| counts[label] / totals[label]);
        let name = format!("{} to {}", percent(band[0]), percent(band[1]));
        (counts != [0.0; 2]).then(|| {
            [
                name,
                (counts[0] + counts[1]).to_string(),
                percent(saturated / (saturated + unsaturated)),
            ]
        })
    });
    page.text("The probability takes saturation and room as equally likely beforehand, so the two labels weigh the \
        same here too.");
    page.table(["Stated probability", "Samples", "Really saturated"], rows);
}

fn subsampling(samples: usize) -> Option<String> {
    (samples > svm::MOST_ROWS).then(|| {
        format!(
            "Every sample was scored, but a large training set is subsampled: an SVM with more than {} samples takes \
             {} of them, a LASSO at most {} and the model's learner at most {}.",
            svm::MOST_ROWS,
            svm::SUBSAMPLE_ROWS,
            lasso::MOST_ROWS,
            scorer::MOST_ROWS
        )
    })
}

fn held_out(folds: Folds) -> &'static str {
    match folds {
        Folds::Point => "All samples of a fio run were held out together.",
        Folds::Shuffled => {
            "Samples were shuffled, as in the paper. That flatters every model, which has seen the neighbours of each \
             sample."
        }
        Folds::BlockSize => {
            "Whole block sizes were held out, the smallest and largest too, for which `watch` would give no verdict."
        }
        Folds::Drive => {
            "Whole drives were held out, so the model knew no wall of the drive that it judged."
        }
    }
}

fn name(method: Method) -> &'static str {
    match method {
        Method::Best => "Model",
        Method::Lasso => "LASSO",
        Method::Svm => "SVM",
        Method::Forest => "Random forest",
        Method::Util => "%util",
        Method::Queue => "Queue threshold",
        Method::Queue10 => "Queue above 10",
    }
}

fn meaning(method: Method, outcome: &Outcome) -> String {
    match method {
        Method::Best => match outcome
            .model
            .general
            .as_ref()
            .filter(|_| outcome.folds == Folds::Drive)
        {
            Some(general) => {
                format!("What model.json guesses with for a drive that it does not know: {general}")
            }
            None => format!(
                "What model.json uses: {} on bandwidth, queue and await against the drive's limits",
                outcome.model.measured
            ),
        },
        Method::Lasso => "The paper's L1 logistic regression on seven kernel statistics".into(),
        Method::Svm => {
            "The paper's RBF support vector machine on the same seven, in logarithms".into()
        }
        Method::Forest => format!(
            "{} trees on the same seven, fitted to at most {} samples",
            forest::TREES,
            forest::MOST_ROWS
        ),
        Method::Util => format!("iostat's %util at {BUSY_PERCENT:.0} or more"),
        Method::Queue => "The best single threshold on the queue size".into(),
        Method::Queue10 => "The threshold of node_exporter's stock alert".into(),
    }
}

pub(super) fn title(group: Group) -> String {
    match group {
        Group::All => "all I/O".into(),
        Group::OpenLoop => "open loop".into(),
        Group::Type(io_type) => io_type.to_string(),
    }
}
