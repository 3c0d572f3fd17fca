//! A stack of layers and its dense output, run over a few windows at once.

use fastrand::Rng;
use itertools::izip;

use super::layer::Layer;
use super::weights::{Network, Shape};
use crate::settings::Loss;

/// Working memory for one thread.
pub(super) struct Pass {
    shape: Shape,
    layers: Vec<Layer>,
    /// Dropout's factor for each layer, sample and unit. It is the same at every step.
    kept: Vec<Vec<f32>>,
    pub(super) outputs: Vec<f32>,
    pub(super) gradient: Vec<f32>,
}

impl Pass {
    pub(super) fn new(shape: Shape) -> Self {
        let inputs = |depth| {
            if depth == 0 {
                shape.channels
            } else {
                shape.hidden
            }
        };
        Self {
            shape,
            layers: (0..shape.layers)
                .map(|depth| Layer::new(shape.cell, inputs(depth), shape.hidden))
                .collect(),
            kept: vec![Vec::new(); shape.layers],
            outputs: Vec::new(),
            gradient: Vec::new(),
        }
    }

    /// The number of weights in each layer. The dense output's weights and bias follow them.
    pub(super) fn layer_sizes(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().map(Layer::weight_count)
    }

    /// Sets `outputs`, one for each window.
    pub(super) fn forward(
        &mut self,
        network: &Network,
        windows: &[&[f32]],
        dropout: f32,
        rng: &mut Rng,
    ) {
        let Shape {
            channels, hidden, ..
        } = self.shape;
        let size @ (steps, samples) = (windows[0].len() / channels, windows.len());
        let mut weights = network.weights.as_slice();
        let mut below: Option<(&Layer, &[f32])> = None;
        for (layer, kept) in self.layers.iter_mut().zip(&mut self.kept) {
            let own;
            (own, weights) = weights.split_at(layer.weight_count());
            layer.forward(own, size, |step, sample, input| match below {
                None => input.copy_from_slice(&windows[sample][step * channels..][..channels]),
                Some((layer, kept)) => {
                    for (input, output, kept) in
                        izip!(input, layer.output(step, sample), &kept[sample * hidden..])
                    {
                        *input = output * kept;
                    }
                }
            });
            kept.clear();
            kept.resize(samples * hidden, 1.0 / (1.0 - dropout));
            if dropout > 0.0 {
                kept.iter_mut()
                    .filter(|_| rng.f32() < dropout)
                    .for_each(|kept| *kept = 0.0);
            }
            below = Some((layer, kept));
        }
        let (top, kept) = below.expect("a network has a layer");
        self.outputs.clear();
        self.outputs
            .extend(kept.chunks_exact(hidden).enumerate().map(|(sample, kept)| {
                let terms = izip!(top.output(steps - 1, sample), kept, weights)
                    .map(|(h, kept, weight)| h * kept * weight);
                terms.sum::<f32>() + weights[hidden]
            }));
    }

