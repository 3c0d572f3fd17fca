//! Support vector classification and regression with the kernel `exp(-gamma * |a - b|^2)`.
//!
//! The problem, the parameters and the stopping rule are LIBSVM's. Rows are given one after another in
//! a flat slice, `width` finite values each, and should be standardised first. A fit uses one thread and
//! memory in proportion to its rows, and gives the same bits on every processor.
//!
//! ```
//! use ssdwall_svm::Svm;
//!
//! let svms = Svm::classifiers(&[-2.0, -1.0, 1.0, 2.0], 1, &[false, false, true, true], 0.5, &[10.0]);
//! assert!(svms[0].predict(&[1.5])[0] > 0.0);
//! ```

mod dual;
mod kernel;
mod machine;
mod smo;
mod solver;

use dual::Variable;
pub use kernel::vectorised;
pub use machine::{Params, Svm};
use solver::Solver;

impl Svm {
    /// Fits a classifier, positive for the class `true`, for each C in `costs`. Each fit starts from
    /// the one before it, which saves most when the costs rise.
    ///
    /// # Panics
    /// If there is not one label for each row.
    pub fn classifiers(
        rows: &[f64],
        width: usize,
        labels: &[bool],
        gamma: f64,
        costs: &[f64],
    ) -> Vec<Self> {
        let problem = labels.iter().map(|&label| match label {
            true => (1.0, Variable::new(0.0, 1.0, 0.0)),
            false => (-1.0, Variable::new(-1.0, 0.0, 0.0)),
        });
        Solver::path(rows, width, &Params::new(1.0, gamma), problem, costs)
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
}
