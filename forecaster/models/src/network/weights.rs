//! A network's size and weights.

use serde::{Deserialize, Serialize};

use super::cell::Cell;

/// The size of a network.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub cell: Cell,
    /// Inputs at each step.
    pub channels: usize,
    pub hidden: usize,
    pub layers: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Network {
    pub(super) shape: Shape,
    pub(super) weights: Vec<f32>,
}
