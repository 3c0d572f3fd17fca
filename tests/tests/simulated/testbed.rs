//! The model drive in simulated time, with a host and a kernel around it, behind the harness's seam.
//!
//! A fast drive does too many requests to follow one by one. So only the start of each sample is
//! simulated, and the rest is taken to repeat it, wear on the drive included.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, ensure};
use harness::fio::output::{Group, Latency};
use harness::testbed::{FioLoad, Report, Sampled, Setup, Testbed, WriteBatch};
use model_drive::{Queue, Request, Settings};
use ssdwall_dataset::{Pattern, Workload};
use ssdwall_kernel::Interval;

/// The requests simulated of each sample, unless the load is so deep that it needs more.
const SIMULATED_REQUESTS: u64 = 8000;
/// How long the drive rests when a load is stopped, and when it is abandoned.
const STOP_SECONDS: f64 = 0.05;
const ABANDON_SECONDS: f64 = 0.01;

/// A request under way.
#[derive(Debug)]
struct Issued {
    job: usize,
    is_write: bool,
    at: f64,
}

pub(crate) struct SimulatedTestbed {
    setup: Setup,
    queue: Queue<Issued>,
    rng: fastrand::Rng,
    /// The CPU time that a job needs for each request.
    pub(crate) cpu_seconds: f64,
    /// The share of that time that fio sees. Some kernels book the rest to interrupts.
    pub(crate) visible_cpu_share: f64,
    /// The calls that succeed before one fails, as if the user had pressed Ctrl-C.
    pub(crate) interrupt_after: usize,
    /// The queue's time, and all the time that was not simulated.
    now: f64,
    skipped_seconds: f64,
    load: FioLoad,
    /// Where the next sequential request goes.
    offset: u64,
    /// When each job's CPU is next free, and the requests that wait for a CPU, in order of time.
    cpu_free: Vec<f64>,
    submissions: VecDeque<(f64, usize)>,
    next_arrival: f64,
    in_flight: u64,
    /// What the kernel has counted of this load.
    total: Interval,
    /// The latencies of an open loop's reads and writes, after its ramp.
    latencies_ms: [Vec<f64>; 2],
    ramp_end: f64,
}

impl SimulatedTestbed {
    pub(crate) fn new(settings: &Settings, cores: u32) -> Self {
        Self {
            setup: Setup {
                target_bytes: settings.size_bytes(),
                drive_bytes: settings.size_bytes(),
                sector_bytes: 512,
                disks: 1,
                queue_slots: 1023,
                cores,
                ..Setup::default()
            },
            queue: Queue::new(settings),
            rng: fastrand::Rng::with_seed(settings.seed),
            cpu_seconds: 4e-6,
            visible_cpu_share: 1.0,
            interrupt_after: usize::MAX,
            now: 0.0,
            skipped_seconds: 0.0,
            load: FioLoad::default(),
            offset: 0,
            cpu_free: Vec::new(),
            submissions: VecDeque::new(),
            next_arrival: f64::INFINITY,
            in_flight: 0,
            total: Interval::default(),
            latencies_ms: Default::default(),
            ramp_end: 0.0,
        }
    }

    /// The bandwidth of a plain closed loop over `seconds`, after as long again to warm up.
    pub(crate) fn sustained(
        &mut self,
        workload: Workload,
        jobs: u32,
        depth: u32,
        seconds: f64,
    ) -> f64 {
        self.begin(&FioLoad {
            workload,
            jobs,
            depth,
            ..FioLoad::default()
        });
        let parts: Vec<_> = (0..20).map(|_| self.run(seconds / 10.0).bytes()).collect();
        self.finish(STOP_SECONDS);
        parts[10..].iter().sum::<u64>() as f64 / seconds
    }

    fn begin(&mut self, load: &FioLoad) {
        (self.load, self.total) = (*load, Interval::default());
        (self.latencies_ms, self.ramp_end) = (Default::default(), self.now + load.ramp_seconds);
        self.cpu_free = vec![self.now; load.jobs as usize];
        if load.arrivals.is_some() {
            self.next_arrival = self.now;
        } else {
            (0..load.jobs * load.depth)
                .for_each(|request| self.prepare((request % load.jobs) as usize));
        }
    }

