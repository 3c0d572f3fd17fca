//! One step of a recurrent cell for one sample, forward and backward.
//!
//! Everything is inlined into the caller, which picks the vector instructions at run time.

use serde::{Deserialize, Serialize};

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
    pub(super) fn forward(
        self,
        gates: &mut [f32],
        before: &[f32],
        memory: &mut [f32],
        output: &mut [f32],
    ) {
        let units = output.len();
        if self == Self::Simple {
            for (gate, output) in gates.iter_mut().zip(output) {
                *gate = tanh(*gate);
                *output = *gate;
            }
            return;
        }
        let [input, forget, candidate, out] = quarters(gates, units);
        let (before, memory) = (&before[..units], &mut memory[..units]);
        for j in 0..units {
            let (i, f, g, o) = (
                sigmoid(input[j]),
                sigmoid(forget[j]),
                tanh(candidate[j]),
                sigmoid(out[j]),
            );
            (input[j], forget[j], candidate[j], out[j]) = (i, f, g, o);
            memory[j] = f * before[j] + i * g;
            output[j] = o * tanh(memory[j]);
        }
    }

    /// Replaces the activated `gates` by the loss's slope before activation, and moves
    /// `memory_slope` one step back.
    #[inline(always)]
    pub(super) fn backward(
        self,
        gates: &mut [f32],
        before: &[f32],
        memory: &[f32],
        output_slope: &[f32],
        memory_slope: &mut [f32],
    ) {
        let units = output_slope.len();
        if self == Self::Simple {
            for (gate, slope) in gates.iter_mut().zip(output_slope) {
                *gate = slope * (1.0 - *gate * *gate);
            }
            return;
        }
        let [input, forget, candidate, out] = quarters(gates, units);
        let (before, memory, memory_slope) = (
            &before[..units],
            &memory[..units],
            &mut memory_slope[..units],
        );
        for j in 0..units {
            let (i, f, g, o) = (input[j], forget[j], candidate[j], out[j]);
            let squashed = tanh(memory[j]);
            let slope = memory_slope[j] + output_slope[j] * o * (1.0 - squashed * squashed);
            input[j] = slope * g * i * (1.0 - i);
            forget[j] = slope * before[j] * f * (1.0 - f);
            candidate[j] = slope * i * (1.0 - g * g);
            out[j] = output_slope[j] * squashed * o * (1.0 - o);
            memory_slope[j] = slope * f;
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

/// Lambert's continued fraction for `tanh`, cut at ten terms. Unlike the standard
/// library's function it vectorises, and it is within 3e-5 everywhere.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-6.1, 6.1);
    let s = x * x;
    let above = (((55.0 * s + 25_740.0) * s + 2_837_835.0) * s + 91_891_800.0) * s + 654_729_075.0;
    let below = ((((s + 1485.0) * s + 315_315.0) * s + 18_918_900.0) * s + 310_134_825.0) * s
        + 654_729_075.0;
    x * above / below
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    0.5 * tanh(0.5 * x) + 0.5
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_close_to_the_standard_one_and_never_passes_one() {
        for x in (-2000..2000).map(|i| i as f32 / 100.0) {
            assert!((super::tanh(x) - x.tanh()).abs() < 3e-5, "{x}");
            assert!(super::tanh(x).abs() <= 1.0, "{x}");
        }
    }
}
