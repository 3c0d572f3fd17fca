//! A page, built from the top down.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::Result;
use maud::{DOCTYPE, Html, html};
use ssdwall_output::{Folder, REPORT_FILE};

use crate::Chart;

enum Block {
    Html(Html),
    Charts(Vec<Chart>),
    Folded(String, Page),
}

/// A report.
pub struct Page {
    title: String,
    blocks: Vec<Block>,
}

impl Page {
    /// A page with only its title.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    fn add(&mut self, content: Html) -> &mut Self {
        self.blocks.push(Block::Html(content));
        self
    }

    /// The result in a sentence or two, set large.
    pub fn finding(&mut self, text: impl Display) -> &mut Self {
        self.add(html! { p.finding { (text) } })
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Display) -> &mut Self {
        self.add(html! { h2 { (text) } })
    }

    /// Starts a part of a section.
    pub fn subheading(&mut self, text: impl Display) -> &mut Self {
        self.add(html! { h3 { (text) } })
    }

    /// A paragraph.
    pub fn text(&mut self, text: impl Display) -> &mut Self {
        self.add(html! { p { (text) } })
    }

    /// A paragraph that the reader must not miss.
    pub fn caution(&mut self, text: impl Display) -> &mut Self {
        self.add(html! { p.caution { (text) } })
    }

    /// A bulleted list.
    pub fn list(&mut self, items: impl IntoIterator<Item = impl Display>) -> &mut Self {
        self.add(html! { ul { @for item in items { li { (item) } } } })
    }

    /// Names with their values.
    pub fn facts(
        &mut self,
        facts: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> &mut Self {
        self.add(html! { dl { @for (name, value) in facts { dt { (name) } dd { (value) } } } })
    }

    /// A table.
    pub fn table(
        &mut self,
        header: impl IntoIterator<Item = impl Display>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
    ) -> &mut Self {
        self.add(html! {
            .table { table {
                thead { tr { @for name in header { th { (name) } } } }
                tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
            } }
        })
    }

    /// Charts, two to a row unless they are wide.
    pub fn charts(&mut self, charts: impl IntoIterator<Item = Chart>) -> &mut Self {
        (self.blocks).push(Block::Charts(charts.into_iter().collect()));
        self
    }

    /// Detail that stays hidden under `summary` until the reader asks for it.
    pub fn folded(&mut self, summary: impl Display, fill: impl FnOnce(&mut Self)) -> &mut Self {
        let mut detail = Self::new("");
        fill(&mut detail);
        self.blocks.push(Block::Folded(summary.to_string(), detail));
        self
    }

    /// Writes the page, with each chart again as a figure, and returns its path.
    pub fn write(&self, out: &Folder) -> Result<PathBuf> {
        out.remove_figures()?;
        let mut figures = 0;
        let body = self.body(&mut |chart| {
            let svg = chart.svg()?;
            figures += 1;
            out.write_figure(figures, &chart.title, &svg)?;
            Ok(svg)
        })?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (Html::from_already_escaped_const(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.title) }
                    (body)
                    footer { "Made by ssdwall " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        let text = page.into_string();
        out.write(REPORT_FILE, |file| Ok(file.write_all(text.as_bytes())?))?;
        Ok(out.path(REPORT_FILE))
    }

    fn body(&self, draw: &mut dyn FnMut(&Chart) -> Result<String>) -> Result<Html> {
        Ok(html! {
            @for block in &self.blocks {
                @match block {
                    Block::Html(content) => (content),
                    Block::Folded(summary, detail) => details {
                        summary { (summary) }
                        (detail.body(draw)?)
                    },
                    Block::Charts(charts) => .charts {
                        @for chart in charts {
                            figure.wide[chart.is_wide] role="img" aria-label=(chart.title) {
                                (Html::from_already_escaped(draw(chart)?))
                            }
                        }
                    },
                }
            }
        })
    }
}
