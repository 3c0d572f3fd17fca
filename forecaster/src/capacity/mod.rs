//! How full each disk is, when it will run out, and whether it would hold a multiple of its load.

mod headroom;
mod plan;
mod report;

pub(crate) use plan::{DiskPlan, Question};
pub(crate) use report::{CAPACITY_FILE, Row, page, summary};
