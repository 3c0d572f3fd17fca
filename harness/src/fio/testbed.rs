//! The real [`Testbed`]: fio on a target, with the counters of sysfs and the clock on the wall.

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::thread::CpuSet;
use ssdwall_dataset::size_name;
use ssdwall_kernel::{Interval, Snapshot};
use tempfile::TempDir;

use super::job::{self, Engine};
use super::latency_log;
use super::process::FioProcess;
use crate::interrupt::pause;
use crate::safety::{Target, descriptor_path};
use crate::testbed::{FioLoad, Report, Sampled, Setup, Testbed, WriteBatch};
use crate::{health, host};

const TICK: Duration = Duration::from_millis(4);
const SHORT_TICK: Duration = Duration::from_millis(1);
/// fio takes this long to start only if it is stuck.
const START_LIMIT: Duration = Duration::from_secs(60);
/// fio writes for about this long before it hears that it is to stop.
const REACTION_SECONDS: f64 = 0.05;
/// With this many requests a job, their first ones no longer show in the 99.9th percentile.
const LOGGED_REQUESTS_PER_JOB: f64 = 2000.0;
/// Before this version, fio's io_uring engine rounds the depth up to a power of two.
const EXACT_URING_DEPTH: (u32, u32) = (3, 39);

pub(crate) struct FioTestbed<'a> {
    target: &'a Target,
    setup: Setup,
    made: Instant,
    nearby_cpus: Option<CpuSet>,
    has_uring: bool,
    has_exact_uring_depth: bool,
    /// A fio that has started up, and waits for its job.
    spare: Option<FioProcess>,
    /// An abandoned fio that is still tidying up.
    leaving: Option<FioProcess>,
    running: Option<RunningLoad>,
}

struct RunningLoad {
    load: FioLoad,
    fio: FioProcess,
    /// The folder of its latency logs. fio is given the descriptor, as the name is not ours.
    logs: Option<(TempDir, File)>,
    before: Snapshot,
    began: Instant,
    last_sample: Snapshot,
}

impl<'a> FioTestbed<'a> {
    pub(crate) fn new(target: &'a Target, setup: Setup, fio_version: &str) -> Result<Self> {
        let mut numbers = fio_version.split(['-', '.']).flat_map(str::parse::<u32>);
        let mut testbed = Self {
            target,
            setup,
            made: Instant::now(),
            nearby_cpus: host::nearby_cpus(&target.device),
            has_uring: false,
            has_exact_uring_depth: numbers.next().zip(numbers.next()) >= Some(EXACT_URING_DEPTH),
            spare: None,
            leaving: None,
            running: None,
        };
        // On a filesystem, io_uring hands many requests to kernel threads, and gains nothing.
        if target.is_device()? {
            let probe = testbed.launch(&job::uring_probe(target), 1)?;
            testbed.prepare_spare()?;
            testbed.has_uring = probe.finish(false)?.1.is_ok();
        }
        Ok(testbed)
    }

    fn prepare_spare(&mut self) -> Result<()> {
        self.spare = Some(FioProcess::spawn(self.target)?);
        Ok(())
    }

    fn launch(&mut self, job_file: &str, jobs: u32) -> Result<FioProcess> {
        let mut fio = self
            .spare
            .take()
            .map_or_else(|| FioProcess::spawn(self.target), Ok)?;
        // Far cores are better than too few.
        if let Some(cpus) = self.nearby_cpus.filter(|cpus| jobs <= cpus.count()) {
            fio.confine_to(&cpus)?;
        }
        fio.give(job_file);
        Ok(fio)
    }

    fn engine(&self, load: &FioLoad) -> Engine {
        let is_exact = self.has_exact_uring_depth || load.depth.is_power_of_two();
        match load {
            FioLoad {
                is_synchronous: true,
                ..
            } => Engine::Psync,
            // Older kernels lock the memory of each ring, and allow too little for many slow jobs.
            FioLoad { arrivals: None, .. } if self.has_uring && is_exact => Engine::Uring,
            _ => Engine::Libaio,
        }
    }

    /// The counters at the moment when `fio`'s jobs have the target open and the device is busy.
    fn await_io(&self, fio: &mut FioProcess, jobs: u32) -> Result<Snapshot> {
        let mut previous = self.target.device.snapshot()?;
        let deadline = previous.taken + START_LIMIT;
        while !fio.has_ended()? && previous.taken < deadline {
            fio.hurry();
            pause(SHORT_TICK)?;
            let now = self.target.device.snapshot()?;
            let tick = now.since(&previous).unwrap_or_default();
            previous = now;
            if fio.has_opened(self.target, jobs) && tick.requests() + tick.in_flight > 0 {
                break;
            }
        }
        Ok(previous)
    }

    fn take_running(&mut self) -> Result<RunningLoad> {
        self.running.take().context("no load is running")
    }
}

