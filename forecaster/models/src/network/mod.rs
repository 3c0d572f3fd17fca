//! Many-to-one recurrent networks with a dense output.

mod cell;
mod lanes;
mod layer;
mod matrix;
mod pass;
mod train;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

pub(crate) use cell::Cell;
use pass::Pass;
pub use train::{Epoch, Training};

/// Windows that one thread takes at a time. It is fixed, so that sums do not depend on the number of threads.
pub(crate) const SHARD: usize = 32;

/// The size of a network.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub cell: Cell,
    /// Inputs at each step.
    pub channels: usize,
    pub hidden: usize,
    pub layers: usize,
}

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// The absolute error, which bursts do not dominate.
    Absolute,
    /// The squared error, as in the paper.
    Squared,
}

impl Loss {
    fn of(self, error: f32) -> f32 {
        match self {
            Self::Absolute => error.abs(),
            Self::Squared => error * error,
        }
    }

    fn slope(self, error: f32) -> f32 {
        match self {
            Self::Absolute => error.signum(),
            Self::Squared => 2.0 * error,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Network {
    shape: Shape,
    weights: Vec<f32>,
}

impl Network {
    /// Small random weights, with the forget gates open (Jozefowicz and others, 2015).
    fn random(shape: Shape, rng: &mut Rng) -> Self {
        let limit = (shape.hidden as f32).sqrt().recip();
        let mut draw = || (2.0 * rng.f32() - 1.0) * limit;
        let mut weights = Vec::new();
        for size in Pass::new(shape).layer_sizes() {
            weights.extend((0..size).map(|_| draw()));
            if shape.cell == Cell::Lstm {
                let biases = weights.len() - 4 * shape.hidden;
                weights[biases + shape.hidden..][..shape.hidden].fill(1.0);
            }
        }
        weights.extend((0..shape.hidden).map(|_| draw()));
        weights.push(0.0);
        Self { shape, weights }
    }

    /// The output for each window of `width` values in `inputs`.
    pub(crate) fn predict(&self, inputs: &[f32], width: usize) -> Vec<f32> {
        let mut pass = Pass::new(self.shape);
        let windows: Vec<_> = inputs.chunks_exact(width).collect();
        let mut outputs = Vec::new();
        for shard in windows.chunks(SHARD) {
            pass.forward(self, shard, 0.0, &mut Rng::with_seed(0));
            outputs.extend(&pass.outputs);
        }
        outputs
    }
}
