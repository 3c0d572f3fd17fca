//! Offers true Poisson load by hand.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use model_drive::{PoissonLoad, percentile};
use serde_json::json;

/// Offers Poisson arrivals to a device, and prints the rate and latency as JSON
#[derive(Parser)]
#[command(after_help = "Example: model-drive -- poisson-load {} --iops 4000 --read-percent 70")]
struct Args {
    /// The device
    device: PathBuf,
    #[command(flatten)]
    load: PoissonLoad,
}

fn main() -> Result<()> {
    let Args { device, load } = Args::parse();
    let latencies = load.offer(&device)?;
    let summary = |sorted: &[f64]| {
        json!({
            "iops": sorted.len() as f64 / load.seconds,
            "mean_ms": sorted.iter().sum::<f64>() / sorted.len() as f64,
            "p50_ms": percentile(sorted, 50.0),
            "p99_ms": percentile(sorted, 99.0),
            "p999_ms": percentile(sorted, 99.9),
        })
    };
    let (read, write) = (summary(&latencies.reads_ms), summary(&latencies.writes_ms));
    println!("{}", json!({"read": read, "write": write}));
    Ok(())
}
