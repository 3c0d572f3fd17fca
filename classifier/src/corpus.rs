//! The samples to train on, from all drives.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use ssdwall_dataset::{Labeled, Workload};
use ssdwall_kernel::Statistics;

use crate::evaluate::Folded;
use crate::folds::Folds;
use crate::input::Source;
use crate::profile::Run;

/// A sample. Its label is known, unless `Label` is an `Option`.
#[derive(Clone, Copy, Debug)]
pub struct Sample<Label = bool> {
    /// The position of its drive among the sources.
    pub drive: usize,
    /// The position of its point in [`Corpus::points`].
    pub point: usize,
    /// The point's workload. Never a feature: a live system does not know it.
    pub workload: Workload,
    /// Whether its requests arrived at a fixed rate. Never a feature either.
    pub is_open_loop: bool,
    /// What the kernel showed.
    pub statistics: Statistics,
    /// Its label.
    pub saturated: Label,
}

/// What there is to train on.
#[derive(Debug, Default)]
pub struct Corpus<'a> {
    /// Each drive's name.
    pub drives: Vec<&'a str>,
    /// Each point's name, which is unique only within its drive.
    pub points: Vec<&'a str>,
    /// The samples that have a label.
    pub samples: Vec<Sample>,
    /// The points whose samples have none. They are never scored, but show the shape of their curves.
    pub(crate) unlabelled: Vec<Run>,
}

impl<'a> Corpus<'a> {
    /// Gathers the samples of `sources`.
    pub fn new(sources: &'a [Source]) -> Self {
        let (mut corpus, mut unlabelled) = (Self::default(), Vec::new());
        for (drive, source) in sources.iter().enumerate() {
            corpus.drives.push(&source.name);
            let mut positions = HashMap::new();
            for row in &source.samples {
                let point = *positions
                    .entry((&row.point, row.workload))
                    .or_insert_with(|| {
                        corpus.points.push(&row.point);
                        corpus.points.len() - 1
                    });
                match row.saturated {
                    Some(saturated) => corpus
                        .samples
                        .push(Sample::new(row, drive, point, saturated)),
                    None => unlabelled.push(Sample::new(row, drive, point, None)),
                }
            }
        }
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
    pub fn folded(&self, folds: Folds, seed: u64) -> Result<Folded<'_>> {
        let samples: Vec<&Sample> = self.samples.iter().collect();
        Ok(Folded {
            folds: folds.assign(&samples, seed)?,
            samples,
            unlabelled: &self.unlabelled,
        })
    }
}

impl<Label> Sample<Label> {
    fn new(row: &Labeled, drive: usize, point: usize, saturated: Label) -> Self {
        let is_open_loop = row.offered_bytes_per_s.is_some() || row.load.is_none();
        Self {
            drive,
            point,
            workload: row.workload,
            is_open_loop,
            statistics: row.statistics,
            saturated,
        }
    }
}
