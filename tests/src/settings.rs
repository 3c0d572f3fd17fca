//! What a model drive is like, and the wall that follows.

use clap::Parser;

/// A request waits for a slot, is served there, then crosses the one bus.
#[derive(Clone, Debug, Parser)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// Requests that can be served at once
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    pub slots: u32,
    /// Have this many dies in place of slots: a read waits for the one die that has its data
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub dies: Option<u32>,
    /// Answer writes from a buffer of this size, and let them hold their slots afterwards
    #[arg(long, default_value_t = 0)]
    pub buffer_kib: u64,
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
    /// Slow writes down after this many MB, as a full write cache does
    #[arg(long)]
    pub cliff_mb: Option<f64>,
    /// How many times slower writes are past the cliff
    #[arg(long, default_value_t = 3.0)]
    pub cliff_factor: f64,
    /// How fast an idle drive empties its write cache
    #[arg(long, default_value_t = 0.0)]
    pub recover_mb_per_s: f64,
    /// Collect garbage, with this much spare flash. Writes then hold their slots longer
    #[arg(long, value_parser = clap::value_parser!(u8).range(2..))]
    pub spare_percent: Option<u8>,
    /// Go faster than this only on credits, as a cloud volume does
    #[arg(long)]
    pub base_mb_per_s: Option<f64>,
    /// Serve more requests a second than this only on credits
    #[arg(long)]
    pub base_iops: Option<f64>,
    /// How long all of the credits last at full speed
    #[arg(long, default_value_t = 20.0)]
    pub credit_seconds: f64,
    /// Delay 3% of requests by this much while the drive is within its latency hump
    #[arg(long, default_value_t = 0.0)]
    pub hump_ms: f64,
    /// The share of the wall at which the hump begins
    #[arg(long, default_value_t = 0.6)]
    pub hump_from: f64,
    /// The share of the wall at which the hump ends
    #[arg(long, default_value_t = 0.8)]
    pub hump_to: f64,
    /// The standard deviation of the drive's speed over time, as a share of it
    #[arg(long, default_value_t = 0.0)]
    pub wander: f64,
    /// How long a fast or slow spell lasts
    #[arg(long, default_value_t = 3.0)]
    pub wander_seconds: f64,
    /// Serve only two requests at once until this many are outstanding, as some controllers do
    #[arg(long, default_value_t = 0)]
    pub wake_at: usize,
    /// The drive's size, in MiB
    #[arg(long, default_value_t = 128)]
    pub size_mib: usize,
    /// The seed of all that is random in it
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse_from(["model-drive"])
    }
}

impl Settings {
    /// The wall in bytes per second, before any cliff, garbage collection or lack of credits.
    pub fn wall(&self, read_percent: u8, block_bytes: u64) -> f64 {
        self.wall_with_slower_writes(read_percent, block_bytes, 1.0)
    }

    /// The wall once the cache is full and the credits are spent. It leaves out garbage collection.
    pub fn lasting_wall(&self, read_percent: u8, block_bytes: u64) -> f64 {
        let slowdown = self.cliff_mb.map_or(1.0, |_| self.cliff_factor);
        let bases = [
            self.base_mb_per_s.map(|base| base * 1e6),
            self.base_iops.map(|base| base * block_bytes as f64),
        ];
        let wall = self.wall_with_slower_writes(read_percent, block_bytes, slowdown);
        bases.into_iter().flatten().fold(wall, f64::min)
    }

    fn wall_with_slower_writes(&self, read_percent: u8, block_bytes: u64, slowdown: f64) -> f64 {
        let reads = f64::from(read_percent) / 100.0;
        let writes = 1.0 - reads;
        let in_slots = reads * self.slot_seconds(100) + slowdown * writes * self.slot_seconds(0);
        let on_bus = (reads + slowdown * writes) * self.bus_seconds(block_bytes);
        let stall = |every| writes * self.stall_ms / 1e3 / every as f64;
        block_bytes as f64 / (in_slots.max(on_bus) + self.stall_every.map_or(0.0, stall))
    }

    /// The drive's size.
    pub fn size_bytes(&self) -> u64 {
        (self.size_mib as u64) << 20
    }

    /// The critical load by Little's law. It holds for one direction without jitter, dies or stalls,
    /// when no request waits below the wall. It leaves out the requests that are in the host.
    pub fn critical_load(&self, read_percent: u8, block_bytes: u64) -> u32 {
        let latency = self.service_seconds(read_percent) + self.bus_seconds(block_bytes);
        let iops = self.wall(read_percent, block_bytes) / block_bytes as f64;
        (0.95 * iops * latency).ceil() as u32
    }

    fn service_seconds(&self, read_percent: u8) -> f64 {
        let reads = f64::from(read_percent) / 100.0;
        (reads * self.read_ms + (1.0 - reads) * self.write_ms) / 1e3
    }

    /// A request's share of the time of all slots.
    pub(crate) fn slot_seconds(&self, read_percent: u8) -> f64 {
        self.service_seconds(read_percent) / f64::from(self.dies.unwrap_or(self.slots))
    }

    pub(crate) fn bus_seconds(&self, bytes: u64) -> f64 {
        bytes as f64 / (self.bus_mb_per_s * 1e6)
    }
}
