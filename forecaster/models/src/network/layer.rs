//! One recurrent layer over a batch of windows, with backpropagation through time.

use itertools::izip;
use pulp::{Arch, Simd, WithSimd};

use super::cell::Cell;
use super::matrix::{Matrix, Store, transpose};

/// A layer's working memory. Each buffer has a row per step and sample, step by step.
///
/// The weights have a row per column of `rows` and a column per gate and unit, so that a step
/// is a single matrix product.
pub(super) struct Layer {
    cell: Cell,
    inputs: usize,
    units: usize,
    steps: usize,
    samples: usize,
    /// The previous output, the input, and a 1 for the bias.
    rows: Vec<f32>,
    gates: Vec<f32>,
    memory: Vec<f32>,
    /// The loss's slope at each output: the caller sets it before `backward`.
    pub(super) output_slope: Vec<f32>,
    memory_slope: Vec<f32>,
    transposed: Vec<f32>,
}

impl Layer {
    pub(super) fn new(cell: Cell, inputs: usize, units: usize) -> Self {
        let [rows, gates, memory, output_slope, memory_slope, transposed] = Default::default();
        Self {
            cell,
            inputs,
            units,
            steps: 0,
            samples: 0,
            rows,
            gates,
            memory,
            output_slope,
            memory_slope,
            transposed,
        }
    }

    fn width(&self) -> usize {
        self.units + self.inputs + 1
    }

    fn gate_width(&self) -> usize {
        self.cell.gates() * self.units
    }

    pub(super) fn weight_count(&self) -> usize {
        self.width() * self.gate_width()
    }

    /// Runs the layer. `input` fills in the input for a step and a sample.
    pub(super) fn forward(
        &mut self,
        weights: &[f32],
        (steps, samples): (usize, usize),
        input: impl Fn(usize, usize, &mut [f32]),
    ) {
        let (units, width) = (self.units, self.width());
        (self.steps, self.samples) = (steps, samples);
        self.rows.resize((steps + 1) * samples * width, 0.0);
        self.gates.resize(steps * samples * self.gate_width(), 0.0);
        self.memory.resize((steps + 1) * samples * units, 0.0);
        self.rows[..samples * width].fill(0.0);
        self.memory[..samples * units].fill(0.0);
        for (step, rows) in self
            .rows
            .chunks_exact_mut(samples * width)
            .take(steps)
            .enumerate()
        {
            for (sample, row) in rows.chunks_exact_mut(width).enumerate() {
                input(step, sample, &mut row[units..width - 1]);
                row[width - 1] = 1.0;
            }
        }
        Arch::new().dispatch(Forward(self, weights));
    }

    pub(super) fn output(&self, step: usize, sample: usize) -> &[f32] {
        &self.rows[((step + 1) * self.samples + sample) * self.width()..][..self.units]
    }

    /// Writes the loss's slope at each weight to `gradient`.
    pub(super) fn backward(&mut self, weights: &[f32], gradient: &mut [f32]) {
        let (width, gate_width) = (self.width(), self.gate_width());
        transpose(
            &weights[..self.units * gate_width],
            gate_width,
            &mut self.transposed,
        );
        self.memory_slope.clear();
        self.memory_slope.resize(self.samples * self.units, 0.0);
        Arch::new().dispatch(Backward(self));
        let rows = Matrix::new(&self.rows[..self.steps * self.samples * width], width);
        rows.transposed().times(
            Matrix::new(&self.gates, gate_width),
            Store::Replace,
            gradient,
        );
    }

    /// After `backward`, writes the loss's slope at each input to `slope`.
    pub(super) fn input_slope(&self, weights: &[f32], slope: &mut Vec<f32>) {
        let gate_width = self.gate_width();
        let weights = &weights[self.units * gate_width..][..self.inputs * gate_width];
        slope.resize(self.steps * self.samples * self.inputs, 0.0);
        Matrix::new(&self.gates, gate_width).times(
            Matrix::new(weights, gate_width).transposed(),
            Store::Replace,
            slope,
        );
    }
}

struct Forward<'a>(&'a mut Layer, &'a [f32]);

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(layer, weights) = self;
        let (samples, units, width, gate_width) = (
            layer.samples,
            layer.units,
            layer.width(),
            layer.gate_width(),
        );
        for (step, gates) in layer
            .gates
            .chunks_exact_mut(samples * gate_width)
            .enumerate()
        {
            let (rows, next_rows) =
                layer.rows[step * samples * width..].split_at_mut(samples * width);
            let (before, memory) =
                layer.memory[step * samples * units..].split_at_mut(samples * units);
            Matrix::new(rows, width).times(Matrix::new(weights, gate_width), Store::Replace, gates);
            for (gates, before, memory, next_row) in izip!(
                gates.chunks_exact_mut(gate_width),
                before.chunks_exact(units),
                memory.chunks_exact_mut(units),
                next_rows.chunks_exact_mut(width)
            ) {
                layer
                    .cell
                    .forward(simd, gates, before, memory, &mut next_row[..units]);
            }
        }
    }
}

struct Backward<'a>(&'a mut Layer);

impl WithSimd for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(layer) = self;
        let (units, gate_width) = (layer.units, layer.gate_width());
        let block = layer.samples * units;
        for (step, gates) in layer
            .gates
            .chunks_exact_mut(layer.samples * gate_width)
            .enumerate()
            .rev()
        {
            let (earlier_slopes, slopes) = layer.output_slope.split_at_mut(step * block);
            for (gates, before, memory, slope, memory_slope) in izip!(
                gates.chunks_exact_mut(gate_width),
                layer.memory[step * block..].chunks_exact(units),
                layer.memory[(step + 1) * block..].chunks_exact(units),
                slopes.chunks_exact(units),
                layer.memory_slope.chunks_exact_mut(units)
            ) {
                layer
                    .cell
                    .backward(simd, gates, before, memory, slope, memory_slope);
            }
            if let Some(previous) = earlier_slopes.rchunks_exact_mut(block).next() {
                Matrix::new(gates, gate_width).times(
                    Matrix::new(&layer.transposed, units),
                    Store::Add,
                    previous,
                );
            }
        }
    }
}
