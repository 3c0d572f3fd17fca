//! One fio process, which never outlives the harness.

use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use duct::cmd;
use rustix::process::{
    Pid, Signal, kill_process, kill_process_group, set_parent_process_death_signal,
};

use super::job::Job;
use super::output::{self, Group};
use crate::interrupt::pause;
use crate::target::{Access, Target};

/// How long fio may take to finish the requests under way, once it is told to stop.
const GRACE: Duration = Duration::from_secs(20);
/// fio's exit status after the signal that stops it.
const STOPPED: i32 = 128;

/// The installed fio's version.
pub(crate) fn version() -> Result<String> {
    match cmd!("fio", "--version").read() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "fio is not installed. Install it with `sudo apt-get install fio` (Debian, Ubuntu) \
             or `sudo dnf install fio` (Fedora, RHEL)"
        ),
        version => version.context("`fio --version` failed"),
    }
}

/// A running fio. Dropping it kills fio.
pub(crate) struct Running {
    handle: duct::Handle,
    /// The process that does the I/O. `fio` on the `PATH` may be a script around it.
    worker: Option<Pid>,
    was_stopped: bool,
}

/// What fio left.
pub(crate) struct Ended {
    /// All that it printed.
    pub(crate) text: String,
    /// Its result, or why there is none to trust.
    pub(crate) result: Result<Group>,
}

impl Running {
    /// Starts `job`. Call it from the main thread: fio dies with the thread that started it.
    pub(crate) fn start(job: &Job, target: &Target) -> Result<Self> {
        let read_only = (target.access() == Access::ReadOnly).then_some("--readonly");
        let arguments = ["--output-format=json", "--eta=never", "-"];
        let mut fio = cmd("fio", read_only.into_iter().chain(arguments));
        for (name, value) in &job.variables {
            fio = fio.env(name, value);
        }
        let handle = (fio.env("TARGET", target.fio_path()))
            .stdin_bytes(job.file)
            .stderr_to_stdout()
            .stdout_capture()
            .unchecked()
            .before_spawn(|command| {
                // In a group of its own, fio hears of Ctrl-C only from the harness.
                command.process_group(0);
                let die_with_parent = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
                // SAFETY: the closure makes one system call, and touches no memory.
                unsafe { command.pre_exec(die_with_parent) };
                Ok(())
            })
            .start()
            .context("cannot start fio")?;
        Ok(Self {
            handle,
            worker: None,
            was_stopped: false,
        })
    }

    /// Whether fio has got as far as opening `target` for its I/O.
    pub(crate) fn has_opened(&mut self, target: &Target) -> bool {
        let mut family = with_descendants(self.handle.pids()[0]).into_iter();
        let worker = family.find(|&process| target.is_open_in(process));
        self.worker = worker.and_then(|id| Pid::from_raw(id as i32));
        self.worker.is_some()
    }

    pub(crate) fn has_ended(&self) -> Result<bool> {
        Ok(self.handle.try_wait()?.is_some())
    }

    fn kill(&self) -> Result<()> {
        // Once it is reaped, its number may be someone else's.
        if !self.has_ended()?
            && let Some(group) = Pid::from_raw(self.handle.pids()[0] as i32)
        {
            sent(kill_process_group(group, Signal::KILL))?;
        }
        Ok(())
    }

    /// Tells fio to finish the requests under way and to report.
    pub(crate) fn stop(&mut self) -> Result<()> {
        self.was_stopped = true;
        match self.worker {
            Some(worker) => sent(kill_process(worker, Signal::TERM)),
            None => self.kill(),
        }
    }

    /// Collects the result of a fio that has ended or was told to stop.
    pub(crate) fn finish(self) -> Result<Ended> {
        let deadline = Instant::now() + GRACE;
        while !self.has_ended()? && Instant::now() < deadline {
            pause(Duration::from_millis(1))?;
        }
        self.kill()?;
        let output = self.handle.wait()?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        let result = self.judge(output.status, &text);
        Ok(Ended { text, result })
    }

    fn judge(&self, status: std::process::ExitStatus, text: &str) -> Result<Group> {
        let mut output = output::parse(text).with_context(|| format!("fio ended ({status})"))?;
        if self.was_stopped {
            (output.diagnostics).retain(|line| line != "fio: terminating on signal 15");
        }
        if let Some(failure) = output.failure() {
            bail!("{failure} ({status})");
        }
        if !status.success() && (!self.was_stopped || status.code() != Some(STOPPED)) {
            bail!("fio ended ({status}) {}", output.diagnostics.join("; "));
        }
        Ok(output.groups.swap_remove(0))
    }
}

/// fio may end by itself just before a signal.
fn sent(outcome: rustix::io::Result<()>) -> Result<()> {
    match outcome {
        Err(rustix::io::Errno::SRCH) => Ok(()),
        outcome => outcome.context("cannot signal fio"),
    }
}

fn with_descendants(process: u32) -> Vec<u32> {
    let children = std::fs::read_to_string(format!("/proc/{process}/task/{process}/children"));
    let children = children.unwrap_or_default();
    let children = children.split_whitespace().flat_map(str::parse);
    [process]
        .into_iter()
        .chain(children.flat_map(with_descendants))
        .collect()
}

impl Drop for Running {
    fn drop(&mut self) {
        // If this fails, the parent-death signal still ends fio.
        if self.kill().is_ok() {
            let _ = self.handle.wait_timeout(GRACE);
        }
    }
}
