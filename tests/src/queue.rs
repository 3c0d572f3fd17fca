//! The queueing model. It keeps its own clock, in seconds, so a late timer costs no capacity and a
//! test can run it in simulated time.

use std::collections::{BTreeMap, VecDeque};

use crate::Settings;
use crate::state::{DriveState, Work};

/// The share of requests that the latency hump delays.
const HUMP_SHARE: f64 = 0.03;

/// A request, with the `answer` to give when it is done.
#[derive(Debug)]
pub struct Request<Answer> {
    /// Whether it writes.
    pub is_write: bool,
    /// Where on the drive it begins.
    pub offset: u64,
    /// Its size.
    pub bytes: u64,
    /// What [`Queue::pop_done`] gives back.
    pub answer: Answer,
}

/// Work for a slot. A buffered write has been answered already.
type Task<Answer> = Request<Option<Answer>>;

/// Things in the order of the times at which they are due.
#[derive(Debug)]
struct Timeline<T> {
    /// Positive times sort as their bits do. The count keeps equal times apart.
    entries: BTreeMap<(u64, u64), T>,
    count: u64,
}

impl<T> Timeline<T> {
    fn new() -> Self {
        Self {
            entries: BTreeMap::new(),
            count: 0,
        }
    }

    fn add(&mut self, due: f64, entry: T) {
        self.count += 1;
        self.entries.insert((due.to_bits(), self.count), entry);
    }

    fn first(&self) -> Option<(f64, &T)> {
        let ((bits, _), entry) = self.entries.first_key_value()?;
        Some((f64::from_bits(*bits), entry))
    }

    fn pop_due(&mut self, now: f64) -> Option<(f64, T)> {
        let (due, _) = self.first().filter(|(due, _)| *due <= now)?;
        self.entries.pop_first().map(|(_, entry)| (due, entry))
    }
}

#[derive(Debug)]
enum Event<Answer> {
    /// The credits for a request have been earned.
    Admitted(Request<Answer>),
    /// A slot has done its part, and the bus needs this long for the rest.
    Served {
        die: usize,
        task: Task<Answer>,
        bus_seconds: f64,
    },
}

/// Slots with one line before them: all of the drive's, or a single die.
#[derive(Debug)]
struct Die<Answer> {
    waiting: VecDeque<Task<Answer>>,
    busy_slots: u32,
}

/// A drive's requests, from their arrival until they are done.
#[derive(Debug)]
pub struct Queue<Answer> {
    settings: Settings,
    state: DriveState,
    rng: fastrand::Rng,
    /// The drive's own time, which stands still during a stall.
    clock: f64,
    stalled_seconds: f64,
    events: Timeline<Event<Answer>>,
    answers: Timeline<Answer>,
    dies: Vec<Die<Answer>>,
    awaiting_buffer: VecDeque<Request<Answer>>,
    buffered_bytes: u64,
    bus_free: f64,
    outstanding: usize,
    writes: u64,
}

impl<Answer> Queue<Answer> {
    /// An idle drive with its cache empty and all of its credits.
    pub fn new(settings: &Settings) -> Self {
        let die = |_| Die {
            waiting: VecDeque::new(),
            busy_slots: 0,
        };
        Self {
            settings: settings.clone(),
            state: DriveState::new(settings),
            rng: fastrand::Rng::with_seed(settings.seed),
            clock: 0.0,
            stalled_seconds: 0.0,
            events: Timeline::new(),
            answers: Timeline::new(),
            dies: (0..settings.dies.unwrap_or(1)).map(die).collect(),
            awaiting_buffer: VecDeque::new(),
            buffered_bytes: 0,
            bus_free: 0.0,
            outstanding: 0,
            writes: 0,
        }
    }

    /// Takes a request that arrives `now`.
    pub fn submit(&mut self, request: Request<Answer>, now: f64) {
        self.advance(now);
        self.outstanding += 1;
        match self.state.admit(request.is_write, request.bytes) {
            0.0 => self.enter(request),
            wait => self.events.add(self.clock + wait, Event::Admitted(request)),
        }
    }

    /// The answer of a request that is done by `now`.
    pub fn pop_done(&mut self, now: f64) -> Option<Answer> {
        self.advance(now);
        let (_, answer) = self.answers.pop_due(self.clock)?;
        self.outstanding -= 1;
        Some(answer)
    }

    /// When the next request could be done.
    pub fn next_due(&self) -> Option<f64> {
        let event = self.events.first().map(|(due, event)| match event {
            Event::Served { bus_seconds, .. } => due + bus_seconds,
            Event::Admitted(_) => due,
        });
        let answer = self.answers.first().map(|(due, _)| due);
        let due = event.into_iter().chain(answer).reduce(f64::min)?;
        // Rounding must not make it a moment early.
        Some((due + self.stalled_seconds).next_up())
    }

