//! Says on stderr how far long work has come. Short work stays silent.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

const PAUSE: Duration = Duration::from_secs(3);

/// Runs `work`, and now and then prints `state` with the time so far.
pub(crate) fn during<T>(state: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
    let (start, (running, ended)) = (Instant::now(), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            // Pauses grow, so that an hour's work does not fill a log.
            while ended.recv_timeout(PAUSE.max(start.elapsed() / 10))
                == Err(RecvTimeoutError::Timeout)
            {
                eprintln!("{} ({} s)", state(), start.elapsed().as_secs());
            }
        });
        let _running = running;
        work()
    })
}

/// Does `work` on each series, on all cores.
pub(crate) fn map<T: Send, U: Send>(
    doing: &str,
    all: Vec<T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let (done, total) = (AtomicUsize::new(0), all.len());
    let state = || {
        format!(
            "{doing}: {} of {total} series done",
            done.load(Ordering::Relaxed)
        )
    };
    let counted = |series| {
        let outcome = work(series);
        done.fetch_add(1, Ordering::Relaxed);
        outcome
    };
    during(state, || {
        all.into_par_iter().with_max_len(1).map(counted).collect()
    })
}
