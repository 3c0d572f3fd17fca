use ssdwall_dataset::{Histogram, Workload};

use super::*;

/// A run of half reads and half writes, with an exponential tail through each 99th percentile.
fn run(iops: f64, seconds: f64, p99_ms: [f64; 2]) -> Point {
    let [read_histogram, write_histogram] = p99_ms.map(|p99| {
        let quantile = |percent: f64| (percent, p99 * (1.0 - percent / 100.0).log(0.01));
        let listed = [1.0, 50.0, 90.0, 99.0, 99.9, 99.99].map(quantile);
        Histogram::from_percentiles((iops * seconds / 2.0) as u64, listed)
    });
    Point {
        workload: Workload {
            read_percent: 50,
            block_bytes: 4096,
            ..Workload::default()
        },
        offered_bytes_per_s: Some(4096.0 * iops),
        iops,
        seconds,
        read_mean_ms: Some(p99_ms[0] / 4.6),
        read_histogram,
        write_histogram,
        ..Point::default()
    }
}

/// Runs at 10,000 IOPS, 20,000 and so on, whose writes take twice as long as their reads.
fn sweep(seconds: f64, read_p99_ms: &[f64]) -> Vec<Point> {
    let run = |(step, &p99): (u32, &f64)| run(1e4 * f64::from(step), seconds, [p99, 2.0 * p99]);
    (1..).zip(read_p99_ms).map(run).collect()
}

fn answer(points: &[Point], target: &str) -> (LatencyStatus, Option<f64>, Option<f64>) {
    let estimate = LatencyEstimate::new(points, target.parse().unwrap(), Some(6e4));
    (estimate.status, estimate.iops, estimate.iops_high)
}

#[test]
fn each_direction_and_statistic_has_its_own_answer() {
    let points = sweep(60.0, &[0.2, 0.4, 0.8, 1.6, 3.2]);
    let reached = |held, broke| (LatencyStatus::Reached, Some(held), Some(broke));
    assert_eq!(answer(&points, "read-p99=1ms"), reached(3e4, 4e4));
    assert_eq!(answer(&points, "write-p99=1ms"), reached(2e4, 3e4));
    assert_eq!(answer(&points, "p99=1ms"), reached(2e4, 3e4));
    assert_eq!(answer(&points, "read-p99.9=1ms"), reached(2e4, 3e4));
    assert_eq!(answer(&points, "read-mean=0.5ms"), reached(4e4, 5e4));
}

#[test]
fn a_target_that_has_no_wall_says_why() {
    let points = sweep(60.0, &[0.2, 0.4, 0.8]);
    let always = (LatencyStatus::AlwaysMet, Some(3e4), Some(6e4));
    assert_eq!(answer(&points, "p99=1s"), always);
    assert_eq!(
        answer(&points, "p99=0.1ms"),
        (LatencyStatus::NeverMet, None, Some(1e4))
    );
    assert_eq!(
        answer(&points, "write-mean=1s").0,
        LatencyStatus::NotMeasured
    );
    let short = sweep(1.0, &[0.2, 0.4, 0.8]);
    assert_eq!(answer(&short, "p99.99=1s").0, LatencyStatus::TooFewRequests);
    assert_eq!(answer(&short, "p99.99=0.1ms").0, LatencyStatus::NeverMet);
}

#[test]
fn a_hump_ends_the_rates_that_hold_and_a_hiccup_does_not() {
    let (target, mut points) = ("read-p99=1ms", sweep(1.0, &[0.2, 1.5, 0.3, 0.3, 0.3]));
    let estimate = LatencyEstimate::new(&points, target.parse().unwrap(), None);
    assert_eq!(
        (estimate.iops, estimate.doubtful_iops(0)),
        (Some(1e4), Some(2e4))
    );
    points.push(run(2e4, 1.0, [1.5; 2]));
    assert_eq!(answer(&points, target).1, Some(1e4));
    points.pop();
    points.extend([0.2, 0.3].map(|p99| run(2e4, 1.0, [p99; 2])));
    assert_eq!(answer(&points, target).1, Some(5e4));
}

#[test]
fn an_overload_can_break_a_target_but_never_meets_one() {
    let mut points = sweep(60.0, &[0.2, 0.4]);
    points.push(Point {
        offered_bytes_per_s: Some(4096.0 * 5e4),
        ..run(2.5e4, 60.0, [3.0; 2])
    });
    assert_eq!(answer(&points, "p99=5ms").1, Some(2e4));
    assert_eq!(
        answer(&points, "p99=2ms"),
        (LatencyStatus::Reached, Some(2e4), Some(2.5e4))
    );
}
