//! `train`.

use itertools::Itertools;
use ssdwall_dataset::Labeled;

use crate::simulated::{DRIVE, FormulaDrive};
use crate::support::{Lab, column, number, rows, says};

const OUTPUTS: [&str; 4] = ["metrics.csv", "scores.csv", "model.json", "report.html"];

fn outputs(lab: &Lab, dir: &str) -> [String; 4] {
    OUTPUTS.map(|name| lab.read(&format!("{dir}/{name}")))
}

#[test]
fn the_model_beats_util_and_any_one_queue_threshold() {
    let lab = Lab::trained(&DRIVE.quick());
    let error = |model| lab.metric("all", model, "error");
    assert!(error("best") < 0.03);
    for rival in ["util", "queue", "queue10"] {
        assert!(error(rival) > 4.0 * error("best"), "{rival}");
    }
    assert_eq!(lab.metric("open_loop", "best", "over"), 0.0);
}

#[test]
fn every_metric_can_be_recomputed_from_the_scores() {
    let lab = Lab::trained(&DRIVE.quick());
    let (metrics, scores) = (
        rows(&lab.read("out/metrics.csv")),
        rows(&lab.read("out/scores.csv")),
    );
    assert_eq!(
        column(&metrics, "io_type")
            .into_iter()
            .dedup()
            .collect_vec(),
        ["all", "read", "write", "mixed", "open_loop"]
    );
    for metric in &metrics {
        let own = scores
            .iter()
            .filter(|row| row["io_type"] == metric["io_type"] && row["model"] == metric["model"]);
        let values = |name| own.clone().map(|row| number(row, name)).collect_vec();
        let (truth, called) = (values("saturated"), values("called"));
        let recomputed = [
            (
                "auc",
                smartcore::metrics::roc_auc_score(&truth, &values("score")),
            ),
            ("under", 1.0 - smartcore::metrics::recall(&truth, &called)),
            ("samples", truth.len() as f64),
        ];
        for (name, value) in recomputed {
            assert!(
                (number(metric, name) - value).abs() < 1e-6,
                "{name} {value}: {metric:?}"
            );
        }
    }
}

#[test]
fn each_kind_of_fold_keeps_together_what_it_says() {
    let (lab, samples) = (Lab::new(), DRIVE.sweep(&[100], &[]));
    lab.table("a.csv", &samples);
    let folds = |kind: &str| {
        lab.run(&format!("train a.csv --out out --folds {kind}"))
            .success();
        let scores = rows(&lab.read("out/scores.csv"));
        samples
            .iter()
            .zip(column(&scores, "fold"))
            .map(|(sample, fold)| (sample, fold.to_owned()))
            .collect_vec()
    };
    let pairs = |kind| {
        folds(kind)
            .iter()
            .map(|(sample, fold)| (&sample.point, fold))
            .unique()
            .count()
    };
    assert_eq!(pairs("point"), 30);
    assert!(pairs("shuffled") > 90);
    assert_eq!(
        folds("block-size")
            .iter()
            .map(|(sample, fold)| (sample.workload, fold))
            .unique()
            .count(),
        3
    );
    says(
        lab.run("train a.csv --out out --folds drive").code(1),
        "at least two drives",
    );
}

