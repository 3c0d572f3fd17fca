//! A quantile regression forest (Meinshausen, 2006) of extremely randomised trees (Geurts and others, 2006).
//!
//! A forecast is the spread of what followed the past moments that share its leaves. Trees are never stored: only
//! the branches that some query goes down are grown, and each is the same whichever other queries there are.

use std::ops::RangeInclusive;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use super::inputs::{Inputs, PER_CYCLE, Query, RECENT, SMOOTHED};
use crate::forecast::QUANTILES;
use crate::stats;

/// Each round draws new examples, and grows one tree for each anchor.
const ROUNDS: u64 = 12;
/// About how many examples a round draws.
const EXAMPLES: f64 = 2_000.0;
/// The latest point is e to this power times as likely to be drawn as the oldest.
const RECENCY: f64 = 3.0;
const MIN_LEAF: f32 = 3.0;
/// Random splits that are tried at each node.
const TRIES: usize = 30;
/// Splits are compared on about this many of a node's examples, and a leaf lends about a fourth as many.
const SAMPLE: usize = 256;
/// The levels from which trees measure their targets: zero, the best smoothed level, the best usual value, and the best
/// of all.
pub(super) const ANCHORS: usize = 4;

/// Compressed loads, each with its weight.
type Outcomes = Vec<(f32, f32)>;

/// For each query, the [`QUANTILES`] by each anchor. It learns from the `targets`, at any of the `leads`.
pub(super) fn quantiles(
    inputs: &Inputs,
    targets: &[usize],
    leads: RangeInclusive<usize>,
    queries: &[Query],
    seed: u64,
) -> Vec<[[f32; 3]; ANCHORS]> {
    let mut asked = Vec::new();
    queries
        .iter()
        .for_each(|&query| inputs.add_row(query, &mut asked));
    let width = asked.len() / queries.len();
    let round = |round: u64| {
        let mut rng = Rng::with_seed(seed ^ (round << 32) ^ *leads.start() as u64);
        let (rows, outcomes) = draw(inputs, targets, &leads, &mut rng);
        anchors(&rows, width, inputs.levels(), &outcomes).map(|anchor| {
            let side = |rows| Rows {
                rows,
                width,
                anchor,
            };
            Tree::new(side(&rows), side(&asked), inputs.levels(), &outcomes).run(rng.fork())
        })
    };
    let rounds: Vec<[Vec<Outcomes>; ANCHORS]> = (0..ROUNDS).into_par_iter().map(round).collect();
    let pooled = |query: usize, anchor: usize| {
        weighted_quantiles(
            rounds
                .iter()
                .flat_map(|trees| &trees[anchor][query])
                .copied()
                .collect(),
        )
    };
    let of_query = |query| std::array::from_fn(|anchor| pooled(query, anchor));
    (0..queries.len()).into_par_iter().map(of_query).collect()
}

/// Rows and what followed them. A target is drawn once at most, or a leaf could be filled with one burst seen from many
/// origins.
fn draw(
    inputs: &Inputs,
    targets: &[usize],
    leads: &RangeInclusive<usize>,
    rng: &mut Rng,
) -> (Vec<f32>, Vec<f32>) {
    let count = targets.len() as f64;
    let is_drawn = |&index: &usize| {
        rng.f64() < EXAMPLES / count * (RECENCY * (index as f64 / count - 0.5)).exp()
    };
    let mut drawn = (0..targets.len()).filter(is_drawn).collect_vec();
    rng.shuffle(&mut drawn);
    let mut rows = Vec::new();
    let add = |index: usize| {
        let target = targets[index];
        let lead = rng.usize(target.min(*leads.start())..=target.min(*leads.end()));
        inputs.add_row(
            Query {
                origin: target + 1 - lead,
                lead,
            },
            &mut rows,
        );
        inputs.values[target]
    };
    let outcomes = drawn.into_iter().map(add).collect();
    (rows, outcomes)
}

fn anchors(
    rows: &[f32],
    width: usize,
    levels: usize,
    outcomes: &[f32],
) -> [Option<usize>; ANCHORS] {
    let mut errors = vec![0.0; levels];
    for (row, outcome) in rows.chunks_exact(width).zip(outcomes) {
        errors
            .iter_mut()
            .zip(row)
            .for_each(|(error, level)| *error += (level - outcome).abs());
    }
    let best = |candidates: &mut dyn Iterator<Item = usize>| {
        candidates.min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
    };
    let usual = [0, 1, PER_CYCLE - 2, PER_CYCLE - 1];
    let mut usual =
        (RECENT..levels).filter(|level| usual.contains(&((level - RECENT) % PER_CYCLE)));
    [
        None,
        best(&mut SMOOTHED.clone()),
        best(&mut usual).or(Some(SMOOTHED.start + 1)),
        best(&mut (0..levels)),
    ]
}

fn weighted_quantiles(mut outcomes: Outcomes) -> [f32; 3] {
    outcomes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    QUANTILES.map(|share| {
        let mut left = share * ROUNDS as f32;
        let found = outcomes.iter().find(|(_, weight)| {
            left -= weight;
            left <= 0.0
        });
        found.or(outcomes.last()).map_or(0.0, |outcome| outcome.0)
    })
}

#[derive(Clone, Copy)]
struct Rows<'a> {
    rows: &'a [f32],
    width: usize,
    anchor: Option<usize>,
}

#[derive(Clone, Copy)]
struct Split {
    input: usize,
    /// Whether the input is measured from the anchor.
    is_relative: bool,
    threshold: f32,
}

