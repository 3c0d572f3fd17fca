//! The limits between anchors.
//!
//! A [`Roofline`] gives their shape. What it leaves unexplained at each anchor is spread by inverse
//! distance (Shepard, 1968), so anchors come back exactly, and the limits are continuous in the mix.

pub(crate) mod formula;

use std::fmt;

use serde::{Deserialize, Serialize};
use ssdwall_dataset::Bound;
use ssdwall_kernel::Traffic;

use crate::anchor::{Anchor, MOST_DOUBTFUL_WEIGHT, Position, Queueing, weight};
use crate::roofline::Roofline;

/// Requests up to this many times smaller or larger than any measured still count as known.
const SIZE_REACH: f64 = 2.5;
/// Read shares this far beyond the measured ones still count as known.
const SHARE_REACH: f64 = 0.1;
/// Anchors with a squared distance below this are at the same mix.
const SAME_MIX: f64 = 0.01;
/// The margin grows by this with each unit of distance from an anchor. Halfway between sizes that are
/// eight times apart, that covers the worst error on model drives.
const MARGIN_PER_DISTANCE: f64 = 0.06;

/// A drive's limits at any mix as the kernel counts it. It is stored as its anchors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Anchor>", into = "Vec<Anchor>")]
pub struct Limits {
    /// Never empty.
    anchors: Vec<Anchor>,
    /// Their smallest request size, and their largest.
    sizes: (f64, f64),
    wall: Roofline,
    /// The unloaded await, if every anchor has one.
    unloaded: Option<Roofline>,
    corrections: Vec<Correction>,
}

/// The factors by which the rooflines miss one anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Correction {
    position: Position,
    wall: f64,
    unloaded: f64,
    /// The await at the critical queue, over the unloaded roofline's.
    critical: f64,
}

/// A drive's limits at one mix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// The mix at the wall, or at a bound on it.
    pub traffic: Traffic,
    /// Which of those it is.
    pub bound: Bound,
    /// How far the true figure may lie from it, as a share.
    pub margin: f64,
    /// How far the mix is from the nearest anchor: 1 is requests 2.7 times the size.
    pub distance: f64,
    /// Why all this is only a guess, if it is.
    pub gap: Option<Gap>,
    /// The unloaded latency and the critical queue, if they were recorded.
    pub queueing: Option<Queueing>,
}

/// Why a mix is too far from the measured ones for its limits to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Gap {
    MoreWrites,
    MoreReads,
    SmallerRequests,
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

impl Limits {
    /// The limits that `anchors` give; `None` without a sound one. Of several at one mix, such as a
    /// random and a sequential one, the slowest counts, since the kernel does not show the pattern.
    pub fn new(anchors: impl IntoIterator<Item = Anchor>) -> Option<Self> {
        let mut found: Vec<_> = anchors.into_iter().filter(Anchor::is_sound).collect();
        found.sort_by(|a, b| a.traffic.bytes_per_s().total_cmp(&b.traffic.bytes_per_s()));
        let (mut anchors, mut positions) = (Vec::new(), Vec::new());
        for anchor in found {
            let position = Position::of(&anchor.traffic);
            if positions
                .iter()
                .all(|other| position.squared_distance(other) > SAME_MIX)
            {
                anchors.push(anchor);
                positions.push(position);
            }
        }
        let walls: Vec<_> = anchors.iter().map(|anchor| anchor.traffic).collect();
        let sizes = walls.iter().map(Traffic::request_bytes);
        let sizes = (sizes.clone().reduce(f64::min)?, sizes.reduce(f64::max)?);
        let wall = Roofline::through(&walls);
        // One request at a time keeps a drive busy all the time too, and its two costs add up.
        let at_depth_one = |anchor: &Anchor| {
            Some(anchor.traffic * (1e3 / (anchor.queueing?.unloaded_ms * anchor.traffic.iops())))
        };
        let lightest: Option<Vec<_>> = anchors.iter().map(at_depth_one).collect();
        let unloaded = lightest.map(|lightest| Roofline::fit(&lightest, 0));
        let correction = |(anchor, position): (&Anchor, Position)| {
            let Anchor {
                traffic, queueing, ..
            } = anchor;
            let (unloaded, critical) =
                queueing
                    .zip(unloaded)
                    .map_or((1.0, 1.0), |(queueing, unloaded)| {
                        let unloaded_queue = queueing.unloaded_ms / 1e3 * traffic.iops();
                        let fitted = unloaded.cost(traffic);
                        (unloaded_queue / fitted, queueing.critical_queue / fitted)
                    });
            Correction {
                position,
                wall: wall.cost(traffic).recip(),
                unloaded,
                critical,
            }
        };
        let corrections = anchors.iter().zip(positions).map(correction).collect();
        Some(Self {
            anchors,
            sizes,
            wall,
            unloaded,
            corrections,
        })
    }

