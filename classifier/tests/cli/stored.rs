//! What earlier releases stored. `format-1` is a real sweep of the model drive: never write it anew.

use std::fs;
use std::path::Path;

use ssdwall_dataset::Dataset;

use crate::support::{Bench, Row, number, printed, rows};

pub(crate) const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/format-1");

fn copied() -> Bench {
    let bench = Bench::new();
    for file in fs::read_dir(FORMAT_1).unwrap().flatten() {
        let name = format!("old/{}", file.file_name().display());
        bench.write(&name, fs::read(file.path()).unwrap());
    }
    bench
}

#[test]
fn a_dataset_of_format_1_opens_whole() {
    let bench = copied();
    let dataset = Dataset::read(Path::new(FORMAT_1)).unwrap();
    dataset.write(&bench.path("new")).unwrap();
    for name in ["manifest.json", "points.csv", "samples.csv"] {
        let [old, new] = ["old", "new"].map(|dir| bench.read(&format!("{dir}/{name}")));
        assert_eq!(old, new, "{name}");
    }
}

#[test]
fn a_model_of_format_1_gives_the_verdicts_that_it_gave() {
    let bench = copied();
    let answer = |row: &Row| {
        let figures = ["probability", "headroom_percent"].map(|name| number(row, name));
        (row["verdict"].clone(), figures)
    };
    let then = rows(&bench.read("old/verdicts.csv"));
    let now = printed(bench.run("predict --model old old"));
    assert_eq!(
        Vec::from_iter(then.iter().map(answer)),
        Vec::from_iter(now.iter().map(answer))
    );
}

#[test]
fn the_report_shows_the_stored_walls_that_the_labels_rest_on() {
    let bench = copied();
    let mut walls: Vec<ssdwall_dataset::Wall> =
        ssdwall_table::read(&bench.path("old/walls.csv")).unwrap();
    walls[1].wall_bytes_per_s = Some(197e6);
    ssdwall_table::write::<ssdwall_dataset::Wall>(&bench.path("old/walls.csv"), walls).unwrap();
    bench.run("train old").success();
    let page = bench.read("old/report.html");
    assert!(page.contains("197 MB/s") && !page.contains("199 MB/s"));
}
