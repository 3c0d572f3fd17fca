//! What fio is aimed at. Only this module can make a target that may be written.

mod descriptor;
mod guard;
mod mounts;
mod target;

pub(crate) use descriptor::descriptor_path;
pub(crate) use target::{Access, Target};
