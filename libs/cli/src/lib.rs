//! What the four programs' command lines share: error style, exit codes, printed rows, man
//! pages and completions.

mod printer;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Command, Parser};
use clap_complete::Shell;

pub use printer::{Column, Format, Printer, Row};

/// The error of a job that a signal stopped. It exits with 130, as shells do.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// The packaging entry point, kept out of each program's own help.
#[derive(Parser)]
#[command(disable_help_flag = true)]
struct Packaging {
    #[arg(long)]
    generate_docs: PathBuf,
}

/// Parses the command line and runs `job`.
///
/// Exit codes: 0 done, 1 failed, 2 wrong usage, 130 [`Interrupted`].
/// `PROGRAM --generate-docs DIR` writes the man pages and shell completions instead.
pub fn run<Args: Parser>(job: impl FnOnce(Args) -> Result<()>) -> ExitCode {
    // `ssd-... | head` ends quietly, like any other Unix filter.
    sigpipe::reset();
    let outcome = match Packaging::try_parse() {
        Ok(Packaging { generate_docs: dir }) => generate_docs(Args::command(), &dir)
            .with_context(|| format!("cannot write to {}", dir.display())),
        Err(_) => job(Args::parse()),
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<Interrupted>() { 130 } else { 1 })
}

fn generate_docs(mut command: Command, dir: &Path) -> Result<()> {
    fs::create_dir_all(dir)?;
    clap_mangen::generate_to(command.clone(), dir)?;
    let name = command.get_name().to_owned();
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut command, &name, dir)?;
    }
    Ok(())
}
