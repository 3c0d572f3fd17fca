//! How much of its wall a drive can use within a latency target, at any mix.

use serde::{Deserialize, Serialize};
use ssdwall_kernel::Traffic;

use crate::anchor::{MOST_DOUBTFUL_WEIGHT, Position, weight};

/// The share of the wall that is allowed at each of some mixes; `None` where it was not found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance(pub Vec<(Traffic, Option<f64>)>);

impl Allowance {
    /// The share at the mix of `traffic`, unless it was not found at the mixes nearby.
    pub fn at(&self, traffic: &Traffic) -> Option<f64> {
        let position = Position::of(traffic);
        let (mut known, mut unknown, mut sum) = (0.0, 0.0, 0.0);
        for (mix, share) in &self.0 {
            let weight = weight(position.squared_distance(&Position::of(mix)));
            match share {
                Some(share) => (known, sum) = (known + weight, sum + weight * share),
                None => unknown += weight,
            }
        }
        (unknown < MOST_DOUBTFUL_WEIGHT * (known + unknown)).then(|| sum / known)
    }
}
