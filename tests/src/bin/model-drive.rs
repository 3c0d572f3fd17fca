//! Runs a model drive by hand.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use model_drive::{ModelDrive, Settings};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Makes a drive with a known wall (needs root)
#[derive(Parser)]
#[command(after_help = "Example: model-drive --jitter 0.3 -- ssd-harness --target {} --destroy {}")]
struct Args {
    #[command(flatten)]
    settings: Settings,
    /// A command to run, with {} for the device. Without one, it prints the device and waits for
    /// Ctrl-C
    #[arg(last = true)]
    command: Vec<OsString>,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let drive = ModelDrive::start(&args.settings)?;
    let mut words = args.command.iter().map(|word| match word.to_str() {
        Some("{}") => drive.path().as_os_str(),
        _ => word,
    });
    let Some(program) = words.next() else {
        println!("{}", drive.path().display());
        signals.forever().next();
        return Ok(ExitCode::SUCCESS);
    };
    let status = duct::cmd(program, words).unchecked().run()?.status;
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}
