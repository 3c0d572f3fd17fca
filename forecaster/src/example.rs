//! A synthetic trace, for seeing the program work without data.

use std::f64::consts::TAU;
use std::fmt::Write;

use anyhow::Result;

use crate::series::Series;
use crate::time::SECOND;
use crate::trace::{self, Dialect, Format, TraceOptions};

const SECONDS: u32 = 2_400;

/// Forty minutes of reads that swell and drift, with a burst of large writes each minute.
pub(crate) fn series(seed: u64, interval: Option<i64>, options: &TraceOptions) -> Result<Series> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut text = String::new();
    let mut drift = 0.0;
    for second in 0..=SECONDS {
        drift = 0.97 * drift + 0.12 * (rng.f64() - 0.5);
        let reads = 60.0 * (0.5 * (TAU * f64::from(second) / 600.0).sin() + drift).exp();
        let writes = if second % 60 < 3 { 40.0 } else { 1.0 };
        let mut offset = 0.0;
        loop {
            offset -= (1.0 - rng.f64()).ln() / (reads + writes);
            if offset >= 1.0 {
                break;
            }
            let (opcode, kib) = if rng.f64() * (reads + writes) < reads {
                ('R', 4 << rng.u8(..4))
            } else {
                ('W', 64 << rng.u8(..2))
            };
            writeln!(
                text,
                "0,{},{},{opcode},{:.6}",
                8 * rng.u32(..1 << 24),
                1024 * kib,
                f64::from(second) + offset
            )?;
        }
    }
    let dialect = Dialect::of(Format::Spc, text.as_bytes());
    let mut series = trace::read(
        "synthetic-example",
        text.as_bytes(),
        dialect,
        interval.unwrap_or(SECOND),
        None,
        options,
    )?;
    series.notes.insert(
        0,
        "this trace is synthetic: it was made up from a seed, and measured on no drive".into(),
    );
    Ok(series)
}
