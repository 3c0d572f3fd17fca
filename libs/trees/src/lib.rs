//! Gradient-boosted regression trees (Friedman, Annals of Statistics 29, 2001), grown on binned features.
//!
//! Rows are given one after another in a flat slice, `width` values each. They need no scaling, and NaN
//! counts as smaller than any number. A fit uses one thread, and the same settings give the same trees.
//!
//! ```
//! use ssdwall_trees::{Ensemble, Loss, Params};
//!
//! let rows: Vec<f64> = (0..100).map(f64::from).collect();
//! let targets: Vec<f64> = rows.iter().map(|&x| if x < 50.0 { 1.0 } else { 5.0 }).collect();
//! let ensemble = Ensemble::fit(&rows, 1, &targets, &Params::new(Loss::Squared));
//! assert!((ensemble.predict(&[80.0])[0] - 5.0).abs() < 0.01);
//! ```

mod bins;
mod grow;
mod loss;
mod params;
mod tree;

use serde::{Deserialize, Serialize};

use bins::Binned;
use grow::grow;
pub use loss::Loss;
pub use params::Params;
use tree::{BATCH, Tree};

/// A fitted sum of trees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ensemble {
    width: usize,
    base: f64,
    trees: Vec<Tree>,
}

impl Ensemble {
    /// Fits trees to `targets`, which for the logistic loss are 0 or 1.
    ///
    /// # Panics
    /// If there is not one target for each row.
    pub fn fit(rows: &[f64], width: usize, targets: &[f64], params: &Params) -> Self {
        assert_eq!(rows.len(), targets.len() * width, "one target for each row");
        let binned = Binned::new(rows, width, params.bins);
        let base = params.loss.best_constant(targets);
        let mut predictions = vec![base; targets.len()];
        let trees = (0..params.rounds)
            .map(|_| grow(&binned, targets, &mut predictions, params).into())
            .collect();
        Self { width, base, trees }
    }

    /// The prediction for each row: log odds for the logistic loss, else in the targets' unit.
    pub fn predict(&self, rows: &[f64]) -> Vec<f64> {
        let mut sums = vec![self.base; rows.len() / self.width];
        for (sums, rows) in sums.chunks_mut(BATCH).zip(rows.chunks(BATCH * self.width)) {
            self.trees
                .iter()
                .for_each(|tree| tree.add_to(sums, rows, self.width));
        }
        sums
    }

    /// Whether an ensemble that was read from a file can predict rows of this width.
    pub fn accepts(&self, width: usize) -> bool {
        width > 0 && self.width == width && self.trees.iter().all(|tree| tree.fits(width))
    }
}