    /// What they rest on.
    pub fn anchors(&self) -> &[Anchor] {
        &self.anchors
    }

    /// The limits at the mix of `traffic`, which holds some requests. Its rate makes no difference.
    pub fn at(&self, traffic: &Traffic) -> Limit {
        let position = Position::of(traffic);
        let (mut total, mut nearest, mut sums) = (0.0, f64::INFINITY, [0.0; 6]);
        for (anchor, correction) in self.anchors.iter().zip(&self.corrections) {
            let squared = position.squared_distance(&correction.position);
            let weight = weight(squared);
            let values = [
                correction.wall,
                correction.unloaded,
                correction.critical,
                anchor.margin,
                f64::from(anchor.bound == Bound::Lower),
                f64::from(anchor.bound == Bound::Upper),
            ];
            sums.iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += weight * value);
            (total, nearest) = (total + weight, nearest.min(squared));
        }
        let [wall, unloaded, critical, margin, lower_weight, upper_weight] =
            sums.map(|sum| sum / total);
        let at_wall = *traffic * (self.wall.cost(&self.within_sizes(traffic)) * wall).recip();
        let queueing = self
            .unloaded
            .map(|fitted| fitted.cost(&at_wall))
            .map(|queue| Queueing {
                unloaded_ms: 1e3 * unloaded * queue / at_wall.iops(),
                critical_queue: critical * queue,
            });
        Limit {
            traffic: at_wall,
            bound: Bound::of(
                lower_weight <= MOST_DOUBTFUL_WEIGHT,
                upper_weight > MOST_DOUBTFUL_WEIGHT,
            ),
            margin: margin + MARGIN_PER_DISTANCE * nearest.sqrt(),
            distance: nearest.sqrt(),
            gap: self.gap(&position),
            queueing,
        }
    }

    /// `traffic` as the nearest size that was measured, so that below them the IOPS are held, and above
    /// them the bandwidth. A drive may do better, but nothing has shown that.
    fn within_sizes(&self, traffic: &Traffic) -> Traffic {
        let size = traffic.request_bytes().max(1.0);
        let (padding, pieces) = (
            (self.sizes.0 / size).max(1.0),
            (size / self.sizes.1).max(1.0),
        );
        Traffic {
            reads: traffic.reads * pieces,
            writes: traffic.writes * pieces,
            read_bytes: traffic.read_bytes * padding,
            write_bytes: traffic.write_bytes * padding,
            ..*traffic
        }
    }

    fn gap(&self, asked: &Position) -> Option<Gap> {
        let all = |test: &dyn Fn(&Position) -> bool| {
            self.corrections.iter().all(|known| test(&known.position))
        };
        let reach = SIZE_REACH.ln();
        // Many small reads can hide a few large writes, so requests and bytes are each compared.
        let more_reads = |of: usize, sign: f64| {
            all(&|known| sign * (asked.read_shares[of] - known.read_shares[of]) > SHARE_REACH)
        };
        [
            (more_reads(0, -1.0) || more_reads(1, -1.0), Gap::MoreWrites),
            (more_reads(0, 1.0) || more_reads(1, 1.0), Gap::MoreReads),
            (
                all(&|known| asked.log_size < known.log_size - reach),
                Gap::SmallerRequests,
            ),
            (
                all(&|known| asked.log_size > known.log_size + reach),
                Gap::LargerRequests,
            ),
        ]
        .into_iter()
        .find_map(|(applies, gap)| applies.then_some(gap))
    }
}

impl Limit {
    /// The share of it that `traffic`, of the same mix, takes up.
    pub fn used_by(&self, traffic: &Traffic) -> f64 {
        traffic.iops() / self.traffic.iops()
    }
}

impl TryFrom<Vec<Anchor>> for Limits {
    type Error = &'static str;

    fn try_from(anchors: Vec<Anchor>) -> Result<Self, Self::Error> {
        Self::new(anchors).ok_or("a drive's limits need an anchor with positive rates")
    }
}

impl From<Limits> for Vec<Anchor> {
    fn from(limits: Limits) -> Self {
        limits.anchors
    }
}
