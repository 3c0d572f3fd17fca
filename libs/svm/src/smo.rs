//! Sequential minimal optimisation over one small working set, with the second-order choice of pairs
//! of Fan, Chen and Lin (JMLR 6, 2005).

use crate::dual::Variable;
use crate::kernel::{BLOCK, Points, vectorised};

/// The largest working set. A power of two, since an index is carried in the low bits of a key.
pub(crate) const CAPACITY: usize = 1024;
const INDEX_MASK: i32 = CAPACITY as i32 - 1;
/// Single-precision residuals drift, so they are taken afresh after this many steps.
const MOST_STEPS: usize = 20_000;
/// Stands in for the curvature between two equal points.
const LEAST_CURVATURE: f32 = 1e-7;

/// Optimises `variables` until no pair's slopes differ by more than `tolerance`. `residuals` should be
/// centred on zero, where single precision is finest.
pub(crate) fn optimise(
    points: &Points,
    variables: &mut [Variable],
    residuals: &[f64],
    tolerance: f64,
) {
    let mut slopes = Slopes::new(variables, residuals);
    let mut rows = Rows::new(points, slopes.residuals.len());
    vectorised(
        #[inline(always)]
        || {
            for _ in 0..MOST_STEPS {
                let (up, slope) = slopes.steepest_rise();
                rows.compute(up);
                let Some(down) = slopes.best_partner(slope, rows.get(up), tolerance as f32) else {
                    return;
                };
                rows.compute(down);
                let gap = slope - (slopes.residuals[down] + slopes.fall[down]);
                let wanted = f64::from(gap / curvature(rows.get(up)[down]));
                let Ok([rising, falling]) = variables.get_disjoint_mut([up, down]) else {
                    return;
                };
                let step = rising.take_from(falling, wanted) as f32;
                slopes.set_offsets(up, rising);
                slopes.set_offsets(down, falling);
                for ((residual, a), b) in slopes
                    .residuals
                    .iter_mut()
                    .zip(rows.get(up))
                    .zip(rows.get(down))
                {
                    *residual -= step * (a - b);
                }
            }
        },
    );
}

/// Residuals and slope offsets, padded to whole blocks with entries that can move neither way.
struct Slopes {
    residuals: Vec<f32>,
    rise: Vec<f32>,
    fall: Vec<f32>,
}

impl Slopes {
    fn new(variables: &[Variable], residuals: &[f64]) -> Self {
        let len = variables.len().next_multiple_of(BLOCK);
        let mut slopes = Self {
            residuals: vec![0.0; len],
            rise: vec![f32::NEG_INFINITY; len],
            fall: vec![f32::INFINITY; len],
        };
        for (index, variable) in variables.iter().enumerate() {
            slopes.residuals[index] = residuals[index] as f32;
            slopes.set_offsets(index, variable);
        }
        slopes
    }

    #[inline(always)]
    fn set_offsets(&mut self, index: usize, variable: &Variable) {
        let (rise, fall) = variable.slopes(0.0);
        (self.rise[index], self.fall[index]) = (rise as f32, fall as f32);
    }

    #[inline(always)]
    fn steepest_rise(&self) -> (usize, f32) {
        let (mut best, mut index) = (i32::MIN, 0);
        for (residual, rise) in self.residuals.iter().zip(&self.rise) {
            best = best.max(key(residual + rise, index));
            index = index.wrapping_add(1);
        }
        let index = (best & INDEX_MASK) as usize;
        (index, self.residuals[index] + self.rise[index])
    }

    /// The variable whose fall gains most, or none once every gap is within the tolerance.
    #[inline(always)]
    fn best_partner(&self, slope: f32, row: &[f32], tolerance: f32) -> Option<usize> {
        let (mut best, mut widest, mut index) = (i32::MIN, i32::MIN, 0);
        for ((residual, fall), &kernel) in self.residuals.iter().zip(&self.fall).zip(row) {
            let gap = slope - (residual + fall);
            widest = widest.max(gap.to_bits().cast_signed());
            best = best.max(key(gap * gap.abs() / curvature(kernel), index));
            index = index.wrapping_add(1);
        }
        (widest > tolerance.to_bits().cast_signed()).then_some((best & INDEX_MASK) as usize)
    }
}

#[inline(always)]
fn curvature(kernel: f32) -> f32 {
    (2.0 - 2.0 * kernel) + LEAST_CURVATURE
}

/// An integer that sorts as `value` does and ends in `index`. A search for the largest integer
/// vectorises, where a search for the position of the largest float does not.
#[inline(always)]
fn key(value: f32, index: i32) -> i32 {
    let bits = value.to_bits().cast_signed();
    let ordered = bits ^ ((bits >> 31) & i32::MAX);
    (ordered & !INDEX_MASK) | index
}

/// Rows of the working set's kernel matrix, each computed when it is first needed.
struct Rows<'a> {
    points: &'a Points,
    starts: Vec<Option<usize>>,
    values: Vec<f32>,
}

impl<'a> Rows<'a> {
    fn new(points: &'a Points, len: usize) -> Self {
        Self {
            points,
            starts: vec![None; len],
            values: Vec::with_capacity(len * len),
        }
    }

    #[inline(always)]
    fn compute(&mut self, index: usize) {
        if self.starts[index].is_none() {
            self.starts[index] = Some(self.values.len());
            self.points.append_row(index, &mut self.values);
        }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> &[f32] {
        let start = self.starts[index].expect("a row is computed before it is read");
        &self.values[start..][..self.starts.len()]
    }
}
