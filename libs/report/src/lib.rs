//! Self-contained HTML reports with SVG figures. All text is escaped, and the same calls give the
//! same bytes.
//!
//! ```
//! use ssdwall_report::{Axis, Chart, Page, Series};
//!
//! let curve = [(1.0, 4.1), (2.0, 8.2), (4.0, 9.0)];
//! let chart = Chart::new("4 KiB", Axis::log2("Load"), Axis::from_zero("MB/s"))
//!     .with(Series::line(curve).dotted().label("measured"))
//!     .with(Series::level(9.0).dashed().label("wall"));
//! let mut page = Page::new("Walls");
//! page.finding("The drive is full at load 4.");
//! page.heading("Curves").charts([chart]);
//! ```

mod axis;
mod chart;
mod draw;
mod format;
mod page;
mod text_table;

pub use axis::Axis;
pub use chart::{Cell, Chart, Series};
pub use format::{bandwidth, count, duration, fit_for_xml, percent, significant};
pub use page::Page;
pub use text_table::TextTable;
