//! Each of the drive's habits, on the model's own clock.

use clap::Parser;

use super::*;

struct Drive {
    settings: Settings,
    queue: Queue<f64>,
    rng: fastrand::Rng,
    now: f64,
}

impl Drive {
    fn new(flags: &str) -> Self {
        let settings =
            Settings::parse_from(["model-drive"].into_iter().chain(flags.split_whitespace()));
        Self {
            queue: Queue::new(&settings),
            settings,
            rng: fastrand::Rng::with_seed(2),
            now: 0.0,
        }
    }

    fn submit(&mut self, read_percent: u8, bytes: u64) {
        let request = Request {
            is_write: self.rng.u8(..100) >= read_percent,
            offset: self.rng.u64(..self.settings.size_bytes()),
            bytes,
            answer: self.now,
        };
        self.queue.submit(request, self.now);
    }

    /// The bandwidth of a closed loop of `requests`.
    fn bandwidth(&mut self, read_percent: u8, bytes: u64, load: u64, requests: u64) -> f64 {
        let (start, mut done) = (self.now, 0);
        (0..load).for_each(|_| self.submit(read_percent, bytes));
        while done < requests {
            self.now = self.queue.next_due().unwrap();
            while self.queue.pop_done(self.now).is_some() {
                done += 1;
                if done + load <= requests {
                    self.submit(read_percent, bytes);
                }
            }
        }
        (done * bytes) as f64 / (self.now - start)
    }

    /// The 99th percentile of latency under Poisson reads of 4 KiB, in milliseconds.
    fn p99_ms(&mut self, iops: f64) -> f64 {
        let mut latencies = Vec::new();
        for _ in 0..50_000 {
            let arrival = self.now - (1.0 - self.rng.f64()).ln() / iops;
            while let Some(due) = self.queue.next_due().filter(|due| *due < arrival) {
                latencies.extend(self.queue.pop_done(due).map(|since| due - since));
            }
            self.now = arrival;
            self.submit(100, 4096);
        }
        latencies.sort_by(f64::total_cmp);
        1e3 * latencies[latencies.len() * 99 / 100]
    }
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!(
        (found / wanted - 1.0).abs() < tolerance,
        "{found} for {wanted}"
    );
}

#[test]
fn the_stated_wall_is_the_queues_own() {
    for flags in [
        "--jitter 0.5 --stall-every 200",
        "--dies 4 --buffer-kib 1024",
        "--cliff-mb 0",
        "--base-mb-per-s 20 --base-iops 2000 --credit-seconds 0.01",
    ] {
        for (read_percent, bytes) in [(100, 4096), (0, 4096), (50, 8192), (30, 262_144)] {
            let mut drive = Drive::new(flags);
            let measured = drive.bandwidth(read_percent, bytes, 512, 100_000);
            assert_near(
                measured,
                drive.settings.lasting_wall(read_percent, bytes),
                0.015,
            );
        }
    }
}

#[test]
fn the_stated_critical_load_is_the_queues_own() {
    let mut drive = Drive::new("");
    for bytes in [4096, 16_384, 65_536, 524_288] {
        let wall = drive.settings.wall(100, bytes);
        let found = (1..64).find(|load| drive.bandwidth(100, bytes, *load, 5000) >= 0.95 * wall);
        assert_eq!(found, Some(drive.settings.critical_load(100, bytes).into()));
    }
}

#[test]
fn reads_collide_on_dies_and_a_buffer_hides_a_write() {
    let mut drive = Drive::new("--dies 8 --buffer-kib 64");
    let share = drive.bandwidth(100, 4096, 8, 10_000) / drive.settings.wall(100, 4096);
    assert!((0.5..0.7).contains(&share), "{share}");
    assert_near(drive.bandwidth(0, 4096, 1, 10), 200e6, 0.01);
}

#[test]
fn idle_time_wins_back_a_cache_and_credits() {
    for (flags, lasting) in [
        (
            "--cliff-mb 200 --cliff-factor 4 --recover-mb-per-s 50",
            50e6,
        ),
        ("--base-mb-per-s 50 --credit-seconds 1", 50e6),
    ] {
        let mut drive = Drive::new(flags);
        for _ in 0..2 {
            assert_near(drive.bandwidth(0, 100_000, 16, 1500), 200e6, 0.02);
            drive.bandwidth(0, 100_000, 16, 1000);
            assert_near(drive.bandwidth(0, 100_000, 16, 1000), lasting, 0.02);
            drive.now += 4.0;
        }
    }
}

#[test]
fn garbage_collection_drops_overshoots_and_settles() {
    let mut drive = Drive::new("--spare-percent 25");
    let mut filled = 0;
    drive.queue.state.count(Work {
        written_bytes: 1.0,
        ..Work::default()
    });
    drive
        .queue
        .repeat_recent_work(drive.settings.size_bytes() as f64, |bytes| {
            filled += bytes;
            filled - bytes
        });
    // Eighths of the drive's capacity.
    let speeds: Vec<_> = (0..32)
        .map(|_| drive.bandwidth(0, 4096, 32, 4096))
        .collect();
    let share = |eighth: usize| speeds[eighth] / speeds[31];
    let (lowest, overshoot) = ((2..5).map(share), (4..8).map(share));
    assert!(share(0) > 2.0, "{speeds:?}");
    assert!(lowest.fold(1.0, f64::min) < 0.9, "{speeds:?}");
    assert!(overshoot.fold(1.0, f64::max) > 1.02, "{speeds:?}");
    (16..32).for_each(|eighth| assert_near(share(eighth), 1.0, 0.04));
}

#[test]
fn the_latency_hump_lies_below_the_wall() {
    let mut drive = Drive::new("--hump-ms 20");
    let [below, within, above] = [0.4, 0.7, 0.92].map(|share| drive.p99_ms(share * 8000.0));
    assert!(
        below < 2.0 && within > 20.0 && above < 10.0,
        "{below} {within} {above}"
    );
}
