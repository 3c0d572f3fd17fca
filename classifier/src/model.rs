//! What training hands to the monitor: each drive's limits, and a scorer of samples against them.

pub mod features;
mod file;
mod first_release;
mod identity;
mod learned;
mod prior;
pub(crate) mod profile;
pub(crate) mod scorer;
mod swept;

pub use file::Model;
pub use identity::Identity;
pub(crate) use learned::DeviceFacts;
pub use learned::{DeviceHistory, LearnedModel};
pub use prior::Prior;
pub use swept::SweptDrive;
