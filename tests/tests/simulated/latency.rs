//! Latency walls of model drives that are drawn at random, against plain Poisson arrivals at their queues.

use labeler::TestedDrive;
use model_drive::{Queue, Request, Settings, percentile};
use ssdwall_dataset::{LatencyStatus, LatencyWall, Workload};

use crate::testbed::SimulatedTestbed;
use crate::{settings, swept};

/// A drive, a workload of 4 KiB requests, and a target.
#[derive(Clone, Debug)]
struct Question {
    flags: String,
    read_percent: u8,
    direction: &'static str,
    /// The percentile, or else the mean.
    percent: Option<f64>,
    limit_ms: f64,
}

impl Question {
    /// Every third drive has a hump. The others' limits lie between 30% and 90% of their walls.
    fn drawn(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut between = |low: f64, high: f64| low * (high / low).powf(rng.f64());
        let (dies, iops) = (between(4.0, 32.0).round(), between(4e3, 2e4));
        let read_ms = 1e3 * dies / iops;
        let flags = format!(
            "--dies {dies} --read-ms {read_ms:.3} --write-ms {:.3} --jitter {:.2} --buffer-kib {}",
            read_ms * between(1.2, 4.0),
            between(0.1, 0.8),
            [0, 0, 256, 2048][between(1.0, 5.0) as usize - 1],
        );
        let (share, hump_from, hump_width) =
            (between(0.3, 0.9), between(0.3, 0.6), between(0.1, 0.25));
        let read_percent = [100, 70, 50, 0][rng.usize(..4)];
        let is_read = read_percent == 100 || (read_percent > 0 && rng.u8(..4) > 0);
        let mut question = Self {
            flags,
            read_percent,
            direction: if is_read { "read" } else { "write" },
            percent: [Some(99.0), Some(99.0), Some(99.9), Some(50.0), None][rng.usize(..5)],
            limit_ms: 0.0,
        };
        if seed.is_multiple_of(3) {
            question.percent = Some(99.0);
            question.limit_ms = question.latency_ms(0.9, 200_000);
            let (delay_ms, hump_to) = (2.0 * question.limit_ms, hump_from + hump_width);
            question.flags += &format!(
                " --hump-ms {delay_ms:.3} --hump-from {hump_from:.2} --hump-to {hump_to:.2}"
            );
        } else {
            question.limit_ms = 1.05 * question.latency_ms(share, 200_000);
        }
        question
    }

    fn target(&self) -> String {
        let statistic = self
            .percent
            .map_or("mean".into(), |percent| format!("p{percent}"));
        format!("{}-{statistic}={:.6}ms", self.direction, self.limit_ms)
    }

    fn wall_iops(&self) -> f64 {
        settings(&self.flags).wall(self.read_percent, 4096) / 4096.0
    }

    /// The target's statistic when this many requests arrive at `share` of the wall.
    fn latency_ms(&self, share: f64, requests: usize) -> f64 {
        let (mut queue, iops) = (Queue::new(&settings(&self.flags)), share * self.wall_iops());
        let (mut rng, mut now, mut times) = (fastrand::Rng::with_seed(7), 0.0, Vec::new());
        for _ in 0..requests {
            now -= (1.0 - rng.f64()).ln() / iops;
            while let Some(due) = queue.next_due().filter(|due| *due <= now) {
                while let Some(timed) = queue.pop_done(due) {
                    times.extend(Option::map(timed, |arrival: f64| 1e3 * (due - arrival)));
                }
            }
            let is_write = rng.u8(..100) >= self.read_percent;
            let answer = (is_write == (self.direction == "write")).then_some(now);
            queue.submit(
                Request {
                    is_write,
                    offset: 0,
                    bytes: 4096,
                    answer,
                },
                now,
            );
        }
        times.sort_unstable_by(f64::total_cmp);
        match self.percent {
            Some(percent) => percentile(&times, percent).unwrap(),
            None => times.iter().sum::<f64>() / times.len() as f64,
        }
    }

    /// The rate at which the target first breaks: a scan from below, and then bisection.
    fn true_iops(&self, requests: usize) -> f64 {
        let breaks = |share, requests| self.latency_ms(share, requests) > self.limit_ms;
        let mut shares = (2..20).map(|step| 0.05 * f64::from(step));
        let first = shares.find(|&share| breaks(share, requests / 10) && breaks(share, requests));
        let (mut low, mut high) = (first.unwrap_or(1.0) - 0.1, first.unwrap_or(1.0));
        for _ in 0..5 {
            let middle = (low + high) / 2.0;
            *(if breaks(middle, requests) {
                &mut high
            } else {
                &mut low
            }) = middle;
        }
        (low + high) / 2.0 * self.wall_iops()
    }