    /// After `forward`, sets `gradient` to that of the summed loss, and returns that loss.
    pub(super) fn backward(
        &mut self,
        network: &Network,
        steps: usize,
        targets: &[f32],
        loss: Loss,
    ) -> f64 {
        let hidden = self.shape.hidden;
        let block = targets.len() * hidden;
        self.gradient.resize(network.weights.len(), 0.0);
        let mut end = network.weights.len() - hidden - 1;
        let (dense, dense_gradient) = (&network.weights[end..], &mut self.gradient[end..]);
        dense_gradient.fill(0.0);

        let (top, kept) = (
            &mut self.layers[self.shape.layers - 1],
            &self.kept[self.shape.layers - 1],
        );
        let mut output_slope = std::mem::take(&mut top.output_slope);
        output_slope.clear();
        output_slope.resize(steps * block, 0.0);
        let mut total = 0.0;
        let last_step = output_slope[(steps - 1) * block..].chunks_exact_mut(hidden);
        for (sample, (slopes, kept)) in last_step.zip(kept.chunks_exact(hidden)).enumerate() {
            let error = self.outputs[sample] - targets[sample];
            total += f64::from(loss.of(error));
            let slope = loss.slope(error);
            dense_gradient[hidden] += slope;
            for (out, gradient, h, kept, weight) in izip!(
                slopes,
                &mut *dense_gradient,
                top.output(steps - 1, sample),
                kept,
                dense
            ) {
                *gradient += slope * h * kept;
                *out = slope * weight * kept;
            }
        }
        top.output_slope = output_slope;

        for depth in (0..self.shape.layers).rev() {
            let (lower, upper) = self.layers.split_at_mut(depth);
            let layer = &mut upper[0];
            let own = end - layer.weight_count()..end;
            end = own.start;
            layer.backward(
                &network.weights[own.clone()],
                &mut self.gradient[own.clone()],
            );
            if let Some(below) = lower.last_mut() {
                layer.input_slope(&network.weights[own], &mut below.output_slope);
                for slopes in below.output_slope.chunks_exact_mut(block) {
                    slopes
                        .iter_mut()
                        .zip(&self.kept[depth - 1])
                        .for_each(|(slope, kept)| *slope *= kept);
                }
            }
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Cell;

    /// The textbook equations in double precision, one number at a time.
    fn plain_output(shape: Shape, mut weights: &[f64], window: &[f32], kept: &[&[f32]]) -> f64 {
        let units = shape.hidden;
        let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
        let mut sequence: Vec<Vec<f64>> = window
            .chunks(shape.channels)
            .map(|step| step.iter().map(|&x| x.into()).collect())
            .collect();
        for kept in kept {
            let columns = shape.cell.gates() * units;
            let own = weights
                .split_off(..(units + sequence[0].len() + 1) * columns)
                .unwrap();
            let (mut h, mut c) = (vec![0.0; units], vec![0.0; units]);
            for step in &mut sequence {
                let row = [&h[..], step, &[1.0]].concat();
                for j in 0..units {
                    let z = |gate| {
                        row.iter()
                            .zip(own.chunks(columns))
                            .map(|(x, w)| x * w[gate * units + j])
                            .sum::<f64>()
                    };
                    h[j] = match shape.cell {
                        Cell::Simple => z(0).tanh(),
                        Cell::Lstm => {
                            c[j] = sigmoid(z(1)) * c[j] + sigmoid(z(0)) * z(2).tanh();
                            sigmoid(z(3)) * c[j].tanh()
                        }
                    };
                }
                *step = h
                    .iter()
                    .zip(*kept)
                    .map(|(h, &kept)| h * f64::from(kept))
                    .collect();
            }
        }
        sequence
            .last()
            .unwrap()
            .iter()
            .zip(weights)
            .map(|(h, w)| h * w)
            .sum::<f64>()
            + weights[units]
    }

    #[test]
    fn gradients_match_finite_differences_of_the_textbook_equations() {
        for (cell, layers, hidden, dropout) in [
            (Cell::Lstm, 1, 19, 0.0),
            (Cell::Lstm, 3, 4, 0.3),
            (Cell::Simple, 1, 19, 0.0),
            (Cell::Simple, 2, 5, 0.3),
        ] {
            let mut rng = Rng::with_seed(7);
            let shape = Shape {
                cell,
                channels: 2,
                hidden,
                layers,
            };
            let mut network = Network::random(shape, &mut rng);
            network
                .weights
                .iter_mut()
                .for_each(|weight| *weight = rng.f32() - 0.5);
            let inputs: Vec<f32> = (0..3 * 10).map(|_| 4.0 * rng.f32() - 2.0).collect();
            let (windows, targets) = (inputs.chunks(10).collect::<Vec<_>>(), [0.5, -1.0, 2.0]);
            let mut pass = Pass::new(shape);
            pass.forward(&network, &windows, dropout, &mut rng);
            let loss = pass.backward(&network, 5, &targets, Loss::Squared);

            let plain_loss = |weights: &[f64]| -> f64 {
                let errors = (0..3).map(|sample| {
                    let kept: Vec<_> = pass
                        .kept
                        .iter()
                        .map(|kept| &kept[sample * hidden..][..hidden])
                        .collect();
                    plain_output(shape, weights, windows[sample], &kept)
                        - f64::from(targets[sample])
                });
                errors.map(|error| error * error).sum()
            };
            let weights: Vec<f64> = network
                .weights
                .iter()
                .map(|&weight| weight.into())
                .collect();
            assert!((loss - plain_loss(&weights)).abs() < 1e-4);
            for (index, &slope) in pass.gradient.iter().enumerate() {
                let moved = |by| {
                    let mut weights = weights.clone();
                    weights[index] += by;
                    plain_loss(&weights)
                };
                let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
                assert!(
                    (f64::from(slope) - expected).abs() < 2e-5,
                    "{shape:?} weight {index}: {slope} for {expected}"
                );
            }
        }
    }
}
