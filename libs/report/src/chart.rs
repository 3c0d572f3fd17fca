//! What a chart shows.

use crate::Axis;

pub(crate) type Xy = (f64, f64);

/// More points than this cannot be told apart on a page.
const MAX_DRAWN_POINTS: usize = 2000;

/// A figure with two axes, and perhaps a third on the right.
#[derive(Clone)]
pub struct Chart {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) right: Option<Axis>,
    pub(crate) series: Vec<Series>,
    pub(crate) is_wide: bool,
    pub(crate) height: u32,
}

impl Chart {
    /// An empty chart, half as wide as the page.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            right: None,
            series: Vec::new(),
            is_wide: false,
            height: 340,
        }
    }

    /// Adds a series, over the earlier ones.
    pub fn with(self, series: Series) -> Self {
        self.with_all([series])
    }

    /// Adds several series.
    pub fn with_all(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }

    /// Adds the axis for series that are [`Series::on_right`].
    pub fn right_axis(mut self, axis: Axis) -> Self {
        self.right = Some(axis);
        self
    }

    /// Makes it as wide as the page.
    pub fn wide(mut self) -> Self {
        self.is_wide = true;
        self
    }

    /// Sets its height in CSS pixels; 340 unless set.
    pub fn height(mut self, pixels: u32) -> Self {
        self.height = pixels;
        self
    }
}

/// One box of a heat map.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Its place on the x axis of categories.
    pub column: usize,
    /// Its place on the y axis of categories, from the bottom.
    pub row: usize,
    /// From -1 (red) through 0 (white) to 1 (blue). NaN is grey.
    pub shade: f64,
    /// What is written in it.
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Line(Vec<Xy>),
    Dots(Vec<Xy>),
    Rings(Vec<Xy>),
    Band { low: Vec<Xy>, high: Vec<Xy> },
    Boxes(Vec<[Xy; 2]>),
    Level(f64),
    Upright(f64),
    Cells(Vec<Cell>),
}

/// Something drawn on a chart. Points that an axis cannot show are left out, and break a line.
#[derive(Clone, Debug)]
pub struct Series {
    pub(crate) shape: Shape,
    pub(crate) label: Option<String>,
    /// An index into the palette; `None` is grey.
    pub(crate) colour: Option<usize>,
    pub(crate) is_dashed: bool,
    pub(crate) is_dotted: bool,
    pub(crate) is_on_right: bool,
}

impl Series {
    fn new(shape: Shape) -> Self {
        Self {
            shape,
            label: None,
            colour: Some(0),
            is_dashed: false,
            is_dotted: false,
            is_on_right: false,
        }
    }

    /// A line through `points`. A long one is thinned, keeping its peaks and troughs.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Line(thinned(points)))
    }

    /// A dot at each point.
    pub fn dots(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Dots(thinned(points)))
    }

    /// A ring round each point, to single it out.
    pub fn rings(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Rings(thinned(points)))
    }

    /// The area between the low and the high end of each `(x, low, high)`.
    pub fn band(spans: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let ends = |(x, low, high)| ((x, low), (x, high));
        let (low, high): (Vec<_>, Vec<_>) = spans.into_iter().map(ends).unzip();
        let (low, high) = (thinned(low), thinned(high));
        Self::new(Shape::Band { low, high })
    }

    /// Upright bars of one `width`, from zero to each `(x, height)`.
    pub fn bars(bars: impl IntoIterator<Item = (f64, f64)>, width: f64) -> Self {
        let corners = |(x, y)| [(x - width / 2.0, 0.0), (x + width / 2.0, y)];
        Self::boxes(bars.into_iter().map(corners))
    }

    /// Filled rectangles, each given by two opposite corners.
    pub fn boxes(corners: impl IntoIterator<Item = [(f64, f64); 2]>) -> Self {
        Self::new(Shape::Boxes(corners.into_iter().collect()))
    }

    /// A line across the chart at height `y`.
    pub fn level(y: f64) -> Self {
        Self::new(Shape::Level(y))
    }

    /// A line up the chart at `x`.
    pub fn upright(x: f64) -> Self {
        Self::new(Shape::Upright(x))
    }

    /// A heat map, on two axes of [`Axis::categories`].
    pub fn cells(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self::new(Shape::Cells(cells.into_iter().collect()))
    }

    /// Names it in the legend.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Picks a colour from the palette; 0 unless set.
    pub fn colour(mut self, index: usize) -> Self {
        self.colour = Some(index);
        self
    }

    /// Makes it grey.
    pub fn grey(mut self) -> Self {
        self.colour = None;
        self
    }

    /// Dashes a line.
    pub fn dashed(mut self) -> Self {
        self.is_dashed = true;
        self
    }

    /// Puts a dot on each point of a line.
    pub fn dotted(mut self) -> Self {
        self.is_dotted = true;
        self
    }

    /// Measures it by the chart's [`Chart::right_axis`].
    pub fn on_right(mut self) -> Self {
        self.is_on_right = true;
        self
    }

    /// The points that the axes must span. NaN stands for "anywhere".
    pub(crate) fn extent(&self) -> Vec<Xy> {
        match &self.shape {
            Shape::Line(points) | Shape::Dots(points) | Shape::Rings(points) => points.clone(),
            Shape::Band { low, high } => [low.as_slice(), high].concat(),
            Shape::Boxes(corners) => corners.concat(),
            Shape::Level(y) => vec![(f64::NAN, *y)],
            Shape::Upright(x) => vec![(*x, f64::NAN)],
            Shape::Cells(_) => Vec::new(),
        }
    }
}

/// Keeps the lowest and the highest point of each stretch, in their order.
fn thinned(points: impl IntoIterator<Item = Xy>) -> Vec<Xy> {
    let points: Vec<_> = points.into_iter().collect();
    if points.len() <= MAX_DRAWN_POINTS {
        return points;
    }
    let extremes = |stretch: &[Xy]| {
        let known = || (0..stretch.len()).filter(|&index| !stretch[index].1.is_nan());
        let by_height = |a: &usize, b: &usize| stretch[*a].1.total_cmp(&stretch[*b].1);
        let mut kept = [known().min_by(by_height), known().max_by(by_height)];
        kept.sort_unstable();
        kept.map(|index| stretch[index.unwrap_or(0)])
    };
    let stretches = points.chunks(points.len().div_ceil(MAX_DRAWN_POINTS / 2));
    stretches.flat_map(extremes).collect()
}
