//! What a forecast says.

/// The share of true values that an interval should hold.
pub const COVERAGE: f64 = 0.9;
/// The shares of true values that should lie under an interval's lower end, the forecast, and its upper end.
pub(crate) const QUANTILES: [f32; 3] = [0.05, 0.5, 0.95];

/// A forecast and its 90% interval. None of the three is negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// The forecast.
    pub value: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// The interval's upper end.
    pub upper: f64,
}

/// Whether and when the load will reach a limit.
#[derive(Clone, Debug)]
pub struct Crossing {
    /// For each lead, the chance of having reached the limit by then.
    pub chance_by: Vec<f64>,
    /// The earlier forecasts that these chances rest on.
    pub scenarios: usize,
}

impl Crossing {
    /// The chance within the whole horizon.
    pub fn chance(&self) -> f64 {
        self.chance_by.last().copied().unwrap_or(0.0)
    }

    /// The index of the lead by which the share `share` of all crossings has happened.
    pub fn lead(&self, share: f64) -> Option<usize> {
        self.chance_by
            .iter()
            .position(|&chance| chance > 0.0 && chance >= share * self.chance())
    }
}