    /// Wears the drive as if what it has done since the last call had happened this many more
    /// times, with writes at `offsets`. That lets a simulation skip hours of even load.
    pub fn repeat_recent_work(&mut self, times: f64, offsets: impl FnMut(u64) -> u64) {
        self.state.repeat_recent_work(times, offsets);
    }

    fn advance(&mut self, now: f64) {
        while let Some((due, event)) = self.events.pop_due(now - self.stalled_seconds) {
            self.set_clock(due);
            match event {
                Event::Admitted(request) => self.enter(request),
                Event::Served {
                    die,
                    task,
                    bus_seconds,
                } => self.leave_slot(die, task, bus_seconds),
            }
        }
        self.set_clock(now - self.stalled_seconds);
    }

    fn set_clock(&mut self, time: f64) {
        let seconds = (time - self.clock).max(0.0);
        let is_idle = self.outstanding == 0 && self.buffered_bytes == 0;
        let idle_seconds = if is_idle { seconds } else { 0.0 };
        self.state.count(Work {
            seconds,
            idle_seconds,
            ..Work::default()
        });
        self.clock = self.clock.max(time);
    }

    fn enter(&mut self, request: Request<Answer>) {
        if request.is_write && self.settings.buffer_kib > 0 {
            self.awaiting_buffer.push_back(request);
            return self.fill_buffer();
        }
        let Request {
            is_write,
            offset,
            bytes,
            answer,
        } = request;
        self.join_line(Task {
            is_write,
            offset,
            bytes,
            answer: Some(answer),
        });
    }

    fn fill_buffer(&mut self) {
        while self.buffered_bytes < self.settings.buffer_kib << 10
            && let Some(write) = self.awaiting_buffer.pop_front()
        {
            let Request {
                is_write,
                offset,
                bytes,
                answer,
            } = write;
            self.buffered_bytes += bytes;
            self.cross_bus(answer, self.bus_seconds(is_write, bytes));
            self.join_line(Task {
                is_write,
                offset,
                bytes,
                answer: None,
            });
        }
    }

    /// A read must go to the die that has its data. Writes are dealt out in turn.
    fn join_line(&mut self, task: Task<Answer>) {
        let die = if task.is_write {
            self.writes += 1;
            let is_due = |every| self.writes.is_multiple_of(every);
            if self.settings.stall_every.is_some_and(is_due) {
                self.stalled_seconds += self.settings.stall_ms / 1e3;
            }
            self.writes as usize % self.dies.len()
        } else {
            self.rng.usize(..self.dies.len())
        };
        self.dies[die].waiting.push_back(task);
        self.fill_slots(die);
    }

    fn fill_slots(&mut self, die: usize) {
        let slots = match self.settings.dies {
            Some(_) => 1,
            None if self.outstanding < self.settings.wake_at => 2,
            None => self.settings.slots,
        };
        while self.dies[die].busy_slots < slots
            && let Some(task) = self.dies[die].waiting.pop_front()
        {
            self.dies[die].busy_slots += 1;
            let mean_ms = if task.is_write {
                self.settings.write_ms * self.state.write(task.offset, task.bytes)
            } else {
                self.settings.read_ms
            };
            // A fixed part and an exponential part, which keep the mean.
            let jitter = self.settings.jitter;
            let luck = 1.0 - jitter - jitter * (1.0 - self.rng.f64()).ln();
            let due = self.clock + self.state.slowdown(task.is_write) * luck * mean_ms / 1e3;
            let bus_seconds = match task.answer {
                Some(_) => self.bus_seconds(task.is_write, task.bytes),
                None => 0.0,
            };
            self.events.add(
                due,
                Event::Served {
                    die,
                    task,
                    bus_seconds,
                },
            );
        }
    }

    fn leave_slot(&mut self, die: usize, task: Task<Answer>, bus_seconds: f64) {
        self.dies[die].busy_slots -= 1;
        self.fill_slots(die);
        match task.answer {
            Some(answer) => self.cross_bus(answer, bus_seconds),
            None => {
                self.buffered_bytes -= task.bytes;
                self.fill_buffer();
            }
        }
    }

    fn bus_seconds(&self, is_write: bool, bytes: u64) -> f64 {
        self.state.slowdown(is_write) * self.settings.bus_seconds(bytes)
    }

    fn cross_bus(&mut self, answer: Answer, seconds: f64) {
        self.bus_free = self.bus_free.max(self.clock) + seconds;
        let is_delayed = self.state.is_in_hump() && self.rng.f64() < HUMP_SHARE;
        let delay_ms = if is_delayed {
            self.settings.hump_ms
        } else {
            0.0
        };
        self.answers.add(self.bus_free + delay_ms / 1e3, answer);
    }
}

#[cfg(test)]
mod tests;
