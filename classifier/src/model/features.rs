//! Rows of features. All come from kernel statistics alone, and none from `%util`.

use ssdwall_dataset::SATURATED_SHARE;
use ssdwall_kernel::Statistics;
use ssdwall_limits::Standing;

use super::profile::BOUND_TO_WALL;

/// The names of the [`paper`]'s features.
pub const PAPER_NAMES: [&str; 7] = [
    "read ratio",
    "IOPS",
    "bandwidth",
    "request size",
    "queue size",
    "await",
    "merges",
];
/// How many [`general`] features there are.
pub(crate) const GENERAL: usize = 7;
/// How many [`queueing`] features there are.
pub(crate) const QUEUEING: usize = 5;
/// The [`general`] features whose rise can only mean more saturation.
pub(crate) const GENERAL_INCREASING: &[usize] = &[0];
/// The [`queueing`] features whose rise can only mean more saturation.
pub(crate) const QUEUEING_INCREASING: &[usize] = &[0, 1, 2, 3, 4];

/// The [`paper`]'s features, or the [`general`] ones.
pub type Features = fn(&Statistics) -> [f64; GENERAL];

/// The seven statistics of Kim, Park and Park.
pub fn paper(s: &Statistics) -> [f64; 7] {
    [
        s.read_ratio,
        s.iops,
        s.bytes_per_s,
        s.request_bytes,
        s.queue_size,
        s.await_ms,
        s.merges_per_s,
    ]
}

/// The [`paper`]'s features on logarithmic scales, where a queue of 4 is as far from 8 as one of 64 is from 128.
pub fn general(s: &Statistics) -> [f64; GENERAL] {
    let log = |value: f64, floor: f64| value.max(floor).ln();
    [
        log(s.queue_size, 0.1),
        s.read_ratio,
        log(s.iops, 10.0),
        log(s.bytes_per_s, 1e5),
        log(s.request_bytes, 512.0),
        log(s.await_ms, 0.005),
        (s.merges_per_s / s.iops.max(1.0)).ln_1p(),
    ]
}

/// A sample against its drive's limits. Each ratio is cut off where more of it tells no more, so that
/// a long queue cannot make up for a low bandwidth.
pub(crate) fn queueing(standing: &Standing) -> [f64; QUEUEING] {
    let wall = if standing.limit.bound.is_wall() {
        1.0
    } else {
        BOUND_TO_WALL
    };
    let (bandwidth, queue) = ((standing.used / wall).clamp(0.6, 1.0), standing.queue.ln());
    // Saturation takes both. A tenth of the wall counts about as much as half again the queue.
    let both = queue.min(4.0 * (bandwidth - SATURATED_SHARE)).max(-1.5);
    [
        bandwidth,
        queue.clamp(-0.4, 0.4),
        queue.clamp(-2.0, 3.0),
        both,
        standing.wait.ln().clamp(0.0, 4.0),
    ]
}
