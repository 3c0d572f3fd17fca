//! Rates and means, as iostat derives them.

use serde::{Deserialize, Serialize};

use crate::Interval;

/// What a live system can know of a drive over one interval. Reads and writes are taken together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// The share of requests that were reads, from 0 to 1.
    pub read_ratio: f64,
    /// Requests completed per second.
    pub iops: f64,
    /// Bandwidth.
    pub bytes_per_s: f64,
    /// The mean request size.
    pub request_bytes: f64,
    /// The mean number of requests outstanding.
    pub queue_size: f64,
    /// The mean time that a request took.
    pub await_ms: f64,
    /// Requests merged per second.
    pub merges_per_s: f64,
    /// The share of time with a request outstanding. Kernels let it pass 100.
    pub util_percent: f64,
}

impl Interval {
    /// The interval's rates and means. A mean over no requests is zero.
    pub fn statistics(&self) -> Statistics {
        let ratio = |amount: f64, per: f64| if per > 0.0 { amount / per } else { 0.0 };
        let (requests, bytes) = (self.requests() as f64, self.bytes() as f64);
        let request_ms = self.read_ms as f64 + self.write_ms as f64;
        let merges = self.read_merges as f64 + self.write_merges as f64;
        Statistics {
            read_ratio: ratio(self.reads as f64, requests),
            iops: ratio(requests, self.seconds),
            bytes_per_s: ratio(bytes, self.seconds),
            request_bytes: ratio(bytes, requests),
            // Not from `weighted_ms`, whose meaning changed in Linux 5.7.
            queue_size: ratio(request_ms, 1000.0 * self.seconds),
            await_ms: ratio(request_ms, requests),
            merges_per_s: ratio(merges, self.seconds),
            util_percent: ratio(self.busy_ms as f64, 10.0 * self.seconds),
        }
    }
}
