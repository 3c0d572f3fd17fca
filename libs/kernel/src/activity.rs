//! What a device did over one interval, whichever program recorded it.

use derive_more::{Add, Mul, Sum};
use serde::{Deserialize, Serialize};

use crate::counters::{Interval, SECTOR_BYTES};

/// What a device completes each second, as the kernel counts it: after splits and merges, and over
/// all members of an array. That is not what fio or an application asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Add, Mul, Sum, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Traffic {
    pub reads: f64,
    pub writes: f64,
    pub read_bytes: f64,
    pub write_bytes: f64,
    pub flushes: f64,
}

impl Traffic {
    /// Reads and writes of one size, without flushes.
    pub fn uniform(bytes_per_s: f64, request_bytes: f64, read_ratio: f64) -> Self {
        let iops = per(bytes_per_s, request_bytes);
        Self {
            reads: read_ratio * iops,
            writes: (1.0 - read_ratio) * iops,
            read_bytes: read_ratio * bytes_per_s,
            write_bytes: (1.0 - read_ratio) * bytes_per_s,
            flushes: 0.0,
        }
    }

    /// Reads and writes together.
    pub fn iops(&self) -> f64 {
        self.reads + self.writes
    }

    /// Bandwidth, reads and writes together.
    pub fn bytes_per_s(&self) -> f64 {
        self.read_bytes + self.write_bytes
    }

    /// The mean request size; 0 without requests.
    pub fn request_bytes(&self) -> f64 {
        per(self.bytes_per_s(), self.iops())
    }

    /// The share of requests that are reads; 0 without requests.
    pub fn read_ratio(&self) -> f64 {
        per(self.reads, self.iops())
    }

    /// The inverse of [`Self::rates`].
    pub fn from_rates([reads, writes, read_bytes, write_bytes, flushes]: [f64; 5]) -> Self {
        Self {
            reads,
            writes,
            read_bytes,
            write_bytes,
            flushes,
        }
    }

    /// Its fields, in their order.
    pub fn rates(&self) -> [f64; 5] {
        [
            self.reads,
            self.writes,
            self.read_bytes,
            self.write_bytes,
            self.flushes,
        ]
    }
}

/// One device's rates and means over one interval.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    /// What it completed.
    pub traffic: Traffic,
    /// The mean number of reads outstanding, going by the durations of those that completed.
    pub read_queue: f64,
    /// The mean number of writes outstanding, going by the durations of those that completed.
    pub write_queue: f64,
    /// The queue as its source gives it. Before Linux 5.7, iostat's includes requests that never complete.
    pub queue_size: f64,
    /// Requests outstanding at the interval's end, which no log shows.
    pub in_flight: Option<u64>,
    /// Requests merged per second.
    pub merges: f64,
    /// Discards completed per second.
    pub discards: f64,
    /// The share of time with a request outstanding. Kernels let it pass 100.
    pub util_percent: f64,
}

/// An [`Activity`] with reads and writes taken together, as `labeled.csv` and the paper have it.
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
    /// The share of time with a request outstanding.
    pub util_percent: f64,
}

impl Activity {
    /// The mean number of reads and writes outstanding. It means the same under every kernel.
    pub fn queue(&self) -> f64 {
        self.read_queue + self.write_queue
    }

    /// The share of time with a request outstanding. Where that is not counted, the queue bounds it.
    pub fn busy(&self) -> f64 {
        match self.util_percent / 100.0 {
            busy if busy > 0.01 => busy,
            _ => self.queue().min(1.0),
        }
    }

    /// Reads and writes taken together. A mean over no requests is zero.
    pub fn statistics(&self) -> Statistics {
        let traffic = &self.traffic;
        Statistics {
            read_ratio: traffic.read_ratio(),
            iops: traffic.iops(),
            bytes_per_s: traffic.bytes_per_s(),
            request_bytes: traffic.request_bytes(),
            queue_size: self.queue(),
            await_ms: per(1000.0 * self.queue(), traffic.iops()),
            merges_per_s: self.merges,
            util_percent: self.util_percent,
        }
    }

    /// This and `other`, of the same time on another disk or path, as one device.
    pub fn beside(self, other: Self) -> Self {
        Self {
            traffic: self.traffic + other.traffic,
            read_queue: self.read_queue + other.read_queue,
            write_queue: self.write_queue + other.write_queue,
            queue_size: self.queue_size + other.queue_size,
            in_flight: self.in_flight.zip(other.in_flight).map(|(a, b)| a + b),
            merges: self.merges + other.merges,
            discards: self.discards + other.discards,
            util_percent: self.util_percent.max(other.util_percent),
        }
    }
}

impl Statistics {
    /// The activity in which reads and writes are alike, as they are in a sweep.
    pub fn activity(&self) -> Activity {
        let traffic = Traffic::uniform(self.bytes_per_s, self.request_bytes, self.read_ratio);
        Activity {
            traffic: Traffic {
                reads: self.read_ratio * self.iops,
                writes: (1.0 - self.read_ratio) * self.iops,
                ..traffic
            },
            read_queue: self.read_ratio * self.queue_size,
            write_queue: (1.0 - self.read_ratio) * self.queue_size,
            queue_size: self.queue_size,
            merges: self.merges_per_s,
            util_percent: self.util_percent,
            ..Activity::default()
        }
    }
}

impl Interval {
    /// Its counts as rates.
    pub fn activity(&self) -> Activity {
        let rate = |count: u64| per(count as f64, self.seconds);
        // Not from `weighted_ms`, whose meaning changed in Linux 5.7.
        let (read_queue, write_queue) = (rate(self.read_ms) / 1e3, rate(self.write_ms) / 1e3);
        Activity {
            traffic: Traffic {
                reads: rate(self.reads),
                writes: rate(self.writes),
                read_bytes: rate(self.read_sectors) * SECTOR_BYTES as f64,
                write_bytes: rate(self.write_sectors) * SECTOR_BYTES as f64,
                flushes: rate(self.flushes),
            },
            read_queue,
            write_queue,
            queue_size: read_queue + write_queue,
            in_flight: Some(self.in_flight),
            merges: rate(self.read_merges) + rate(self.write_merges),
            discards: rate(self.discards),
            util_percent: rate(self.busy_ms) / 10.0,
        }
    }

    /// Its rates and means, with reads and writes together.
    pub fn statistics(&self) -> Statistics {
        self.activity().statistics()
    }
}

/// A quotient that is zero where there is nothing to divide by.
pub fn per(amount: f64, count: f64) -> f64 {
    if count > 0.0 { amount / count } else { 0.0 }
}
