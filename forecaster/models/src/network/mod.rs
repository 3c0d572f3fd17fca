//! Many-to-one recurrent networks with a dense output.

mod cell;
mod lanes;
mod layer;
mod matrix;
mod pass;
mod train;
mod weights;

pub(crate) use cell::Cell;
pub use train::Epoch;
pub(crate) use weights::{Network, Shape};
