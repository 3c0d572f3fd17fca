//! The flags that say what to ask a Prometheus for.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, bail, ensure};
use ssdwall_input::dates;
use ssdwall_input::units::parse_duration;

const DEFAULT_SPAN: i64 = 7 * 86_400;
/// The default step is the first of these that gives a disk no more than [`USUAL_READINGS`], or the last.
const STEPS: [i64; 4] = [1, 15, 60, 300];
const USUAL_READINGS: i64 = 3000;
/// Ten years of five-minute readings.
const MAX_READINGS: i64 = 1_100_000;

/// What to ask a Prometheus for.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Prometheus")]
pub struct QueryOptions {
    /// The start of the history: how long ago (30d), a date in UTC, or Unix seconds [default: 7d before --to]
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    pub from: Option<i64>,
    /// Its end, in the same way [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    pub to: Option<i64>,
    /// The length of a reading [default: 5min, or less for up to two days; in saved results, their own]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub step: Option<Duration>,
    /// Only the series with these labels, as in PromQL: 'job="node",instance=~"db.*"'
    #[arg(long, value_name = "MATCHERS")]
    pub selector: Option<String>,
}

/// The times at which counters are asked for, in seconds since 1970.
#[derive(Clone, Copy, Debug)]
pub(super) struct Steps {
    pub(super) first: i64,
    pub(super) last: i64,
    pub(super) step: i64,
}

impl QueryOptions {
    /// Fails if a flag that is only for a server would be passed over for these `inputs`.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        ensure!(
            (self.from.or(self.to).is_none() && self.selector.is_none())
                || inputs.iter().any(|input| super::is_url(input)),
            "--from, --to and --selector apply only to the URL of a Prometheus; a file is read whole"
        );
        Ok(())
    }

    pub(super) fn steps(&self) -> Result<Steps> {
        let last = self.to.unwrap_or_else(now);
        let first = self.from.unwrap_or(last - DEFAULT_SPAN);
        ensure!(first < last, "--from must be earlier than --to");
        let is_coarse_enough = |step: &i64| (last - first) / step <= USUAL_READINGS;
        let step = match self.step {
            Some(step) => step.as_secs().try_into()?,
            None => STEPS.into_iter().find(is_coarse_enough).unwrap_or(STEPS[3]),
        };
        ensure!(
            (1..=last - first).contains(&step),
            "--step must be at least 1s, and no longer than the time from --from to --to"
        );
        ensure!(
            (last - first) / step <= MAX_READINGS,
            "that is more than the limit of {MAX_READINGS} readings of each disk: give a longer --step or a later \
             --from"
        );
        // On round times, so that the same question gets the same answer a little later.
        let first = first - first.rem_euclid(step);
        Ok(Steps { first, last, step })
    }

    /// The selector's matchers, without their braces.
    pub(super) fn matchers(&self) -> &str {
        let selector = self.selector.as_deref().unwrap_or_default().trim();
        selector.trim_start_matches('{').trim_end_matches('}')
    }
}

fn parse_moment(text: &str) -> Result<i64> {
    let ago = text.trim_start_matches("now").trim_start_matches('-');
    if let Ok(seconds @ 100_000_000..10_000_000_000) = text.parse() {
        return Ok(seconds);
    } else if text == "now" {
        return Ok(now());
    } else if let Ok([(_, times)]) = dates::parse_all(&[text], None).as_deref() {
        return Ok(times[0] / 1_000_000_000);
    }
    match parse_duration(ago).map(|ago| u32::try_from(ago.as_secs())) {
        Ok(Ok(ago)) => Ok(now() - i64::from(ago)),
        _ => bail!(
            "give how long ago (30d), a date (2025-05-20 or 2025-05-20T10:00Z), or Unix seconds"
        ),
    }
}

fn now() -> i64 {
    let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH);
    since_1970.unwrap_or_default().as_secs() as i64
}
