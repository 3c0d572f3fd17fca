//! One dual problem for both tasks: maximise `y.b - epsilon |b|_1 - b'Kb / 2`, with each coefficient
//! `b` inside its bounds and their sum at zero.
//!
//! Classification has `y = ±1`, no epsilon, and bounds that fix each coefficient's sign. The slope along
//! a coefficient is its residual `y - Kb` plus the offset that it carries.

/// A coefficient with its bounds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub(crate) value: f64,
    low: f64,
    high: f64,
    epsilon: f64,
}

impl Variable {
    pub(crate) fn new(low: f64, high: f64, epsilon: f64) -> Self {
        Self {
            value: 0.0,
            low,
            high,
            epsilon,
        }
    }

    /// Stretches the value and the bounds together, so that a value on a bound stays on it.
    pub(crate) fn stretch(&mut self, factor: f64) {
        self.value *= factor;
        self.low *= factor;
        self.high *= factor;
    }

    /// The slopes for a rise and for a fall. Each is infinite against a move that a bound forbids.
    #[inline]
    pub(crate) fn slopes(&self, residual: f64) -> (f64, f64) {
        let (value, epsilon) = (self.value, self.epsilon);
        let rise = residual + if value < 0.0 { epsilon } else { -epsilon };
        let fall = residual + if value > 0.0 { -epsilon } else { epsilon };
        let never = f64::INFINITY;
        (
            if value < self.high { rise } else { -never },
            if value > self.low { fall } else { never },
        )
    }

    /// Whether the value can move both ways at the same slope.
    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        self.value != 0.0 && self.low < self.value && self.value < self.high
    }

    /// Moves up to `step` from `other` to this coefficient, and returns how much moved. Both stop at a
    /// bound, and at zero, where the slope changes.
    #[inline]
    pub(crate) fn take_from(&mut self, other: &mut Self, step: f64) -> f64 {
        let ceiling = if self.value < 0.0 { 0.0 } else { self.high };
        let floor = if other.value > 0.0 { 0.0 } else { other.low };
        let (above, below) = (ceiling - self.value, other.value - floor);
        let step = step.min(above).min(below);
        // Assigned, because rounding could leave a sum just short of its bound.
        self.value = if step == above {
            ceiling
        } else {
            self.value + step
        };
        other.value = if step == below {
            floor
        } else {
            other.value - step
        };
        step
    }
}
