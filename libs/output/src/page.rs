//! The files of a page.

use std::fs;
use std::path::Path;

/// The page. A claim on it covers its figures.
pub const REPORT_FILE: &str = "report.html";
pub(crate) const FIGURES: &str = "figures";

/// The files in `dir` that are named as a page's figures are.
pub(crate) fn figures_in(dir: &Path) -> Vec<String> {
    let is_figure = |name: &String| match name.splitn(3, '-').collect::<Vec<_>>()[..] {
        ["figure", number, title] => {
            number.len() >= 2 && number.parse::<usize>().is_ok() && title.ends_with(".svg")
        }
        _ => false,
    };
    let entries = fs::read_dir(dir.join(FIGURES))
        .into_iter()
        .flatten()
        .flatten();
    let names = entries.flat_map(|entry| entry.file_name().into_string());
    let mut figures: Vec<_> = names
        .filter(is_figure)
        .map(|name| format!("{FIGURES}/{name}"))
        .collect();
    figures.sort();
    figures
}
