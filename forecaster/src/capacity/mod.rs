//! How full each disk is, when it will run out, and whether it would hold a multiple of its load.

mod headroom;
mod plan;
mod report;
mod row;

pub(crate) use plan::{DiskPlan, Question};
pub(crate) use report::{page, summary};
pub(crate) use row::{CAPACITY_FILE, CapacityRow};
