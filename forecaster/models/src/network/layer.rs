//! One recurrent layer over a batch of windows, with backpropagation through time.

use itertools::izip;
use ssdwall_svm::vectorised;

use super::cell::Cell;
use super::matrix::{Fill, Matrix};

/// A layer's working memory. Each buffer has a row per step and sample, step by step.
///
/// The weights have a row per column of `rows` and a column per gate and unit, so that a step
/// is a single matrix product.
#[derive(Default)]
pub(super) struct Layer {
    cell: Cell,
    inputs: usize,
    units: usize,
    pub(super) steps: usize,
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
        Self {
            cell,
            inputs,
            units,
            ..Self::default()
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
        vectorised(
            #[inline(always)]
            || self.step_forward(weights),
        );
    }

    #[inline(always)]
    fn step_forward(&mut self, weights: &[f32]) {
        let (cell, samples, units) = (self.cell, self.samples, self.units);
        let (width, gate_width) = (self.width(), self.gate_width());
        let steps = self.gates.chunks_exact_mut(samples * gate_width);
        for (step, gates) in steps.enumerate() {
            let (rows, next_rows) =
                self.rows[step * samples * width..].split_at_mut(samples * width);
            let (before, memory) =
                self.memory[step * samples * units..].split_at_mut(samples * units);
            Matrix::new(rows, width).times(Matrix::new(weights, gate_width), Fill::Replace, gates);
            for (gates, before, memory, next_row) in izip!(
                gates.chunks_exact_mut(gate_width),
                before.chunks_exact(units),
                memory.chunks_exact_mut(units),
                next_rows.chunks_exact_mut(width)
            ) {
                cell.forward(gates, before, memory, &mut next_row[..units]);
            }
        }
    }

    pub(super) fn output(&self, step: usize, sample: usize) -> &[f32] {
        &self.rows[((step + 1) * self.samples + sample) * self.width()..][..self.units]
    }

    /// Writes the loss's slope at each weight to `gradient`.
    pub(super) fn backward(&mut self, weights: &[f32], gradient: &mut [f32]) {
        let (width, gate_width) = (self.width(), self.gate_width());
        let recurrent = &weights[..self.units * gate_width];
        self.transposed.resize(recurrent.len(), 0.0);
        transpose::transpose(recurrent, &mut self.transposed, gate_width, self.units);
        self.memory_slope.clear();
        self.memory_slope.resize(self.samples * self.units, 0.0);
        vectorised(
            #[inline(always)]
            || self.step_backward(),
        );
        let rows = Matrix::new(&self.rows[..self.steps * self.samples * width], width);
        rows.transposed().times(
            Matrix::new(&self.gates, gate_width),
            Fill::Replace,
            gradient,
        );
    }

    #[inline(always)]
    fn step_backward(&mut self) {
        let (cell, units, gate_width) = (self.cell, self.units, self.gate_width());
        let block = self.samples * units;
        let recurrent = Matrix::new(&self.transposed, units);
        let steps = self.gates.chunks_exact_mut(self.samples * gate_width);
        for (step, gates) in steps.enumerate().rev() {
            let (earlier_slopes, slopes) = self.output_slope.split_at_mut(step * block);
            for (gates, before, memory, slope, memory_slope) in izip!(
                gates.chunks_exact_mut(gate_width),
                self.memory[step * block..].chunks_exact(units),
                self.memory[(step + 1) * block..].chunks_exact(units),
                slopes.chunks_exact(units),
                self.memory_slope.chunks_exact_mut(units)
            ) {
                cell.backward(gates, before, memory, slope, memory_slope);
            }
            if let Some(previous) = earlier_slopes.rchunks_exact_mut(block).next() {
                Matrix::new(gates, gate_width).times(recurrent, Fill::Add, previous);
            }
        }
    }

    /// After `backward`, writes the loss's slope at each input to `slope`.
    pub(super) fn input_slope(&self, weights: &[f32], slope: &mut Vec<f32>) {
        let gate_width = self.gate_width();
        let weights = &weights[self.units * gate_width..][..self.inputs * gate_width];
        slope.resize(self.steps * self.samples * self.inputs, 0.0);
        Matrix::new(&self.gates, gate_width).times(
            Matrix::new(weights, gate_width).transposed(),
            Fill::Replace,
            slope,
        );
    }
}
