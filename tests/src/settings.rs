//! What a model drive is like, and the wall that follows.

use clap::Parser;

/// A request waits for a slot, is served there, then crosses the one bus.
#[derive(Clone, Debug, Parser)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// Requests that can be served at once
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    pub slots: u32,
    /// The mean time that a read holds its slot
    #[arg(long, default_value_t = 1.0)]
    pub read_ms: f64,
    /// The mean time that a write holds its slot
    #[arg(long, default_value_t = 2.0)]
    pub write_ms: f64,
    /// The bus's rate, in MB/s
    #[arg(long, default_value_t = 200.0)]
    pub bus_mb_per_s: f64,
    /// The standard deviation of service times, as a share of their mean (0 to 1)
    #[arg(long, default_value_t = 0.0)]
    pub jitter: f64,
    /// Stall the whole drive once in this many writes, as garbage collection does
    #[arg(long)]
    pub stall_every: Option<u64>,
    /// The length of a stall
    #[arg(long, default_value_t = 10.0)]
    pub stall_ms: f64,
    /// Slow writes down for good after this many MB, as a full write cache does
    #[arg(long)]
    pub cliff_mb: Option<f64>,
    /// How many times slower writes are past the cliff
    #[arg(long, default_value_t = 3.0)]
    pub cliff_factor: f64,
    /// Serve only two requests at once until this many are outstanding, as some controllers do
    #[arg(long, default_value_t = 0)]
    pub wake_at: usize,
    /// The drive's size, in MiB
    #[arg(long, default_value_t = 128)]
    pub size_mib: usize,
    /// The seed of the jitter
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse_from(["model-drive"])
    }
}

impl Settings {
    /// The wall in bytes per second, before any cliff.
    pub fn wall(&self, read_percent: u8, block_bytes: u64) -> f64 {
        let writes = 1.0 - f64::from(read_percent) / 100.0;
        let in_slots = self.service_seconds(read_percent) / f64::from(self.slots);
        let stall = |every| writes * self.stall_ms / 1e3 / every as f64;
        let per_request = in_slots.max(self.bus_seconds(block_bytes));
        block_bytes as f64 / (per_request + self.stall_every.map_or(0.0, stall))
    }

    /// The critical load by Little's law. It holds for one direction without jitter or stalls,
    /// when no request waits below the wall; the kernel's own delay can add one.
    pub fn critical_load(&self, read_percent: u8, block_bytes: u64) -> u32 {
        let latency = self.service_seconds(read_percent) + self.bus_seconds(block_bytes);
        let iops = self.wall(read_percent, block_bytes) / block_bytes as f64;
        (0.95 * iops * latency).ceil() as u32
    }

    fn service_seconds(&self, read_percent: u8) -> f64 {
        let reads = f64::from(read_percent) / 100.0;
        (reads * self.read_ms + (1.0 - reads) * self.write_ms) / 1e3
    }

    pub(crate) fn bus_seconds(&self, bytes: u64) -> f64 {
        bytes as f64 / (self.bus_mb_per_s * 1e6)
    }
}
