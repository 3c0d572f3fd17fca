//! Decomposition: optimise the few hundred variables that matter most, bring every residual up to date
//! in one pass, and repeat.
//!
//! The many small steps then run within the processor's cache, and the pass computes kernel values
//! about as fast as memory could deliver them, so no large cache of rows is kept.

use crate::dual::Variable;
use crate::kernel::Points;
use crate::machine::{Params, Svm};
use crate::smo;

/// How many of the worst violators in each direction join a working set.
const NEWCOMERS: usize = 96;
/// A working set is left once its gap is this share of the whole problem's.
const GAP_SHARE: f64 = 0.1;
/// Variables whose slopes are this far from violating are set aside (shrinking).
const SAFE_DISTANCE: f64 = 0.5;
/// Shrinking is worth it only if it leaves no more than this share of the variables.
const ACTIVE_SHARE: f64 = 0.4;

pub(crate) struct Solver<'a> {
    rows: Vec<&'a [f64]>,
    width: usize,
    gamma: f64,
    points: Points,
    variables: Vec<Variable>,
    residuals: Vec<f64>,
}

impl<'a> Solver<'a> {
    /// Solves for each of `costs`, starting from the last solution. `problem` gives each row's target,
    /// and its variable with the bounds for a cost of 1.
    pub(crate) fn path(
        rows: &'a [f64],
        width: usize,
        params: &Params,
        problem: impl Iterator<Item = (f64, Variable)>,
        costs: &[f64],
    ) -> Vec<Svm> {
        let (targets, variables): (Vec<f64>, Vec<Variable>) = problem.unzip();
        assert_eq!(rows.len(), targets.len() * width, "one target for each row");
        let rows: Vec<&[f64]> = rows.chunks_exact(width).collect();
        let points = Points::new(rows.iter().copied(), width, params.gamma);
        let mut solver = Self {
            rows,
            width,
            gamma: params.gamma,
            points,
            variables,
            residuals: targets.clone(),
        };
        let mut last_cost = 1.0;
        let solve = |&cost: &f64| {
            solver.stretch(cost / std::mem::replace(&mut last_cost, cost), &targets);
            let converged = solver.converge(params.tolerance);
            solver.machine(converged)
        };
        costs.iter().map(solve).collect()
    }

    fn converge(&mut self, tolerance: f64) -> bool {
        let mut set = Vec::new();
        // Far more rounds than a fit takes, unless the tolerance is below what single precision resolves.
        for _ in 0..1000 + self.variables.len() / 8 {
            let (top, bottom) = self.extreme_slopes();
            if top - bottom <= tolerance {
                return true;
            }
            if let Some(active) = self.active(top + SAFE_DISTANCE, bottom - SAFE_DISTANCE) {
                let mut part = self.part(&active);
                let converged = part.converge(tolerance);
                self.absorb(&active, &part.variables);
                if !converged {
                    return false;
                }
            } else {
                set = self.working_set(&set, top - tolerance, bottom + tolerance);
                let mut part = self.part(&set);
                part.residuals
                    .iter_mut()
                    .for_each(|residual| *residual -= top.midpoint(bottom));
                let enough = (GAP_SHARE * (top - bottom)).max(tolerance / 2.0);
                smo::optimise(&part.points, &mut part.variables, &part.residuals, enough);
                self.absorb(&set, &part.variables);
            }
        }
        false
    }

    fn stretch(&mut self, factor: f64, targets: &[f64]) {
        for ((variable, residual), target) in self
            .variables
            .iter_mut()
            .zip(&mut self.residuals)
            .zip(targets)
        {
            variable.stretch(factor);
            *residual = target - factor * (target - *residual);
        }
    }

    /// Each variable's slope for a rise and for a fall.
    fn slopes(&self) -> impl Iterator<Item = (f64, f64)> {
        let both = |(variable, &residual): (&Variable, &f64)| variable.slopes(residual);
        self.variables.iter().zip(&self.residuals).map(both)
    }

    /// The highest slope for a rise and the lowest for a fall. At the optimum they meet.
    fn extreme_slopes(&self) -> (f64, f64) {
        let (mut top, mut bottom) = (f64::NEG_INFINITY, f64::INFINITY);
        for (rise, fall) in self.slopes() {
            top = if rise > top { rise } else { top };
            bottom = if fall < bottom { fall } else { bottom };
        }
        (top, bottom)
    }

