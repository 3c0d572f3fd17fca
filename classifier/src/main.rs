//! The `ssd-classifier` command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use classifier::monitor::{self, HistoryOptions, predict, watch};
use classifier::{rules, train};

/// Tells from kernel statistics whether a drive is saturated, and how much room it has left
#[derive(Parser)]
#[command(name = "ssd-classifier", version)]
#[command(
    after_help = "Example:\n  ssd-classifier watch\n  ssd-classifier predict iostat.log --summary\n  ssd-classifier \
        train drive-a\n  ssd-classifier watch --model drive-a/model.json nvme0n1"
)]
enum Command {
    /// Train a model on labelled samples, and report how well it and its rivals do; or learn limits from logs
    #[command(
        after_help = "Example:\n  ssd-classifier train rack/drive-a rack/drive-b --out model --folds drive"
    )]
    Train {
        /// Dataset folders, or tables like their labeled.csv; or logs, as for `predict`
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<PathBuf>,
        /// The folder for model.json, metrics.csv, scores.csv and report.html [default: a single
        /// dataset's own folder, or else ./model]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        options: train::Options,
        #[command(flatten)]
        history: HistoryOptions,
    },
    Predict(predict::Options),
    Watch(watch::Options),
    Rules(rules::Options),
}

fn main() -> ExitCode {
    ssdwall_cli::run(run)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Train {
            inputs,
            out,
            options,
            history,
        } => {
            let out = out.unwrap_or_else(|| labeler::default_out(&inputs, "model"));
            if inputs.iter().any(|input| monitor::is_log(input)) {
                ensure!(
                    options == train::Options::default(),
                    "a log has no labels to cross-validate with; leave out --folds and --seed"
                );
                return monitor::train_history::run(&inputs, &out, &history);
            }
            ensure!(
                history == HistoryOptions::default(),
                "--device, --from, --to, --step and --selector apply only to logs; name just the datasets to train on"
            );
            let summary = train::run(&inputs, &out, &options)?;
            if let Some(why) = &summary.untrained {
                bail!(
                    "no model was trained, because {why}. Any walls are in {}",
                    summary.report.display()
                );
            }
            println!("{summary}");
            Ok(())
        }
        Command::Predict(options) => predict::run(&options),
        Command::Watch(options) => watch::run(&options),
        Command::Rules(options) => rules::run(&options),
    }
}
