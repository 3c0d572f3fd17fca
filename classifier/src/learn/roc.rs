//! ROC curves, the area under them, and its interval.

use std::collections::BTreeMap;

/// Where a ROC curve stands once the rows that share one score are called true.
#[derive(Clone, Copy, Debug)]
pub struct RocPoint {
    /// The lowest score that is called true.
    pub score: f64,
    /// The share of all false rows that score this or more.
    pub false_share: f64,
    /// The share of all true rows that score this or more.
    pub true_share: f64,
}

/// The ROC curve, from an infinite score, which no row reaches, down to the lowest.
pub fn curve(scores: &[f64], labels: &[bool]) -> Vec<RocPoint> {
    let mut ranked: Vec<(f64, bool)> = scores.iter().copied().zip(labels.iter().copied()).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let totals = counts(labels.iter().copied()).map(|total| total.max(1.0));
    let mut reached = [0.0; 2];
    let steps = ranked.chunk_by(|a, b| a.0 == b.0).map(|tied| {
        tied.iter()
            .for_each(|&(_, label)| reached[usize::from(label)] += 1.0);
        RocPoint {
            score: tied[0].0,
            false_share: reached[0] / totals[0],
            true_share: reached[1] / totals[1],
        }
    });
    [RocPoint {
        score: f64::INFINITY,
        false_share: 0.0,
        true_share: 0.0,
    }]
    .into_iter()
    .chain(steps)
    .collect()
}

/// The score from which rows are best called true, by the mean of the two error rates. It lies halfway
/// between two of the scores.
pub fn best_threshold(scores: &[f64], labels: &[bool]) -> f64 {
    let curve = curve(scores, labels);
    let gain = |pair: &[RocPoint]| pair[0].true_share - pair[0].false_share;
    let best = curve.windows(2).max_by(|a, b| gain(a).total_cmp(&gain(b)));
    best.map_or(f64::INFINITY, |pair| pair[0].score.midpoint(pair[1].score))
}

/// How many labels are false, and how many true.
pub fn counts(labels: impl Iterator<Item = bool>) -> [f64; 2] {
    let mut counts = [0.0; 2];
    labels.for_each(|label| counts[usize::from(label)] += 1.0);
    counts
}

/// The chance that a true row outscores a false one, with ties counting half.
pub fn auc(scores: &[f64], labels: &[bool]) -> f64 {
    let truth: Vec<f64> = labels.iter().map(|&label| f64::from(label)).collect();
    smartcore::metrics::roc_auc_score(&truth, &scores.to_vec())
}

/// The 95% interval of `auc`, the area under the rows' `curve`, where rows of one cluster are not independent
/// (Obuchowski, Biometrics 53, 1997). It is taken on the logit scale, so it stays between 0 and 1.
pub fn interval(
    auc: f64,
    curve: &[RocPoint],
    scores: &[f64],
    labels: &[bool],
    clusters: &[usize],
) -> (f64, f64) {
    let totals = counts(labels.iter().copied());
    let mut influences = BTreeMap::<usize, f64>::new();
    for ((&score, &label), &cluster) in scores.iter().zip(labels).zip(clusters) {
        let at = curve.partition_point(|step| step.score > score).max(1);
        let (above, tied) = (curve[at - 1], curve[at]);
        let ranked_right = match label {
            true => 1.0 - above.false_share.midpoint(tied.false_share),
            false => above.true_share.midpoint(tied.true_share),
        };
        *influences.entry(cluster).or_default() +=
            (ranked_right - auc) / totals[usize::from(label)];
    }
    let count = influences.len() as f64;
    let variance =
        count / (count - 1.0).max(1.0) * influences.values().map(|sum| sum * sum).sum::<f64>();
    let reach = (1.96 * variance.sqrt() / (auc * (1.0 - auc)).max(1e-9))
        .min(50.0)
        .exp();
    let end = |factor: f64| auc * factor / (auc * factor + (1.0 - auc));
    (end(reach.recip()), end(reach))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 40 clusters of 10 rows that share most of their noise, with scores rounded to make ties.
    fn draw(seed: u64) -> (Vec<f64>, Vec<bool>, Vec<usize>) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let shared: Vec<f64> = (0..40).map(|_| 8.0 * rng.f64()).collect();
        let row = |row: usize| {
            let (cluster, label) = (row / 10, row % 20 < 10);
            (
                (shared[cluster] + rng.f64() + 3.0 * f64::from(label)).round(),
                label,
                cluster,
            )
        };
        (0..400).map(row).collect()
    }

    #[test]
    fn the_area_under_the_curve_is_smartcores_auc() {
        let (scores, labels, _) = draw(1);
        let strip = |pair: &[RocPoint]| {
            (pair[1].false_share - pair[0].false_share)
                * pair[0].true_share.midpoint(pair[1].true_share)
        };
        let area: f64 = curve(&scores, &labels).windows(2).map(strip).sum();
        assert!((area - auc(&scores, &labels)).abs() < 1e-12);
    }

    #[test]
    fn for_a_threshold_the_rare_label_weighs_as_much_as_the_common_one() {
        let scores = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
        let labels = [false, false, false, true, false, false, true];
        assert_eq!(best_threshold(&scores, &labels), 3.5);
    }

    #[test]
    fn intervals_of_clustered_rows_cover_the_true_auc_95_times_in_100() {
        let draws: Vec<_> = (0..1000).map(draw).collect();
        let truth = draws
            .iter()
            .map(|(scores, labels, _)| auc(scores, labels))
            .sum::<f64>()
            / 1000.0;
        let intervals = draws.iter().map(|(scores, labels, clusters)| {
            interval(
                auc(scores, labels),
                &curve(scores, labels),
                scores,
                labels,
                clusters,
            )
        });
        let covered = intervals
            .filter(|&(low, high)| (low..=high).contains(&truth))
            .count();
        assert!((930..=975).contains(&covered), "{covered}");
    }
}