    /// Has `job` submit a request as soon as its CPU has had time to.
    fn prepare(&mut self, job: usize) {
        let sharing = (f64::from(self.load.jobs) / f64::from(self.setup.cores)).max(1.0);
        let ready = self.cpu_free[job].max(self.now) + sharing * self.cpu_seconds;
        self.cpu_free[job] = ready;
        let place = self.submissions.partition_point(|(time, _)| *time <= ready);
        self.submissions.insert(place, (ready, job));
    }

    fn submit(&mut self, job: usize) {
        let Workload {
            pattern,
            read_percent,
            block_bytes: bytes,
        } = self.load.workload;
        let is_write = self.rng.u8(..100) >= read_percent;
        let offset =
            next_offset(pattern, &mut self.offset, &mut self.rng, bytes) % self.setup.target_bytes;
        let answer = Issued {
            job,
            is_write,
            at: self.now,
        };
        self.queue.submit(
            Request {
                is_write,
                offset,
                bytes,
                answer,
            },
            self.now,
        );
        self.in_flight += 1;
    }

    fn arrive(&mut self) {
        let FioLoad {
            jobs,
            depth,
            arrivals,
            ..
        } = self.load;
        if self.in_flight < u64::from(jobs * depth) {
            self.submit(0);
        }
        let iops = arrivals.map_or(0.0, |rate| {
            ((rate.reads + rate.writes) * u64::from(jobs)) as f64
        });
        self.next_arrival -= (1.0 - self.rng.f64()).ln() / iops;
    }

    /// Runs until `end` or for about `most` requests, and returns the requests done and their summed
    /// seconds, for reads and for writes.
    fn simulate(&mut self, end: f64, most: u64) -> [(u64, f64); 2] {
        let mut done = [(0, 0.0); 2];
        while self.now < end && done[0].0 + done[1].0 < most {
            let submission = self.submissions.front().map(|(time, _)| *time);
            let next = [submission, self.queue.next_due(), Some(self.next_arrival)];
            self.now = next.into_iter().flatten().fold(end, f64::min).max(self.now);
            if let Some((_, job)) = self.submissions.pop_front_if(|(time, _)| *time <= self.now) {
                self.submit(job);
            }
            if self.next_arrival <= self.now {
                self.arrive();
            }
            while let Some(Issued { job, is_write, at }) = self.queue.pop_done(self.now) {
                let (count, seconds) = &mut done[usize::from(is_write)];
                (*count, *seconds) = (*count + 1, *seconds + self.now - at);
                self.in_flight -= 1;
                if self.load.arrivals.is_some() && at >= self.ramp_end {
                    self.latencies_ms[usize::from(is_write)].push(1e3 * (self.now - at));
                }
                if self.load.arrivals.is_none() && !self.cpu_free.is_empty() {
                    self.prepare(job);
                }
            }
        }
        done
    }

    fn run(&mut self, seconds: f64) -> Interval {
        let (start, load) = (self.now, u64::from(self.load.jobs * self.load.depth));
        self.queue.repeat_recent_work(0.0, |_| 0);
        let done = self.simulate(start + seconds, SIMULATED_REQUESTS.max(8 * load));
        let scale = seconds / (self.now - start).max(f64::MIN_POSITIVE);
        let (pattern, size) = (self.load.workload.pattern, self.setup.target_bytes);
        let offsets = |bytes| next_offset(pattern, &mut self.offset, &mut self.rng, bytes) % size;
        self.queue
            .repeat_recent_work((scale - 1.0).max(0.0), offsets);
        self.skipped_seconds += seconds - (self.now - start);
        self.count(done, scale, seconds)
    }

