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
    pub fn new<const WIDTH: usize>(
        examples: impl IntoIterator<Item = ([f64; WIDTH], bool, u8)>,
    ) -> Self {
        let mut all = Self {
            width: WIDTH,
            ..Self::default()
        };
        examples
            .into_iter()
            .for_each(|(row, label, fold)| all.push(&row, label, fold));
        all
    }

    fn push(&mut self, row: &[f64], label: bool, fold: u8) {
        self.rows.extend_from_slice(row);
        self.labels.push(label);
        self.folds.push(fold);
    }

    /// The rows for which `keep`, given a row's position, is true.
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let mut kept = Self {
            width: self.width,
            ..Self::default()
        };
        for (index, row) in self.rows.chunks_exact(self.width).enumerate() {
            if keep(index) {
                kept.push(row, self.labels[index], self.folds[index]);
            }
        }
        kept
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
