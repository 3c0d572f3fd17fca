//! The `ssd-labeler` command.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use labeler::wall::Method;

/// Finds each workload's bandwidth wall, labels the samples, and compares drives
#[derive(Parser)]
#[command(name = "ssd-labeler", version, after_help = EXAMPLES)]
struct Args {
    /// Datasets, folders of datasets, or tables with a column of load and one of bandwidth
    #[arg(required = true, value_name = "DIR|TABLE")]
    inputs: Vec<PathBuf>,
    /// Where to write walls.csv, labeled.csv and report.html [default: a single dataset's own
    /// folder, or else ./walls]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How a wall is found: `sustained` allows for noise, and `slope` is the rule of Kim, Park and Park
    #[arg(long, default_value = "sustained", value_parser = method)]
    method: Method,
}

fn method(name: &str) -> Result<Method, serde::de::value::Error> {
    serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
}

const EXAMPLES: &str = "\
Examples:
  ssd-labeler drive-a
  ssd-labeler old-firmware new-firmware --out compared
  ssd-labeler curves.csv --method slope";

fn main() -> ExitCode {
    ssdwall_cli::run(|args: Args| {
        let out = args
            .out
            .unwrap_or_else(|| labeler::default_out(&args.inputs, "walls"));
        println!("{}", labeler::run(&args.inputs, &out, args.method)?);
        Ok(())
    })
}
