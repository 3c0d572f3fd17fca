//! Ends the harness when the drive stops answering. It has a thread of its own, since any call that
//! touches such a drive may never return.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use ssdwall_kernel::Device;

use crate::progress::say;

const STALL: Duration = Duration::from_secs(8);
const CHECK_EVERY: Duration = Duration::from_millis(250);

/// Runs `work`. If `device` stalls meanwhile, says so with this `advice`, and exits. Every finished
/// point is stored by then, and fio ends with the harness.
pub(crate) fn guarding<T>(device: &Device, advice: &str, work: impl FnOnce() -> T) -> T {
    let (is_working, has_ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            // A device that has vanished fails the work itself.
            if let Ok(Some(requests)) = await_stall(device, &has_ended) {
                let (name, seconds) = (&device.name, STALL.as_secs());
                say(format!(
                    "error: {name} has stopped answering: it has held {requests} requests for {seconds} s \
                     without completing any. Look at the kernel's log; {advice}"
                ));
                std::process::exit(1);
            }
        });
        let _is_working = is_working;
        work()
    })
}

/// The requests that a stalled `device` holds, unless the work ends first.
fn await_stall(device: &Device, has_ended: &Receiver<()>) -> Result<Option<u64>> {
    let mut last_answer = device.snapshot()?;
    while has_ended.recv_timeout(CHECK_EVERY) == Err(RecvTimeoutError::Timeout) {
        let now = device.snapshot()?;
        let since = now.since(&last_answer).unwrap_or_default();
        if since.in_flight == 0 || since.requests() + since.flushes + since.discards > 0 {
            last_answer = now;
        } else if since.seconds >= STALL.as_secs_f64() {
            return Ok(Some(since.in_flight));
        }
    }
    Ok(None)
}
