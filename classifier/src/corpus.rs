//! The samples to train on, from all drives.

use std::collections::HashMap;

use ssdwall_dataset::Workload;
use ssdwall_kernel::Statistics;

use crate::input::Source;

/// A sample whose label is known.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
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
    pub saturated: bool,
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
}

impl<'a> Corpus<'a> {
    /// Gathers the labelled samples of `sources`.
    pub fn new(sources: &'a [Source]) -> Self {
        let mut corpus = Self::default();
        for (drive, source) in sources.iter().enumerate() {
            corpus.drives.push(&source.name);
            let mut positions = HashMap::new();
            for (row, saturated) in source
                .samples
                .iter()
                .filter_map(|row| Some((row, row.saturated?)))
            {
                let point = *positions
                    .entry((&row.point, row.workload))
                    .or_insert_with(|| {
                        corpus.points.push(&row.point);
                        corpus.points.len() - 1
                    });
                let is_open_loop = row.offered_bytes_per_s.is_some() || row.load.is_none();
                corpus.samples.push(Sample {
                    drive,
                    point,
                    workload: row.workload,
                    is_open_loop,
                    statistics: row.statistics,
                    saturated,
                });
            }
        }
        corpus
    }
}
