//! Draws a chart as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::axis::{Axis, Scale};
use crate::chart::{Cell, Chart, Series, Shape, Xy};

// Plotters rounds to whole units, so figures are drawn at twice their size on the page.
const UNITS_PER_PIXEL: u32 = 2;
const HALF_PAGE: u32 = 1080;
const MARGIN: i32 = 16;
const LINE_HEIGHT: i32 = 36;
const CHARACTER_WIDTH: i32 = 13;

/// Told apart with any colour vision (after Okabe and Ito).
const PALETTE: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(94, 60, 153),
    RGBColor(30, 30, 30),
    RGBColor(140, 81, 10),
    RGBColor(153, 153, 51),
];
const GREY: RGBColor = RGBColor(140, 146, 153);
const INK: RGBColor = RGBColor(45, 52, 60);
const GRID: RGBColor = RGBColor(232, 235, 238);

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Scale, Scale>>;

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

impl Chart {
    /// The chart as an SVG document.
    pub(crate) fn svg(&self) -> Result<String> {
        let width = HALF_PAGE * (1 + u32::from(self.is_wide));
        let mut svg = String::new();
        {
            let size = (width, self.height * UNITS_PER_PIXEL);
            let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            canvas.fill(&WHITE)?;
            let bold = ("sans-serif", 34, FontStyle::Bold).into_font().color(&INK);
            canvas.draw_text(&self.title, &bold, (MARGIN, MARGIN))?;
            let top = self.draw_legend(&canvas)?;
            self.draw_plot(&canvas.margin(top, 0, 0, 0))?;
            canvas.present()?;
        }
        Ok(crate::format::fit_for_xml(&svg))
    }

    /// Draws the legend under the title, where it hides no data, and returns where it ends.
    fn draw_legend(&self, canvas: &Canvas) -> Result<i32> {
        let right_edge = canvas.dim_in_pixel().0 as i32;
        let (mut x, mut y) = (right_edge, LINE_HEIGHT + 4);
        for series in &self.series {
            let Some(label) = &series.label else { continue };
            let width = 64 + CHARACTER_WIDTH * label.chars().count() as i32;
            if x + width > right_edge {
                (x, y) = (MARGIN, y + LINE_HEIGHT);
            }
            let colour = series.rgb();
            let bar = |from, to, half| [(x + from, y - half), (x + to, y + half)];
            let draw_bar =
                |corners, colour: RGBAColor| canvas.draw(&Rectangle::new(corners, colour.filled()));
            match series.shape {
                Shape::Dots(_) => canvas.draw(&Circle::new((x + 16, y), 6, colour.filled()))?,
                Shape::Rings(_) => canvas.draw(&ring((x + 16, y), colour))?,
                Shape::Band { .. } => draw_bar(bar(0, 32, 9), colour.mix(0.2))?,
                Shape::Boxes(_) => draw_bar(bar(0, 32, 9), colour.into())?,
                _ if series.is_dashed => {
                    draw_bar(bar(0, 12, 2), colour.into())?;
                    draw_bar(bar(20, 32, 2), colour.into())?;
                }
                _ => draw_bar(bar(0, 32, 2), colour.into())?,
            }
            let beside = font(29).pos(Pos::new(HPos::Left, VPos::Center));
            canvas.draw_text(label, &beside, (x + 42, y))?;
            x += width;
        }
        Ok(y + LINE_HEIGHT / 2)
    }

    fn draw_plot(&self, canvas: &Canvas) -> Result<()> {
        let on_side = |right| self.series.iter().filter(move |s| s.is_on_right == right);
        let heights = |right| on_side(right).flat_map(Series::extent).map(|p| p.1);
        let x = (self.x).fitted(self.series.iter().flat_map(Series::extent).map(|p| p.0));
        let y = self.y.fitted(heights(false));
        let right = self.right.as_ref().map(|axis| axis.fitted(heights(true)));
        let room = |scale: &Scale| 62 + CHARACTER_WIDTH * scale.longest_label().min(36) as i32;
        let (left_room, right_room) = (room(&y), right.as_ref().map_or(MARGIN, room));
        // The two sides are two plots over one area, each with a margin for the other's labels.
        let draw_side = |axis: &Axis, scale: Scale, is_right: bool| -> Result<()> {
            let mut layout = ChartBuilder::on(canvas);
            layout.margin(MARGIN).x_label_area_size(76);
            if is_right {
                layout.margin_left(MARGIN + left_room);
                layout.right_y_label_area_size(right_room);
            } else {
                layout.margin_right(MARGIN + right_room);
                layout.y_label_area_size(left_room);
            }
            let mut plot = layout.build_cartesian_2d(x.clone(), scale)?;
            let mut mesh = plot.configure_mesh();
            mesh.bold_line_style(GRID.stroke_width(2))
                .axis_style(GREY.stroke_width(2))
                .set_all_tick_mark_size(6)
                .label_style(font(28))
                .y_desc(&axis.title);
            if is_right {
                mesh.disable_mesh().disable_x_axis().draw()?;
            } else {
                mesh.x_desc(&self.x.title).draw()?;
            }
            on_side(is_right).try_for_each(|series| series.draw(&mut plot, &self.x, axis))
        };
        draw_side(&self.y, y, false)?;
        match self.right.as_ref().zip(right) {
            Some((axis, scale)) => draw_side(axis, scale, true),
            None => Ok(()),
        }
    }
}

