//! The queueing model. It keeps its own clock, in seconds, so a late timer costs no capacity.

use std::collections::VecDeque;

use crate::Settings;

/// A request, with the `answer` to give when it is done.
pub(crate) struct Request<Answer> {
    pub(crate) is_write: bool,
    pub(crate) bytes: u64,
    pub(crate) answer: Answer,
}

/// A request in a slot or on the bus, until `due`.
struct Served<Answer> {
    due: f64,
    bus_seconds: f64,
    answer: Answer,
}

pub(crate) struct Queue<Answer> {
    settings: Settings,
    rng: fastrand::Rng,
    waiting: VecDeque<Request<Answer>>,
    /// Both are in order of `due`.
    in_slots: VecDeque<Served<Answer>>,
    on_bus: VecDeque<Served<Answer>>,
    bus_free: f64,
    stalled_until: f64,
    writes: u64,
    written_bytes: u64,
}

impl<Answer> Queue<Answer> {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            rng: fastrand::Rng::with_seed(settings.seed),
            waiting: VecDeque::new(),
            in_slots: VecDeque::new(),
            on_bus: VecDeque::new(),
            bus_free: 0.0,
            stalled_until: 0.0,
            writes: 0,
            written_bytes: 0,
        }
    }

    pub(crate) fn submit(&mut self, request: Request<Answer>, now: f64) {
        self.advance(now);
        self.waiting.push_back(request);
        self.fill_slots(now);
    }

    /// The answer of a request that is done by `now`.
    pub(crate) fn pop_done(&mut self, now: f64) -> Option<Answer> {
        self.advance(now);
        let done = self.on_bus.pop_front_if(|first| first.due <= now)?;
        Some(done.answer)
    }

    /// When the next request could be done.
    pub(crate) fn next_due(&self) -> Option<f64> {
        let in_slot = self.in_slots.front().map(|s| s.due + s.bus_seconds);
        self.on_bus.front().map(|first| first.due).or(in_slot)
    }

    fn advance(&mut self, now: f64) {
        while let Some(served) = self.in_slots.pop_front_if(|first| first.due <= now) {
            let slot_free = served.due;
            self.bus_free = self.bus_free.max(slot_free) + served.bus_seconds;
            let due = self.bus_free;
            self.on_bus.push_back(Served { due, ..served });
            self.fill_slots(slot_free);
        }
    }

    fn fill_slots(&mut self, now: f64) {
        let outstanding = self.waiting.len() + self.in_slots.len() + self.on_bus.len();
        let is_awake = outstanding >= self.settings.wake_at;
        let slots = if is_awake { self.settings.slots } else { 2 };
        while self.in_slots.len() < slots as usize
            && let Some(request) = self.waiting.pop_front()
        {
            let (mean_ms, slowdown) = if request.is_write {
                (self.settings.write_ms, self.write(request.bytes, now))
            } else {
                (self.settings.read_ms, 1.0)
            };
            // A fixed part and an exponential part, which keep the mean.
            let jitter = self.settings.jitter;
            let luck = 1.0 - jitter - jitter * (1.0 - self.rng.f64()).ln();
            let due = now.max(self.stalled_until) + slowdown * luck * mean_ms / 1e3;
            let served = Served {
                due,
                bus_seconds: slowdown * self.settings.bus_seconds(request.bytes),
                answer: request.answer,
            };
            let place = self.in_slots.partition_point(|other| other.due <= due);
            self.in_slots.insert(place, served);
        }
    }

    /// Counts a write, stalls if it is time to, and returns how many times slower the write is.
    fn write(&mut self, bytes: u64, now: f64) -> f64 {
        self.writes += 1;
        self.written_bytes += bytes;
        let Settings {
            stall_every,
            cliff_mb,
            ..
        } = self.settings;
        if stall_every.is_some_and(|every| self.writes.is_multiple_of(every)) {
            let stall = self.settings.stall_ms / 1e3;
            self.stalled_until = self.stalled_until.max(now) + stall;
            self.bus_free += stall;
            let under_way = self.in_slots.iter_mut().chain(&mut self.on_bus);
            under_way.for_each(|served| served.due += stall);
        }
        match cliff_mb {
            Some(cliff) if self.written_bytes as f64 > cliff * 1e6 => self.settings.cliff_factor,
            _ => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bandwidth of a closed loop, on the model's own clock.
    fn bandwidth(settings: &Settings, read_percent: u8, bytes: u64, load: u32) -> f64 {
        let mut queue = Queue::new(settings);
        let mut rng = fastrand::Rng::with_seed(2);
        let mut request = || Request {
            is_write: rng.u8(..100) >= read_percent,
            bytes,
            answer: (),
        };
        (0..load).for_each(|_| queue.submit(request(), 0.0));
        let (mut now, mut done) = (0.0, 0);
        while done < 50_000 {
            now = queue.next_due().unwrap();
            while queue.pop_done(now).is_some() {
                done += 1;
                queue.submit(request(), now);
            }
        }
        (done * bytes) as f64 / now
    }

    #[test]
    fn the_stated_wall_is_the_queues_own() {
        let settings = Settings {
            jitter: 0.5,
            stall_every: Some(200),
            ..Settings::default()
        };
        for (read_percent, bytes) in [(100, 4096), (0, 4096), (50, 8192), (30, 262_144)] {
            let measured = bandwidth(&settings, read_percent, bytes, 64);
            assert!((measured / settings.wall(read_percent, bytes) - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn the_stated_critical_load_is_the_queues_own() {
        let settings = Settings::default();
        for bytes in [4096, 16_384, 65_536, 524_288] {
            let wall = settings.wall(100, bytes);
            let reaches = |load: &u32| bandwidth(&settings, 100, bytes, *load) >= 0.95 * wall;
            assert_eq!(
                (1..64).find(reaches),
                Some(settings.critical_load(100, bytes))
            );
        }
    }
}
