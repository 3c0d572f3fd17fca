//! What earlier releases stored. `format-1` is a real sweep of the model drive: never write it anew.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use ssdwall_dataset::Dataset;

use crate::support::{Lab, column, number, printed, rows};

pub(crate) const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/format-1");

fn copied() -> Lab {
    let lab = Lab::new();
    for file in fs::read_dir(FORMAT_1).unwrap().flatten() {
        let name = format!("old/{}", file.file_name().display());
        lab.write(&name, fs::read(file.path()).unwrap());
    }
    lab
}

#[test]
fn a_dataset_of_format_1_opens_whole() {
    let lab = copied();
    let dataset = Dataset::read(Path::new(FORMAT_1)).unwrap();
    dataset.write(&lab.path("new")).unwrap();
    let both = |name: &str| ["old", "new"].map(|dir| lab.read(&format!("{dir}/{name}")));
    let [old, new] = both("manifest.json");
    assert_eq!(old, new);
    // Later releases have more columns.
    for [old, new] in ["points.csv", "samples.csv"].map(both) {
        for (old, new) in rows(&old).iter().zip_eq(rows(&new)) {
            assert!(
                old.iter().all(|(name, cell)| new[name] == *cell),
                "{old:?} {new:?}"
            );
        }
    }
}

#[test]
fn a_model_of_format_1_gives_the_verdicts_that_it_gave() {
    let lab = copied();
    let then = rows(&lab.read("old/verdicts.csv"));
    let now = printed(lab.run("predict --model old old"));
    assert_eq!(column(&then, "verdict"), column(&now, "verdict"));
    for (then, now) in then.iter().zip(&now) {
        // Format 1 scored a sample against one estimate of the wall, and gave headroom against another.
        assert!((number(then, "probability") - number(now, "probability")).abs() < 0.05);
        let headroom = if then["saturated"] == "1" {
            0.0
        } else {
            number(then, "headroom_percent")
        };
        assert_eq!(number(now, "headroom_percent"), headroom);
    }
}

#[test]
fn the_report_shows_the_stored_walls_that_the_labels_rest_on() {
    let lab = copied();
    let mut walls: Vec<ssdwall_dataset::Wall> =
        ssdwall_table::read(&lab.path("old/walls.csv")).unwrap();
    walls[1].wall_bytes_per_s = Some(197e6);
    ssdwall_table::write::<ssdwall_dataset::Wall>(&lab.path("old/walls.csv"), walls).unwrap();
    lab.run("train old").success();
    let page = lab.read("old/report.html");
    assert!(page.contains("197 MB/s") && !page.contains("199 MB/s"));
}
