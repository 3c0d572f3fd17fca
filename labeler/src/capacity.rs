//! A drive's capacity at any request size and read share, from the few that were measured.
//!
//! A request takes a fixed share of the drive's time while it is small (the IOPS limit), and one in
//! proportion to its size once it is large (the bandwidth limit). Straight lines between measured sizes
//! cut that corner, by a sixth when sizes are eight times apart. So the cost of a request follows a
//! roofline, `(fixed^p + (per_byte * size)^p)^(1/p)`, whose two terms mix linearly between read shares.
//! What the roofline leaves unexplained is interpolated, so measured walls come back exactly.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use ssdwall_dataset::{Wall, Workload};

/// The roofline's `p`: at 1 the two costs add up, and at 32 only the larger counts. The first is taken
/// when the walls cannot tell.
const SHARPNESSES: [f64; 10] = [3.0, 2.0, 4.0, 1.5, 6.0, 1.0, 8.0, 12.0, 16.0, 32.0];
/// Requests up to this many times smaller or larger than any measured still count as known.
const SIZE_REACH: f64 = 2.5;
/// And so do read shares this far beyond the measured ones.
const SHARE_REACH: f64 = 0.1;

/// The bandwidth that one drive sustains, over request size and read share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Measured>", into = "Vec<Measured>")]
pub struct Capacity {
    /// By rising read share; never empty.
    mixes: Vec<Mix>,
    sharpness: f64,
}

/// One wall.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Measured {
    read_percent: u8,
    block_bytes: u64,
    bytes_per_s: f64,
}

/// The walls of one read share, by rising size; never empty.
#[derive(Clone, Debug, PartialEq)]
struct Mix {
    walls: Vec<Measured>,
    roofline: Roofline,
    /// For each wall, the logarithms of its size and of its cost over the roofline's.
    excesses: Vec<(f64, f64)>,
}

/// The seconds of the drive's time that a request takes.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Roofline {
    fixed: f64,
    per_byte: f64,
}

/// Why a workload is too far from the measured ones for its capacity to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// A larger share of writes than any wall has.
    MoreWrites,
    /// A larger share of reads than any wall has.
    MoreReads,
    /// Far smaller requests.
    SmallerRequests,
    /// Far larger requests.
    LargerRequests,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MoreWrites => "more writes than were measured",
            Self::MoreReads => "more reads than were measured",
            Self::SmallerRequests => "far smaller requests than were measured",
            Self::LargerRequests => "far larger requests than were measured",
        })
    }
}

impl Capacity {
    /// The capacity that one drive's walls give; `None` if no curve reached a wall.
    pub fn from_walls<'a>(walls: impl IntoIterator<Item = &'a Wall>) -> Option<Self> {
        Self::new(
            walls
                .into_iter()
                .filter_map(|wall| Some((wall.workload, wall.wall_bytes_per_s?))),
        )
    }

    /// The capacity that these bandwidths give; `None` without a positive one. Kernel statistics do
    /// not show the pattern, so where both patterns were measured the lower bandwidth counts.
    pub fn new(bandwidths: impl IntoIterator<Item = (Workload, f64)>) -> Option<Self> {
        let measured = |(
            Workload {
                read_percent,
                block_bytes,
                ..
            },
            bytes_per_s,
        )| Measured {
            read_percent,
            block_bytes,
            bytes_per_s,
        };
        Self::try_from(bandwidths.into_iter().map(measured).collect::<Vec<_>>()).ok()
    }

    /// The bandwidth at a mean request size and a share of reads from 0 to 1. Below the measured sizes
    /// the IOPS are held, above them the bandwidth, and beyond the measured shares the nearest counts;
    /// [`Self::gap`] tells when that goes too far.
    pub fn bytes_per_s(&self, request_bytes: f64, read_ratio: f64) -> f64 {
        let (low, high, weight) = bracket(&self.mixes, Mix::read_ratio, read_ratio);
        let size = request_bytes.clamp(
            low.smallest().min(high.smallest()),
            low.largest().max(high.largest()),
        );
        let roofline = Roofline {
            fixed: between(low.roofline.fixed, high.roofline.fixed, weight),
            per_byte: between(low.roofline.per_byte, high.roofline.per_byte, weight),
        };
        let log_size = size.ln();
        let excess = between(low.excess_at(log_size), high.excess_at(log_size), weight);
        request_bytes.min(size) / (roofline.cost(size, self.sharpness) * excess.exp())
    }

    /// Why the capacity at this workload would be a guess, if it would.
    pub fn gap(&self, request_bytes: f64, read_ratio: f64) -> Option<Gap> {
        let (low, high, weight) = bracket(&self.mixes, Mix::read_ratio, read_ratio);
        let nearest = if weight < 0.5 { low } else { high };
        [
            (read_ratio < low.read_ratio() - SHARE_REACH, Gap::MoreWrites),
            (read_ratio > high.read_ratio() + SHARE_REACH, Gap::MoreReads),
            (
                request_bytes < nearest.smallest() / SIZE_REACH,
                Gap::SmallerRequests,
            ),
            (
                request_bytes > nearest.largest() * SIZE_REACH,
                Gap::LargerRequests,
            ),
        ]
        .into_iter()
        .find_map(|(applies, gap)| applies.then_some(gap))
    }

    fn fit(mixes: &[&[Measured]], sharpness: f64) -> Self {
        let mixes = mixes
            .iter()
            .map(|walls| Mix::new(walls, sharpness))
            .collect();
        Self { mixes, sharpness }
    }

    /// How far the rooflines pass from the walls between their ends, in hundredths of a percent.
    fn misfit(&self) -> u64 {
        let threes = self.mixes.iter().flat_map(|mix| mix.excesses.windows(3));
        (1e4 * threes.map(|three| three[1].1.abs()).sum::<f64>()) as u64
    }
}

