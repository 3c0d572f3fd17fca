//! Our side of `benchmarks/classifier.py`: times the nested SVM and the LASSO path on a dataset, and prints
//! the results as JSON, with the features, folds and grids that the other side must use.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use classifier::learn::{lasso, svm};
use classifier::model::features;
use classifier::train::corpus::Corpus;
use classifier::train::evaluate::Method;
use classifier::train::folds::Folds;

fn main() -> Result<()> {
    let inputs: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let drives = labeler::read_labelled(&inputs)?;
    let corpus = Corpus::new(&drives);
    let folded = corpus.folded(Folds::Point, 0)?;
    let paper = folded.examples(features::paper);

    let (calls, svm_seconds) = timed(|| folded.cross_validate(Method::Svm, 0));
    let (path, lasso_seconds) =
        timed(|| lasso::path(&paper.rows, paper.width, &paper.labels, &lasso::lambdas()));
    let results = serde_json::json!({
        "labels": paper.labels,
        "folds": folded.folds,
        "svm_rows": folded.examples(features::general).rows,
        "costs": svm::COSTS,
        "gammas": svm::GAMMAS,
        "svm_scores": calls.iter().map(|call| call.score).collect::<Vec<_>>(),
        "svm_seconds": svm_seconds,
        "lasso_rows": paper.rows,
        "lasso_path": path,
        "lasso_seconds": lasso_seconds,
    });
    println!("{results}");
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}
