//! What is on disk: datasets that are not whole, and walls that were found before.

use std::fs;

use itertools::Itertools;
use labeler::wall::Method;
use ssdwall_dataset::{Dataset, Point, Stop};

use crate::datasets::{curve, dataset, labeled, save};
use crate::{Lab, assert_has};

/// A sweep as ssdwall 0.1 stored it, with `gaps` in its manifest.
fn swept(gaps: &[&str]) -> Lab {
    let lab = Lab::new();
    let mut sweep = dataset(curve(4e8).into_iter().map(|point| Point {
        stop: Some(Stop::Tight),
        source: "raw/1.json".to_owned(),
        ..point
    }));
    sweep.manifest.gaps = gaps.iter().map(|&gap| gap.to_owned()).collect();
    sweep.write(&lab.path("d")).unwrap();
    sweep.manifest.write(&lab.path("d")).unwrap();
    lab
}

fn cut(lab: &Lab, file: &str, lines: usize) {
    let text = fs::read_to_string(lab.path(file)).unwrap();
    fs::write(lab.path(file), text.lines().dropping_back(lines).join("\n")).unwrap();
}

#[test]
fn a_table_that_was_cut_short_is_refused() {
    for file in ["points.csv", "samples.csv"] {
        let lab = swept(&[]);
        cut(&lab, &format!("d/{file}"), 1);
        assert_has(&lab.refusal(&["d"]), &format!("d: {file} was cut short"));
    }
    let (lab, mut imported) = (Lab::new(), dataset(curve(4e8)));
    imported.samples.clear();
    imported.write(&lab.path("d")).unwrap();
    cut(&lab, "d/points.csv", 2);
    assert_has(&lab.refusal(&["d"]), "it ends at point 4");
}

#[test]
fn a_killed_sweep_is_labelled_without_its_last_point() {
    let lab = swept(&["The sweep has not finished, so curves are missing or short."]);
    cut(&lab, "d/points.csv", 1);
    assert_has(&lab.stdout(&["d"]), "has not finished");
    assert_eq!(lab.labeled().len(), 5);
}

#[test]
fn samples_from_another_drive_are_refused() {
    for wall in [3.5e8, 4.5e8] {
        let lab = swept(&[]);
        save(&lab, "other", curve(wall));
        fs::copy(lab.path("other/samples.csv"), lab.path("d/samples.csv")).unwrap();
        assert_has(&lab.refusal(&["d"]), "samples.csv is from another drive");
    }
}

#[test]
fn stored_walls_and_labels_are_read_as_they_stand() {
    let lab = Lab::new();
    save(&lab, "out", curve(4e8));
    lab.run(&["out", "--method", "slope"]).success();
    let mut walls = lab.walls();
    assert_eq!(walls[0].method, Some(Method::Slope));
    walls[0].wall_bytes_per_s = Some(123.0);
    ssdwall_table::write::<ssdwall_dataset::Wall>(&lab.path("out/walls.csv"), &walls).unwrap();
    for input in ["out", "out/labeled.csv"] {
        let [drive] = &labeler::read_labelled(&[lab.path(input)]).unwrap()[..] else {
            panic!("not one drive");
        };
        assert_eq!(drive.walls().collect_vec(), walls);
        assert_eq!(drive.labeled().collect_vec(), lab.labeled());
        assert_eq!(
            (drive.method, drive.curves[0].levels.len()),
            (Some(Method::Slope), 6)
        );
    }
}

#[test]
fn walls_of_the_first_release_gain_what_the_dataset_tells() {
    let lab = labeled(curve(4e8));
    let text = "drive,pattern,read_percent,block_bytes,status\nssd,random,100,4096,not_reached";
    fs::write(lab.path("walls.csv"), text).unwrap();
    let drive = labeler::TestedDrive::with_walls(
        Dataset::read(&lab.path("d")).unwrap(),
        ssdwall_table::read(&lab.path("walls.csv")).unwrap(),
    );
    let wall = drive.walls().next().unwrap();
    assert_eq!((wall.method, wall.wall_bytes_per_s), (None, None));
    assert_eq!(
        (wall.at_least_bytes_per_s, wall.kernel_read_ratio),
        (Some(4e8), Some(1.0))
    );
}
