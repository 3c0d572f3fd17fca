//! Axes: how values map to positions, and where the labels go.

use std::ops::Range;
use std::sync::Arc;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

/// One axis of a chart. It spans the data unless [`Axis::range`] fixes it.
#[derive(Clone)]
pub struct Axis {
    pub(crate) title: String,
    log_base: Option<f64>,
    includes_zero: bool,
    fixed: Option<Range<f64>>,
    ticks: Option<Vec<f64>>,
    label: Arc<dyn Fn(f64) -> String + Send + Sync>,
}

impl Axis {
    /// An evenly spaced axis.
    pub fn linear(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            log_base: None,
            includes_zero: false,
            fixed: None,
            ticks: None,
            label: Arc::new(crate::format::tick),
        }
    }

    /// An evenly spaced axis that includes zero.
    pub fn from_zero(title: impl Into<String>) -> Self {
        Self {
            includes_zero: true,
            ..Self::linear(title)
        }
    }

    /// A logarithmic axis with labels at powers of two.
    pub fn log2(title: impl Into<String>) -> Self {
        Self {
            log_base: Some(2.0),
            ..Self::linear(title)
        }
    }

    /// A logarithmic axis with labels at powers of ten.
    pub fn log10(title: impl Into<String>) -> Self {
        Self {
            log_base: Some(10.0),
            ..Self::linear(title)
        }
    }

    /// An axis of names, which stand at 0, 1, 2 and so on.
    pub fn categories(
        title: impl Into<String>,
        names: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
        Self::linear(title)
            .range(-0.5..names.len().max(1) as f64 - 0.5)
            .ticks((0..names.len()).map(|index| index as f64))
            .labels(move |at| names.get(at as usize).cloned().unwrap_or_default())
    }

    /// Fixes the ends.
    pub fn range(mut self, range: Range<f64>) -> Self {
        self.fixed = Some(range);
        self
    }

    /// Chooses where the labels stand.
    pub fn ticks(mut self, at: impl IntoIterator<Item = f64>) -> Self {
        self.ticks = Some(at.into_iter().collect());
        self
    }

    /// Chooses how a value is written.
    pub fn labels(mut self, label: impl Fn(f64) -> String + Send + Sync + 'static) -> Self {
        self.label = Arc::new(label);
        self
    }

    pub(crate) fn can_show(&self, value: f64) -> bool {
        self.position(value).is_finite()
    }

    fn position(&self, value: f64) -> f64 {
        self.log_base.map_or(value, |base| value.log(base))
    }

    fn value(&self, position: f64) -> f64 {
        self.log_base.map_or(position, |base| base.powf(position))
    }

    /// The axis over `values`, with a little room at its ends.
    pub(crate) fn fitted(&self, values: impl Iterator<Item = f64>) -> Scale {
        let positions = values
            .chain(self.includes_zero.then_some(0.0))
            .map(|value| self.position(value))
            .filter(|position| position.is_finite());
        let ends = positions.map(|p| (p, p));
        let (low, high) = (ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))).unwrap_or((0.0, 1.0));
        let room = 0.04 * (high - low).max(1e-6 * high.abs());
        let room = if high > low { room } else { room.max(1.0) };
        let span = match &self.fixed {
            Some(ends) if ends.start < ends.end => {
                self.position(ends.start)..self.position(ends.end)
            }
            _ if self.includes_zero && low == 0.0 => low..high + room,
            _ => low - room..high + room,
        };
        let axis = self.clone();
        Scale { axis, span }
    }
}

/// An axis with its ends known.
#[derive(Clone)]
pub(crate) struct Scale {
    axis: Axis,
    span: Range<f64>,
}

impl Scale {
    const MAX_LABELS: usize = 8;

    fn ticks(&self) -> Vec<f64> {
        if let Some(ticks) = &self.axis.ticks {
            return ticks.clone();
        }
        let even = |range| RangedCoordf64::from(range).key_points(Self::MAX_LABELS);
        let Some(base) = self.axis.log_base else {
            return even(self.range());
        };
        let powers = self.span.start.ceil() as i32..=self.span.end.floor() as i32;
        match powers.clone().count() {
            0..=2 if base == 10.0 && self.span.end - self.span.start > 0.8 => {
                let decades = (*powers.start() - 1..=*powers.end()).map(|power| base.powi(power));
                let marks = decades.flat_map(|decade| [decade, 2.0 * decade, 5.0 * decade]);
                marks.filter(|mark| self.range().contains(mark)).collect()
            }
            0 | 1 => even(self.range()),
            count => (powers.step_by(count.div_ceil(Self::MAX_LABELS + 3)))
                .map(|power| base.powi(power))
                .collect(),
        }
    }

    pub(crate) fn longest_label(&self) -> usize {
        let lengths = self.ticks().into_iter().map(|at| (self.axis.label)(at));
        lengths.map(|l| l.chars().count()).max().unwrap_or(0)
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.span.clone()).map(&self.axis.position(*value), pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_minor_grid = hint.weight().allow_light_points();
        if is_minor_grid { vec![] } else { self.ticks() }
    }

    fn range(&self) -> Range<f64> {
        self.axis.value(self.span.start)..self.axis.value(self.span.end)
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        (self.axis.label)(*value)
    }
}