    /// The harness's answer, and the seconds that it took beyond the curve.
    fn searched(&self, seed: u64) -> (LatencyWall, f64) {
        let drive = Settings {
            seed,
            ..settings(&self.flags)
        };
        let sweep = |targets: &str| -> (TestedDrive, f64) {
            let plan = format!(
                "read_percents = [{}]\nblock_sizes = ['4k']\nprecondition = 'none'\nhold_seconds = 0\n\
                 open_loop_shares = []\nlatency = [{targets}]",
                self.read_percent
            );
            let mut testbed = SimulatedTestbed::new(&drive, 64);
            (
                swept(&mut testbed, &plan),
                harness::testbed::Testbed::clock(&testbed),
            )
        };
        let (drive, seconds) = sweep(&format!("'{}'", self.target()));
        (drive.latency_walls().remove(0), seconds - sweep("").1)
    }
}

/// The shares of searches that came within 7%, and whose interval held the true rate.
fn trials(drives: std::ops::Range<u64>, searches: u64, requests: usize) -> [f64; 2] {
    let (mut close, mut covered, mut longest) = (0, 0, 0.0_f64);
    let count = (drives.end - drives.start) * searches;
    for question in drives.map(Question::drawn) {
        let truth = question.true_iops(requests);
        let share = truth / question.wall_iops();
        print!(
            "{} {}% {} at {share:.2}:",
            question.flags,
            question.read_percent,
            question.target()
        );
        for (found, seconds) in (1..=searches).map(|seed| question.searched(seed)) {
            let [iops, low, high] = [found.iops, found.iops_low, found.iops_high]
                .map(|iops| 100.0 * (iops.unwrap_or(f64::NAN) / truth - 1.0));
            match found.status {
                LatencyStatus::Reached => print!(" {iops:+.1}% ({low:+.0} {high:+.0})"),
                other => print!(" {other:?}"),
            }
            close += u32::from(iops.abs() <= 7.0);
            covered += u32::from(low <= 0.0 && 0.0 <= high);
            longest = longest.max(seconds);
        }
        println!();
    }
    println!(
        "Of {count}, {close} within 7% and {covered} within the interval; {longest:.1} s at most"
    );
    assert!(longest <= 35.0);
    [close, covered].map(|n| f64::from(n) / count as f64)
}

/// `LATENCY_DRIVES=100..140` gives the figures of the benchmarks.
#[test]
fn answers_are_close_and_their_intervals_hold_the_true_rate() {
    let [close, covered] = match std::env::var("LATENCY_DRIVES") {
        Ok(range) => {
            let (first, end) = range.split_once("..").unwrap();
            trials(first.parse().unwrap()..end.parse().unwrap(), 4, 1_000_000)
        }
        Err(_) => trials(0..8, 2, 300_000),
    };
    assert!(close >= 0.85 && covered >= 0.85);
}

#[test]
fn a_hump_is_found_though_the_target_holds_again_above_it() {
    let question = Question {
        flags: "--dies 16 --jitter 0.2 --hump-ms 40 --hump-from 0.45 --hump-to 0.6".into(),
        read_percent: 100,
        direction: "read",
        percent: Some(99.0),
        limit_ms: 25.0,
    };
    assert!(question.latency_ms(0.8, 100_000) < question.limit_ms);
    let (found, _) = question.searched(1);
    assert_eq!(found.status, LatencyStatus::Reached);
    assert!(
        (0.40..0.46).contains(&(found.iops.unwrap() / question.wall_iops())),
        "{found:?}"
    );
}

#[test]
fn a_sweep_answers_other_targets_later_and_says_which_have_no_wall() {
    let mut testbed = SimulatedTestbed::new(&settings("--dies 8 --jitter 0.3"), 64);
    let plan = "block_sizes = ['4k']\nprecondition = 'none'\nhold_seconds = 0\nlatency = ['read-p99=10ms']";
    let drive = swept(&mut testbed, plan);
    let searched = drive.latency_walls();
    assert_eq!(searched.len(), 2, "pure writes have no read latency");
    let status = |target: &str| {
        let workload = Workload {
            read_percent: 50,
            ..searched[0].workload
        };
        drive
            .latency_wall(workload, target.parse().unwrap())
            .unwrap()
            .status
    };
    assert_eq!(status("write-p50=4ms"), LatencyStatus::Reached);
    assert_eq!(status("p99=0.5ms"), LatencyStatus::NeverMet);
    assert_eq!(status("p99=5s"), LatencyStatus::AlwaysMet);
    assert_eq!(status("p99.99=5s"), LatencyStatus::TooFewRequests);
}
