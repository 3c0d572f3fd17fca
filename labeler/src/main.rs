//! The `ssd-labeler` command.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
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
    /// How a wall is found
    #[arg(long, default_value = "sustained", value_parser = methods())]
    method: Method,
}

fn methods() -> impl TypedValueParser<Value = Method> {
    let sustained = "The highest bandwidth that the curve sustains, allowing for noise";
    let slope = "The rule of Kim, Park and Park: where the slope stays under a threshold";
    let names = [("sustained", sustained), ("slope", slope)];
    PossibleValuesParser::new(names.map(|(name, help)| PossibleValue::new(name).help(help))).map(
        |name| {
            if name == "slope" {
                Method::Slope
            } else {
                Method::Sustained
            }
        },
    )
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
