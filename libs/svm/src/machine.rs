//! What a fit takes, and what it gives.

use serde::{Deserialize, Serialize};

use crate::kernel::Points;

/// Settings of a fit.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    pub(crate) width: usize,
    pub(crate) gamma: f64,
    pub(crate) vectors: Vec<f64>,
    pub(crate) coefficients: Vec<f64>,
    pub(crate) bias: f64,
    /// Whether the fit met its tolerance before the limit on work ended it.
    pub(crate) converged: bool,
}

impl Svm {
    /// The decision value, or the regression's value, of each row. Many rows at once are far faster.
    pub fn predict(&self, rows: &[f64]) -> Vec<f64> {
        let points = Points::new(rows.chunks_exact(self.width), self.width, self.gamma);
        let mut values = vec![self.bias; rows.len() / self.width];
        points.add_expansion(&self.vectors, &self.coefficients, &mut values);
        values
    }
}
