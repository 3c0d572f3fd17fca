//! Which samples are held out together.

use std::collections::BTreeMap;

use clap::ValueEnum;
use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;

use super::sample::Sample;
use crate::learn::Examples;
use crate::model::features::{self, Features};

/// Folds by point, and shuffled ones.
const FOLDS: usize = 10;
/// Each block size or drive is a fold of its own, up to this many.
const MOST_FOLDS: usize = 20;
/// Folds within a training set, for tuning.
const INNER_FOLDS: u8 = 3;

/// What cross-validation holds out.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, ValueEnum, Serialize)]
#[display(rename_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Folds {
    /// All samples of a fio run together
    #[default]
    Point,
    /// Single samples, as the paper did; flatters every model
    Shuffled,
    /// One block size at a time
    BlockSize,
    /// One drive at a time
    Drive,
}

impl Folds {
    /// The fold of each sample, dealt in turn. Points and samples are sorted by label and curve first,
    /// so that each fold gets its share of both.
    pub(crate) fn deal(self, samples: &[&Sample], seed: u64) -> Vec<u8> {
        let unit = |(index, sample): (usize, &&Sample)| match self {
            Self::Point => sample.point as u64,
            Self::Shuffled => index as u64,
            Self::BlockSize => sample.workload.block_bytes,
            Self::Drive => sample.drive as u64,
        };
        let units = samples.iter().enumerate().map(unit).collect_vec();
        let is_fine = matches!(self, Self::Point | Self::Shuffled);
        let stratum =
            |sample: &&Sample| is_fine.then_some((sample.saturated, sample.drive, sample.workload));
        let strata: BTreeMap<u64, _> = units
            .iter()
            .copied()
            .zip(samples.iter().map(stratum))
            .collect();
        let mut order = strata.into_iter().collect_vec();
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        order.sort_by_key(|&(_, stratum)| stratum);
        let turns = (0..if is_fine { FOLDS } else { MOST_FOLDS } as u8).cycle();
        let folds: BTreeMap<u64, u8> = order.into_iter().map(|(unit, _)| unit).zip(turns).collect();
        units.iter().map(|unit| folds[unit]).collect()
    }
}

/// The `features` of `samples`, with folds for tuning that are made from their outer `folds`.
pub(super) fn examples(samples: &[&Sample], folds: &[u8], features: Features) -> Examples {
    // One block size or drive cannot be split further, but its points can.
    let folds = match folds.iter().all_equal() {
        true => inner(&Folds::Point.deal(samples, 0)),
        false => inner(folds),
    };
    let row =
        |(sample, fold): (&&Sample, u8)| (features(&sample.statistics), sample.saturated, fold);
    Examples::new(samples.iter().zip(folds).map(row), features::GENERAL)
}

/// Joins the folds of a training set into three, for tuning. They keep together what the outer ones do.
pub fn inner(folds: &[u8]) -> Vec<u8> {
    let present = folds
        .iter()
        .copied()
        .dedup()
        .unique()
        .sorted()
        .collect_vec();
    folds
        .iter()
        .map(|fold| present.partition_point(|other| other < fold) as u8 % INNER_FOLDS)
        .collect()
}
