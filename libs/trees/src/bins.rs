//! Features cut into bins of about equal counts.

use crate::tree::shortened;

pub(crate) struct Binned {
    /// For each feature, the rising thresholds between its bins.
    pub(crate) thresholds: Vec<Vec<f64>>,
    codes: Vec<u8>,
}

impl Binned {
    pub(crate) fn new(rows: &[f64], width: usize, bins: usize) -> Self {
        let thresholds: Vec<Vec<f64>> = (0..width)
            .map(|feature| {
                thresholds(
                    rows.chunks_exact(width).map(|row| row[feature]),
                    bins.clamp(2, 256),
                )
            })
            .collect();
        let code = |(value, cuts): (&f64, &Vec<f64>)| cuts.partition_point(|cut| value > cut) as u8;
        let codes = rows
            .iter()
            .zip(thresholds.iter().cycle())
            .map(code)
            .collect();
        Self { thresholds, codes }
    }

    /// The bin of each feature of a row.
    pub(crate) fn row(&self, index: usize) -> &[u8] {
        &self.codes[index * self.thresholds.len()..][..self.thresholds.len()]
    }
}

/// Midpoints between neighbouring values. A value that fills many bins' worth of rows takes only one,
/// and the other values share the rest.
fn thresholds(values: impl Iterator<Item = f64>, bins: usize) -> Vec<f64> {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
    let (mut cuts, mut left, mut filled) = (Vec::new(), values.len(), 0);
    for (index, pair) in runs.windows(2).enumerate() {
        filled += pair[0].len();
        let open = bins - cuts.len();
        let full = filled.max(pair[1].len()) * open >= left;
        if open > 1 && (full || runs.len() - index <= open) {
            let (below, above) = (pair[0][0], pair[1][0]);
            let middle = below.midpoint(above);
            cuts.push(
                Some(shortened(middle))
                    .filter(|&cut| below < cut && cut < above)
                    .unwrap_or(middle),
            );
            left -= std::mem::take(&mut filled);
        }
    }
    cuts
}
