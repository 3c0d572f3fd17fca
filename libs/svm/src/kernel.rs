//! The RBF kernel, evaluated for a block of points at a time.
//!
//! The loops are plain ones over fixed arrays. `pulp` compiles them once for each set of vector
//! instructions and picks at run time, which needs everything inside a dispatch to be inlined.

use pulp::Arch;

/// Points in a block: enough to keep several of the widest registers busy.
pub(crate) const BLOCK: usize = 64;

/// Runs `work` with the best vector instructions at hand, as far as it is `#[inline(always)]`.
///
/// The `FnOnce` bound matters: any other kind of closure is called through a shim that is compiled
/// without them.
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

/// Points stored by block and then by feature, scaled so that the kernel is `2^(-distance^2)`.
pub(crate) struct Points {
    columns: Vec<[f32; BLOCK]>,
    width: usize,
    scale: f64,
}

impl Points {
    pub(crate) fn new<'a>(
        rows: impl ExactSizeIterator<Item = &'a [f64]>,
        width: usize,
        gamma: f64,
    ) -> Self {
        let scale = (gamma * std::f64::consts::LOG2_E).sqrt();
        let mut columns = vec![[0.0; BLOCK]; rows.len().div_ceil(BLOCK) * width];
        for (index, row) in rows.enumerate() {
            for (column, value) in columns[index / BLOCK * width..].iter_mut().zip(row) {
                column[index % BLOCK] = (value * scale) as f32;
            }
        }
        Self {
            columns,
            width,
            scale,
        }
    }

    /// Appends the kernel between point `index` and every point, padded to whole blocks.
    #[inline(always)]
    pub(crate) fn append_row(&self, index: usize, out: &mut Vec<f32>) {
        let own = &self.columns[index / BLOCK * self.width..][..self.width];
        for block in self.columns.chunks_exact(self.width) {
            out.extend_from_slice(&kernel(
                block,
                own.iter().map(|column| column[index % BLOCK]),
            ));
        }
    }

    /// Adds to each point's sum its kernel with every one of `vectors`, times that vector's weight.
    pub(crate) fn add_expansion(&self, vectors: &[f64], weights: &[f64], sums: &mut [f64]) {
        let vectors: Vec<f32> = vectors
            .iter()
            .map(|value| (value * self.scale) as f32)
            .collect();
        vectorised(
            #[inline(always)]
            || {
                for (block, sums) in self
                    .columns
                    .chunks_exact(self.width)
                    .zip(sums.chunks_mut(BLOCK))
                {
                    // Large weights of both signs cancel, so the sums need double precision.
                    let mut totals = [0.0; BLOCK];
                    for (vector, weight) in vectors.chunks_exact(self.width).zip(weights) {
                        let values = kernel(block, vector.iter().copied());
                        for lane in 0..BLOCK {
                            totals[lane] += weight * f64::from(values[lane]);
                        }
                    }
                    for (sum, total) in sums.iter_mut().zip(totals) {
                        *sum += total;
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn kernel(block: &[[f32; BLOCK]], point: impl Iterator<Item = f32>) -> [f32; BLOCK] {
    let mut values = [0.0; BLOCK];
    for (column, coordinate) in block.iter().zip(point) {
        for lane in 0..BLOCK {
            let difference = column[lane] - coordinate;
            values[lane] += difference * difference;
        }
    }
    for value in &mut values {
        *value = half_to_the(*value);
    }
    values
}

/// `2^-x` for `x >= 0` to single precision, in operations that vectorise.
#[inline(always)]
fn half_to_the(x: f32) -> f32 {
    /// Adding this leaves the nearest integer in the low bits of the mantissa.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    /// Keeps later products clear of subnormal numbers, which are slow.
    const LARGEST: f32 = 60.0;
    /// The Taylor series of `2^f`, highest power first.
    const SERIES: [f32; 7] = [
        1.540_353e-4,
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
        1.0,
    ];

    let exponent = if x < LARGEST { -x } else { -LARGEST };
    let rounded = exponent + ROUNDER;
    let fraction = exponent - (rounded - ROUNDER);
    let mut power = SERIES[0];
    for term in &SERIES[1..] {
        power = power * fraction + term;
    }
    f32::from_bits(power.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::half_to_the;

    #[test]
    fn fast_exponential_has_single_precision() {
        assert_eq!(half_to_the(0.0), 1.0);
        for step in 0..60_000 {
            let x = step as f32 / 1000.0;
            let ratio = f64::from(half_to_the(x)) / f64::from(-x).exp2();
            assert!((ratio - 1.0).abs() < 3e-7, "2^-{x} is off by {ratio}");
        }
    }
}
