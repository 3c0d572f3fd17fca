//! What is known of a drive at one mix of requests.

use serde::{Deserialize, Serialize};
use ssdwall_dataset::Bound;
use ssdwall_kernel::Traffic;

/// Going from all reads to all writes counts as far as requests 20 times the size (e cubed).
pub(crate) const SHARE_WEIGHT: f64 = 3.0;
/// Where mixes with only a bound, or no figure, have more than this share of the weight, so has the answer.
pub(crate) const MOST_DOUBTFUL_WEIGHT: f64 = 0.1;

/// How much a measured mix counts at this squared distance from it.
pub(crate) fn weight(squared_distance: f64) -> f64 {
    (squared_distance + 1e-9).powi(-2)
}

/// The most that a drive was seen to deliver at one mix.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// What it delivered.
    #[serde(flatten)]
    pub traffic: Traffic,
    /// Whether that was its wall, or only a bound on it.
    pub bound: Bound,
    /// How far the true figure may lie from it, as a share.
    pub margin: f64,
    /// Its latency, where that was recorded.
    #[serde(flatten)]
    pub queueing: Option<Queueing>,
}

/// How a drive's queue builds up at one mix.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queueing {
    /// The await of one request at a time.
    pub unloaded_ms: f64,
    /// The queue at which a steady load reaches the wall.
    pub critical_queue: f64,
}

impl Anchor {
    /// The lower bound that `others` give at `mix`: a drive can do less of all that it has done at once.
    pub fn implied_by(others: &[Self], mix: Traffic) -> Option<Self> {
        let times = |other: &Self| {
            let pairs = other.traffic.rates().into_iter().zip(mix.rates());
            // A rate that the mix lacks gives infinity or NaN, and `min` passes over both.
            pairs.fold(f64::INFINITY, |least, (done, asked)| {
                least.min(done / asked)
            })
        };
        let best = others.iter().max_by(|a, b| times(a).total_cmp(&times(b)))?;
        Some(Self {
            traffic: mix * times(best),
            bound: Bound::Lower,
            ..*best
        })
    }

    /// Whether a drive could have given it.
    pub(crate) fn is_sound(&self) -> bool {
        let is_positive = |value: f64| (1e-9..1e18).contains(&value);
        let queueing = self
            .queueing
            .iter()
            .flat_map(|q| [q.unloaded_ms, q.critical_queue]);
        let totals = [self.traffic.iops(), self.traffic.bytes_per_s()];
        queueing.chain(totals).all(is_positive)
            && self
                .traffic
                .rates()
                .iter()
                .chain([&self.margin])
                .all(|&rate| rate >= 0.0)
    }
}

/// Where a mix lies among others, whatever its rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Position {
    pub(crate) log_size: f64,
    /// Of requests, and of bytes.
    pub(crate) read_shares: [f64; 2],
    /// Flushes for each request.
    pub(crate) flush_share: f64,
}

impl Position {
    pub(crate) fn of(mix: &Traffic) -> Self {
        let byte_share = match mix.bytes_per_s() {
            0.0 => mix.read_ratio(),
            bytes => mix.read_bytes / bytes,
        };
        Self {
            log_size: mix.request_bytes().max(1.0).ln(),
            read_shares: [mix.read_ratio(), byte_share],
            flush_share: (mix.flushes / mix.iops()).min(1.0),
        }
    }

    pub(crate) fn squared_distance(&self, other: &Self) -> f64 {
        let apart = |a: f64, b: f64| (a - b).powi(2);
        let [requests, bytes] = [0, 1].map(|of| apart(self.read_shares[of], other.read_shares[of]));
        let shares = requests.midpoint(bytes) + apart(self.flush_share, other.flush_share);
        apart(self.log_size, other.log_size) + SHARE_WEIGHT.powi(2) * shares
    }
}
