//! One fio process, which never outlives the harness.

use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use duct::cmd;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

use super::job::JobFile;
use super::output::{self, Group};
use crate::interrupt::pause;
use crate::safety::{Access, Target};

/// How long fio may take to finish the requests under way, once it is told to stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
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
pub(crate) struct FioProcess {
    handle: duct::Handle,
    guardian: Child,
    /// The process that does the I/O. `fio` on the `PATH` may be a script around it.
    worker: Option<Pid>,
    was_stopped: bool,
}

impl FioProcess {
    pub(crate) fn start(job: &JobFile, target: &Target) -> Result<Self> {
        let guardian = start_guardian().context("cannot start /bin/sh")?;
        let group = guardian.id() as i32;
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
            .before_spawn(move |command| {
                command.process_group(group);
                Ok(())
            })
            .start()
            .context("cannot start fio")?;
        Ok(Self {
            handle,
            guardian,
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

    fn kill(&mut self) -> Result<()> {
        // Waiting closes the guardian's input.
        Ok(self.guardian.wait().map(drop)?)
    }

    /// Tells fio to finish the requests under way and to report.
    pub(crate) fn stop(&mut self) -> Result<()> {
        self.was_stopped = true;
        match self.worker.map(|worker| kill_process(worker, Signal::TERM)) {
            // It may have ended by itself just now.
            Some(Ok(()) | Err(Errno::SRCH)) => Ok(()),
            Some(Err(error)) => Err(error).context("cannot stop fio"),
            None => self.kill(),
        }
    }

    /// All that a fio printed once it has ended or was told to stop, and its result if that is sound.
    pub(crate) fn finish(mut self) -> Result<(String, Result<Group>)> {
        let deadline = Instant::now() + STOP_TIMEOUT;
        while !self.has_ended()? && Instant::now() < deadline {
            pause(Duration::from_millis(1))?;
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

fn with_descendants(process: u32) -> Vec<u32> {
    let children = std::fs::read_to_string(format!("/proc/{process}/task/{process}/children"));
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
