//! The Kalman filter of an ARIMA process, by the Chandrasekhar recursions (Morf, Sidhu and Kailath, 1974).

use std::array::from_fn;

/// The highest p and q.
pub const MAX_ORDER: usize = 5;
const SIZE: usize = MAX_ORDER + 1;
type Vector = [f64; SIZE];

/// What is known of the process after the values taken in so far. Shocks have variance 1.
#[derive(Clone)]
pub(super) struct Filter {
    ar: Vector,
    mean: f64,
    differences: usize,
    seen: usize,
    last_two: [f64; 2],
    state: Vector,
    /// The variance of the next forecast's error.
    pub(super) variance: f64,
    gain: Vector,
    /// The state's covariance next changes by `change_size * change * change'`.
    change: Vector,
    change_size: f64,
    pub(super) settled: bool,
}

impl Filter {
    pub(super) fn new(ar: &[f64], differences: usize, ma: &[f64], mean: f64) -> Self {
        let padded = |values: &[f64]| -> Vector {
            from_fn(|index| values.get(index).copied().unwrap_or(0.0))
        };
        let ar = padded(ar);
        let covariance = stationary_covariance(&ar, &padded(&[&[1.0], ma].concat()));
        let (variance, change) = (covariance[0], advance(&ar, &covariance));
        Self {
            ar,
            mean,
            differences,
            seen: 0,
            last_two: [0.0; 2],
            state: [0.0; SIZE],
            variance,
            gain: change.map(|value| value / variance),
            change,
            change_size: -1.0 / variance,
            settled: false,
        }
    }

    /// The forecast of the next value.
    pub(super) fn forecast(&self) -> f64 {
        let [last, before] = self.last_two;
        self.state[0] + [self.mean, last, 2.0 * last - before][self.differences]
    }

    /// Takes in a value and returns the error of its forecast. A gap is taken to be as forecast.
    /// Gaps have no error, nor have the first values, which only start the differences.
    #[inline(always)]
    pub(super) fn take(&mut self, value: f64) -> Option<f64> {
        if self.seen < self.differences {
            if !value.is_nan() {
                (self.last_two, self.seen) = ([value, self.last_two[0]], self.seen + 1);
            }
            return None;
        }
        let forecast = self.forecast();
        let known = if value.is_nan() { forecast } else { value };
        let error = known - forecast;
        let advanced = advance(&self.ar, &self.state);
        self.state = from_fn(|index| advanced[index] + self.gain[index] * error);
        self.last_two = [known, self.last_two[0]];
        if !self.settled {
            self.update_gain();
        }
        (!value.is_nan()).then_some(error)
    }

    #[inline(always)]
    fn update_gain(&mut self) {
        let (first, moved) = (self.change[0], advance(&self.ar, &self.change));
        let pull = self.change_size * first;
        let variance = self.variance + pull * first;
        let precision = variance.recip();
        self.gain =
            from_fn(|index| (self.gain[index] * self.variance + moved[index] * pull) * precision);
        self.change = from_fn(|index| moved[index] - self.gain[index] * first);
        self.change_size += pull * pull / self.variance;
        self.variance = variance;
        self.settled = self.change.iter().all(|value| value.abs() < 1e-7);
    }
}

/// Multiplies by the transition matrix, which has `ar` as its first column and ones above the diagonal.
#[inline(always)]
fn advance(ar: &Vector, vector: &Vector) -> Vector {
    from_fn(|index| ar[index] * vector[0] + vector.get(index + 1).unwrap_or(&0.0))
}

/// The first column of the state's long-run covariance. Each round doubles the number of past shocks summed.
fn stationary_covariance(ar: &Vector, shock: &Vector) -> Vector {
    type Matrix = [Vector; SIZE];
    let times_transposed = |a: &Matrix, b: &Matrix| -> Matrix {
        from_fn(|i| from_fn(|j| (0..SIZE).map(|k| a[i][k] * b[j][k]).sum()))
    };
    let mut power: Matrix =
        from_fn(|i| from_fn(|j| if j == 0 { ar[i] } else { f64::from(j == i + 1) }));
    let mut covariance: Matrix = from_fn(|i| from_fn(|j| shock[i] * shock[j]));
    for _ in 0..40 {
        let older = times_transposed(&times_transposed(&power, &covariance), &power);
        covariance = from_fn(|i| from_fn(|j| covariance[i][j] + older[i][j]));
        power = times_transposed(&power, &from_fn(|i| from_fn(|j| power[j][i])));
        if power.as_flattened().iter().all(|value| value.abs() < 1e-9) {
            break;
        }
    }
    covariance[0]
}
