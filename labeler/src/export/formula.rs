//! What each system takes a request to cost, and how far that is from the measured walls.

use itertools::Itertools;
use ssdwall_dataset::{Pattern, Workload};
use ssdwall_report::{TextTable, bandwidth};

use crate::average::mean;
use crate::drive::TestedDrive;

/// The size of the requests whose IOPS these systems take.
pub(super) const PAGE_BYTES: f64 = 4096.0;

/// The walls of one direction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Maxima {
    pub bytes_per_s: f64,
    pub sequential_iops: f64,
    pub random_iops: f64,
}

/// A system's formula, with the figures that it was given. Reads come before writes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    /// From Linux's `block/blk-iocost.c`.
    IoCost([Maxima; 2]),
    /// From Seastar's `doc/io-scheduler.md`.
    Seastar([Maxima; 2]),
    /// From Ceph's `mClockScheduler.cc`, which treats reads like writes.
    Ceph { iops: f64, bytes_per_s: f64 },
}

impl Formula {
    /// The seconds of the drive's time that a request takes. `direction` is 0 for reads and 1 for writes.
    fn cost(self, direction: usize, pattern: Pattern, bytes: f64) -> f64 {
        match self {
            Self::IoCost(maxima) => {
                let Maxima {
                    bytes_per_s,
                    sequential_iops,
                    random_iops,
                } = maxima[direction];
                let iops = if pattern == Pattern::Random {
                    random_iops
                } else {
                    sequential_iops
                };
                let page = PAGE_BYTES / bytes_per_s;
                (iops.recip() - page).max(0.0) + (bytes / PAGE_BYTES).floor().max(1.0) * page
            }
            Self::Seastar(maxima) => {
                maxima[direction].random_iops.recip() + bytes / maxima[direction].bytes_per_s
            }
            Self::Ceph { iops, bytes_per_s } => iops.recip().max(bytes / bytes_per_s),
        }
    }

    /// The bandwidth that the system admits.
    fn wall(self, workload: Workload) -> f64 {
        let (bytes, reads) = (
            workload.block_bytes as f64,
            f64::from(workload.read_percent) / 100.0,
        );
        let [read, write] = [0, 1].map(|direction| self.cost(direction, workload.pattern, bytes));
        bytes / (reads * read + (1.0 - reads) * write)
    }

    /// A table of that against each wall of `drive`, and a sentence that sums it up.
    pub(super) fn errors(self, drive: &TestedDrive) -> String {
        let sized = drive.curves.iter().filter(|c| c.workload.block_bytes > 0);
        let walls = sized.filter_map(|c| Some((c.workload, c.estimate.wall()?.value)));
        let errors = walls.map(|(w, wall)| (w, wall, 100.0 * (self.wall(w) / wall - 1.0)));
        let errors = errors.collect_vec();
        let rows = errors.iter().map(|&(workload, wall, error)| {
            let admitted = bandwidth(self.wall(workload));
            vec![
                workload.to_string(),
                bandwidth(wall),
                admitted,
                format!("{error:+.1}%"),
            ]
        });
        let table = TextTable::new(["Workload", "Measured", "Formula", "Error"], rows);
        let usual = mean(&errors.iter().map(|(.., error)| error.abs()).collect_vec());
        let worst = errors.iter().max_by(|a, b| a.2.abs().total_cmp(&b.2.abs()));
        let worst = worst.map_or_default(|(w, _, error)| format!(", and by {error:+.1}% for {w}"));
        let untried = match errors
            .iter()
            .any(|(w, ..)| (1..100).contains(&w.read_percent))
        {
            true => "",
            false => {
                " No mix of reads and writes was measured, and that is where such formulas err most."
            }
        };
        format!(
            "\n{table}The system's cost formula misses these walls by {usual:.1}% on average{worst}. \
             Where the error is positive, it admits more than the drive sustains.{untried}"
        )
    }
}
