//! True Poisson load, as a yardstick for fio's. It shares no code with the harness.
//!
//! Each free thread takes the next arrival, sleeps until it is due, and times the request from
//! then, so that a request which had to wait for a thread is charged for that too.

use std::fs::File;
use std::num::NonZeroU64;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result, ensure};
use rustix::fs::{OFlags, SeekFrom};

const LOOP_MAJOR: u32 = 7;
const ALIGNMENT: usize = 4096;
/// The threads are all waiting by the time of the first arrival.
const LEAD_TIME: Duration = Duration::from_millis(50);

/// Random requests that arrive whether or not the drive keeps up.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct PoissonLoad {
    /// Arrivals per second
    #[arg(long)]
    pub iops: f64,
    /// The size of each request, in bytes
    #[arg(long, default_value_t = 4096)]
    pub block_bytes: u64,
    /// The share of requests that are reads. Only a loop device is written to
    #[arg(long, default_value_t = 100)]
    pub read_percent: u8,
    /// How long it lasts. Arrivals that are still waiting then are dropped
    #[arg(long, default_value_t = 10.0)]
    pub seconds: f64,
    /// The most requests outstanding
    #[arg(long, default_value_t = 128)]
    pub depth: usize,
    /// The seed of the arrivals and offsets
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

/// Each request's time from its arrival to its completion.
#[derive(Clone, Debug, Default)]
pub struct Latencies {
    /// Of the reads, in rising order.
    pub reads_ms: Vec<f64>,
    /// Of the writes, in rising order.
    pub writes_ms: Vec<f64>,
}

/// The value that `percent` of the `sorted` ones do not exceed, if there are any.
pub fn percentile(sorted: &[f64], percent: f64) -> Option<f64> {
    let rank = (sorted.len() as f64 * percent / 100.0).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied()
}

impl PoissonLoad {
    /// Offers the load to `device`, and returns when it is over.
    pub fn offer(&self, device: &Path) -> Result<Latencies> {
        let writes = self.read_percent < 100;
        let file = (File::options().read(true).write(writes))
            .custom_flags(OFlags::DIRECT.bits() as i32)
            .open(device)
            .with_context(|| format!("cannot open {}", device.display()))?;
        let is_loop = rustix::fs::major(file.metadata()?.rdev()) == LOOP_MAJOR;
        ensure!(
            is_loop || !writes,
            "{} is no loop device, so it is not written to",
            device.display()
        );
        let blocks = rustix::fs::seek(&file, SeekFrom::End(0))? / self.block_bytes;

        let start = Instant::now() + LEAD_TIME;
        let schedule = Mutex::new((fastrand::Rng::with_seed(self.seed), 0.0));
        let next_arrival = || {
            let (rng, seconds) = &mut *schedule.lock().expect("no thread panics");
            *seconds -= (1.0 - rng.f64()).ln() / self.iops;
            let is_in_time = seconds.max(start.elapsed().as_secs_f64()) < self.seconds;
            is_in_time.then(|| Arrival {
                due: start + Duration::from_secs_f64(*seconds),
                offset: rng.u64(..blocks) * self.block_bytes,
                is_read: rng.u8(..100) < self.read_percent,
            })
        };
        let mut all = Latencies::default();
        thread::scope(|scope| {
            let serve = || self.serve(&file, std::iter::from_fn(next_arrival));
            let threads: Vec<_> = (0..self.depth).map(|_| scope.spawn(serve)).collect();
            threads.into_iter().try_for_each(|thread| {
                let part = thread.join().expect("no thread panics")?;
                all.reads_ms.extend(part.reads_ms);
                all.writes_ms.extend(part.writes_ms);
                io::Result::Ok(())
            })
        })?;
        all.reads_ms.sort_by(f64::total_cmp);
        all.writes_ms.sort_by(f64::total_cmp);
        Ok(all)
    }

    fn serve(&self, file: &File, arrivals: impl Iterator<Item = Arrival>) -> io::Result<Latencies> {
        rustix::thread::set_current_timer_slack(NonZeroU64::new(1))?;
        let mut memory = vec![0xa5; self.block_bytes as usize + ALIGNMENT];
        let aligned = memory.as_ptr().align_offset(ALIGNMENT);
        let buffer = &mut memory[aligned..][..self.block_bytes as usize];
        let mut latencies = Latencies::default();
        for Arrival {
            due,
            offset,
            is_read,
        } in arrivals
        {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let list = if is_read {
                file.read_exact_at(buffer, offset)?;
                &mut latencies.reads_ms
            } else {
                file.write_all_at(buffer, offset)?;
                &mut latencies.writes_ms
            };
            list.push(1e3 * due.elapsed().as_secs_f64());
        }
        Ok(latencies)
    }
}

struct Arrival {
    due: Instant,
    offset: u64,
    is_read: bool,
}
