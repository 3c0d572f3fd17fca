//! A saved history, held in memory so that each reading can be judged with all the others.

use ssdwall_kernel::{Activity, Traffic};

/// About 800 MB. A longer history is learned from as it is judged, from there on.
const MOST_READINGS: usize = 12_000_000;

/// One reading of the device with a number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Numbered<'a> {
    pub(super) device: usize,
    pub(super) time: &'a str,
    pub(super) begins_run: bool,
    pub(super) activity: Activity,
}

#[derive(Debug, Default)]
pub(super) struct Spool {
    readings: Vec<Packed>,
    /// The times, one after another. The devices of a report share theirs.
    times: String,
}

/// Only bytes need more than seven digits.
#[derive(Debug)]
struct Packed {
    bytes: [f64; 2],
    /// Reads, writes and flushes.
    requests: [f32; 3],
    /// Of reads, of writes, and as the log gives it.
    queues: [f32; 3],
    discards: f32,
    util_percent: f32,
    device: u32,
    time_end: u32,
    time_length: u16,
    begins_run: bool,
}

impl Spool {
    pub(super) fn is_full(&self) -> bool {
        self.readings.len() >= MOST_READINGS || self.times.len() >= 1 << 30
    }

    pub(super) fn push(&mut self, reading: Numbered) {
        let (activity, traffic) = (reading.activity, reading.activity.traffic);
        let time = &reading.time[..reading.time.floor_char_boundary(u16::MAX.into())];
        if !self.times.ends_with(time) {
            self.times.push_str(time);
        }
        self.readings.push(Packed {
            bytes: [traffic.read_bytes, traffic.write_bytes],
            requests: [traffic.reads, traffic.writes, traffic.flushes].map(|rate| rate as f32),
            queues: [
                activity.read_queue,
                activity.write_queue,
                activity.queue_size,
            ]
            .map(|queue| queue as f32),
            discards: activity.discards as f32,
            util_percent: activity.util_percent as f32,
            device: reading.device as u32,
            time_end: self.times.len() as u32,
            time_length: time.len() as u16,
            begins_run: reading.begins_run,
        });
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Numbered<'_>> {
        self.readings.iter().map(|packed| {
            let [reads, writes, flushes] = packed.requests.map(f64::from);
            let [read_queue, write_queue, queue_size] = packed.queues.map(f64::from);
            let [read_bytes, write_bytes] = packed.bytes;
            let end = packed.time_end as usize;
            Numbered {
                device: packed.device as usize,
                time: &self.times[end - usize::from(packed.time_length)..end],
                begins_run: packed.begins_run,
                activity: Activity {
                    traffic: Traffic::from_rates([reads, writes, read_bytes, write_bytes, flushes]),
                    read_queue,
                    write_queue,
                    queue_size,
                    discards: packed.discards.into(),
                    util_percent: packed.util_percent.into(),
                    ..Activity::default()
                },
            }
        })
    }
}
