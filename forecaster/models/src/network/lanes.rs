//! A vector register of numbers, with the usual arithmetic.
//!
//! Everything is inlined into the caller, which picks the instruction set at run time.

use std::ops::{Add, Mul, Sub};

use pulp::Simd;

#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd>(S, S::f32s);

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $name for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    };
}

operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn all(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    /// The first values of `values`, and zeros if those are too few.
    #[inline(always)]
    pub(super) fn load(simd: S, values: &[f32]) -> Self {
        let whole = S::as_simd_f32s(values).0.first();
        Self(
            simd,
            if let Some(&whole) = whole {
                whole
            } else {
                simd.partial_load_f32s(values)
            },
        )
    }

    /// Overwrites as many of the first values of `values` as there are.
    #[inline(always)]
    pub(super) fn store(self, values: &mut [f32]) {
        match S::as_mut_simd_f32s(values).0.first_mut() {
            Some(whole) => *whole = self.1,
            None => self.0.partial_store_f32s(values, self.1),
        }
    }

    /// Lambert's continued fraction, cut at ten terms: within 3e-5 everywhere.
    #[inline(always)]
    pub(super) fn tanh(self) -> Self {
        let simd = self.0;
        let x = Self(
            simd,
            simd.min_f32s(
                simd.max_f32s(self.1, simd.splat_f32s(-6.1)),
                simd.splat_f32s(6.1),
            ),
        );
        let above = (x * x).polynomial([55.0, 25_740.0, 2_837_835.0, 91_891_800.0, 654_729_075.0]);
        let below = (x * x).polynomial([
            1.0,
            1_485.0,
            315_315.0,
            18_918_900.0,
            310_134_825.0,
            654_729_075.0,
        ]);
        Self(simd, simd.div_f32s((x * above).1, below.1))
    }

    #[inline(always)]
    pub(super) fn sigmoid(self) -> Self {
        (Self::all(self.0, 0.5) * self)
            .tanh()
            .polynomial([0.5, 0.5])
    }

    /// By Horner's rule, from the highest power down.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let Self(simd, x) = self;
        let mut sum = simd.splat_f32s(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = simd.mul_add_e_f32s(sum, x, simd.splat_f32s(coefficient));
        }
        Self(simd, sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tanh_is_close_to_the_standard_one_and_never_passes_one() {
        for x in (-2000..2000).map(|i| i as f32 / 100.0) {
            let found = Lanes::all(pulp::Scalar::new(), x).tanh().1;
            assert!((found - x.tanh()).abs() < 3e-5 && found.abs() <= 1.0, "{x}");
        }
    }
}
