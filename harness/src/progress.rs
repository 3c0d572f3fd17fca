//! Progress on stderr: a line for each step, and on a terminal a countdown as well.

use std::cell::RefCell;
use std::fmt::Display;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

pub(crate) struct Progress {
    bar: ProgressBar,
    stage: RefCell<Stage>,
}

/// A number of like steps, and the time that follows them.
struct Stage {
    steps: usize,
    done: usize,
    /// The plan's guess, until there are steps to go by.
    step_seconds: f64,
    later_seconds: f64,
    timed: Vec<f64>,
    step_began: Instant,
}

/// A length of time as people say it.
pub(crate) fn spoken(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates here are valid")
}

impl Stage {
    fn new(steps: usize, step_seconds: f64, later_seconds: f64) -> Self {
        Self {
            steps,
            done: 0,
            step_seconds,
            later_seconds,
            timed: Vec::new(),
            step_began: Instant::now(),
        }
    }

    fn seconds_left(&self) -> f64 {
        let total = self.step_seconds + self.timed.iter().sum::<f64>();
        let per_step = total / (1 + self.timed.len()) as f64;
        (self.steps - self.done) as f64 * per_step + self.later_seconds
    }
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self {
            bar: ProgressBar::no_length().with_finish(ProgressFinish::AndClear),
            stage: Stage::new(0, 0.0, 0.0).into(),
        }
    }

    pub(crate) fn say(&self, line: impl Display) {
        match self.bar.length() {
            Some(_) => self.bar.suspend(|| eprintln!("{line}")),
            None => eprintln!("{line}"),
        }
    }

    /// A bar of its own for a job of `total` bytes.
    pub(crate) fn bytes(&self, total: u64) -> ProgressBar {
        ProgressBar::new(total)
            .with_style(style("{bar:30} {bytes} of {total_bytes}, {eta} left"))
            .with_finish(ProgressFinish::AndClear)
    }

    /// Begins a stage of `steps` that should take `step_seconds` each, with `later_seconds` to follow.
    pub(crate) fn expect(&self, steps: usize, step_seconds: f64, later_seconds: f64) {
        self.stage
            .replace(Stage::new(steps, step_seconds, later_seconds));
        self.count_down(&self.stage.borrow());
        self.bar.enable_steady_tick(Duration::from_secs(1));
    }

    /// Reports one finished step.
    pub(crate) fn advance(&self, line: impl Display) {
        let mut stage = self.stage.borrow_mut();
        let seconds = std::mem::replace(&mut stage.step_began, Instant::now()).elapsed();
        // A step that a resumed sweep had already done says nothing of the pace.
        if seconds.as_secs_f64() > 0.2 * stage.step_seconds {
            stage.timed.push(seconds.as_secs_f64());
        }
        stage.done += 1;
        let (done, steps, left) = (stage.done, stage.steps, spoken(stage.seconds_left()));
        self.say(format!("[{done}/{steps}] {line} ({left} left)"));
        self.count_down(&stage);
    }

    fn count_down(&self, stage: &Stage) {
        let end = Instant::now() + Duration::from_secs_f64(stage.seconds_left());
        let left = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            let left = end.saturating_duration_since(Instant::now());
            let _ = out.write_str(&spoken(left.as_secs_f64()));
        };
        let style = style("{bar:30} {pos}/{len}, about {left} left").with_key("left", left);
        self.bar.set_style(style);
        self.bar.set_length(stage.steps as u64);
        self.bar.set_position(stage.done as u64);
    }
}