impl Rows<'_> {
    fn anchor(&self, row: usize) -> f32 {
        self.anchor
            .map_or(0.0, |anchor| self.rows[row * self.width + anchor])
    }

    fn value(&self, row: usize, split: Split) -> f32 {
        self.rows[row * self.width + split.input]
            - if split.is_relative {
                self.anchor(row)
            } else {
                0.0
            }
    }

    fn partition<'r>(
        &self,
        rows: &'r mut [usize],
        split: Split,
    ) -> (&'r mut [usize], &'r mut [usize]) {
        let mut low = 0;
        // Swaps every row, since a branch here could not be predicted.
        for index in 0..rows.len() {
            let is_low = self.value(rows[index], split) <= split.threshold;
            rows.swap(low, index);
            low += usize::from(is_low);
        }
        rows.split_at_mut(low)
    }
}

struct Tree<'a> {
    examples: Rows<'a>,
    queries: Rows<'a>,
    levels: usize,
    /// Each example's outcome, less its anchor.
    steps: Vec<f32>,
    /// What splits try to tell apart: a step's size, compressed and not, and its distance and side from the median
    /// step.
    aspects: Vec<[f32; 4]>,
    found: Vec<Outcomes>,
}

impl<'a> Tree<'a> {
    fn new(examples: Rows<'a>, queries: Rows<'a>, levels: usize, outcomes: &[f32]) -> Self {
        let steps = (0..)
            .zip(outcomes)
            .map(|(row, outcome)| outcome - examples.anchor(row))
            .collect_vec();
        let middle =
            stats::median(steps.iter().map(|&step| step.into())).unwrap_or_default() as f32;
        let aspects = |(step, outcome): (&f32, &f32)| {
            [
                *step,
                outcome.sinh() - (outcome - step).sinh(),
                (step - middle).abs(),
                f32::from(*step > middle),
            ]
        };
        let mut aspects = steps.iter().zip(outcomes).map(aspects).collect_vec();
        for aspect in 0..4 {
            let spread =
                stats::deviation(&aspects.iter().map(|all| all[aspect].into()).collect_vec())
                    .max(1e-9) as f32;
            aspects.iter_mut().for_each(|all| all[aspect] /= spread);
        }
        let found = vec![Vec::new(); queries.rows.len() / queries.width];
        Self {
            examples,
            queries,
            levels,
            steps,
            aspects,
            found,
        }
    }

    /// The outcomes in each query's leaf, with weights that add up to 1.
    fn run(mut self, rng: Rng) -> Vec<Outcomes> {
        let [mut examples, mut queries] =
            [self.steps.len(), self.found.len()].map(|count| (0..count).collect_vec());
        self.grow(&mut examples, &mut queries, rng);
        self.found
    }

    fn grow(&mut self, examples: &mut [usize], queries: &mut [usize], mut rng: Rng) {
        if queries.is_empty() {
            return;
        }
        let Some(split) = self.best_split(examples, &mut rng) else {
            let lent = examples.iter().step_by(1 + 4 * examples.len() / SAMPLE);
            let weight = 1.0 / lent.len() as f32;
            for &mut query in queries {
                let anchor = self.queries.anchor(query);
                self.found[query] = lent
                    .clone()
                    .map(|&row| (anchor + self.steps[row], weight))
                    .collect();
            }
            return;
        };
        let (examples, queries) = (
            self.examples.partition(examples, split),
            self.queries.partition(queries, split),
        );
        self.grow(examples.0, queries.0, rng.fork());
        self.grow(examples.1, queries.1, rng.fork());
    }

    fn best_split(&self, examples: &[usize], rng: &mut Rng) -> Option<Split> {
        let sample = examples
            .iter()
            .copied()
            .step_by((examples.len() / SAMPLE).max(1))
            .collect_vec();
        let count = Some(sample.len() as f32).filter(|&count| count >= 2.0 * MIN_LEAF)?;
        let aspects = sample.iter().map(|&row| self.aspects[row]).collect_vec();
        let add = |sums: [f32; 4], share: f32, aspects: &[f32; 4]| {
            std::array::from_fn(|at| sums[at] + share * aspects[at])
        };
        let means = aspects
            .iter()
            .fold([0.0; 4], |sums, aspects| add(sums, 1.0 / count, aspects));
        let (mut best, mut best_gain, mut values) = (None, 0.0, Vec::new());
        for _ in 0..TRIES {
            let input = rng.usize(..self.examples.width);
            let mut split = Split {
                input,
                is_relative: input < self.levels && rng.bool(),
                threshold: 0.0,
            };
            values.clear();
            values.extend(sample.iter().map(|&row| self.examples.value(row, split)));
            // A cut between two examples falls where most of them lie. One across the range can part off a rare burst.
            let (from, to) = match rng.bool() {
                true => (
                    values[rng.usize(..values.len())],
                    values[rng.usize(..values.len())],
                ),
                false => values
                    .iter()
                    .fold((f32::MAX, f32::MIN), |(low, high), &value| {
                        (low.min(value), high.max(value))
                    }),
            };
            split.threshold = from + rng.f32() * (to - from);
            let (mut low, mut sums) = (0.0, [0.0; 4]);
            for (&value, aspects) in values.iter().zip(&aspects) {
                let is_low = f32::from(value <= split.threshold);
                (low, sums) = (low + is_low, add(sums, is_low, aspects));
            }
            let gain = add(sums, -low, &means)
                .iter()
                .map(|excess| excess * excess)
                .sum::<f32>()
                / (low * (count - low));
            if low.min(count - low) >= MIN_LEAF && gain > best_gain {
                (best, best_gain) = (Some(split), gain);
            }
        }
        best
    }
}