impl TryFrom<Vec<Measured>> for Capacity {
    type Error = &'static str;

    fn try_from(walls: Vec<Measured>) -> Result<Self, Self::Error> {
        let mut lowest = BTreeMap::new();
        for wall in walls
            .into_iter()
            .filter(|wall| wall.block_bytes > 0 && (1.0..1e18).contains(&wall.bytes_per_s))
        {
            let kept = lowest
                .entry((wall.read_percent, wall.block_bytes))
                .or_insert(wall);
            kept.bytes_per_s = kept.bytes_per_s.min(wall.bytes_per_s);
        }
        let walls: Vec<Measured> = lowest.into_values().collect();
        let mixes: Vec<_> = walls
            .chunk_by(|a, b| a.read_percent == b.read_percent)
            .collect();
        let fits = SHARPNESSES
            .into_iter()
            .map(|sharpness| Self::fit(&mixes, sharpness));
        fits.min_by_key(Self::misfit)
            .filter(|_| !walls.is_empty())
            .ok_or("a capacity needs at least one wall")
    }
}

impl From<Capacity> for Vec<Measured> {
    fn from(capacity: Capacity) -> Self {
        capacity
            .mixes
            .into_iter()
            .flat_map(|mix| mix.walls)
            .collect()
    }
}

impl Measured {
    fn size(self) -> f64 {
        self.block_bytes as f64
    }

    fn cost(self) -> f64 {
        self.size() / self.bytes_per_s
    }
}

impl Mix {
    fn new(walls: &[Measured], sharpness: f64) -> Self {
        let roofline = Roofline::through(walls[0], walls[walls.len() - 1], sharpness);
        let excess = |wall: &Measured| {
            (
                wall.size().ln(),
                (wall.cost() / roofline.cost(wall.size(), sharpness)).ln(),
            )
        };
        Self {
            walls: walls.to_vec(),
            roofline,
            excesses: walls.iter().map(excess).collect(),
        }
    }

    fn read_ratio(&self) -> f64 {
        f64::from(self.walls[0].read_percent) / 100.0
    }

    fn smallest(&self) -> f64 {
        self.walls[0].size()
    }

    fn largest(&self) -> f64 {
        self.walls[self.walls.len() - 1].size()
    }

    fn excess_at(&self, log_size: f64) -> f64 {
        let (low, high, weight) = bracket(&self.excesses, |&(at, _)| at, log_size);
        between(low.1, high.1, weight)
    }
}

impl Roofline {
    /// The roofline through two walls. Where none fits, because cost falls with size or rises faster
    /// than size, each wall gives one of the limits.
    fn through(small: Measured, large: Measured, sharpness: f64) -> Self {
        let sizes = (small.size() / large.size()).powf(sharpness);
        let costs = (small.cost() / large.cost()).powf(sharpness);
        let root = |share: f64| {
            if sizes < costs && costs < 1.0 {
                (share / (1.0 - sizes)).powf(sharpness.recip())
            } else {
                1.0
            }
        };
        Self {
            fixed: small.cost() * root(1.0 - sizes / costs),
            per_byte: root(1.0 - costs) / large.bytes_per_s,
        }
    }

