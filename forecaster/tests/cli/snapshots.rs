//! The words and tables of each summary and page. Review a change with `cargo insta review`.
//!
//! The baselines stand in for the learned models, whose last digits differ between processors.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::{Lab, bursty};

const WALL: &str = "--walls . --value-unit MB/s --request-size 64k --read-percent 100";

fn lab() -> Lab {
    let lab = Lab::with("load.csv", bursty(0..300));
    lab.write("other.csv", bursty(7..200));
    lab.write(
        "walls.csv",
        "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s\n\
        d,random,100,65536,reached,5e8\n",
    );
    lab
}

/// A page's text, a line for each paragraph or row, without its styles and drawings.
pub(crate) fn words(page: &str) -> String {
    let mut page = page.split_once("</style>").unwrap().1.to_owned();
    while let Some((start, end)) = page.find("<svg").zip(page.find("</svg>")) {
        page.replace_range(start..end + "</svg>".len(), "[chart]");
    }
    for block in ["</p>", "</tr>", "</li>", "</dd>", "</h1>", "</h2>", "</h3>"] {
        page = page.replace(block, "\n");
    }
    let text = |line: &str| {
        let parts = line
            .split('<')
            .map(|part| part.split_once('>').map_or(part, |(_, text)| text));
        parts.filter(|text| !text.is_empty()).join(" | ")
    };
    page.lines()
        .map(text)
        .filter(|line| !line.is_empty())
        .join("\n")
}

#[test]
fn an_evaluation() {
    let lab = lab();
    assert_snapshot!(
        "evaluation_summary",
        lab.run(&format!(
            "evaluate load.csv --models seasonal --folds 2 {WALL}"
        ))
    );
    assert_snapshot!("evaluation_page", words(&lab.read("forecast/report.html")));
}

#[test]
fn an_evaluation_of_several_series() {
    let lab = lab();
    assert_snapshot!(
        "fleet_summary",
        lab.run("evaluate load.csv other.csv --models naive")
    );
    let page = words(&lab.read("forecast/report.html"));
    assert_snapshot!("fleet_page", page.split_once("Details").unwrap().0);
}

#[test]
fn a_prediction() {
    let lab = lab();
    let trained = lab.run("train load.csv --model seasonal --horizon 20");
    let (_, verdict) = lab.outputs(&format!("predict --model forecast --out o {WALL}"));
    assert_snapshot!("prediction_summary", trained + &verdict);
    assert_snapshot!("prediction_page", words(&lab.read("o/report.html")));
}
