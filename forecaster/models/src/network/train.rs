//! Adam (Kingma and Ba, 2015) on shuffled batches, with early stopping.

use fastrand::Rng;
use itertools::izip;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::pass::Pass;
use super::weights::{Network, Shape};
use crate::rolling::{Examples, SHARD};
use crate::settings::{Loss, Training};

/// The mean losses of one epoch, on scaled values.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Epoch {
    /// On the training part, while it was being learned.
    pub training: f64,
    /// On the validation part, afterwards.
    pub validation: f64,
}

impl Network {
    /// Small random weights, with the forget gates open (Jozefowicz and others, 2015).
    pub(super) fn random(shape: Shape, rng: &mut Rng) -> Self {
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

    /// Returns the network of the epoch with the lowest validation loss, and the losses of all epochs.
    pub(crate) fn train(
        shape: Shape,
        examples: &Examples,
        validation: &Examples,
        how: &Training,
        seed: u64,
    ) -> (Self, Vec<Epoch>) {
        let mut rng = Rng::with_seed(seed);
        let mut trainer = Trainer::new(Self::random(shape, &mut rng), how);
        let mut order: Vec<usize> = (0..examples.targets.len()).collect();
        let (mut best, mut best_loss, mut best_epoch) = (trainer.network.clone(), f64::INFINITY, 0);
        let mut curve = Vec::new();
        for epoch in 0..how.epochs {
            rng.shuffle(&mut order);
            let total: f64 = order
                .chunks(how.batch)
                .map(|batch| trainer.learn(examples, batch, rng.u64(..)))
                .sum();
            let loss = trainer.network.mean_loss(validation, how.loss);
            curve.push(Epoch {
                training: total / order.len() as f64,
                validation: loss,
            });
            if loss < best_loss {
                (best, best_loss, best_epoch) = (trainer.network.clone(), loss, epoch);
            } else if epoch - best_epoch >= how.patience {
                break;
            }
        }
        (best, curve)
    }

    fn mean_loss(&self, examples: &Examples, loss: Loss) -> f64 {
        let shards = examples.inputs.par_chunks(4 * SHARD * examples.width);
        let outputs: Vec<f32> = shards
            .flat_map_iter(|inputs| self.predict(inputs, examples.width))
            .collect();
        crate::stats::mean(
            outputs
                .iter()
                .zip(&examples.targets)
                .map(|(output, target)| loss.of(output - target).into()),
        )
    }
}

struct Trainer<'a> {
    network: Network,
    how: &'a Training,
    passes: Vec<Pass>,
    mean: Vec<f32>,
    mean_square: Vec<f32>,
    updates: i32,
}

impl<'a> Trainer<'a> {
    fn new(network: Network, how: &'a Training) -> Self {
        let zeros = vec![0.0; network.weights.len()];
        Self {
            network,
            how,
            passes: Vec::new(),
            mean: zeros.clone(),
            mean_square: zeros,
            updates: 0,
        }
    }

    /// Updates the weights from one batch, and returns its summed loss.
    fn learn(&mut self, examples: &Examples, batch: &[usize], seed: u64) -> f64 {
        let (network, how) = (&self.network, self.how);
        let shards = batch.len().div_ceil(SHARD);
        self.passes
            .resize_with(shards.max(self.passes.len()), || Pass::new(network.shape));
        let work = self
            .passes
            .par_iter_mut()
            .zip(batch.par_chunks(SHARD))
            .enumerate();
        let losses: Vec<f64> = work
            .map(|(index, (pass, shard))| {
                let windows: Vec<_> = shard.iter().map(|&row| examples.row(row)).collect();
                let targets: Vec<_> = shard.iter().map(|&row| examples.targets[row]).collect();
                pass.forward(
                    network,
                    &windows,
                    how.dropout,
                    &mut Rng::with_seed(seed ^ index as u64),
                );
                pass.backward(
                    network,
                    examples.width / network.shape.channels,
                    &targets,
                    how.loss,
                )
            })
            .collect();
        self.update(shards, batch.len());
        losses.iter().sum()
    }

    fn update(&mut self, shards: usize, samples: usize) {
        const DECAY: f32 = 0.9;
        const SQUARE_DECAY: f32 = 0.999;
        /// Weights that one thread updates at a time.
        const BLOCK: usize = 8_192;
        self.updates += 1;
        let rate = self.how.learning_rate * (1.0 - SQUARE_DECAY.powi(self.updates)).sqrt()
            / (1.0 - DECAY.powi(self.updates));
        let (share, l2) = (1.0 / samples as f32, self.how.l2);
        let blocks = (
            self.network.weights.par_chunks_mut(BLOCK),
            self.mean.par_chunks_mut(BLOCK),
            self.mean_square.par_chunks_mut(BLOCK),
        );
        blocks
            .into_par_iter()
            .enumerate()
            .for_each(|(block, (weights, means, mean_squares))| {
                let mut slopes: Vec<f32> = weights.iter().map(|weight| l2 * weight).collect();
                for pass in &self.passes[..shards] {
                    slopes
                        .iter_mut()
                        .zip(&pass.gradient[block * BLOCK..])
                        .for_each(|(slope, sum)| *slope += sum * share);
                }
                for (weight, slope, mean, mean_square) in
                    izip!(weights, slopes, means, mean_squares)
                {
                    *mean = DECAY * *mean + (1.0 - DECAY) * slope;
                    *mean_square =
                        SQUARE_DECAY * *mean_square + (1.0 - SQUARE_DECAY) * slope * slope;
                    *weight -= rate * *mean / (mean_square.sqrt() + 1e-8);
                }
            });
    }
}
