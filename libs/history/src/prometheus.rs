//! node_exporter's disk counters, from a Prometheus or from saved results of its queries.

mod counters;
mod names;
mod options;
mod response;
mod results;
mod server;

pub use options::QueryOptions;
pub use results::{QueriedSeries, QueryResults};
pub(crate) use server::Server;
pub use server::{is_url, shown};
