//! Measures what a rested drive gives, and chooses the loads that will tire it soonest.

use anyhow::Result;
use itertools::Itertools;
use ssdwall_dataset::{Point, Workload};

use crate::jobs;
use crate::plan::Plan;
use crate::step::{LoadMode, PointSource, Step};
use crate::testbed::Setup;

const FIRST_LOAD: u32 = 64;
const HIGHEST_LOAD: u32 = 1024;
/// A load that takes this long to get through is past the knee of any SSD.
const QUEUE_SECONDS: f64 = 0.01;
/// The hold's request size is the smallest that gives this share of the highest bandwidth.
const FULL_BANDWIDTH_SHARE: f64 = 0.9;

/// Measures each workload's burst, and returns a hold for reads and one for writes, as far as the
/// plan has them.
pub(crate) fn measure(
    source: &mut impl PointSource,
    plan: &Plan,
    setup: &Setup,
) -> Result<Vec<Step>> {
    let mut prober = Prober {
        source,
        plan,
        setup,
    };
    let (mut holds, mut workloads) = (Vec::new(), plan.workloads());
    for read_percent in plan.held_read_percents() {
        let held = workloads.extract_if(.., |w| w.read_percent == read_percent);
        let bursts: Vec<_> = held
            .map(|workload| prober.burst(workload))
            .flatten_ok()
            .try_collect()?;
        let tiring = prober.most_tiring(&bursts)?;
        holds.extend(
            tiring.map(|point| step(point.workload, point.load, point.jobs, LoadMode::Hold)),
        );
    }
    for workload in workloads {
        prober.burst(workload)?;
    }
    Ok(holds)
}

fn step(workload: Workload, load: u32, jobs: u32, mode: LoadMode) -> Step {
    Step {
        workload,
        load,
        jobs,
        pass: 0,
        mode,
        top_bytes_per_s: f64::INFINITY,
    }
}

struct Prober<'a, Source> {
    source: &'a mut Source,
    plan: &'a Plan,
    setup: &'a Setup,
}

impl<Source: PointSource> Prober<'_, Source> {
    /// The fastest of a few short runs of `workload`, with more load and jobs until the drive is full.
    fn burst(&mut self, workload: Workload) -> Result<Option<Point>> {
        let highest = 1 << self.plan.highest_load(workload).min(HIGHEST_LOAD).ilog2();
        let (mut load, mut points) = (FIRST_LOAD.min(highest), Vec::new());
        loop {
            let burst = step(workload, load, 1, LoadMode::Burst);
            jobs::run_with_enough(
                self.source,
                burst,
                1 << self.setup.cores.ilog2(),
                &mut points,
            )?;
            let iops = points.last().map_or(0.0, |point| point.iops);
            let wanted = ((iops * QUEUE_SECONDS) as u32)
                .next_power_of_two()
                .min(highest);
            if wanted <= 2 * load {
                return Ok(points
                    .into_iter()
                    .max_by(|a, b| a.bytes_per_s.total_cmp(&b.bytes_per_s)));
            }
            load = wanted;
        }
    }

    /// A cache is spent in bytes, and credits in bytes or in requests. The smallest request that
    /// gives the drive's full bandwidth spends all of them at about the highest rate.
    fn most_tiring(&mut self, bursts: &[Point]) -> Result<Option<Point>> {
        let most = |of: fn(&Point) -> f64| bursts.iter().max_by(|a, b| of(a).total_cmp(&of(b)));
        let (Some(widest), Some(busiest)) = (most(|p| p.bytes_per_s), most(|p| p.iops)) else {
            return Ok(None);
        };
        let corner = (widest.bytes_per_s / busiest.iops) as u64;
        let mut block_bytes = corner.next_multiple_of(self.setup.sector_bytes.max(4096));
        while block_bytes < widest.workload.block_bytes {
            let burst = self.burst(Workload {
                block_bytes,
                ..widest.workload
            })?;
            let is_full = |p: &Point| p.bytes_per_s >= FULL_BANDWIDTH_SHARE * widest.bytes_per_s;
            if let Some(point) = burst.filter(is_full) {
                return Ok(Some(point));
            }
            block_bytes *= 2;
        }
        Ok(Some(widest.clone()))
    }
}
