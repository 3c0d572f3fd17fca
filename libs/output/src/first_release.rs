//! The ledger of a folder from ssdwall 0.1.0, which kept none.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::ledger::Results::{self, Forecast, Lab};
use crate::ledger::{Entry, checksum_of};
use crate::page::{REPORT_FILE, figures_in};

const PAGES: [&str; 3] = [REPORT_FILE, "model-report.html", "evaluation-report.html"];
/// Each other file, with what its first lines held.
const OPENINGS: [(&str, Results, &str); 16] = [
    ("manifest.json", Lab, "\"product_version\""),
    ("points.csv", Lab, ",load,jobs,offered_bytes_per_s,pass,"),
    ("samples.csv", Lab, "point,time_s,seconds,reads,"),
    ("left-out.csv", Lab, "file,reason\n"),
    ("walls.csv", Lab, ",wall_low_bytes_per_s,wall_high_"),
    ("labeled.csv", Lab, ",saturated,offered_bytes_per_s"),
    ("comparison.csv", Lab, ",reference_wall_bytes_per_s,"),
    ("metrics.csv", Lab, "io_type,model,folds,auc,over,"),
    ("scores.csv", Lab, "io_type,model,point,fold,score,"),
    ("model.json", Lab, "\"product_version\""),
    ("model.json", Forecast, "\"forecasters\""),
    ("metrics.csv", Forecast, "series,model,test_points,rmse,"),
    ("folds.csv", Forecast, "fold,series,model,test_points,"),
    ("forecasts.csv", Forecast, "series,model,time,actual,"),
    ("outlook.csv", Forecast, "series,model,time,forecast,"),
    ("tuning.csv", Forecast, "hidden,search,rmse,mae,mape"),
];

/// The files in `dir` that the release wrote. Its pages do not tell whose they are, so they count
/// among `results`.
pub(crate) fn entries(dir: &Path, results: Results) -> Vec<Entry> {
    let text_of = |name: &str, limit| {
        let (path, mut bytes) = (dir.join(name), Vec::new());
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        file.take(limit).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy_owned(bytes))
    };
    let is_signed = |page: &String| page.ends_with("Made by ssdwall 0.1.0</footer></body></html>");
    let page_of = |name| text_of(name, u64::MAX).filter(is_signed);
    let page = page_of(REPORT_FILE).unwrap_or_default();
    let is_on_page = |name: &String| {
        fs::read_to_string(dir.join(name)).is_ok_and(|svg| !svg.is_empty() && page.contains(&svg))
    };

    let pages = PAGES.into_iter().filter(|name| page_of(name).is_some());
    let figures = figures_in(dir).into_iter().filter(is_on_page);
    let drawn = pages
        .map(String::from)
        .chain(figures)
        .map(|name| (name, results));
    let opens_with = |name, opening| text_of(name, 300).is_some_and(|text| text.contains(opening));
    // People write tables like the lab's by hand, so those count only beside a page or a manifest.
    let has_lab_results = PAGES.into_iter().any(|name| page_of(name).is_some())
        || opens_with(OPENINGS[0].0, OPENINGS[0].2);
    let others = OPENINGS.into_iter().filter(|&(name, results, opening)| {
        (has_lab_results || results != Lab || !name.ends_with(".csv")) && opens_with(name, opening)
    });
    let others = others.map(|(name, results, _)| (name.to_owned(), results));
    let entry = |(file, results): (String, Results)| {
        let crc32 = checksum_of(&dir.join(&file))?;
        Some(Entry {
            file,
            results,
            crc32,
        })
    };
    drawn.chain(others).filter_map(entry).collect()
}