    fn cost(self, size: f64, sharpness: f64) -> f64 {
        let transfer = self.per_byte * size;
        let (larger, smaller) = (self.fixed.max(transfer), self.fixed.min(transfer));
        larger * (1.0 + (smaller / larger).powf(sharpness)).powf(sharpness.recip())
    }
}

/// The neighbours of `x` among items sorted by `position`, and how far it is from the first to the
/// second. Beyond either end, that end twice.
fn bracket<T>(items: &[T], position: impl Fn(&T) -> f64, x: f64) -> (&T, &T, f64) {
    let above = items.partition_point(|item| position(item) <= x);
    let (low, high) = (
        &items[above.saturating_sub(1)],
        &items[above.min(items.len() - 1)],
    );
    let span = position(high) - position(low);
    (
        low,
        high,
        if span > 0.0 {
            (x - position(low)) / span
        } else {
            0.0
        },
    )
}

fn between(low: f64, high: f64, weight: f64) -> f64 {
    low + weight * (high - low)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KIB: f64 = 1024.0;

    fn sweep(read_percents: &[u8], drive: impl Fn(f64, f64) -> f64) -> Capacity {
        let workloads = read_percents.iter().flat_map(|&read_percent| {
            [4 << 10, 32 << 10, 256 << 10].map(|block_bytes| Workload {
                read_percent,
                block_bytes,
                ..Workload::default()
            })
        });
        Capacity::new(workloads.map(|w| {
            (
                w,
                drive(w.block_bytes as f64, f64::from(w.read_percent) / 100.0),
            )
        }))
        .unwrap()
    }

    fn hard_limits(size: f64, reads: f64) -> f64 {
        (size * 8.0 / (0.002 - 0.001 * reads)).min(200e6)
    }

    fn added_costs(size: f64, reads: f64) -> f64 {
        size / (5e-5 - 4e-5 * reads + size * (3e-9 - 1e-9 * reads))
    }

    #[test]
    fn unmeasured_workloads_are_within_three_percent_on_both_kinds_of_drive() {
        for drive in [hard_limits, added_costs] {
            let capacity = sweep(&[0, 50, 100], drive);
            for size in [8.0, 16.0, 24.0, 32.0, 48.0, 64.0, 128.0].map(|kib| kib * KIB) {
                for reads in [0.0, 0.3, 0.7, 0.9, 1.0] {
                    let ratio = capacity.bytes_per_s(size, reads) / drive(size, reads);
                    assert!((ratio - 1.0).abs() < 0.03, "{size} bytes, {reads}: {ratio}");
                }
            }
        }
    }

    #[test]
    fn measured_walls_come_back_exactly_however_odd() {
        let odd = |size: f64, reads: f64| 1e8 * (1.1 + (size + 9.0 * reads).sin());
        let capacity = sweep(&[0, 50, 100], odd);
        for size in [4.0 * KIB, 32.0 * KIB, 256.0 * KIB] {
            for reads in [0.0, 0.5, 1.0] {
                assert!((capacity.bytes_per_s(size, reads) / odd(size, reads) - 1.0).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn beyond_the_sweep_iops_or_bandwidth_is_held_and_the_gap_is_named() {
        let capacity = sweep(&[100], hard_limits);
        assert!((capacity.bytes_per_s(2.0 * KIB, 1.0) / (2.0 * KIB) - 8000.0).abs() < 1e-6);
        assert!((capacity.bytes_per_s(4096.0 * KIB, 1.0) - 200e6).abs() < 1.0);
        assert_eq!(capacity.gap(512.0 * KIB, 0.95), None);
        assert_eq!(capacity.gap(16.0 * KIB, 0.5), Some(Gap::MoreWrites));
        assert_eq!(capacity.gap(512.0, 1.0), Some(Gap::SmallerRequests));
        assert_eq!(capacity.gap(4096.0 * KIB, 1.0), Some(Gap::LargerRequests));
        assert_eq!(
            sweep(&[0], hard_limits).gap(16.0 * KIB, 1.0),
            Some(Gap::MoreReads)
        );
    }

    #[test]
    fn no_wall_gives_no_capacity() {
        assert_eq!(Capacity::from_walls(&[Wall::default()]), None);
    }
}
