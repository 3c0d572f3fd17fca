//! Summaries of values. A gap is a NaN, and is left out.

/// The values that are not gaps.
pub fn observed(values: &[f64]) -> impl DoubleEndedIterator<Item = f64> + Clone {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// The mean, or NaN if there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The sample standard deviation.
pub fn deviation(values: &[f64]) -> f64 {
    let centre = mean(observed(values));
    let squares: f64 = observed(values).map(|value| (value - centre).powi(2)).sum();
    (squares / (observed(values).count() as f64 - 1.0)).sqrt()
}

/// The median, or `None` if there are no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let count = values.len();
    if count == 0 {
        return None;
    }
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    Some(if count % 2 == 1 {
        upper
    } else {
        upper.midpoint(lower.iter().copied().fold(f64::MIN, f64::max))
    })
}

/// The value with `percent` of the `values` below it, or NaN if there are none.
pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut values: Vec<f64> = observed(values).collect();
    match values.len() {
        0 => f64::NAN,
        count => {
            *values
                .select_nth_unstable_by((count * percent / 100).min(count - 1), f64::total_cmp)
                .1
        }
    }
}

/// The sum of products, added in lanes so that it vectorises.
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    let length = left.len().min(right.len());
    let ((left, left_rest), (right, right_rest)) = (
        left[..length].as_chunks::<8>(),
        right[..length].as_chunks::<8>(),
    );
    let mut lanes = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        lanes = std::array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    lanes.iter().sum::<f64>()
        + left_rest
            .iter()
            .zip(right_rest)
            .map(|(a, b)| a * b)
            .sum::<f64>()
}

/// The autocorrelation at lags 0 to `max_lag`; all zero for a constant series.
pub fn autocorrelation(values: &[f64], max_lag: usize) -> Vec<f64> {
    let centre = mean(observed(values));
    let centred: Vec<f64> = values
        .iter()
        .map(|value| if value.is_nan() { 0.0 } else { value - centre })
        .collect();
    let total = dot(&centred, &centred).max(f64::MIN_POSITIVE);
    (0..=max_lag.min(values.len()))
        .map(|lag| dot(&centred, &centred[lag..]) / total)
        .collect()
}

/// Fills each gap with the value before it, which uses nothing from the future.
pub(crate) fn carry_forward(values: &[f64]) -> Vec<f64> {
    let mut last = observed(values).next().unwrap_or(0.0);
    let filled = values.iter().map(|&value| {
        last = if value.is_nan() { last } else { value };
        last
    });
    filled.collect()
}

/// The step from each value to the next.
pub(crate) fn differences(values: &[f64]) -> Vec<f64> {
    values.array_windows().map(|[a, b]| b - a).collect()
}
