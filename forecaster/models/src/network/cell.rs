//! One step of a recurrent cell for one sample, forward and backward.

use pulp::Simd;
use serde::{Deserialize, Serialize};

use super::lanes::Lanes;

/// The kind of recurrent unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cell {
    /// Long short-term memory, with input, forget, candidate and output gates.
    Lstm,
    /// Elman's unit: one `tanh`.
    Simple,
}

impl Cell {
    pub(super) fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Simple => 1,
        }
    }

    /// Activates `gates` in place, and writes the new memory and output.
    #[inline(always)]
    pub(super) fn forward<S: Simd>(
        self,
        simd: S,
        gates: &mut [f32],
        before: &[f32],
        memory: &mut [f32],
        output: &mut [f32],
    ) {
        let units = output.len();
        if self == Self::Simple {
            for j in (0..units).step_by(S::F32_LANES) {
                let h = Lanes::load(simd, &gates[j..]).tanh();
                h.store(&mut gates[j..]);
                h.store(&mut output[j..]);
            }
            return;
        }
        let [input, forget, candidate, out] = quarters(gates, units);
        let (before, memory) = (&before[..units], &mut memory[..units]);
        for j in (0..units).step_by(S::F32_LANES) {
            let i = Lanes::load(simd, &input[j..]).sigmoid();
            let f = Lanes::load(simd, &forget[j..]).sigmoid();
            let g = Lanes::load(simd, &candidate[j..]).tanh();
            let o = Lanes::load(simd, &out[j..]).sigmoid();
            let c = f * Lanes::load(simd, &before[j..]) + i * g;
            i.store(&mut input[j..]);
            f.store(&mut forget[j..]);
            g.store(&mut candidate[j..]);
            o.store(&mut out[j..]);
            c.store(&mut memory[j..]);
            (o * c.tanh()).store(&mut output[j..]);
        }
    }

    /// Replaces the activated `gates` by the loss's slope before activation, and moves
    /// `memory_slope` one step back.
    #[inline(always)]
    pub(super) fn backward<S: Simd>(
        self,
        simd: S,
        gates: &mut [f32],
        before: &[f32],
        memory: &[f32],
        output_slope: &[f32],
        memory_slope: &mut [f32],
    ) {
        let (units, one) = (output_slope.len(), Lanes::all(simd, 1.0));
        if self == Self::Simple {
            for j in (0..units).step_by(S::F32_LANES) {
                let h = Lanes::load(simd, &gates[j..]);
                (Lanes::load(simd, &output_slope[j..]) * (one - h * h)).store(&mut gates[j..]);
            }
            return;
        }
        let [input, forget, candidate, out] = quarters(gates, units);
        let (before, memory, memory_slope) = (
            &before[..units],
            &memory[..units],
            &mut memory_slope[..units],
        );
        for j in (0..units).step_by(S::F32_LANES) {
            let (i, f) = (
                Lanes::load(simd, &input[j..]),
                Lanes::load(simd, &forget[j..]),
            );
            let (g, o) = (
                Lanes::load(simd, &candidate[j..]),
                Lanes::load(simd, &out[j..]),
            );
            let squashed = Lanes::load(simd, &memory[j..]).tanh();
            let dh = Lanes::load(simd, &output_slope[j..]);
            let dc = Lanes::load(simd, &memory_slope[j..]) + dh * o * (one - squashed * squashed);
            (dc * g * i * (one - i)).store(&mut input[j..]);
            (dc * Lanes::load(simd, &before[j..]) * f * (one - f)).store(&mut forget[j..]);
            (dc * i * (one - g * g)).store(&mut candidate[j..]);
            (dh * squashed * o * (one - o)).store(&mut out[j..]);
            (dc * f).store(&mut memory_slope[j..]);
        }
    }
}

#[inline(always)]
fn quarters(gates: &mut [f32], units: usize) -> [&mut [f32]; 4] {
    let (first, rest) = gates.split_at_mut(units);
    let (second, rest) = rest.split_at_mut(units);
    let (third, rest) = rest.split_at_mut(units);
    [first, second, third, &mut rest[..units]]
}
