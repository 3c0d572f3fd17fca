//! Limits that are learned from a device's own readings, with no sweep and no labels.

mod evidence;
mod learned;
mod learner;
mod level;

pub use learned::Learned;
pub use learner::Learner;
pub use level::Level;
