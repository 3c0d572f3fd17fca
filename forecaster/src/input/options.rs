//! The flags that say how inputs are read.

use clap::{Args, ValueEnum};

use crate::series::LoadProfile;
use crate::time::{self, TimeUnit};
use crate::trace::TraceOptions;

/// How inputs are read.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct InputOptions {
    /// The length of one point, such as 1s or 5min [default: 1s for a trace, else the input's own]
    #[arg(long, value_parser = time::parse_interval)]
    pub interval: Option<i64>,
    /// The unit of times that are plain numbers [default: what the input states, or the size of a Unix time, or s]
    #[arg(long)]
    pub time_unit: Option<TimeUnit>,
    /// Only these series of a table, or devices of a history
    #[arg(long, value_name = "NAMES", value_delimiter = ',', alias = "device")]
    pub series: Vec<String>,
    /// What the values stand for
    #[command(flatten)]
    pub profile: LoadProfile,
    /// For tables
    #[command(flatten)]
    pub table: TableOptions,
    /// For traces
    #[command(flatten)]
    pub trace: TraceOptions,
    /// For a Prometheus URL
    #[command(flatten)]
    pub query: ssdwall_history::QueryOptions,
}

/// Which columns of a table hold what.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// The column of times; repeated for a date and a time [default: one with a name like time or date, or year, month
    /// and day]
    #[arg(long, value_name = "NAME")]
    pub time_column: Vec<String>,
    /// A column of values; may be repeated [default: `value`, or else each column of numbers]
    #[arg(long, value_name = "NAME")]
    pub value_column: Vec<String>,
    /// A column that says which series a row belongs to; may be repeated [default: series, unique_id, host, device and
    /// the like]
    #[arg(long, value_name = "NAME")]
    pub series_column: Vec<String>,
    /// The column of sizes, in a table that lists single requests; they are summed over each interval
    #[arg(long, value_name = "NAME", conflicts_with_all = ["value_column", "value_kind"])]
    pub size_column: Option<String>,
    /// A column to leave out; may be repeated
    #[arg(long, value_name = "NAME")]
    pub ignore_column: Vec<String>,
    /// What values are that only rise [default: told by their name and unit, or else asked]
    #[arg(long, value_name = "KIND")]
    pub value_kind: Option<ValueKind>,
    /// How dates are written, as for strptime: '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,
    /// What to make of rows with the same time [default: mean]
    #[arg(long)]
    pub repeats: Option<Repeats>,
}

/// What a table's values are.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum ValueKind {
    /// The load of each row's own interval
    Load,
    /// A running total, whose rise per second is the load
    Counter,
}

/// What rows with the same time come to.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Repeats {
    Mean,
    Sum,
    Last,
}
