//! Published traces and series, found through `SSDWALL_DATA`.

use itertools::Itertools;

use crate::{Lab, number, rows};

/// A lab in which `data` leads to the published files.
fn lab() -> Lab {
    let lab = Lab::new();
    let data =
        std::env::var_os("SSDWALL_DATA").expect("SSDWALL_DATA names the folder of published data");
    std::os::unix::fs::symlink(data, lab.path("data")).unwrap();
    lab
}

fn values(lab: &Lab, arguments: &str) -> Vec<String> {
    rows(&lab.run(&format!("series data/{arguments}")))
        .into_iter()
        .map(|row| row["value"].clone())
        .collect()
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn traces_give_their_known_series() {
    let lab = lab();
    let websearch = values(&lab, "traces/websearch1-first-60s.asu0-per-second.csv");
    assert_eq!(
        values(&lab, "traces/websearch1-first-60s.spc --unit 0"),
        websearch
    );
    assert_eq!(
        values(
            &lab,
            "traces/websearch1-first-60s.disksim --unit 0 --time-unit ns"
        ),
        websearch
    );
    assert_eq!(
        values(&lab, "traces/financial1-asu9.spc.gz --interval 10s"),
        values(&lab, "series/financial1-asu9-10s.csv")
    );
    assert_eq!(values(&lab, "traces/fio_bw.1.log").len(), 300);
    let issued = values(&lab, "traces/hadoop.blkparse.gz --action D --interval 10us");
    assert_eq!(
        issued
            .iter()
            .map(|value| value.parse::<u64>().unwrap())
            .sum::<u64>(),
        16_711_680
    );
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn untidy_monitoring_exports_are_read() {
    let lab = lab();
    let gaps = |values: Vec<String>| {
        (
            values.len(),
            values.iter().filter(|value| value.is_empty()).count(),
        )
    };
    assert_eq!(
        gaps(values(&lab, "traces/ec2_disk_write_bytes_1ef3de.csv")),
        (4_730, 11)
    );
    assert_eq!(
        gaps(values(
            &lab,
            "traces/daily_writes.csv --value-column sum(wb)"
        )),
        (287, 4)
    );
    let bitbrains = "series data/traces/bitbrains-220-first-week.csv --value-column disk_write_throughput_[KB/s]";
    assert!(
        lab.run(bitbrains)
            .starts_with("time,value\n1375308176,197.4\n1375308476,")
    );
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn the_papers_recipe_runs_on_the_first_minute_and_claims_no_more() {
    let printed = lab().run("paper data/traces/websearch1-first-60s.spc");
    for part in ["2108211.2  1711868.02", "304,895", "cannot be compared"] {
        assert!(printed.contains(part), "{printed}");
    }
}

#[test]
#[ignore = "needs SSDWALL_DATA"]
fn the_defaults_keep_their_accuracy_on_twelve_real_series() {
    let lab = lab();
    let files = std::fs::read_dir(lab.path("data/series"))
        .unwrap()
        .map(|entry| format!("data/series/{}", entry.unwrap().file_name().display()))
        .join(" ");
    let printed = lab.run(&format!("evaluate {files} --models auto,lstm,arima"));
    assert!(printed.contains("All 12 series"));
    let metrics = rows(&lab.read("forecast/metrics.csv"));
    let column = |model: &str, name: &str| {
        metrics
            .iter()
            .filter(|row| row["model"] == model)
            .map(|row| number(row, name))
            .collect_vec()
    };
    let ratios = |model, name| {
        column(model, name)
            .into_iter()
            .zip(column("naive", name))
            .map(|(own, naive)| own / naive)
    };
    for (model, name, bound) in [
        ("auto", "mae", 0.62),
        ("auto", "rmse", 0.75),
        ("lstm", "mae", 0.8),
        ("arima", "mae", 1.086),
        ("arima", "rmse", 0.889),
    ] {
        let mean = ratios(model, name).product::<f64>().powf(1.0 / 12.0);
        assert!(mean <= bound, "{model} {name}: {mean}");
    }
    assert!(ratios("auto", "mae").all(|ratio| ratio <= 1.15));
    assert!((0.86..=0.94).contains(&(column("auto", "coverage").iter().sum::<f64>() / 12.0)));
}
