//! The time that traffic takes of a drive, as a formula.
//!
//! A request takes a fixed time while it is small (the IOPS limit), and one in proportion to its size once
//! it is large (the bandwidth limit). So there are two linear costs, each with its own price for reads and
//! for writes, joined as `(requests^p + bytes^p)^(1/p)`. At `p` = 1 they add up, and at 32 only the larger
//! counts. Flushes hold up both, so their cost is added.

use ssdwall_kernel::Traffic;

/// The `p` that are tried, as powers of two. Of those that fit about equally well, the first is taken.
const SHARPNESSES: [u32; 6] = [2, 1, 3, 0, 4, 5];
/// Mean errors that differ by less than this are equal: it is below a good sweep's own.
const EQUAL_FIT: f64 = 0.001;
/// More steps no longer change the error at mixes that were held out.
const STEPS: usize = 12;
/// Holds a price in place when no mix depends on it.
const INERTIA: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Roofline {
    /// The seconds that one of each of [`Traffic::rates`] takes.
    pub(crate) prices: [f64; 5],
    /// `p` is 2 to this power.
    pub(crate) sharpness: u32,
}

impl Roofline {
    /// The roofline by which each of `walls` takes about one second a second.
    pub(crate) fn through(walls: &[Traffic]) -> Self {
        let fits = SHARPNESSES.map(|sharpness| {
            let fit = Self::fit(walls, sharpness);
            let errors = walls.iter().map(|wall| (fit.cost(wall) - 1.0).abs());
            (fit, errors.sum::<f64>() / walls.len() as f64)
        });
        let least = fits
            .iter()
            .fold(f64::INFINITY, |least, fit| least.min(fit.1));
        let first = fits.iter().find(|fit| fit.1 <= least + EQUAL_FIT);
        first.unwrap_or(&fits[0]).0
    }

    /// As [`Self::through`], at one sharpness. Each step scales a price by the errors of the walls,
    /// weighted by its part in their costs, so prices stay positive.
    pub(crate) fn fit(walls: &[Traffic], sharpness: u32) -> Self {
        let most = |rate: fn(&Traffic) -> f64| walls.iter().map(rate).fold(0.0, f64::max);
        let (request, byte) = (
            most(Traffic::iops).recip(),
            most(Traffic::bytes_per_s).recip(),
        );
        let flush = if most(|wall| wall.flushes) > 0.0 {
            request
        } else {
            0.0
        };
        let mut fit = Self {
            prices: [request, request, byte, byte, flush],
            sharpness,
        };
        for _ in 0..STEPS {
            let (mut too_cheap, mut too_dear) = ([INERTIA; 5], [INERTIA; 5]);
            for wall in walls {
                let (cost, parts) = fit.cost_and_parts(wall);
                let error = cost.sqrt();
                for (index, part) in parts.into_iter().enumerate() {
                    too_cheap[index] += part / error;
                    too_dear[index] += part * error;
                }
            }
            (0..5).for_each(|index| fit.prices[index] *= too_cheap[index] / too_dear[index]);
        }
        fit
    }

    /// The seconds of the drive that a second of `traffic` takes.
    pub(crate) fn cost(&self, traffic: &Traffic) -> f64 {
        self.cost_and_parts(traffic).0
    }

    /// The cost, and the share of it that each price accounts for.
    fn cost_and_parts(&self, traffic: &Traffic) -> (f64, [f64; 5]) {
        let rates = traffic.rates();
        let terms: [f64; 5] = std::array::from_fn(|index| self.prices[index] * rates[index]);
        let [requests, bytes] =
            [0, 2].map(|read| (terms[read] + terms[read + 1]).max(f64::MIN_POSITIVE));
        let larger = requests.max(bytes);
        let raised = |cost: f64| (0..self.sharpness).fold(cost / larger, |power, _| power * power);
        let sum = raised(requests) + raised(bytes);
        let joined = larger * (0..self.sharpness).fold(sum, |root, _| root.sqrt());
        let slopes = [requests, bytes].map(|cost| joined * raised(cost) / (sum * cost));
        let (cost, slopes) = (joined + terms[4], [slopes[0], slopes[1], 1.0]);
        (
            cost,
            std::array::from_fn(|index| slopes[index / 2] * terms[index] / cost),
        )
    }
}
