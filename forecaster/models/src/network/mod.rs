//! Many-to-one recurrent networks with a dense output.

mod cell;
mod layer;
mod matrix;
mod pass;
mod train;

pub(crate) use cell::Cell;
pub(crate) use pass::Shape;
pub use train::Epoch;
pub(crate) use train::Network;