    fn count(&mut self, done: [(u64, f64); 2], scale: f64, seconds: f64) -> Interval {
        let [reads, writes] = done.map(|(count, _)| (scale * count as f64).round() as u64);
        let [read_ms, write_ms] = done.map(|(_, seconds)| (1e3 * scale * seconds) as u64);
        let sectors = self.load.workload.block_bytes / 512;
        let total = &mut self.total;
        total.seconds += seconds;
        (total.reads, total.writes) = (total.reads + reads, total.writes + writes);
        (total.read_sectors, total.write_sectors) = (total.reads * sectors, total.writes * sectors);
        Interval {
            seconds,
            reads,
            read_sectors: reads * sectors,
            read_ms,
            writes,
            write_sectors: writes * sectors,
            write_ms,
            in_flight: self.in_flight,
            busy_ms: (read_ms + write_ms).min((1e3 * seconds) as u64),
            weighted_ms: read_ms + write_ms,
            ..Interval::default()
        }
    }

    /// Lets the requests under way finish, and the drive rest.
    fn finish(&mut self, rest_seconds: f64) -> Interval {
        (self.cpu_free, self.submissions) = Default::default();
        self.next_arrival = f64::INFINITY;
        let start = self.now;
        let done = self.simulate(f64::INFINITY, self.in_flight);
        self.count(done, 1.0, self.now - start);
        self.now += rest_seconds;
        self.total
    }

    fn check_interrupt(&mut self) -> Result<()> {
        self.interrupt_after = self.interrupt_after.wrapping_sub(1);
        ensure!(self.interrupt_after != usize::MAX, "interrupted");
        Ok(())
    }
}

fn next_offset(pattern: Pattern, cursor: &mut u64, rng: &mut fastrand::Rng, bytes: u64) -> u64 {
    match pattern {
        Pattern::Random => rng.u64(..),
        Pattern::Sequential => std::mem::replace(cursor, *cursor + bytes),
    }
}

impl Testbed for SimulatedTestbed {
    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn clock(&self) -> f64 {
        self.now + self.skipped_seconds
    }

    fn write(&mut self, batch: &WriteBatch) -> Result<f64> {
        self.check_interrupt()?;
        let workload = Workload {
            pattern: batch.pattern,
            read_percent: 0,
            block_bytes: batch.block_bytes,
        };
        self.offset = batch.region.start;
        self.begin(&FioLoad {
            workload,
            jobs: batch.jobs,
            depth: batch.depth,
            ..FioLoad::default()
        });
        let mut seconds = 0.02;
        while let Some(left @ 1..) = batch.bytes.checked_sub(self.total.bytes()) {
            self.run(seconds);
            let speed = self.total.bytes().max(1) as f64 / self.total.seconds;
            seconds = (left as f64 / speed / 2.0).clamp(0.02, 100.0 * self.total.seconds);
        }
        let total = self.finish(STOP_SECONDS);
        Ok(total.seconds * batch.bytes as f64 / total.bytes() as f64)
    }

    fn start(&mut self, load: &FioLoad) -> Result<()> {
        self.check_interrupt()?;
        self.begin(load);
        Ok(())
    }

    fn sample(&mut self, seconds: f64) -> Result<Sampled> {
        let written = self.total.written_bytes() as f64;
        if written * (1.0 + seconds / self.total.seconds) > self.load.write_allowance as f64 {
            return Ok(Sampled::WriteLimit);
        }
        Ok(Sampled::Counted(self.run(seconds)))
    }

    fn stop(&mut self) -> Result<Report> {
        let total = self.finish(STOP_SECONDS);
        let job_seconds = total.requests() as f64 * self.cpu_seconds / f64::from(self.load.jobs);
        let [reads_ms, writes_ms] = std::mem::take(&mut self.latencies_ms);
        let result = Group {
            latency: Latency::of_requests(reads_ms, writes_ms),
            read_bytes: total.bytes() - total.written_bytes(),
            written_bytes: total.written_bytes(),
            ios: total.requests(),
            runtime: Duration::from_secs_f64(total.seconds),
            cpu_percent: 100.0 * self.visible_cpu_share * job_seconds / total.seconds,
            ..Group::default()
        };
        Ok(Report {
            fio_text: String::new(),
            result: Ok(result),
            total: Some(total),
            temperature_c: None,
        })
    }

    fn abandon(&mut self) -> Result<Interval> {
        Ok(self.finish(ABANDON_SECONDS))
    }
}
