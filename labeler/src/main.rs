//! The `ssd-labeler` command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use itertools::Itertools;
use labeler::export::{self, System};
use labeler::gate::{Gate, JunitFile, Tolerance};
use labeler::wall::Method;
use labeler::{TableOptions, TestedDrive};
use ssdwall_dataset::LatencyTarget;
use ssdwall_output::{Folder, Results};

/// The exit code of a gate that failed.
const WORSE: u8 = 3;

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
    /// Find the most IOPS inside a latency target, such as read-p99=5ms; repeatable [default: the
    /// targets of the sweep]
    #[arg(long, value_name = "TARGET")]
    latency: Vec<LatencyTarget>,
    /// Exit with 3 if a later drive is worse than the first by more than this, such as 5%
    #[arg(long, value_name = "PERCENT")]
    fail_if_worse: Option<Tolerance>,
    /// Also write those checks to this file, as JUnit XML
    #[arg(long, value_name = "FILE", requires = "fail_if_worse")]
    junit: Option<PathBuf>,
    /// Print the walls as another system loads them, and write no files
    #[arg(
        long,
        value_name = "SYSTEM",
        ignore_case = true,
        conflicts_with = "fail_if_worse"
    )]
    export: Option<System>,
    #[command(flatten)]
    export_options: export::Options,
    #[command(flatten)]
    table_options: TableOptions,
}

impl Args {
    fn drives(&self) -> Result<Vec<TestedDrive>> {
        let mut drives = labeler::read_with(&self.inputs, self.method, &self.table_options)?;
        for how_read in drives.iter().flat_map(|drive| &drive.how_read) {
            eprintln!("{how_read}");
        }
        let targets = self.latency.iter().copied().unique_by(ToString::to_string);
        for drive in drives.iter_mut().filter(|_| !self.latency.is_empty()) {
            drive.latency_targets = targets.clone().collect();
        }
        for target in targets {
            let mut curves = drives.iter().flat_map(|drive| &drive.curves);
            if curves.all(|curve| target.directions(curve.workload).is_empty()) {
                eprintln!("warning: no workload has the requests that {target} limits");
            }
        }
        Ok(drives)
    }
}

fn method(name: &str) -> Result<Method, serde::de::value::Error> {
    serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
}

const EXAMPLES: &str = "\
Examples:
  ssd-labeler drive-a
  ssd-labeler drive-a --latency read-p99=5ms
  ssd-labeler curves.csv --method slope
  ssd-labeler old-firmware new-firmware --out compared --fail-if-worse 5%
  ssd-labeler drive-a --export io.cost";

fn main() -> ExitCode {
    let mut is_worse = false;
    let code = ssdwall_cli::run(|args: Args| match args.export {
        Some(system) => print_export(&args, system),
        None => label(&args).map(|has_failed| is_worse = has_failed),
    });
    if is_worse { WORSE.into() } else { code }
}

fn print_export(args: &Args, system: System) -> Result<()> {
    let drives = args.drives()?;
    let export = export::export(&drives, system, &args.export_options)?;
    print!("{}", export.text);
    export.notes.iter().for_each(|note| eprintln!("{note}"));
    Ok(())
}

/// Writes the results, and says whether a gate failed.
fn label(args: &Args) -> Result<bool> {
    let out = (args.out.clone()).unwrap_or_else(|| labeler::default_out(&args.inputs, "walls"));
    let out = Folder::claim(&out, Results::Lab, &labeler::FILES, &args.inputs)?;
    let junit = args.junit.as_deref().map(JunitFile::claim).transpose()?;
    let summary = labeler::write(args.drives()?, &out)?;
    let Some(tolerance) = args.fail_if_worse else {
        println!("{summary}");
        return Ok(false);
    };
    let gate = Gate::new(&summary.drives, tolerance)?;
    junit.iter().try_for_each(|file| gate.write_junit(file))?;
    print!("{}\n{gate}", summary.closing());
    Ok(gate.has_failed())
}
