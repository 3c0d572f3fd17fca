//! The times of a history's reports, read together, since one alone may not tell its day.

use itertools::Itertools;

use crate::stamp::{DAY, HOUR, Stamp, has_passed_midnight};

/// When each of a history's reports was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Times {
    /// One for each report: since 1970 for dates, and else since the first report.
    pub seconds: Vec<i64>,
    /// Whether the dates are known. One without a zone is taken as UTC.
    pub are_dates: bool,
    /// How many could not be read. Each is put one usual step after the report before it.
    pub unread: usize,
}

impl Times {
    /// Reads each report's [`crate::Reading::time`]; `None` if not even the step between two can be read.
    pub fn of<'a>(printed: impl IntoIterator<Item = Option<&'a str>>) -> Option<Self> {
        let all = printed.into_iter().map(|text| Stamp::parse(text?));
        let all = all.collect_vec();
        let stamps = all.iter().flatten().copied().collect_vec();
        let (known, are_dates) = place(&stamps);
        let unread = all.len() - known.len();
        let step = usual_step(&known).or((all.len() == 1).then_some(0))?;

        let before_first = all.iter().position(Option::is_some)? as i64;
        let (mut last, mut known) = (known[0] - (before_first + 1) * step, known.into_iter());
        let next = |stamp: &Option<Stamp>| {
            last = stamp.and_then(|_| known.next()).unwrap_or(last + step);
            last
        };
        let mut seconds = all.iter().map(next).collect_vec();
        let origin = if are_dates { 0 } else { seconds[0] };
        seconds.iter_mut().for_each(|time| *time -= origin);
        Some(Self {
            seconds,
            are_dates,
            unread,
        })
    }

    /// The usual number of seconds from one report to the next.
    pub fn usual_step(&self) -> Option<u64> {
        usual_step(&self.seconds).map(i64::unsigned_abs)
    }
}

/// The median of the steps forward from one of the `times` to the next.
fn usual_step(times: &[i64]) -> Option<i64> {
    let steps = times.iter().tuple_windows().map(|(a, b)| b - a);
    let steps = steps
        .filter(|&step| step > 0)
        .sorted_unstable()
        .collect_vec();
    steps.get(steps.len() / 2).copied()
}

/// The seconds of each stamp, and whether they count from 1970.
fn place(stamps: &[Stamp]) -> (Vec<i64>, bool) {
    // A locale's own words for AM and PM are not known, but its clock goes from 12 to 1.
    let hours = || stamps.iter().map(|stamp| stamp.clock / HOUR);
    if hours().all(|hour| (1..=12).contains(&hour))
        && hours().tuple_windows().any(|pair: (_, _)| pair == (12, 1))
    {
        let dial = stamps.iter().map(|stamp| (None, stamp.clock % (DAY / 2)));
        return (follow(dial, DAY / 2), false);
    }
    let is_dated = |stamp: &&Stamp| stamp.days != [None; 2];
    let in_order = |order: usize| {
        let start = move |stamp: &Stamp| Some(stamp.days[order]? * DAY - stamp.offset);
        follow(stamps.iter().map(|stamp| (start(stamp), stamp.clock)), DAY)
    };
    let misfits = |order: usize| {
        let dated = stamps.iter().filter(is_dated);
        dated.filter(|stamp| stamp.days[order].is_none()).count()
    };
    // Where the day could be another of the numbers, the true order has no leaps of a month or a year.
    let [month_first, day_first] = [0, 1].map(|order| {
        let times = in_order(order);
        let steps = times.iter().tuple_windows().map(|(a, b)| a.abs_diff(*b));
        ((misfits(order), steps.sum::<u64>()), times)
    });
    let is_settled = month_first.0 != day_first.0 || month_first.1 == day_first.1;
    let begins_dated = stamps.first().is_some_and(|first| is_dated(&first));
    let (_, times) = std::cmp::min_by_key(month_first, day_first, |way| way.0);
    (times, is_settled && begins_dated)
}

/// Adds each clock to the start of its day. Without one, it is on the last one's day or the next.
fn follow(stamps: impl Iterator<Item = (Option<i64>, i64)>, day: i64) -> Vec<i64> {
    let (mut start, mut last_clock) = (0, 0);
    let time = |(own_start, clock): (Option<i64>, i64)| {
        let is_next_day = has_passed_midnight(last_clock, clock);
        start = own_start.unwrap_or(start + i64::from(is_next_day) * day);
        last_clock = clock;
        start + clock
    };
    stamps.map(time).collect()
}
