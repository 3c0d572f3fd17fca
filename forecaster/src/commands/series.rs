//! `series`: an input as evenly spaced values.

use std::io::stdout;
use std::path::PathBuf;

use anyhow::Result;

use crate::input::InputOptions;

/// Prints a trace, table or iostat log as an evenly spaced series: time,value
///
/// Idle intervals of a trace are zeros, and its partial last interval is dropped. A gap in monitoring has an empty
/// value. If there are several series, a first column names them.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ssd-forecaster series WebSearch1.spc.bz2 --interval 1s --unit 0 > load.csv"
)]
pub(super) struct Args {
    /// Traces, tables or iostat logs; - is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let all = args.input.read_all(&args.inputs)?;
    // Not the common table writer, whose rounding would change the values that are passed on.
    let mut out = csv::Writer::from_writer(stdout().lock());
    let skipped = usize::from(all.len() == 1);
    out.write_record(&["series", "time", "value"][skipped..])?;
    for series in &all {
        let name = ssdwall_table::as_text(&series.name);
        for (index, value) in series.values.iter().enumerate() {
            let value = if value.is_nan() {
                String::new()
            } else {
                value.to_string()
            };
            out.write_record(&[name.as_ref(), &series.grid.label(index), &value][skipped..])?;
        }
    }
    Ok(out.flush()?)
}
