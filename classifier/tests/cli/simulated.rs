//! A drive with slots and a 200 MB/s bus, by formula.

use fastrand::Rng;
use itertools::iproduct;
use ssdwall_dataset::{Labeled, Pattern, Workload};
use ssdwall_kernel::Statistics;

#[derive(Clone, Copy)]
pub(crate) struct FormulaDrive {
    pub(crate) slots: f64,
    pub(crate) pattern: Pattern,
}

pub(crate) const DRIVE: FormulaDrive = FormulaDrive {
    slots: 8.0,
    pattern: Pattern::Random,
};

impl FormulaDrive {
    /// The seconds that a request spends in a slot, and on the bus.
    fn times(read_percent: u8, bytes: u64) -> (f64, f64) {
        (2e-3 - 1e-5 * f64::from(read_percent), bytes as f64 / 200e6)
    }

    fn wall_iops(self, read_percent: u8, bytes: u64) -> f64 {
        let (service, transfer) = Self::times(read_percent, bytes);
        (service / self.slots).max(transfer).recip()
    }

    /// Running at this share of the wall with this queue.
    pub(crate) fn at(
        self,
        read_percent: u8,
        bytes: u64,
        share: f64,
        queue_size: f64,
    ) -> Statistics {
        let iops = share * self.wall_iops(read_percent, bytes);
        Statistics {
            read_ratio: f64::from(read_percent) / 100.0,
            iops,
            bytes_per_s: iops * bytes as f64,
            request_bytes: bytes as f64,
            queue_size,
            await_ms: 1e3 * queue_size / iops,
            merges_per_s: 0.0,
            util_percent: (100.0 * queue_size).min(100.0),
        }
    }

    /// Three sizes at each of `read_percents`, at fixed loads and at `open_loop` shares of the wall.
    pub(crate) fn sweep(self, read_percents: &[u8], open_loop: &[f64]) -> Vec<Labeled> {
        let (mut rng, mut rows) = (Rng::with_seed(1), Vec::new());
        for (&read_percent, block_bytes) in iproduct!(read_percents, [4 << 10, 32 << 10, 256 << 10])
        {
            let (service, transfer) = Self::times(read_percent, block_bytes);
            let wall = self.wall_iops(read_percent, block_bytes);
            let knee = wall * (service + transfer);
            let closed = [1, 2, 3, 4, 6, 8, 12, 16, 32, 64].map(|load| {
                let queue = f64::from(load);
                (
                    Some(load),
                    (1.0 + (knee / queue).powi(8)).powf(-0.125),
                    queue,
                )
            });
            let open = open_loop.iter().map(|&share| {
                (
                    None,
                    share,
                    if share < 1.0 {
                        knee * share / (1.0 - share).sqrt()
                    } else {
                        128.0
                    },
                )
            });
            for (load, share, queue) in closed.into_iter().chain(open) {
                let point = (rows.len() / 4).to_string();
                rows.extend((1..=4).map(|second| Labeled {
                    drive: "simulated".into(),
                    point: point.clone(),
                    workload: Workload {
                        pattern: self.pattern,
                        read_percent,
                        block_bytes,
                    },
                    load,
                    time_s: f64::from(second),
                    statistics: self.at(
                        read_percent,
                        block_bytes,
                        share.min(1.0) * (0.98 + 0.04 * rng.f64()),
                        queue * (1.0 - 0.02 * rng.f64()),
                    ),
                    saturated: Some(share >= 0.95),
                    offered_bytes_per_s:
                        load.is_none().then_some(share * wall * block_bytes as f64),
                }));
            }
        }
        rows
    }

    /// A sweep like the default plan's.
    pub(crate) fn quick(self) -> Vec<Labeled> {
        self.sweep(&[100, 50, 0], &[0.25, 0.55, 0.85, 1.2])
    }
}

/// A log of `iostat -x` with these samples of `sda`, after a first report of averages since boot.
pub(crate) fn iostat_log(kernel: &str, samples: &[Statistics]) -> String {
    let report = |s: &Statistics| {
        let [r, w] = [s.read_ratio, 1.0 - s.read_ratio].map(|share| {
            format!(
                "{:.2} {:.2} 0.00 {:.2}",
                share * s.iops,
                share * s.bytes_per_s / 1024.0,
                s.await_ms
            )
        });
        format!(
            "Device r/s rkB/s rrqm/s r_await w/s wkB/s wrqm/s w_await aqu-sz %util\nsda {r} {w} {:.2} {:.2}\n\n",
            s.queue_size, s.util_percent
        )
    };
    let reports: String = [Statistics::default()]
        .iter()
        .chain(samples)
        .map(report)
        .collect();
    format!("Linux {kernel} (lab) \t01/02/27 \t_x86_64_\t(2 CPU)\n\n{reports}")
}
