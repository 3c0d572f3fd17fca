//! Live devices, read at a steady pace.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};

use crate::activity::Activity;
use crate::device::{Device, Snapshot, Sysfs};

/// The kernel counts time in ticks of up to 10 ms, so shorter intervals are mostly rounding.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

/// Why a device has no activity in an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lapse {
    /// Its counters cannot be read.
    Gone,
    /// It came back or was made anew, so its name may now stand for another drive.
    Restarted,
}

/// One interval of a [`Watch`].
#[derive(Clone, Debug)]
pub struct Tick {
    /// When it ended.
    pub time: SystemTime,
    /// The intervals before it that were slept through, or spent on other work.
    pub missed: usize,
    /// What each device did, in the order of [`Watch::devices`].
    pub activities: Vec<Result<Activity, Lapse>>,
}

/// Follows some devices, through restarts and absences.
#[derive(Debug)]
pub struct Watch {
    sysfs: Sysfs,
    interval: Duration,
    due: Instant,
    watched: Vec<Watched>,
}

#[derive(Debug)]
struct Watched {
    path: PathBuf,
    device: Device,
    /// `None` while the device is gone.
    last: Option<Snapshot>,
}

impl Watch {
    /// Starts on the devices that `paths` name or lie on, each taken once.
    pub fn start(sysfs: Sysfs, paths: &[PathBuf], interval: Duration) -> Result<Self> {
        ensure!(
            interval >= SHORTEST_INTERVAL,
            "the kernel's counters cannot be followed faster than every 10ms; raise --interval"
        );
        let mut watch = Self {
            sysfs,
            interval,
            due: Instant::now(),
            watched: Vec::new(),
        };
        paths.iter().try_for_each(|path| watch.add(path.clone()))?;
        watch.due = Instant::now();
        Ok(watch)
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        let new = Watched::find(&self.sysfs, path)?;
        if self.devices().all(|other| other.name != new.device.name) {
            self.watched.push(new);
        }
        Ok(())
    }

    /// Puts the disks that have appeared since after its other devices.
    pub fn add_new_disks(&mut self) {
        for path in self.sysfs.disks() {
            if self.watched.iter().all(|watched| watched.path != path) {
                // One that has gone again is no loss.
                let _ = self.add(path);
            }
        }
    }

    /// The devices, as they were last found.
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.watched.iter().map(|watched| &watched.device)
    }

    /// Sleeps to the end of the next interval, and reads every device.
    pub fn tick(&mut self) -> Tick {
        let mut missed = 0;
        loop {
            self.due += self.interval;
            std::thread::sleep(self.due.saturating_duration_since(Instant::now()));
            // A reading this late would leave too little of the next interval.
            if self.due.elapsed() < self.interval / 2 {
                break;
            }
            missed += 1;
        }
        let read = |watched: &mut Watched| watched.read(&self.sysfs);
        Tick {
            time: SystemTime::now(),
            missed,
            activities: self.watched.iter_mut().map(read).collect(),
        }
    }
}

impl Watched {
    fn find(sysfs: &Sysfs, path: PathBuf) -> Result<Self> {
        let device = sysfs.device(&path)?;
        device.ensure_counted()?;
        let last = Some(device.snapshot()?);
        Ok(Self { path, device, last })
    }

    fn read(&mut self, sysfs: &Sysfs) -> Result<Activity, Lapse> {
        if let Some(earlier) = self.last.take()
            && let Ok(now) = self.device.snapshot()
            && let Some(interval) = self.last.insert(now).since(&earlier)
        {
            return Ok(interval.activity());
        }
        *self = Self::find(sysfs, self.path.clone()).map_err(|_| Lapse::Gone)?;
        Err(Lapse::Restarted)
    }
}
