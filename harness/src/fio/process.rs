//! One fio process, which never outlives the harness.

use std::fs;
use std::io::{ErrorKind, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use duct::cmd;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};
use rustix::thread::{CpuSet, sched_setaffinity};

use super::output::{self, Group};
use crate::interrupt::pause;
use crate::safety::{Access, Target};

/// How long fio may take to finish the requests under way, once it is told to stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
/// fio's exit status after the signal that stops it.
const STOPPED: i32 = 128;

/// glibc's signal for changing a thread's user. Its handler ignores those from other processes.
const GLIBC_SETXID: i32 = 33;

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
pub(crate) struct FioProcess {
    handle: duct::Handle,
    guardian: Child,
    /// Where it waits for its job file.
    input: Option<PipeWriter>,
    /// The process that does the I/O. `fio` on the `PATH` may be a script around it.
    worker: Option<Pid>,
    was_stopped: bool,
}

impl FioProcess {
    /// Starts a fio that gets ready, and then waits to be given a job.
    pub(crate) fn spawn(target: &Target) -> Result<Self> {
        let guardian = start_guardian().context("cannot start /bin/sh")?;
        let group = guardian.id() as i32;
        let read_only = (target.access() == Access::ReadOnly).then_some("--readonly");
        // fio calibrates its clock when it meets that option, which is most of its start-up.
        let arguments = [
            "--output-format=json",
            "--eta=never",
            "--clocksource=clock_gettime",
            "-",
        ];
        let (job_file, input) = std::io::pipe()?;
        let handle = cmd("fio", read_only.into_iter().chain(arguments))
            .stdin_file(job_file)
            .stderr_to_stdout()
            .stdout_capture()
            .unchecked()
            .before_spawn(move |command| {
                command.process_group(group);
                Ok(())
            })
            .start()
            .context("cannot start fio")?;
        Ok(Self {
            handle,
            guardian,
            input: Some(input),
            worker: None,
            was_stopped: false,
        })
    }

    /// Waits until it has started up, and sleeps.
    pub(crate) fn await_ready(&self) -> Result<()> {
        let is_busy =
            |process| status(process, "State").is_some_and(|state| state.starts_with(['R', 'D']));
        while self.family().into_iter().any(is_busy) && !self.has_ended()? {
            pause(Duration::from_millis(1))?;
        }
        Ok(())
    }

    /// Keeps the jobs that it has yet to start on these CPUs.
    pub(crate) fn confine_to(&self, cpus: &CpuSet) -> Result<()> {
        match sched_setaffinity(Pid::from_raw(self.handle.pids()[0] as i32), cpus) {
            // A fio that has ended tells why in its output.
            Ok(()) | Err(Errno::SRCH) => Ok(()),
            Err(error) => Err(error).context("cannot keep fio on the drive's NUMA node"),
        }
    }

    pub(crate) fn give(&mut self, job_file: &str) {
        // A fio that has ended tells why in its output.
        let _ = (self.input.take()).map(|mut input| input.write_all(job_file.as_bytes()));
    }

    /// fio sleeps for 100 ms before it lets its jobs go, while the drive rests. This ends that sleep.
    pub(crate) fn hurry(&self) {
        self.family()
            .into_iter()
            .for_each(|process| wake(process, [process]));
    }

    /// Ends the sleep of jobs that wait for their next arrival, and so have not seen that they are to stop.
    fn hurry_jobs(&self) {
        let Some(process) = self.worker.map(|worker| worker.as_raw_pid() as u32) else {
            return;
        };
        let threads = fs::read_dir(format!("/proc/{process}/task"))
            .into_iter()
            .flatten()
            .flatten();
        let threads = threads.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        // The second thread is fio's helper, which takes a signal for an error.
        wake(process, threads.skip(2));
    }

    /// Whether its `jobs` have started, and have got as far as opening `target`.
    pub(crate) fn has_opened(&mut self, target: &Target, jobs: u32) -> bool {
        // Before it starts their threads, fio opens the target to learn its size.
        let has_jobs =
            |process| status(process, "Threads").and_then(|n| n.parse().ok()) >= Some(jobs + 2);
        let worker = self
            .family()
            .into_iter()
            .find(|&process| has_jobs(process) && target.is_open_in(process));
        self.worker = worker
            .and_then(|id| Pid::from_raw(id as i32))
            .or(self.worker);
        self.worker.is_some()
    }

    fn family(&self) -> Vec<u32> {
        with_descendants(self.handle.pids()[0])
    }

    pub(crate) fn has_ended(&self) -> Result<bool> {
        Ok(self.handle.try_wait()?.is_some())
    }

    fn kill(&mut self) -> Result<()> {
        // Waiting closes the guardian's input.
        Ok(self.guardian.wait().map(drop)?)
    }

    /// Tells fio to finish the requests under way and to report.
    pub(crate) fn stop(&mut self) -> Result<()> {
        if self.has_ended()? {
            return Ok(());
        }
        self.was_stopped = true;
        match self.worker.map(|worker| kill_process(worker, Signal::TERM)) {
            // It may have ended by itself just now.
            Some(Ok(()) | Err(Errno::SRCH)) => Ok(()),
            Some(Err(error)) => Err(error).context("cannot stop fio"),
            None => self.kill(),
        }
    }

    /// All that a fio printed once it has ended or was told to stop, and its result if that is sound.
    /// `are_jobs_asleep` is for an open loop.
    pub(crate) fn finish(mut self, are_jobs_asleep: bool) -> Result<(String, Result<Group>)> {
        let deadline = Instant::now() + STOP_TIMEOUT;
        while !self.has_ended()? && Instant::now() < deadline {
            self.hurry();
            pause(Duration::from_millis(1))?;
            if are_jobs_asleep {
                pause(Duration::from_millis(4))?;
                self.hurry_jobs();
            }
        }
        self.kill()?;
        let output = self.handle.wait()?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        let result = self.judge(output.status, &text);
        Ok((text, result))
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

/// Leads a new process group, and kills all of it when its input closes, as it does however the
/// harness ends. In that group, fio also hears of Ctrl-C only from the harness.
fn start_guardian() -> std::io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "read _; kill -s KILL 0"]);
    shell.stdin(Stdio::piped()).process_group(0).spawn()
}

/// Any signal that a process handles ends a thread's sleep, and this is one that does nothing else.
fn wake(process: u32, threads: impl IntoIterator<Item = u32>) {
    let caught = status(process, "SigCgt").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    if caught.is_some_and(|mask| mask >> (GLIBC_SETXID - 1) & 1 == 1) {
        for thread in threads {
            // SAFETY: the call touches no memory.
            unsafe { libc::syscall(libc::SYS_tgkill, process, thread, GLIBC_SETXID) };
        }
    }
}

/// One field of a process's status in `/proc`.
fn status(process: u32, field: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = text
        .lines()
        .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    Some(value.trim().to_owned())
}

fn with_descendants(process: u32) -> Vec<u32> {
    let children = fs::read_to_string(format!("/proc/{process}/task/{process}/children"));
    let children = children.unwrap_or_default();
    let children = children.split_whitespace().flat_map(str::parse);
    [process]
        .into_iter()
        .chain(children.flat_map(with_descendants))
        .collect()
}

impl Drop for FioProcess {
    fn drop(&mut self) {
        // Its last requests must be over before the target is let go.
        if self.kill().is_ok() {
            let _ = self.handle.wait_timeout(STOP_TIMEOUT);
        }
    }
}
