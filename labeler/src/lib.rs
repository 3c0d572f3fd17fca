//! Finds each workload's bandwidth wall and labels samples.

pub mod capacity;
pub mod wall;