fn ring<At>(at: At, colour: RGBColor) -> Circle<At, i32> {
    Circle::new(at, 12, colour.stroke_width(4))
}

impl Series {
    fn rgb(&self) -> RGBColor {
        (self.colour).map_or(GREY, |index| PALETTE[index % PALETTE.len()])
    }

    fn draw(&self, plot: &mut Plot, x_axis: &Axis, y_axis: &Axis) -> Result<()> {
        let colour = self.rgb();
        let can_show = |point: &Xy| x_axis.can_show(point.0) && y_axis.can_show(point.1);
        let shown = |points: &[Xy]| points.iter().copied().filter(can_show).collect::<Vec<_>>();
        let dot = |point| Circle::new(point, 6, colour.filled());
        let (across, up) = (plot.x_range(), plot.y_range());
        match &self.shape {
            Shape::Line(points) => {
                for stretch in points.split(|point| !can_show(point)) {
                    self.draw_line(plot, stretch)?;
                }
                if self.is_dotted {
                    plot.draw_series(shown(points).into_iter().map(dot))?;
                }
            }
            Shape::Level(y) => {
                self.draw_line(plot, &shown(&[(across.start, *y), (across.end, *y)]))?;
            }
            Shape::Upright(x) => self.draw_line(plot, &shown(&[(*x, up.start), (*x, up.end)]))?,
            Shape::Dots(points) => {
                plot.draw_series(shown(points).into_iter().map(dot))?;
            }
            Shape::Rings(points) => {
                plot.draw_series(shown(points).into_iter().map(|point| ring(point, colour)))?;
            }
            Shape::Band { low, high } => {
                let outline = shown(low).into_iter().chain(shown(high).into_iter().rev());
                plot.draw_series([Polygon::new(outline.collect::<Vec<_>>(), colour.mix(0.2))])?;
            }
            Shape::Boxes(boxes) => {
                let boxes = boxes.iter().filter(|corners| corners.iter().all(can_show));
                plot.draw_series(boxes.map(|corners| Rectangle::new(*corners, colour.filled())))?;
            }
            Shape::Cells(cells) => cells.iter().try_for_each(|cell| cell.draw(plot))?,
        }
        Ok(())
    }

    fn draw_line(&self, plot: &mut Plot, points: &[Xy]) -> Result<()> {
        let is_dense = points.len() > 200;
        let stroke = self.rgb().stroke_width(if is_dense { 2 } else { 4 });
        match points {
            [] | [_] => return Ok(()),
            _ if self.is_dashed => {
                plot.draw_series(DashedLineSeries::new(points.to_vec(), 14, 10, stroke))?
            }
            _ => plot.draw_series(LineSeries::new(points.to_vec(), stroke))?,
        };
        Ok(())
    }
}

impl Cell {
    fn draw(&self, plot: &mut Plot) -> Result<()> {
        let (x, y) = (self.column as f64, self.row as f64);
        let corners = [(x - 0.49, y - 0.48), (x + 0.49, y + 0.48)];
        let fill = if self.shade.is_nan() {
            GRID.into()
        } else {
            // Never so dark that the text is lost.
            PALETTE[usize::from(self.shade < 0.0)].mix(0.62 * self.shade.abs().min(1.0))
        };
        let centred = font(28).pos(Pos::new(HPos::Center, VPos::Center));
        plot.draw_series([WHITE.into(), fill].map(|c| Rectangle::new(corners, c.filled())))?;
        plot.draw_series([Text::new(self.text.clone(), (x, y), centred)])?;
        Ok(())
    }
}
