//! The capacity table: for a terminal, and as a page.

use itertools::Itertools;
use ssdwall_dataset::Bound;
use ssdwall_report::{Axis, Chart, Page, Series as Drawn, TextTable, significant};

use super::headroom::TIME_SCALES;
use super::plan::{DiskPlan, Question};
use super::row::dates;
use crate::time::{self, DAY, SECOND};

/// More charts than this would make the page slow to open.
const MAX_DRAWN: usize = 1_000;
const NOTHING: &str = "-";

fn whole_percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn limit(plan: &DiskPlan) -> String {
    let kind = plan.bound.name();
    let how = if plan.gap.is_some() {
        "guessed from"
    } else {
        "from"
    };
    format!(
        "{kind}, {how} {}",
        plan.drive.as_deref().unwrap_or("its history")
    )
}

fn when(plan: &DiskPlan) -> String {
    let silence = plan
        .silent_for
        .map(|gap| format!(", but it has been silent for {}", time::span(gap)));
    date_in_words(plan) + &silence.unwrap_or_default()
}

fn date_in_words(plan: &DiskPlan) -> String {
    if plan.has_reached_wall() {
        return "now".into();
    }
    let Some(future) = &plan.future else {
        return "too little history".into();
    };
    let on = if time::is_date(plan.history.0.start) {
        ""
    } else {
        "in "
    };
    match dates(plan) {
        [None, ..] => format!("not within {}", time::span(future.horizon)),
        [Some(earliest), ..] if !plan.bound.is_wall() && on.is_empty() => {
            format!("not before {earliest}")
        }
        [Some(earliest), ..] if !plan.bound.is_wall() => format!("not before {earliest} from now"),
        [Some(earliest), None, _] => format!("unlikely; {on}{earliest} at the earliest"),
        [_, Some(date), Some(_)] if future.steps[0] == future.steps[2] => format!("{on}{date}"),
        [Some(earliest), Some(date), latest] => format!(
            "{on}{date} ({earliest} to {})",
            latest.as_deref().unwrap_or("later")
        ),
    }
}

fn outlook_table(plans: &[DiskPlan]) -> TextTable {
    let row = |plan: &DiskPlan| {
        let future = plan.future.as_ref();
        // A share of a lower bound is itself an upper one.
        let sign = match plan.bound {
            Bound::Lower => "≤",
            Bound::Exact => "",
            Bound::Upper => "≥",
        };
        let growth = future.and_then(|future| future.growth_per_month);
        vec![
            plan.name.clone(),
            format!("{sign}{}", whole_percent(plan.peak)),
            format!("{sign}{}", whole_percent(plan.p95)),
            growth.map_or(NOTHING.into(), |growth| {
                format!("{:+.1}%", (1e3 * growth).round() / 10.0 + 0.0)
            }),
            plan.chance().map_or(NOTHING.into(), |chance| {
                format!("{sign}{}", whole_percent(chance))
            }),
            future.map_or(NOTHING.into(), |future| time::span(future.horizon)),
            when(plan),
            limit(plan),
        ]
    };
    TextTable::new(
        [
            "series",
            "peak",
            "p95",
            "growth a month",
            "chance",
            "within",
            "reaches the wall",
            "limit",
        ],
        plans.iter().map(row),
    )
}

fn headroom_table(plans: &[DiskPlan], scale: f64) -> TextTable {
    let all = || {
        plans
            .iter()
            .filter_map(|plan| Some((plan, plan.headroom.as_ref()?)))
    };
    let scales: Vec<usize> = (0..TIME_SCALES.len())
        .filter(|&at| all().any(|(_, headroom)| headroom.peaks[at].is_some()))
        .collect();
    let rows = all().map(|(plan, headroom)| {
        let peaks = scales
            .iter()
            .map(|&at| headroom.peaks[at].map_or(NOTHING.into(), whole_percent));
        let factor = headroom
            .factor_within_latency
            .unwrap_or(headroom.largest_factor);
        let verdict = match (scale <= factor, scale <= headroom.largest_factor) {
            (true, _) if plan.gap.is_some() => "probably",
            (true, _) if plan.bound == Bound::Upper => "at best",
            (true, _) => "yes",
            (false, true) => "not inside the latency target",
            (false, false) if !plan.bound.is_wall() => "not known",
            (false, false) => "no",
        };
        let mut largest = plan.bound.qualify(significant(headroom.largest_factor)) + "x";
        match headroom.factor_within_latency {
            _ if headroom.largest_factor.is_infinite() => largest = "any: it is idle".into(),
            Some(within) => {
                largest += &format!(", or {}x inside the latency target", significant(within))
            }
            None => {}
        }
        let over = time::span((headroom.seconds_over_wall * 1e3).round() as i64 * (SECOND / 1_000));
        [plan.name.clone()]
            .into_iter()
            .chain(peaks)
            .chain([over, verdict.into(), largest])
            .collect()
    });
    let peaks = scales
        .iter()
        .map(|&at| format!("peak in {}", time::span(TIME_SCALES[at])));
    let last = [
        "over the wall".into(),
        format!("holds {scale}x"),
        "largest factor".into(),
    ];
    TextTable::new(
        ["series".to_owned()].into_iter().chain(peaks).chain(last),
        rows,
    )
}

