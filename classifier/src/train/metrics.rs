//! How well each method did on each group of samples: `metrics.csv` and `scores.csv`.

use derive_more::Display;
use itertools::{Itertools, iproduct, izip};
use rayon::prelude::*;
use serde::Serialize;
use ssdwall_dataset::IoType;

use super::corpus::Corpus;
use super::evaluate::{Call, Folded, Method};
use super::folds::Folds;
use super::sample::Sample;
use crate::learn::roc;

/// Each label needs this many points, so that a fit still has one with two levels of folds held out.
const FEWEST_POINTS: usize = 4;
/// An ROC curve is drawn through steps at least this far apart.
const ROC_RESOLUTION: f64 = 0.002;

/// Samples that are reported together.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, Serialize)]
#[display(rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// Every sample.
    #[default]
    All,
    /// Samples whose requests arrived at a fixed rate, as scored by the models of all samples.
    OpenLoop,
    /// The closed-loop samples of one I/O type, as in the paper. They have the paper's models and the
    /// queue threshold to themselves.
    #[serde(untagged)]
    Type(IoType),
}

impl Group {
    /// Every group, in the order of reports.
    pub const ALL: [Self; 5] = [
        Self::All,
        Self::Type(IoType::Read),
        Self::Type(IoType::Write),
        Self::Type(IoType::Mixed),
        Self::OpenLoop,
    ];

    pub(crate) fn holds(self, sample: &Sample) -> bool {
        match self {
            Self::All => true,
            Self::OpenLoop => sample.is_open_loop,
            Self::Type(io_type) => !sample.is_open_loop && sample.workload.io_type() == io_type,
        }
    }
}

/// Why these samples are too few to train on or to score, if they are.
pub(crate) fn shortage(samples: &[&Sample]) -> Option<String> {
    let points = samples
        .iter()
        .map(|sample| (sample.point, sample.saturated))
        .dedup()
        .unique();
    match roc::counts(points.map(|(_, saturated)| saturated)).map(|count| count as usize) {
        [0, 0] => Some("no sample has a label in the column `saturated`".into()),
        [_, 0] => Some("there is only one class: no sample is saturated".into()),
        [0, _] => Some("there is only one class: every sample is saturated".into()),
        [below, past] if below.min(past) < FEWEST_POINTS => Some(format!(
            "there is too little data: {below} unsaturated and {past} saturated points, where {FEWEST_POINTS} of each \
             are needed"
        )),
        _ => None,
    }
}

/// A row of `metrics.csv`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Metric {
    /// The samples.
    pub io_type: Group,
    /// What scored them.
    pub model: Method,
    /// What was held out.
    pub folds: Folds,
    /// The area under the ROC curve.
    pub auc: f64,
    /// The share of unsaturated samples called saturated.
    pub over: f64,
    /// The share of saturated samples called unsaturated.
    pub under: f64,
    /// The mean of the two.
    pub error: f64,
    /// The low end of the AUC's 95% interval.
    pub auc_low: f64,
    /// The high end of the AUC's 95% interval.
    pub auc_high: f64,
    /// How many samples were scored.
    pub samples: usize,
    /// The ROC curve, thinned for drawing.
    #[serde(skip)]
    pub curve: Vec<(f64, f64)>,
}

/// One group's samples, with each method's calls and metric in the order of [`Method::ALL`].
#[derive(Debug)]
pub(crate) struct Scored<'a> {
    pub(crate) group: Group,
    pub(crate) folded: Folded<'a>,
    pub(crate) calls: Vec<Vec<Call>>,
    pub(crate) metrics: Vec<Metric>,
}

impl<'a> Scored<'a> {
    /// Cross-validates every method on all samples.
    pub(crate) fn all(folded: Folded<'a>, folds: Folds, seed: u64) -> Self {
        let calls = Method::ALL
            .par_iter()
            .map(|&method| folded.cross_validate(method, seed))
            .collect();
        Self::new(Group::All, folded, calls, folds)
    }

