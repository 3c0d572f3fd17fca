//! Support vector classification and regression with the kernel `exp(-gamma * |a - b|^2)`.
//!
//! The problem, the parameters and the stopping rule are LIBSVM's. Rows are given one after another in
//! a flat slice, `width` finite values each, and should be standardised first. A fit uses one thread and
//! memory in proportion to its rows, and gives the same bits on every processor.
//!
//! ```
//! use ssdwall_svm::{Params, Svm};
//!
//! let svm = Svm::classifier(&[-2.0, -1.0, 1.0, 2.0], 1, &[false, false, true, true], &Params::new(10.0, 0.5));
//! assert!(svm.predict(&[1.5])[0] > 0.0);
//! ```

mod dual;
mod kernel;
mod smo;
mod solver;

use serde::{Deserialize, Serialize};

use dual::Variable;
use kernel::Points;
pub use kernel::vectorised;
use solver::Solver;

/// Settings of a fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Params {
    /// The price of an error, against the smoothness of the result.
    pub c: f64,
    /// How fast the kernel falls with squared distance.
    pub gamma: f64,
    /// The largest violation of optimality at which the fit stops.
    pub tolerance: f64,
}

impl Params {
    /// Settings with LIBSVM's default tolerance, 0.001.
    pub fn new(c: f64, gamma: f64) -> Self {
        Self {
            c,
            gamma,
            tolerance: 1e-3,
        }
    }
}

/// A fitted machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Svm {
    width: usize,
    gamma: f64,
    vectors: Vec<f64>,
    coefficients: Vec<f64>,
    bias: f64,
    converged: bool,
}

impl Svm {
    /// Fits a classifier whose predictions are positive for the class `true`.
    ///
    /// # Panics
    /// If there is not one label for each row.
    pub fn classifier(rows: &[f64], width: usize, labels: &[bool], params: &Params) -> Self {
        Self::classifier_path(rows, width, labels, params, &[params.c]).remove(0)
    }

    /// Fits a classifier for each of `costs`, which replace `params.c`. Each fit starts from the one
    /// before it, which saves most when the costs rise.
    ///
    /// # Panics
    /// If there is not one label for each row.
    pub fn classifier_path(
        rows: &[f64],
        width: usize,
        labels: &[bool],
        params: &Params,
        costs: &[f64],
    ) -> Vec<Self> {
        let problem = labels.iter().map(|&label| match label {
            true => (1.0, Variable::new(0.0, 1.0, 0.0)),
            false => (-1.0, Variable::new(-1.0, 0.0, 0.0)),
        });
        Solver::path(rows, width, params, problem, costs)
    }

    /// Fits a regression in which errors within `epsilon` cost nothing.
    ///
    /// # Panics
    /// If there is not one target for each row.
    pub fn regressor(
        rows: &[f64],
        width: usize,
        targets: &[f64],
        epsilon: f64,
        params: &Params,
    ) -> Self {
        let problem = targets
            .iter()
            .map(|&target| (target, Variable::new(-1.0, 1.0, epsilon)));
        Solver::path(rows, width, params, problem, &[params.c]).remove(0)
    }

    /// The decision value, or the regression's value, of each row. Many rows at once are far faster.
    pub fn predict(&self, rows: &[f64]) -> Vec<f64> {
        let points = Points::new(rows.chunks_exact(self.width), self.width, self.gamma);
        let mut values = vec![self.bias; rows.len() / self.width];
        points.add_expansion(&self.vectors, &self.coefficients, &mut values);
        values
    }

    /// How many training rows the result rests on.
    pub fn support_vectors(&self) -> usize {
        self.coefficients.len()
    }

    /// Whether the fit met its tolerance before the limit on work ended it.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// Whether a machine that was read from a file can predict rows of this width.
    pub fn accepts(&self, width: usize) -> bool {
        width > 0 && self.width == width && self.vectors.len() == self.coefficients.len() * width
    }
}
