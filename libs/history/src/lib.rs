//! Disks' recorded statistics, from iostat, sar or Prometheus, as one stream of readings.
//!
//! [`open`] tells what an input is, and [`History::read`] streams it. Every format's parser hands its rows
//! to `reports`, which names the devices and passes them on.

mod columns;
mod history;
mod input;
mod iostat;
mod json;
mod lines;
mod prometheus;
mod reports;
mod sadf;
mod sar;
mod stamp;
mod text;
mod times;

pub use columns::REMEDY;
pub use history::History;
pub use input::{Input, daily_files, is_recorded, open};
pub use prometheus::{QueriedSeries, QueryOptions, QueryResults, is_url, shown};
pub use reports::{MAX_DEVICES, Reading, is_called};
pub use times::Times;
