//! What changes slowly in a drive: its write cache, credits, garbage and wandering speed.

use crate::Settings;
use crate::garbage::FlashBlocks;

/// The recent share of the wall is a mean over about this many requests.
const RECENT_REQUESTS: f64 = 1000.0;
/// A wandering speed moves this many times in `wander_seconds`.
const WANDER_STEPS: f64 = 10.0;

/// What a drive did over some time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub(crate) seconds: f64,
    pub(crate) idle_seconds: f64,
    pub(crate) requests: f64,
    pub(crate) bytes: f64,
    pub(crate) written_bytes: f64,
}

/// A token bucket. Its balance is below zero while requests wait for it.
#[derive(Debug)]
struct Credits {
    per_s: f64,
    most: f64,
    balance: f64,
}

impl Credits {
    /// Enough to run at `burst_per_s` for `seconds`.
    fn new(per_s: f64, burst_per_s: f64, seconds: f64) -> Self {
        let most = (burst_per_s - per_s).max(0.0) * seconds;
        Self {
            per_s,
            most,
            balance: most,
        }
    }

    fn count(&mut self, seconds: f64, spent: f64) {
        self.balance = (self.balance + self.per_s * seconds - spent).min(self.most);
    }
}

#[derive(Debug)]
pub(crate) struct DriveState {
    settings: Settings,
    rng: fastrand::Rng,
    cached_bytes: f64,
    /// For bytes and for requests.
    credits: [Option<Credits>; 2],
    flash: Option<FlashBlocks>,
    /// The logarithm of how much slower than usual it runs.
    wander: f64,
    seconds_since_wander: f64,
    /// Decaying sums of the time passed, and of the time asked of the slots and of the bus.
    recent_seconds: [f64; 3],
    since_repeat: Work,
}

impl DriveState {
    pub(crate) fn new(settings: &Settings) -> Self {
        let credits = |base, burst| Credits::new(base, burst, settings.credit_seconds);
        let burst_iops = settings.wall(100, 512) / 512.0;
        Self {
            rng: fastrand::Rng::with_seed(!settings.seed),
            cached_bytes: 0.0,
            credits: [
                (settings.base_mb_per_s)
                    .map(|base| credits(base * 1e6, settings.bus_mb_per_s * 1e6)),
                settings.base_iops.map(|base| credits(base, burst_iops)),
            ],
            flash: (settings.spare_percent)
                .map(|spare| FlashBlocks::new(settings.size_bytes(), spare)),
            wander: 0.0,
            seconds_since_wander: 0.0,
            recent_seconds: [0.0; 3],
            since_repeat: Work::default(),
            settings: settings.clone(),
        }
    }

    pub(crate) fn count(&mut self, work: Work) {
        let sum = &mut self.since_repeat;
        sum.seconds += work.seconds;
        sum.idle_seconds += work.idle_seconds;
        sum.requests += work.requests;
        sum.bytes += work.bytes;
        sum.written_bytes += work.written_bytes;
        self.recent_seconds[0] += work.seconds;

        let recovered = 1e6 * self.settings.recover_mb_per_s * work.idle_seconds;
        let cached = self.cached_bytes + work.written_bytes - recovered;
        self.cached_bytes = cached.clamp(0.0, self.cache_bytes());
        for (credits, spent) in self.credits.iter_mut().zip([work.bytes, work.requests]) {
            credits
                .iter_mut()
                .for_each(|credits| credits.count(work.seconds, spent));
        }
        self.seconds_since_wander += work.seconds;
        if self.seconds_since_wander * WANDER_STEPS > self.settings.wander_seconds {
            self.step_wander();
        }
    }

    /// One step of an Ornstein-Uhlenbeck process.
    fn step_wander(&mut self) {
        let kept =
            (-std::mem::take(&mut self.seconds_since_wander) / self.settings.wander_seconds).exp();
        let normal = (0..12).map(|_| self.rng.f64()).sum::<f64>() - 6.0;
        self.wander =
            kept * self.wander + self.settings.wander * (1.0 - kept * kept).sqrt() * normal;
    }

    fn cache_bytes(&self) -> f64 {
        self.settings.cliff_mb.map_or(f64::INFINITY, |mb| mb * 1e6)
    }

    /// Counts a request that arrives, and returns how long it must wait for credits.
    pub(crate) fn admit(&mut self, is_write: bool, bytes: u64) -> f64 {
        self.count(Work {
            requests: 1.0,
            bytes: bytes as f64,
            ..Work::default()
        });
        let in_slots = self.settings.slot_seconds(if is_write { 0 } else { 100 });
        let asked = [0.0, in_slots, self.settings.bus_seconds(bytes)];
        for (sum, seconds) in self.recent_seconds.iter_mut().zip(asked) {
            *sum += seconds - *sum / RECENT_REQUESTS;
        }
        let debts = self
            .credits
            .iter()
            .flatten()
            .map(|credits| -credits.balance / credits.per_s);
        debts.fold(0.0, f64::max)
    }

    /// Counts a write, and returns its write amplification.
    pub(crate) fn write(&mut self, offset: u64, bytes: u64) -> f64 {
        self.count(Work {
            written_bytes: bytes as f64,
            ..Work::default()
        });
        self.flash
            .as_mut()
            .map_or(1.0, |flash| flash.write(offset, bytes))
    }

    /// How many times longer than at its best a request takes now, garbage collection aside.
    pub(crate) fn slowdown(&self, is_write: bool) -> f64 {
        let is_past_cliff = is_write && self.cached_bytes >= self.cache_bytes();
        self.wander.exp()
            * if is_past_cliff {
                self.settings.cliff_factor
            } else {
                1.0
            }
    }

    pub(crate) fn is_in_hump(&self) -> bool {
        let [passed, in_slots, on_bus] = self.recent_seconds;
        (self.settings.hump_from..self.settings.hump_to).contains(&(in_slots.max(on_bus) / passed))
    }

    pub(crate) fn repeat_recent_work(&mut self, times: f64, mut offsets: impl FnMut(u64) -> u64) {
        let recent = self.since_repeat;
        let debts = self
            .credits
            .each_ref()
            .map(|credits| credits.as_ref().map_or(0.0, |c| c.balance.min(0.0)));
        let recent_seconds = self.recent_seconds;
        self.count(Work {
            seconds: times * recent.seconds,
            idle_seconds: times * recent.idle_seconds,
            requests: times * recent.requests,
            bytes: times * recent.bytes,
            written_bytes: times * recent.written_bytes,
        });
        (self.recent_seconds, self.since_repeat) = (recent_seconds, Work::default());
        // Only requests that really wait may owe credits.
        for (credits, debt) in self.credits.iter_mut().zip(debts) {
            credits
                .iter_mut()
                .for_each(|credits| credits.balance = credits.balance.max(debt));
        }
        if let Some(flash) = &mut self.flash {
            let mut left = (times * recent.written_bytes) as u64;
            while left > 0 {
                let bytes = left.min(flash.page_bytes);
                flash.write(offsets(bytes), bytes);
                left -= bytes;
            }
        }
    }
}
