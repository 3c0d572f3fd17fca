//! One step of a recurrent cell for one sample, forward and backward.
//!
//! The loops are plain ones, inlined into a caller that picks the vector instructions at run time.

use serde::{Deserialize, Serialize};

/// The kind of recurrent unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cell {
    /// Long short-term memory, with input, forget, candidate and output gates.
    #[default]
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
            gates.iter_mut().for_each(|gate| *gate = tanh(*gate));
            return output.copy_from_slice(gates);
        }
        let [i, f, g, o] = quarters(gates, units);
        let (before, memory) = (&before[..units], &mut memory[..units]);
        // In one loop, the compiler cannot show that the gates do not overlap, and does not vectorise.
        i.iter_mut().for_each(|gate| *gate = sigmoid(*gate));
        f.iter_mut().for_each(|gate| *gate = sigmoid(*gate));
        g.iter_mut().for_each(|gate| *gate = tanh(*gate));
        o.iter_mut().for_each(|gate| *gate = sigmoid(*gate));
        for j in 0..units {
            memory[j] = f[j] * before[j] + i[j] * g[j];
            output[j] = o[j] * tanh(memory[j]);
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
        if self == Self::Simple {
            for (h, dh) in gates.iter_mut().zip(output_slope) {
                *h = dh * (1.0 - *h * *h);
            }
            return;
        }
        let units = output_slope.len();
        let [input, forget, candidate, out] = quarters(gates, units);
        let (before, memory) = (&before[..units], &memory[..units]);
        let memory_slope = &mut memory_slope[..units];
        for j in 0..units {
            let (i, f, g, o) = (input[j], forget[j], candidate[j], out[j]);
            let (squashed, dh) = (tanh(memory[j]), output_slope[j]);
            let dc = memory_slope[j] + dh * o * (1.0 - squashed * squashed);
            input[j] = dc * g * i * (1.0 - i);
            forget[j] = dc * before[j] * f * (1.0 - f);
            candidate[j] = dc * i * (1.0 - g * g);
            out[j] = dh * squashed * o * (1.0 - o);
            memory_slope[j] = dc * f;
        }
    }
}

/// The input, forget, candidate and output gates.
#[inline(always)]
fn quarters(gates: &mut [f32], units: usize) -> [&mut [f32]; 4] {
    let (first, rest) = gates.split_at_mut(units);
    let (second, rest) = rest.split_at_mut(units);
    let (third, rest) = rest.split_at_mut(units);
    [first, second, third, &mut rest[..units]]
}

/// Lambert's continued fraction, cut at ten terms: within 3e-5 everywhere. The standard one does not vectorise.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-6.1, 6.1);
    let s = x * x;
    let above = (((55.0 * s + 25_740.0) * s + 2_837_835.0) * s + 91_891_800.0) * s;
    let below = ((((s + 1_485.0) * s + 315_315.0) * s + 18_918_900.0) * s + 310_134_825.0) * s;
    x * (above + 654_729_075.0) / (below + 654_729_075.0)
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_is_close_to_the_standard_one_and_never_passes_one() {
        for x in (-2000..2000).map(|i| i as f32 / 100.0) {
            let found = super::tanh(x);
            assert!((found - x.tanh()).abs() < 3e-5 && found.abs() <= 1.0, "{x}");
        }
    }
}
