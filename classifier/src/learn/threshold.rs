//! The best single threshold on one number.

use super::roc;

/// The value from which rows are best called true, by the mean of the two error rates. It lies halfway
/// between two of the values.
pub fn fit(values: &[f64], labels: &[bool]) -> f64 {
    let curve = roc::curve(values, labels);
    let gain = |pair: &[roc::Step]| pair[0].true_share - pair[0].false_share;
    let best = curve.windows(2).max_by(|a, b| gain(a).total_cmp(&gain(b)));
    best.map_or(f64::INFINITY, |pair| pair[0].score.midpoint(pair[1].score))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rare_label_weighs_as_much_as_the_common_one() {
        let labels = [false, false, false, true, false, false, true];
        assert_eq!(
            super::fit(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], &labels),
            3.5
        );
    }
}
