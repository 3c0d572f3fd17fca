//! The samples to train on, from all drives.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use itertools::Itertools;
use labeler::TestedDrive;

use super::anchors::Run;
use super::evaluate::Folded;
use super::folds::Folds;
use super::sample::Sample;

/// What there is to train on.
#[derive(Debug, Default)]
pub struct Corpus<'a> {
    /// Each drive's name.
    pub drives: Vec<&'a str>,
    /// Each point's name, which is unique only within its drive.
    pub points: Vec<String>,
    /// The samples that have a label.
    pub samples: Vec<Sample>,
    /// The points whose samples have none. They are never scored, but show the shape of their curves.
    pub(crate) unlabelled: Vec<Run>,
    /// The share of all samples that have no label.
    pub(super) unlabelled_share: f64,
}

impl<'a> Corpus<'a> {
    /// Gathers the samples of `tested`.
    pub fn new(tested: &'a [TestedDrive]) -> Self {
        let (mut corpus, mut unlabelled) = (Self::default(), Vec::new());
        for (drive, source) in tested.iter().enumerate() {
            corpus.drives.push(&source.name);
            let mut positions = HashMap::new();
            for row in source.labeled() {
                let point = *positions
                    .entry((row.point.clone(), row.workload))
                    .or_insert_with(|| {
                        corpus.points.push(row.point.clone());
                        corpus.points.len() - 1
                    });
                match row.saturated {
                    Some(saturated) => corpus
                        .samples
                        .push(Sample::new(&row, drive, point, saturated)),
                    None => unlabelled.push(Sample::new(&row, drive, point, None)),
                }
            }
        }
        corpus.unlabelled_share =
            unlabelled.len() as f64 / (unlabelled.len() + corpus.samples.len()) as f64;
        // What is left of a labelled point would be seen while that point is held out.
        let labelled: HashSet<usize> = corpus.samples.iter().map(|sample| sample.point).collect();
        corpus.unlabelled = Run::all(
            unlabelled
                .iter()
                .filter(|sample| !labelled.contains(&sample.point)),
        );
        corpus
    }

    /// The labelled samples, dealt into folds.
    pub fn folded(&self, by: Folds, seed: u64) -> Result<Folded<'_>> {
        let samples: Vec<&Sample> = self.samples.iter().collect();
        let folds = by.deal(&samples, seed);
        ensure!(
            !folds.iter().all_equal(),
            "--folds {by} needs labelled samples of at least two {}s",
            by.to_string().replace('-', " ")
        );
        Ok(Folded {
            folds,
            samples,
            unlabelled: &self.unlabelled,
        })
    }
}
