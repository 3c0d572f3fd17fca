//! [`Limits::at`] in PromQL, so that Prometheus can judge disks by itself.
//!
//! Each formula is recorded as a series, which later ones use. A disk that is idle has none of the mix's
//! series, and so none of those that follow from them.

use ssdwall_kernel::Traffic;

use super::{Correction, Limits, SHARE_REACH, SIZE_REACH};
use crate::anchor::{Anchor, MOST_DOUBTFUL_WEIGHT, Position, SHARE_WEIGHT};
use crate::roofline::Roofline;

/// The names of the recorded series.
pub mod series {
    /// What the formulas start from: [`ssdwall_kernel::Traffic::rates`], in their order.
    pub const RATES: [&str; 5] = [
        "ssdwall:disk_reads:rate",
        "ssdwall:disk_writes:rate",
        "ssdwall:disk_read_bytes:rate",
        "ssdwall:disk_written_bytes:rate",
        "ssdwall:disk_flushes:rate",
    ];
    /// They also start from the mean number of requests outstanding.
    pub const QUEUE: &str = "ssdwall:disk_queue:mean";
    /// Reads and writes together.
    pub const REQUESTS: &str = "ssdwall:disk_requests:rate";
    pub(super) const BYTES: &str = "ssdwall:disk_bytes:rate";
    pub(super) const SIZE: &str = "ssdwall:mix_request_bytes:mean";
    pub(super) const READ_SHARES: [&str; 2] =
        ["ssdwall:mix_reads:ratio", "ssdwall:mix_read_bytes:ratio"];
    pub(super) const FLUSH_SHARE: &str = "ssdwall:mix_flushes:ratio";
    /// The rates again under one name, since PromQL takes the largest only of such series.
    pub(super) const TRAFFIC: &str = "ssdwall:mix_traffic:rate";
    /// Each anchor's weight: the inverse fourth power of its distance.
    pub const WEIGHT: &str = "ssdwall:anchor_weight:ratio";
    /// The share that is used of the wall, or of the lower bound.
    pub const USED: &str = "ssdwall:limits_used:ratio";
    /// The await over the unloaded await; 0 where that is not known.
    pub const WAIT: &str = "ssdwall:limits_wait:ratio";
    /// The queue over the critical one, where that is known.
    pub const CRITICAL: &str = "ssdwall:limits_queue:ratio";
    /// 1 if the mix is near enough to the measured ones, and else 0.
    pub const IS_KNOWN: &str = "ssdwall:limits_known:bool";
    /// 1 if the limit is a wall, and 0 if it is a lower bound.
    pub const IS_WALL: &str = "ssdwall:limits_wall:bool";
    /// The share that is used of each peak in a history.
    pub const PEAK_USED: &str = "ssdwall:peak_used:ratio";
}

use series::*;

/// Each peak costs Prometheus a rule, and leaving one out only weakens the bound.
const MOST_PEAKS: usize = 6;
/// A peak is left out if the others cover all but this share of it.
const PEAK_TOLERANCE: f64 = 0.1;
/// A mix within this share of a peak's, in each rate, counts as the peak's.
const MIX_SLACK: f64 = 0.03;

/// One recording rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// One of [`series`].
    pub record: &'static str,
    /// Its label `limits`: whose it is.
    pub limits: Option<usize>,
    /// Its label `anchor`: which anchor, peak or rate it is for.
    pub anchor: Option<usize>,
    /// Its PromQL.
    pub expr: String,
}

/// The disks that formulas are for, as label matchers without their braces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiskSelector(pub String);

impl DiskSelector {
    /// These disks' series of this name.
    pub fn of(&self, name: &str) -> String {
        self.with(name, "")
    }

    fn with(&self, name: &str, matchers: &str) -> String {
        match [matchers, &self.0].join(",").trim_matches(',') {
            "" => name.to_owned(),
            all => format!("{name}{{{all}}}"),
        }
    }

