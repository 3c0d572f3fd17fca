//! Settings of a fit.

use crate::loss::Loss;

/// Settings of a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Params {
    /// What the trees minimise.
    pub loss: Loss,
    /// How many trees are grown.
    pub rounds: usize,
    /// The share of each tree's correction that is applied.
    pub learning_rate: f64,
    /// The most splits between a tree's root and a leaf.
    pub max_depth: usize,
    /// The fewest training rows in a leaf.
    pub min_leaf: usize,
    /// The penalty on squared leaf values.
    pub l2: f64,
    /// The most bins of a feature, from 2 to 256.
    pub bins: usize,
    /// Features whose rise may never lower the prediction.
    pub increasing: Vec<usize>,
}

impl Params {
    /// 100 trees of depth 5 at a rate of 0.1, with 20 rows in a leaf.
    pub fn new(loss: Loss) -> Self {
        Self {
            loss,
            rounds: 100,
            learning_rate: 0.1,
            max_depth: 5,
            min_leaf: 20,
            l2: 1.0,
            bins: 64,
            increasing: Vec::new(),
        }
    }
}
