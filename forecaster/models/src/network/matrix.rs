//! Matrix products on slices, by the `gemm` crate.

/// A matrix whose element (r, c) is `data[r * row_step + c * column_step]`.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    data: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

/// What a product does to the values already in its output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Store {
    Replace,
    Add,
}

impl<'a> Matrix<'a> {
    /// Views `data` as rows of `columns` values.
    pub(super) fn new(data: &'a [f32], columns: usize) -> Self {
        Self {
            data,
            rows: data.len() / columns,
            columns,
            row_step: columns,
            column_step: 1,
        }
    }

    pub(super) fn transposed(self) -> Self {
        Self {
            data: self.data,
            rows: self.columns,
            columns: self.rows,
            row_step: self.column_step,
            column_step: self.row_step,
        }
    }

    /// Stores `self * right` in `out`, row by row.
    pub(super) fn times(self, right: Self, store: Store, out: &mut [f32]) {
        assert_eq!(self.columns, right.rows);
        assert_eq!(out.len(), self.rows * right.columns);
        // SAFETY: both constructors keep every element inside `data`, and the shapes agree.
        unsafe {
            gemm::gemm(
                self.rows,
                right.columns,
                self.columns,
                out.as_mut_ptr(),
                1,
                right.columns as isize,
                store == Store::Add,
                self.data.as_ptr(),
                self.column_step as isize,
                self.row_step as isize,
                right.data.as_ptr(),
                right.column_step as isize,
                right.row_step as isize,
                1.0,
                1.0,
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    }
}

/// Copies rows of `columns` values into `out` as columns.
pub(super) fn transpose(data: &[f32], columns: usize, out: &mut Vec<f32>) {
    const BAND: usize = 8;
    let rows = data.len() / columns;
    out.resize(data.len(), 0.0);
    // A few rows at a time, so that both sides stay in the cache.
    for (band, source) in data.chunks(BAND * columns).enumerate() {
        for (column, target) in out.chunks_exact_mut(rows).enumerate() {
            for (value, row) in target[band * BAND..]
                .iter_mut()
                .zip(source.chunks_exact(columns))
            {
                *value = row[column];
            }
        }
    }
}
