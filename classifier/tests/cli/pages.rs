//! Snapshots of the pages and of what a terminal shows. Review a change with `cargo insta review`.

use itertools::Itertools;

use crate::simulated::{DRIVE, iostat_log};
use crate::support::Lab;

/// The text of a page after `start`, with a line for each block or row, and without its charts.
fn text_of(page: &str, start: &str) -> String {
    let parts = page[page.find(start).unwrap()..].split("<svg");
    let page: String = parts
        .filter_map(|part| part.rsplit("</svg>").next())
        .collect();
    let text =
        page.split('<')
            .filter_map(|part| part.split_once('>'))
            .map(|(tag, text)| match tag {
                "td" | "th" | "dd" => format!(" | {text}"),
                _ if tag.starts_with('/') => text.to_owned(),
                _ => format!(
                    "\n{}{text}",
                    tag.split_once("aria-label=").unzip().1.unwrap_or_default()
                ),
            });
    text.collect::<String>()
        .lines()
        .filter(|line| !line.is_empty())
        .join("\n")
}

/// A fit's last digits depend on the processor's vector instructions.
fn without_figures(text: &str) -> String {
    let masked = text
        .chars()
        .map(|c| if c.is_ascii_digit() { '#' } else { c });
    masked.dedup_by(|&a, &b| a == '#' && b == '#').collect()
}

fn stdout(lab: &Lab, arguments: &str) -> String {
    String::from_utf8(lab.run(arguments).success().get_output().stdout.clone()).unwrap()
}

#[test]
fn training() {
    let lab = Lab::new();
    lab.dataset("data", "Acme 1", &DRIVE.quick());
    let summary = stdout(&lab, "train data --out out").replace(char::is_numeric, "#");
    insta::assert_snapshot!("training_summary", summary);
    let page = text_of(&lab.read("out/report.html"), "<h2>How often");
    insta::assert_snapshot!("training_page", without_figures(&page));
}

#[test]
fn a_log() {
    let lab = Lab::trained(&DRIVE.quick());
    let samples = [(0.0, 0.0), (0.5, 4.0), (1.0, 64.0), (1.0, 64.0), (0.3, 2.4)];
    let mut samples = samples.map(|(share, queue)| DRIVE.at(100, 4096, share, queue));
    samples[0].await_ms = 0.0;
    lab.write("a.log", iostat_log("6.1", &samples));
    let table = stdout(&lab, "predict --model out a.log --format table --out page");
    insta::assert_snapshot!("log_table", table);
    insta::assert_snapshot!("log_page", text_of(&lab.read("page/report.html"), "<h1>"));
}