impl Testbed for FioTestbed<'_> {
    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn clock(&self) -> f64 {
        self.made.elapsed().as_secs_f64()
    }

    fn write(&mut self, batch: &WriteBatch) -> Result<f64> {
        let device = &self.target.device;
        let before = device.snapshot()?;
        let mut fio = self.launch(&job::write_batch(batch, self.target), batch.jobs)?;
        self.await_io(&mut fio, batch.jobs)?;
        self.prepare_spare()?;
        while !fio.has_ended()? {
            pause(TICK)?;
        }
        let result = fio.finish(false)?.1?;
        let counted = device
            .snapshot()?
            .since(&before)
            .map_or(0, |total| total.written_bytes());
        let [all, by_fio, by_kernel] = [batch.bytes, result.written_bytes, counted].map(size_name);
        ensure!(
            result.written_bytes == batch.bytes && counted >= batch.bytes,
            "of {all}, fio wrote {by_fio} and the kernel counted {by_kernel} on {}",
            device.name
        );
        Ok(batch.bytes as f64 / result.bytes_per_s())
    }

    fn start(&mut self, load: &FioLoad) -> Result<()> {
        let per_job = load
            .arrivals
            .map(|rate| (rate.reads + rate.writes) as f64 * load.max_seconds);
        let mut logs = None;
        if per_job.is_some_and(|requests| requests < LOGGED_REQUESTS_PER_JOB) {
            let dir = tempfile::tempdir().context("cannot make a folder for fio's logs")?;
            let descriptor = File::open(&dir)?;
            logs = Some((dir, descriptor));
        }
        let log_dir = logs
            .as_ref()
            .map(|(_, descriptor)| descriptor_path(descriptor));
        let job_file = job::point(load, self.engine(load), self.target, log_dir.as_deref());
        let before = self.target.device.snapshot()?;
        let mut fio = self.launch(&job_file, load.jobs)?;
        let last_sample = self.await_io(&mut fio, load.jobs)?;
        // Starting up takes a core for a tenth of a second.
        if load.is_lead_in || load.jobs < self.setup.cores {
            self.prepare_spare()?;
        }
        let began = last_sample.taken;
        self.running = Some(RunningLoad {
            load: *load,
            fio,
            logs,
            before,
            began,
            last_sample,
        });
        Ok(())
    }

    fn sample(&mut self, seconds: f64) -> Result<Sampled> {
        let running = self.running.as_mut().context("no load is running")?;
        let due = running.last_sample.taken + Duration::from_secs_f64(seconds);
        loop {
            pause(TICK.min(due.saturating_duration_since(Instant::now())))?;
            let now = self.target.device.snapshot()?;
            let counted = now
                .since(&running.before)
                .zip(now.since(&running.last_sample));
            let (Some((total, interval)), false) = (counted, running.fio.has_ended()?) else {
                return Ok(Sampled::Ended);
            };
            let elapsed = (now.taken - running.began).as_secs_f64();
            let at_stop = total.written_bytes() as f64 * (1.0 + REACTION_SECONDS / elapsed);
            if at_stop > running.load.write_allowance as f64 {
                return Ok(Sampled::WriteLimit);
            }
            if now.taken >= due {
                running.last_sample = now;
                return Ok(Sampled::Counted(interval));
            }
        }
    }

    fn stop(&mut self) -> Result<Report> {
        let RunningLoad {
            load,
            mut fio,
            logs,
            before,
            began,
            last_sample,
        } = self.take_running()?;
        fio.stop()?;
        if self.spare.is_none() {
            self.prepare_spare()?;
        }
        let (fio_text, mut result) = fio.finish(load.arrivals.is_some())?;
        let total = self.target.device.snapshot()?.since(&before);
        if let (Ok(group), Some((dir, _))) = (&mut result, &logs) {
            let sampled = load.ramp_seconds..(last_sample.taken - began).as_secs_f64();
            group.latency = latency_log::within(dir.path(), sampled)?;
        }
        let temperature_c = health::temperature_c(&self.target.device.disks[0]);
        Ok(Report {
            fio_text,
            result,
            total,
            temperature_c,
        })
    }

    fn abandon(&mut self) -> Result<Interval> {
        self.leaving = None;
        // The load runs on until the next fio is ready to take over.
        self.spare.iter().try_for_each(FioProcess::await_ready)?;
        let RunningLoad {
            mut fio, before, ..
        } = self.take_running()?;
        fio.stop()?;
        loop {
            pause(SHORT_TICK)?;
            let total = self
                .target
                .device
                .snapshot()?
                .since(&before)
                .unwrap_or_default();
            if total.in_flight == 0 || fio.has_ended()? {
                self.leaving = Some(fio);
                return Ok(total);
            }
        }
    }
}