    /// What the formulas of any limits need: each disk's mix.
    pub fn mix_formulas(&self) -> Vec<Formula> {
        let [reads, writes, read_bytes, write_bytes, flushes] = RATES.map(|name| self.of(name));
        let [requests, bytes, read_share] =
            [REQUESTS, BYTES, READ_SHARES[0]].map(|name| self.of(name));
        [
            (REQUESTS, format!("{reads} + {writes}")),
            (BYTES, format!("{read_bytes} + {write_bytes}")),
            (SIZE, format!("clamp_min({bytes} / ({requests} > 0), 1)")),
            (READ_SHARES[0], format!("{reads} / ({requests} > 0)")),
            (
                READ_SHARES[1],
                format!("{read_bytes} / ({bytes} > 0) or {read_share}"),
            ),
            (
                FLUSH_SHARE,
                format!("clamp_max({flushes} / ({requests} > 0), 1)"),
            ),
        ]
        .map(|(record, expr)| Formula {
            record,
            limits: None,
            anchor: None,
            expr,
        })
        .into()
    }

    /// What [`Self::peak_formulas`] need besides.
    pub fn traffic_formulas(&self) -> Vec<Formula> {
        let names = RATES.into_iter().chain([REQUESTS, BYTES]).enumerate();
        let formula = |(index, name)| Formula {
            record: TRAFFIC,
            limits: None,
            anchor: Some(index),
            expr: self.of(name),
        };
        names.map(formula).collect()
    }

    /// The share of each of a history's `peaks` that is used. The least of them is an upper bound on
    /// the used share of the wall, as in [`crate::Learned::delivered`].
    pub fn peak_formulas(&self, limits: usize, peaks: &[Traffic]) -> Vec<Formula> {
        let reach = |peak: &Traffic| {
            let (iops, bytes) = (peak.iops(), peak.bytes_per_s());
            let slack = [iops, iops, bytes, bytes, iops].map(|total| MIX_SLACK * total);
            let rates = peak.rates().into_iter().zip(slack);
            let rates = rates.map(|(rate, slack)| rate + slack);
            rates.chain([iops, bytes]).collect::<Vec<_>>()
        };
        // The fastest, and then each time the one that those before it cover least.
        let mut chosen = Vec::from_iter(peaks.first().map(reach));
        while chosen.len() < MOST_PEAKS {
            let excess = |peak: &Traffic| {
                let rates = peak
                    .rates()
                    .into_iter()
                    .chain([peak.iops(), peak.bytes_per_s()]);
                let used = |most: &Vec<f64>| {
                    let shares = rates.clone().zip(most).map(|(rate, most)| rate / most);
                    shares.fold(0.0, f64::max)
                };
                chosen.iter().map(used).fold(f64::INFINITY, f64::min)
            };
            match peaks.iter().max_by(|a, b| excess(a).total_cmp(&excess(b))) {
                Some(peak) if excess(peak) > 1.0 + PEAK_TOLERANCE => chosen.push(reach(peak)),
                _ => break,
            }
        }
        let formula = |(anchor, most): (usize, Vec<f64>)| {
            let shares = most.iter().enumerate().map(|(index, most)| {
                let rate = self.with(TRAFFIC, &format!("anchor=\"{index}\""));
                format!("{rate} / {most:.5e}")
            });
            Formula {
                record: PEAK_USED,
                limits: Some(limits),
                anchor: Some(anchor),
                expr: format!(
                    "max without (anchor) ({})",
                    Vec::from_iter(shares).join(" or ")
                ),
            }
        };
        chosen.into_iter().enumerate().map(formula).collect()
    }

    fn squared_distance(&self, from: &Position) -> String {
        let apart = |name: &str, value: f64| format!("({} - {value:.5}) ^ 2", self.of(name));
        let [requests, bytes] = [0, 1].map(|of| apart(READ_SHARES[of], from.read_shares[of]));
        format!(
            "(ln({}) - {:.5}) ^ 2 + {} * (({requests} + {bytes}) / 2 + {})",
            self.of(SIZE),
            from.log_size,
            SHARE_WEIGHT.powi(2),
            apart(FLUSH_SHARE, from.flush_share)
        )
    }

