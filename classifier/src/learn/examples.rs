//! Labelled rows of features.

/// Rows of features, one after another, each with a label and a fold.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    /// The features.
    pub rows: Vec<f64>,
    /// Features in a row.
    pub width: usize,
    /// Whether each row is saturated.
    pub labels: Vec<bool>,
    /// The fold that holds each row out while settings are tuned.
    pub folds: Vec<u8>,
}

impl Examples {
    /// Collects features, labels and folds.
    pub fn new(
        examples: impl IntoIterator<Item = (impl AsRef<[f64]>, bool, u8)>,
        width: usize,
    ) -> Self {
        let mut all = Self {
            width,
            ..Self::default()
        };
        for (row, label, fold) in examples {
            all.rows.extend_from_slice(row.as_ref());
            all.labels.push(label);
            all.folds.push(fold);
        }
        all
    }

    /// The rows for which `keep`, given a row's position, is true.
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let row = |at: usize| &self.rows[at * self.width..][..self.width];
        let kept = (0..self.labels.len()).filter(|&at| keep(at));
        Self::new(
            kept.map(|at| (row(at), self.labels[at], self.folds[at])),
            self.width,
        )
    }

    /// The labels as 0 and 1.
    pub fn targets(&self) -> Vec<f64> {
        self.labels.iter().map(|&label| f64::from(label)).collect()
    }

    /// At most `limit` rows, drawn evenly from first to last.
    pub fn thinned(&self, limit: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut wanted = limit;
        // Selection sampling (Knuth's algorithm S): a fixed stride could fall in step with the points.
        self.filter(|index| {
            let is_drawn = rng.usize(..self.labels.len() - index) < wanted;
            wanted -= usize::from(is_drawn);
            is_drawn
        })
    }
}
