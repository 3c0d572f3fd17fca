//! Ctrl-C and SIGTERM, noticed wherever the harness waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGPIPE, SIGTERM};
use signal_hook::flag;
use ssdwall_cli::Interrupted;

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Runs `work`, during which a signal makes [`pause`] fail instead of ending the process.
pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let is_over = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&is_over))?;
        // A second signal does not wait for a stuck drive.
        flag::register_conditional_default(signal, Arc::clone(&IS_INTERRUPTED))?;
        flag::register(signal, Arc::clone(&IS_INTERRUPTED))?;
    }
    let outcome = work();
    is_over.store(true, Ordering::Relaxed);
    let value = outcome?;
    pause(Duration::ZERO).map(|()| value)
}

/// Has a write to a closed pipe fail instead of ending the process, as hours of work may follow it.
pub(crate) fn outlive_closed_pipes() -> Result<()> {
    flag::register(SIGPIPE, Arc::default())?;
    Ok(())
}

/// Sleeps, and then fails if a signal has come.
pub(crate) fn pause(time: Duration) -> Result<()> {
    std::thread::sleep(time);
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), Interrupted);
    Ok(())
}