    /// [`Roofline::cost`], with the costs of requests and of bytes each multiplied as `scales` say.
    fn cost(&self, roofline: &Roofline, scales: [String; 2]) -> String {
        let term =
            |index: usize| format!("{:.5e} * {}", roofline.prices[index], self.of(RATES[index]));
        let power = 1 << roofline.sharpness;
        let [requests, bytes] = [0, 1].map(|of| {
            format!(
                "(({} + {}){}) ^ {power}",
                term(2 * of),
                term(2 * of + 1),
                scales[of]
            )
        });
        format!("(({requests} + {bytes}) ^ (1 / {power}) + {})", term(4))
    }
}

impl Limits {
    /// The formulas that judge `disks` by these limits. Their series are told from others' by `number`.
    pub fn formulas(&self, number: usize, disks: &DiskSelector) -> Vec<Formula> {
        let formula = |record, anchor, expr| Formula {
            record,
            limits: Some(number),
            anchor,
            expr,
        };
        let own = |name: &str, more: &str| disks.with(name, &format!("limits=\"{number}\"{more}"));
        let mean = |value: &dyn Fn(&Anchor, &Correction) -> f64| {
            let known = self.anchors.iter().zip(&self.corrections).enumerate();
            let terms = known.map(|(index, (anchor, correction))| {
                let weight = own(WEIGHT, &format!(",anchor=\"{index}\""));
                format!("{:.5e} * {weight}", value(anchor, correction))
            });
            let sum = |terms: String| format!("sum without (limits, anchor) ({terms})");
            format!(
                "({} / {})",
                sum(Vec::from_iter(terms).join(" or ")),
                sum(own(WEIGHT, ""))
            )
        };
        let weights = self.corrections.iter().enumerate().map(|(index, known)| {
            let squared = disks.squared_distance(&known.position);
            formula(WEIGHT, Some(index), format!("({squared} + 1e-9) ^ -2"))
        });
        let (size, queue) = (disks.of(SIZE), disks.of(QUEUE));
        let within_sizes = [
            format!(" * clamp_min({size} / {:.5e}, 1)", self.sizes.1),
            format!(" * clamp_min({:.5e} / {size}, 1)", self.sizes.0),
        ];
        let used = format!(
            "{} * {}",
            disks.cost(&self.wall, within_sizes),
            mean(&|_, known| known.wall)
        );
        let bound_weight = mean(&|anchor, _| f64::from(!anchor.bound.is_wall()));
        let mut records = vec![
            (USED, used),
            (
                IS_WALL,
                format!("{bound_weight} <= bool {MOST_DOUBTFUL_WEIGHT}"),
            ),
            (IS_KNOWN, self.has_no_gap(disks)),
        ];
        if let Some(unloaded) = &self.unloaded {
            let over_unloaded = format!("{queue} / {}", disks.cost(unloaded, Default::default()));
            let used = format!("sum without (limits) ({})", own(USED, ""));
            records.extend([
                (
                    WAIT,
                    format!("{over_unloaded} / {}", mean(&|_, known| known.unloaded)),
                ),
                (
                    CRITICAL,
                    format!(
                        "{over_unloaded} * {used} / {}",
                        mean(&|_, known| known.critical)
                    ),
                ),
            ]);
        } else {
            records.push((WAIT, format!("0 * {size}")));
        }
        let records = records
            .into_iter()
            .map(|(record, expr)| formula(record, None, expr));
        weights.chain(records).collect()
    }

    fn has_no_gap(&self, disks: &DiskSelector) -> String {
        let within = |vector: String, reach: f64, value: &dyn Fn(&Position) -> f64| {
            let values = self.corrections.iter().map(|known| value(&known.position));
            let least = values.clone().fold(f64::INFINITY, f64::min) - reach;
            let most = values.fold(0.0, f64::max) + reach;
            format!("({vector} >= bool {least:.5}) * ({vector} <= bool {most:.5})")
        };
        let shares = [0, 1].map(|of| {
            within(disks.of(READ_SHARES[of]), SHARE_REACH, &|at| {
                at.read_shares[of]
            })
        });
        let size = within(format!("ln({})", disks.of(SIZE)), SIZE_REACH.ln(), &|at| {
            at.log_size
        });
        format!("{size} * {}", shares.join(" * "))
    }
}