    /// The results of a `group` among all samples, or why it has none.
    pub(crate) fn part(&self, group: Group, folds: Folds, seed: u64) -> Result<Self, String> {
        let folded = self.folded.filter(|sample, _| group.holds(sample));
        shortage(&folded.samples).map_or(Ok(()), Err)?;
        if folded.folds.iter().all_equal() {
            return Err("all of its samples are in one fold".into());
        }
        let has_own_models =
            matches!(group, Group::Type(_)) && folded.samples.len() < self.folded.samples.len();
        let calls = Method::ALL
            .par_iter()
            .zip(&self.calls)
            .map(|(&method, calls)| match method {
                Method::Lasso | Method::Svm | Method::Forest | Method::Queue if has_own_models => {
                    folded.cross_validate(method, seed)
                }
                _ => self
                    .folded
                    .samples
                    .iter()
                    .zip(calls)
                    .filter(|(sample, _)| group.holds(sample))
                    .map(|(_, &call)| call)
                    .collect(),
            });
        let calls = calls.collect();
        Ok(Self::new(group, folded, calls, folds))
    }

    fn new(group: Group, folded: Folded<'a>, calls: Vec<Vec<Call>>, folds: Folds) -> Self {
        let labels = folded.labels();
        let clusters = folded
            .samples
            .iter()
            .map(|sample| {
                if folds == Folds::Drive {
                    sample.drive
                } else {
                    sample.point
                }
            })
            .collect_vec();
        let measure = |(&model, calls): (&Method, &Vec<Call>)| {
            let scores = calls.iter().map(|call| f64::from(call.score)).collect_vec();
            let curve = roc::curve(&scores, &labels);
            let auc = roc::auc(&scores, &labels);
            let (auc_low, auc_high) = roc::interval(auc, &curve, &scores, &labels, &clusters);
            let [over, under] = [false, true].map(|label| {
                let truth = labels.iter().map(|&own| f64::from(own == label));
                let called = calls.iter().map(|call| f64::from(call.saturated == label));
                1.0 - smartcore::metrics::recall(&truth.collect_vec(), &called.collect_vec())
            });
            let drawn = curve.iter().map(|step| (step.false_share, step.true_share));
            let drawn = drawn
                .dedup_by(|kept, next| next.0 + next.1 - kept.0 - kept.1 < ROC_RESOLUTION)
                .chain([(1.0, 1.0)]);
            Metric {
                io_type: group,
                model,
                folds,
                auc,
                over,
                under,
                error: over.midpoint(under),
                auc_low,
                auc_high,
                samples: labels.len(),
                curve: drawn.collect(),
            }
        };
        let metrics = Method::ALL.par_iter().zip(&calls).map(measure).collect();
        Self {
            group,
            folded,
            calls,
            metrics,
        }
    }

    pub(crate) fn metric(&self, method: Method) -> &Metric {
        &self.metrics[method as usize]
    }
}

/// A row of `scores.csv`.
#[derive(Default, Serialize)]
pub(crate) struct ScoreRow<'a> {
    io_type: Group,
    model: Method,
    point: &'a str,
    fold: u8,
    score: f32,
    saturated: bool,
    called: bool,
    drive: &'a str,
}

pub(crate) fn scores<'a>(
    corpus: &'a Corpus,
    results: &'a [Scored],
) -> impl Iterator<Item = ScoreRow<'a>> {
    let methods = iproduct!(results, Method::ALL);
    methods.flat_map(move |(scored, model)| {
        let Folded { samples, folds, .. } = &scored.folded;
        let calls = izip!(samples, folds, &scored.calls[model as usize]);
        calls.map(move |(sample, &fold, call)| ScoreRow {
            io_type: scored.group,
            model,
            point: &corpus.points[sample.point],
            fold,
            score: call.score,
            saturated: sample.saturated,
            called: call.saturated,
            drive: corpus.drives[sample.drive],
        })
    })
}
