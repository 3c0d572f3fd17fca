//! A page, built from the top down.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ssdwall_table::write_atomically;

use crate::Chart;

/// The name of the page in an output folder.
pub const REPORT_FILE: &str = "report.html";
const FIGURES: &str = "figures";

enum Block {
    Markup(Markup),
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

    fn add(&mut self, markup: Markup) -> &mut Self {
        self.blocks.push(Block::Markup(markup));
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

    /// Writes [`REPORT_FILE`] to `dir`, with each chart again under `figures/`, and returns its path.
    pub fn write(&self, dir: &Path) -> Result<PathBuf> {
        let mut figures = Figures::new(dir);
        let body = self.body(&mut figures)?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.title) }
                    (body)
                    footer { "Made by ssdwall " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        let path = dir.join(REPORT_FILE);
        write_atomically(&path, |out| Ok(out.write_all(page.0.as_bytes())?))?;
        Ok(path)
    }

    fn body(&self, figures: &mut Figures) -> Result<Markup> {
        Ok(html! {
            @for block in &self.blocks {
                @match block {
                    Block::Markup(markup) => (markup),
                    Block::Folded(summary, detail) => details {
                        summary { (summary) }
                        (detail.body(figures)?)
                    },
                    Block::Charts(charts) => .charts {
                        @for chart in charts {
                            figure.wide[chart.is_wide] role="img" aria-label=(chart.title) {
                                (PreEscaped(figures.add(chart)?))
                            }
                        }
                    },
                }
            }
        })
    }
}

/// Renames the page in `dir` to `name`, so that another can take its place. A page that already has
/// that name stays: the one in `dir` has come after it.
pub fn set_aside(dir: &Path, name: &str) -> Result<()> {
    let (page, kept) = (dir.join(REPORT_FILE), dir.join(name));
    if page.exists() && !kept.exists() {
        std::fs::rename(&page, &kept)
            .with_context(|| format!("cannot write {}", kept.display()))?;
        eprintln!(
            "The earlier report in this folder is now {}",
            kept.display()
        );
    }
    Ok(())
}

/// Clears away the figures of an earlier page in `page_dir`, which would pass for a later one's.
pub fn remove_figures(page_dir: &Path) {
    for entry in std::fs::read_dir(page_dir.join(FIGURES))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("figure-") && name.ends_with(".svg") {
            // A folder that cannot be changed fails, with its cause, at the first new file.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// The folder of a page's charts, which are numbered in the page's order.
struct Figures {
    dir: PathBuf,
    count: usize,
}

impl Figures {
    fn new(page_dir: &Path) -> Self {
        remove_figures(page_dir);
        Self {
            dir: page_dir.join(FIGURES),
            count: 0,
        }
    }

    /// Saves `chart`, and returns its SVG.
    fn add(&mut self, chart: &Chart) -> Result<String> {
        self.count += 1;
        let words = chart.title.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let slug = words.join("-").to_lowercase();
        let path = (self.dir).join(format!("figure-{:02}-{slug:.60}.svg", self.count));
        let svg = chart.svg()?;
        write_atomically(&path, |out| Ok(out.write_all(svg.as_bytes())?))?;
        Ok(svg)
    }
}