#[test]
fn labels_that_mean_nothing_are_not_learned_through_a_leak() {
    let mut samples = DRIVE.quick();
    let mut rng = fastrand::Rng::with_seed(1);
    for point in samples.chunks_mut(4) {
        let label = rng.bool();
        point
            .iter_mut()
            .for_each(|sample| sample.saturated = Some(label));
    }
    let lab = Lab::trained(&samples);
    for model in ["best", "lasso", "svm"] {
        assert!(lab.metric("all", model, "auc") < 0.62, "{model}");
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_at_any_thread_count() {
    let lab = Lab::new();
    lab.table("a.csv", &DRIVE.quick());
    let run = |threads: &str, seed: u32| {
        lab.command(&format!("train a.csv --out out --seed {seed}"))
            .env("RAYON_NUM_THREADS", threads)
            .assert()
            .success();
        outputs(&lab, "out")
    };
    let alone = run("1", 7);
    assert!(alone == run("5", 7));
    assert!(alone[1] != run("1", 8)[1]);
}

#[test]
fn no_model_rests_on_util() {
    let mut samples = DRIVE.quick();
    let before = Lab::trained(&samples).read("out/model.json");
    samples.iter_mut().for_each(|sample| {
        sample.statistics.util_percent = 140.0 * f64::from(sample.saturated == Some(true))
    });
    assert!(Lab::trained(&samples).read("out/model.json") == before);
}

#[test]
fn a_table_with_only_the_documented_columns_from_a_spreadsheet_gives_the_same_results() {
    let lab = Lab::new();
    lab.table("a.csv", &DRIVE.quick());
    let text = lab.read("a.csv");
    let documented = text
        .lines()
        .map(|line| line.rsplit_once(',').unwrap().0)
        .join("\r\n");
    lab.write(
        "b.csv",
        format!(
            "\u{feff}My sweep\r\n{}",
            documented.replace(',', ";").replace('.', ",")
        ),
    );
    lab.run("train a.csv --out a").success();
    lab.run("train b.csv --out b").success();
    assert!(outputs(&lab, "a") == outputs(&lab, "b"));
}

#[test]
fn two_drives_of_one_name_and_model_are_kept_apart() {
    let lab = Lab::new();
    lab.dataset("rack/a", "Acme 1", &DRIVE.quick());
    lab.dataset(
        "rack/b",
        "Acme 1",
        &FormulaDrive {
            slots: 4.0,
            ..DRIVE
        }
        .quick(),
    );
    lab.run("train rack --out out").success();
    assert!(lab.metric("all", "best", "error") < 0.03);
    lab.run("train rack/a rack/b rack/a/labeled.csv --out out --folds drive")
        .success();
    let scores = rows(&lab.read("out/scores.csv"));
    let folds = scores
        .iter()
        .map(|row| (row["drive"].as_str(), &row["fold"]))
        .unique();
    assert_eq!(
        folds.map(|(drive, _)| drive).collect_vec(),
        ["simulated (a)", "simulated (b)"]
    );
}

#[test]
fn one_class_or_too_little_data_gives_the_walls_and_costs_no_earlier_model() {
    let (lab, samples) = (Lab::trained(&DRIVE.quick()), DRIVE.quick());
    let before = outputs(&lab, "out");
    let light = samples
        .iter()
        .filter(|sample| sample.saturated == Some(false))
        .cloned()
        .collect_vec();
    for (samples, cause) in [
        (&light[..], "only one class"),
        (&[], "no sample has a label"),
        (&samples[..36], "too little data"),
    ] {
        lab.table("few.csv", samples);
        says(lab.run("train few.csv --out out").code(1), cause);
        says(lab.run("train few.csv").code(1), cause);
    }
    assert_eq!(outputs(&lab, "out"), before);
    assert!(!lab.path("model/model.json").exists());
    assert!(lab.read("model/report.html").contains("random read 4 KiB"));
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    let (lab, mut samples) = (Lab::new(), DRIVE.quick());
    samples[5].statistics.queue_size = -1.0;
    lab.table("a.csv", &samples);
    says(
        lab.run("train a.csv --out out").code(1),
        "a.csv: point 1 at 2 s: queue_size cannot be -1",
    );
    lab.write("b.csv", lab.read("a.csv").replace("await_ms", "wait"));
    says(
        lab.run("train b.csv --out out").code(1),
        "no column `await_ms`",
    );
    lab.table("c.csv", &DRIVE.quick());
    lab.write("c.csv", lab.read("c.csv").replace("saturated", "label"));
    says(
        lab.run("train c.csv --out out").code(1),
        "column `saturated`",
    );
    lab.write("empty/note", "");
    says(lab.run("train empty --out out").code(1), "holds no dataset");
    std::fs::File::create(lab.path("huge.csv"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    says(
        lab.run("train huge.csv --out out").code(1),
        "limit of 2 GiB",
    );
}

#[test]
fn a_drive_name_stays_text_in_the_page_and_the_tables() {
    let named = |sample| Labeled {
        drive: "=<script>".into(),
        ..sample
    };
    let lab = Lab::trained(
        &DRIVE
            .sweep(&[100], &[])
            .into_iter()
            .map(named)
            .collect_vec(),
    );
    assert!(!lab.read("out/report.html").contains("<script>"));
    assert_eq!(rows(&lab.read("out/scores.csv"))[0]["drive"], "'=<script>");
}

#[test]
fn odd_but_valid_statistics_never_stop_training() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut samples = DRIVE.sweep(&[100, 0], &[]);
        for Labeled {
            statistics: s,
            workload,
            ..
        } in &mut samples
        {
            let fields = [
                &mut s.iops,
                &mut s.bytes_per_s,
                &mut s.request_bytes,
                &mut s.queue_size,
                &mut s.await_ms,
            ];
            for (index, field) in (0..).zip(fields) {
                *field = if index == seed {
                    0.0
                } else {
                    rng.choice(
                        [0.0, 1e-9, 1e15]
                            .into_iter()
                            .chain([*field; 9])
                            .collect_vec(),
                    )
                    .unwrap()
                };
            }
            workload.block_bytes *= u64::from(seed != 11);
        }
        let lab = Lab::trained(&samples);
        assert!(lab.metric("all", "best", "auc").is_finite());
        lab.run("predict --model out/model.json data").success();
    }
}

#[test]
fn a_dataset_takes_only_a_model_of_its_own_samples() {
    let lab = Lab::new();
    lab.dataset("a", "Acme 1", &DRIVE.sweep(&[100], &[]));
    lab.dataset("b", "Acme 2", &DRIVE.sweep(&[100], &[]));
    says(lab.run("train a --out b").code(1), "holds another dataset");
    lab.run("train b/labeled.csv --out b").success();
}

#[test]
fn a_forecasters_model_is_not_replaced() {
    let lab = Lab::new();
    lab.table("samples.csv", &DRIVE.quick());
    lab.write("model.json", r#"{"format_version": 1, "forecasters": []}"#);
    says(
        lab.run("train samples.csv --out .").code(1),
        "choose another --out",
    );
    assert!(lab.read("model.json").contains("forecasters"));
}
