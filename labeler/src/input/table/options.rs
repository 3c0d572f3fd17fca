//! The flags that say how a table of curves is read.

use ssdwall_dataset::Pattern;
use ssdwall_input::units;

use super::heading::Unit;

/// What a table's headings do not tell, or tell wrongly.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Tables of curves")]
pub struct TableOptions {
    /// The column of requests outstanding, over all jobs
    #[arg(long, value_name = "NAME")]
    pub(super) load_column: Option<String>,
    /// The column of each job's queue depth
    #[arg(long, value_name = "NAME")]
    pub(super) depth_column: Option<String>,
    /// The column of jobs or threads; several are multiplied
    #[arg(long, value_name = "NAME")]
    pub(super) jobs_column: Vec<String>,
    /// The column of bandwidth or IOPS; several are a curve each
    #[arg(long, value_name = "NAME")]
    pub(super) value_column: Vec<String>,
    /// The unit of its numbers, such as MB/s, KiB/s, IOPS or kIOPS
    #[arg(long, value_name = "UNIT", value_parser = Unit::parse)]
    pub(super) value_unit: Option<Unit>,
    /// The column of request sizes
    #[arg(long, value_name = "NAME")]
    pub(super) size_column: Option<String>,
    /// The unit of its numbers, such as KiB
    #[arg(long, value_name = "UNIT", value_parser = size_unit)]
    pub(super) size_unit: Option<u64>,
    /// A column of words on the workload, such as `seq write 128k`
    #[arg(long, value_name = "NAME")]
    pub(super) workload_column: Vec<String>,
    /// A column that names the drive, or tells curves apart in another way
    #[arg(long, value_name = "NAME", alias = "series-column")]
    pub(super) drive_column: Vec<String>,
    /// A column to leave out
    #[arg(long, value_name = "NAME")]
    pub(super) ignore_column: Vec<String>,
    /// The request size of rows that give none, such as 4k
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    pub(super) request_size: Option<u64>,
    /// The share of reads of rows that give none
    #[arg(long, value_name = "0..100", value_parser = clap::value_parser!(u8).range(..=100))]
    pub(super) read_percent: Option<u8>,
    /// The pattern of rows that give none: random or sequential
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub(super) pattern: Option<Pattern>,
}

fn size_unit(text: &str) -> Result<u64, &'static str> {
    super::heading::size_unit(&text.to_lowercase()).ok_or("write B, KiB or MiB")
}

fn pattern(text: &str) -> Result<Pattern, &'static str> {
    let pattern = super::description::Description::of(text).pattern;
    pattern.ok_or("write random or sequential")
}
