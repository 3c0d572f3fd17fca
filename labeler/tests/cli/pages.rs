//! Snapshots of the page and of the terminal's summary. Review a change with `cargo insta review`.

use itertools::Itertools;
use ssdwall_dataset::{Finding, Point};

use crate::Lab;
use crate::datasets::{curve, offered, point, save};

/// Reads with a wall, writes without one, open-loop points, and a point that failed a check.
fn sweep(wall: f64) -> impl Iterator<Item = Point> {
    let writes = [1, 2, 4, 8].map(|load| point(load, 2e7 * f64::from(load)));
    let writes = writes.into_iter().update(|p| p.workload.read_percent = 0);
    let cached = Point {
        findings: vec![Finding::BytesMissing],
        ..point(64, 9e9)
    };
    let others = [offered(0.5 * wall), offered(0.9 * wall), cached];
    let points = curve(wall).into_iter().chain(writes).chain(others);
    points.update(|point| {
        let load = if point.is_open_loop() { 5 } else { point.load };
        let mean_ms = f64::from(load) * 4096e3 / point.bytes_per_s;
        (point.latency_mean_ms, point.latency_p99_ms) = (Some(mean_ms), Some(3.0 * mean_ms));
    })
}

/// The page's body with an element or a table's row on each line, and only the title of each chart.
fn outline(lab: &Lab) -> String {
    let page = lab.output("report.html");
    let body = page
        .split("<body>")
        .nth(1)
        .unwrap()
        .split("<footer>")
        .next()
        .unwrap();
    let parts = body
        .split("<svg")
        .map(|part| part.rsplit("</svg>").next().unwrap());
    let tags = [
        "<h2", "<h3", "<p", "<dt", "<tr", "<figure", "<details", "<li",
    ];
    tags.iter().fold(parts.collect(), |text: String, tag| {
        text.replace(tag, &format!("\n{tag}"))
    })
}

#[test]
fn one_drive() {
    let lab = Lab::new();
    save(&lab, "d", sweep(4e8));
    insta::assert_snapshot!("one_drive_summary", lab.stdout(&["d"]));
    insta::assert_snapshot!("one_drive_page", outline(&lab));
}

#[test]
fn two_drives() {
    let lab = Lab::new();
    save(&lab, "old", sweep(4e8));
    save(&lab, "new", sweep(3e8));
    insta::assert_snapshot!("two_drives_summary", lab.stdout(&["old", "new"]));
    insta::assert_snapshot!("two_drives_page", outline(&lab));
}
