//! `ssd-harness`.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  ssd-harness                                  the current folder's drive, through a scratch file
  ssd-harness --target /dev/nvme1n1            only reads
  ssd-harness --target /dev/nvme1n1 --destroy /dev/nvme1n1 --plan full --out drive-a";

/// Sweeps a drive with fio, finds its bandwidth walls, and trains a saturation model
#[derive(Parser)]
#[command(name = "ssd-harness", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: harness::run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run the lab job (the default)
    #[command(after_help = EXAMPLES)]
    Run(harness::run::Args),
    /// Turn existing fio results into a dataset; needs neither fio nor root
    #[command(
        after_help = "Example:\n  ssd-harness import old-results/ --drive 860pro --out 860pro && ssd-labeler 860pro"
    )]
    Import(harness::import::Args),
}

fn main() -> ExitCode {
    ssdwall_cli::run(|cli: Cli| match cli.command {
        None => harness::run::run(&cli.run),
        Some(Command::Run(args)) => harness::run::run(&args),
        Some(Command::Import(args)) => harness::import::run(&args),
    })
}