/// The tables for a terminal.
pub(crate) fn summary(plans: &[DiskPlan], question: Question) -> String {
    match question.scale {
        Some(scale) => format!(
            "At {scale} times the load:\n{}\n{}",
            outlook_table(plans),
            headroom_table(plans, scale)
        ),
        None => outlook_table(plans).to_string(),
    }
}

/// The same tables, and a chart of each disk. The `plans` are in order of urgency.
pub(crate) fn page(plans: &[DiskPlan], question: Question) -> Page {
    let mut page = Page::new(question.scale.map_or("Capacity".into(), |scale| {
        format!("Capacity at {scale} times the load")
    }));
    let full = plans.iter().filter(|plan| plan.has_reached_wall());
    if let count @ 1.. = full.clone().count() {
        let names = full.take(5).map(|plan| &plan.name).join(", ");
        page.finding(format!(
            "Disks that are at their walls now: {count}, led by {names}."
        ));
    }
    let judged = plans
        .iter()
        .filter(|plan| plan.is_forecast() && plan.bound.is_wall() && !plan.has_reached_wall());
    let due = judged.clone().filter(|plan| plan.times()[1].is_some());
    match (due.clone().next(), judged.count()) {
        (Some(first), count) => page.finding(format!(
            "{} runs out next: {}. Disks that are below a known wall: \
            {count}, of which {} will probably reach it within the horizon.",
            first.name,
            when(first),
            due.count()
        )),
        (None, 0) => &mut page,
        (None, _) => page.finding(
            "No disk that is below a known wall is likely to reach it within the horizon.",
        ),
    };
    outlook_table(plans).add_to(&mut page);
    page.text(
        "The peak and the 95th percentile (p95) are shares of the wall, with each interval at its own mix of \
         requests. The wall counts as reached when an interval uses 95% of it. The dates in brackets hold nine \
         futures in ten. Where no wall is known, the shares are of a lower bound on it, so the true ones are smaller. \
         Where the sweep knows a wall only as \"at most\", they are of an upper bound, so the true ones may be larger \
         and the dates earlier.",
    );
    if let Some(scale) = question.scale {
        page.heading("Bursts").text(
            "A load fits while the drive never falls more than 100 ms behind it. The largest \
            factor is of the load as it was recorded.",
        );
        headroom_table(plans, scale).add_to(&mut page);
    }
    page.heading("Each disk");
    if plans.len() > MAX_DRAWN {
        page.text(format!(
            "The first {MAX_DRAWN} disks are drawn. Choose others with --series."
        ));
    }
    page.charts(plans.iter().take(MAX_DRAWN).map(chart));
    page
}

fn chart(plan: &DiskPlan) -> Chart {
    let (grid, values) = &plan.history;
    let (unit, length) = time::unit_for(grid.interval.saturating_mul(values.len() as i64));
    let at = |index: usize| {
        (index as f64 + 1.0 - values.len() as f64) * grid.interval as f64 / length as f64
    };
    let quantiles = plan.future.iter().flat_map(|future| &future.quantiles);
    let ahead = (values.len()..)
        .map(at)
        .zip(quantiles.map(|day| day.map(|share| 100.0 * share)));
    let shown = if grid.interval == DAY {
        "daily peak"
    } else {
        "load"
    };
    let limit = plan.bound.name();
    // A future far past the wall would squeeze the history flat.
    let top = 100.0 * (1.1 * plan.peak).max(1.5);
    Chart::new(
        &plan.name,
        Axis::linear(format!("{unit} from the last reading")),
        Axis::from_zero(format!("{shown}, % of {limit}")).range(0.0..top),
    )
    .height(220)
    .with(Drawn::band(ahead.clone().map(|(at, [low, _, high])| {
        (at, low.min(top), high.min(top))
    })))
    .with(Drawn::line((0..).map(at).zip(values.iter().map(|share| 100.0 * share))).grey())
    .with(Drawn::line(
        ahead
            .map(|(at, [_, middle, _])| (at, middle))
            .take_while(|&(_, middle)| middle <= top),
    ))
    .with(Drawn::level(100.0).dashed().colour(1))
}
