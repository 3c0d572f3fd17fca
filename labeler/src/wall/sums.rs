//! Weighted least squares for a height and two bends, from sums that can be added and subtracted.

/// The Gram matrix of the two bends, a constant and the response, with the sum of the weights'
/// logarithms.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    gram: [[f64; 4]; 4],
    ln_weights: f64,
}

/// The best fit.
#[derive(Clone, Copy)]
pub(super) struct Solution {
    pub height: f64,
    /// In units of the noise's variance.
    pub height_variance: f64,
    pub bends: [f64; 2],
    /// The sum of squares that is left.
    pub squares: f64,
    /// The part of the logarithm of the marginal likelihood that does not depend on the noise.
    pub ln_volume: f64,
}

impl Sums {
    /// The sums of one observation.
    #[inline]
    pub(super) fn of([shift, tilt]: [f64; 2], response: f64, variance: f64) -> Self {
        let weight = variance.recip();
        let times = |a: f64| [a * shift, a * tilt, a, a * response];
        Self {
            gram: [
                times(weight * shift),
                times(weight * tilt),
                times(weight),
                times(weight * response),
            ],
            ln_weights: weight.ln(),
        }
    }

    /// Adds `other` if `sign` is 1, and takes it away if -1.
    #[inline]
    pub(super) fn plus(mut self, sign: f64, other: Self) -> Self {
        let cells = self.gram.as_flattened_mut().iter_mut();
        for (cell, added) in cells.zip(other.gram.as_flattened()) {
            *cell += sign * added;
        }
        self.ln_weights += sign * other.ln_weights;
        self
    }

    /// Fits by Gaussian elimination. The bends have normal priors about zero, whose standard
    /// deviations are `slack` times the noise.
    #[inline]
    pub(super) fn solve(self, slack: [f64; 2]) -> Solution {
        let mut m = self.gram;
        m[0][0] += slack[0].powi(-2);
        m[1][1] += slack[1].powi(-2);
        for pivot in 0..3 {
            for row in pivot + 1..4 {
                let factor = m[pivot][row] / m[pivot][pivot];
                m[row] = std::array::from_fn(|column| m[row][column] - factor * m[pivot][column]);
            }
        }
        let height = m[2][3] / m[2][2];
        let tilt = (m[1][3] - m[1][2] * height) / m[1][1];
        let shift = (m[0][3] - m[0][2] * height - m[0][1] * tilt) / m[0][0];
        let determinant = m[0][0] * m[1][1] * m[2][2] * (slack[0] * slack[1]).powi(2);
        Solution {
            height,
            height_variance: m[2][2].recip(),
            bends: [shift, tilt],
            squares: m[3][3],
            ln_volume: 0.5 * (self.ln_weights - determinant.ln()),
        }
    }
}