    /// The worst violators, then as many as fit of the last set's variables that are still free.
    fn working_set(&self, last: &[usize], fall_below: f64, rise_above: f64) -> Vec<usize> {
        let mut set = largest(self.slopes().map(|(rise, _)| rise), rise_above);
        let falling = largest(self.slopes().map(|(_, fall)| -fall), -fall_below);
        set.extend(falling);
        set.extend(
            last.iter()
                .filter(|&&index| self.variables[index].is_free()),
        );
        let mut seen = vec![false; self.variables.len()];
        set.retain(|&index| !std::mem::replace(&mut seen[index], true));
        set.truncate(smo::CAPACITY);
        set
    }

    /// The variables that may yet move, if they are few enough to be worth solving apart.
    fn active(&self, fall_below: f64, rise_above: f64) -> Option<Vec<usize>> {
        let may_move = |(rise, fall): (f64, f64)| (rise > rise_above) | (fall < fall_below);
        let count = self.slopes().filter(|&slopes| may_move(slopes)).count();
        let indices = self
            .slopes()
            .enumerate()
            .filter(|&(_, slopes)| may_move(slopes));
        (count as f64 <= ACTIVE_SHARE * self.variables.len() as f64)
            .then(|| indices.map(|(index, _)| index).collect())
    }

    /// The problem over these variables, with the others held still.
    fn part(&self, set: &[usize]) -> Self {
        let rows: Vec<&[f64]> = set.iter().map(|&index| self.rows[index]).collect();
        Self {
            points: Points::new(rows.iter().copied(), self.width, self.gamma),
            rows,
            variables: set.iter().map(|&index| self.variables[index]).collect(),
            residuals: set.iter().map(|&index| self.residuals[index]).collect(),
            ..*self
        }
    }

    /// Takes over the solved variables of a part, and brings every residual up to date.
    fn absorb(&mut self, set: &[usize], solved: &[Variable]) {
        let (mut moved, mut falls) = (Vec::new(), Vec::new());
        for (&index, &variable) in set.iter().zip(solved) {
            let fall =
                std::mem::replace(&mut self.variables[index], variable).value - variable.value;
            if fall != 0.0 {
                moved.extend_from_slice(self.rows[index]);
                falls.push(fall);
            }
        }
        self.points
            .add_expansion(&moved, &falls, &mut self.residuals);
    }

    fn machine(&self, converged: bool) -> Svm {
        let support =
            || (0..self.variables.len()).filter(|&index| self.variables[index].value != 0.0);
        Svm {
            width: self.width,
            gamma: self.gamma,
            vectors: support()
                .flat_map(|index| self.rows[index])
                .copied()
                .collect(),
            coefficients: support().map(|index| self.variables[index].value).collect(),
            bias: self.bias(),
            converged,
        }
    }

    /// The common slope of the free variables or, without any, the middle of the range that is left.
    fn bias(&self) -> f64 {
        let free = self
            .slopes()
            .zip(&self.variables)
            .filter(|(_, variable)| variable.is_free());
        let mut slopes: Vec<f64> = free.map(|((rise, _), _)| rise).collect();
        if slopes.is_empty() {
            slopes.extend(
                <[f64; 2]>::from(self.extreme_slopes())
                    .into_iter()
                    .filter(|slope| slope.is_finite()),
            );
        }
        slopes.iter().sum::<f64>() / slopes.len().max(1) as f64
    }
}

/// The positions of the [`NEWCOMERS`] largest values, of those that reach `floor`.
fn largest(values: impl Iterator<Item = f64>, mut floor: f64) -> Vec<usize> {
    let mut kept: Vec<(f64, usize)> = Vec::with_capacity(4 * NEWCOMERS);
    let cut = |kept: &mut Vec<(f64, usize)>| {
        let (_, &mut (next, _), _) =
            kept.select_nth_unstable_by(NEWCOMERS, |a, b| b.0.total_cmp(&a.0));
        kept.truncate(NEWCOMERS);
        next
    };
    for (index, value) in values.enumerate() {
        if value >= floor {
            kept.push((value, index));
            if kept.len() == 4 * NEWCOMERS {
                floor = cut(&mut kept);
            }
        }
    }
    if kept.len() > NEWCOMERS {
        cut(&mut kept);
    }
    kept.into_iter().map(|(_, index)| index).collect()
}
