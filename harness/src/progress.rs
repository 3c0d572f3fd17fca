//! Progress on stderr: a line for each step, and on a terminal a bar as well.

use std::fmt::Display;
use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// One stage of a sweep, made of like steps.
pub(crate) struct Progress {
    bar: ProgressBar,
    /// The plan's guess of the whole stage, and of all that follows it.
    planned_seconds: f64,
    later_seconds: f64,
}

/// Prints a line on stderr. A sweep goes on even if nobody reads that.
pub(crate) fn say(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A length of time as people say it.
pub(crate) fn duration_name(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

impl Progress {
    pub(crate) fn new(steps: u64, planned_seconds: f64, later_seconds: f64) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent}%, about {eta} left");
        Self {
            bar: ProgressBar::new(steps)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear),
            planned_seconds,
            later_seconds,
        }
    }

    pub(crate) fn add(&self, steps: u64) {
        self.bar.inc(steps);
    }

    pub(crate) fn say(&self, line: impl Display) {
        self.bar.suspend(|| say(line));
    }

    /// Reports one finished step.
    pub(crate) fn advance(&self, line: impl Display) {
        self.bar.inc(1);
        let (done, steps) = (self.bar.position(), self.bar.length().unwrap_or(1));
        let share = done as f64 / steps as f64;
        let (elapsed, planned) = (self.bar.elapsed().as_secs_f64(), self.planned_seconds);
        // Steps differ too much for their pace to beat the plan's guess, until that has run out.
        let left = match elapsed < planned {
            true => planned - elapsed.max(share * planned),
            false => elapsed / share - elapsed,
        };
        let left = duration_name(left + self.later_seconds);
        self.say(format!("[{done}/{steps}] {line} ({left} left)"));
    }
}
