//! Saved results of Prometheus's queries, and what is shown of a URL. `tests/tests/lab` asks a real server.

use std::time::Duration;

use std::path::Path;

use serde_json::{Value, json};
use ssdwall_history::{Input, QueryOptions, shown};

use crate::support::{self, bandwidths, breaks, devices, readings};

const START: f64 = 1_746_439_200.0;
/// What each read adds to the counters: it moves 4 KiB, and takes 2 ms.
const PER_READ: [(&str, f64); 6] = [
    ("reads_completed", 1.0),
    ("read_bytes", 4096.0),
    ("read_time_seconds", 0.002),
    ("writes_completed", 0.0),
    ("written_bytes", 0.0),
    ("write_time_seconds", 0.0),
];

/// One disk's series, from its count of reads at each time. Time is counted in 32 bits of milliseconds.
fn disk(instance: &str, device: &str, reads: &[(f64, f64)]) -> Vec<Value> {
    let series = |(name, amount): (&str, f64)| {
        let modulus = if name.contains("time") {
            4_294_967.296
        } else {
            f64::INFINITY
        };
        let point = |(time, reads): &(f64, f64)| {
            json!([START + time, (reads * amount % modulus).to_string()])
        };
        json!({
            "metric": {"__name__": format!("node_disk_{name}_total"), "instance": instance, "device": device},
            "values": reads.iter().map(point).collect::<Vec<_>>(),
        })
    };
    PER_READ.map(series).to_vec()
}

fn saved(series: &[Value]) -> String {
    json!({"status": "success", "data": {"resultType": "matrix", "result": series}}).to_string()
}

/// A thousand reads a second, scraped at these minutes.
fn steady(minutes: &[f64], first_count: f64) -> Vec<(f64, f64)> {
    let scrape = |minute: &f64| (60.0 * minute, first_count + 60_000.0 * minute);
    minutes.iter().map(scrape).collect()
}

#[test]
fn counters_become_rates_however_they_were_saved() {
    let series = disk("db1:9100", "sda", &steady(&[0.0, 1.0, 2.0], 0.0));
    let one_by_one: String = series.chunks(1).map(saved).collect();
    for text in [saved(&series), one_by_one, json!(series).to_string()] {
        let all = readings(text).unwrap();
        assert_eq!(
            (devices(&all), bandwidths(&all)),
            (vec!["sda"; 2], vec![4_096_000.0; 2])
        );
        assert_eq!(
            (&*all[0].time, all[0].activity.queue()),
            ("2025-05-05T10:01:00Z", 2.0)
        );
    }
}

#[test]
fn a_wrapped_time_is_followed_and_a_reset_is_a_break() {
    let mut reads = steady(&[0.0, 1.0, 2.0], 2_147_400_000.0);
    reads.extend(steady(&[3.0, 4.0], -170_000.0));
    let all = readings(saved(&disk("db1", "sda", &reads))).unwrap();
    assert_eq!(breaks(&all), [true, false, true]);
    assert!(
        all.iter()
            .all(|reading| (reading.activity.queue() - 2.0).abs() < 1e-6)
    );
}

#[test]
fn a_missed_scrape_is_bridged_and_an_outage_is_a_break() {
    let reads = steady(&[0.0, 1.0, 2.0, 4.0, 5.0, 60.0, 61.0], 0.0);
    let all = readings(saved(&disk("db1", "sda", &reads))).unwrap();
    assert_eq!(bandwidths(&all), [4_096_000.0; 5]);
    assert_eq!(breaks(&all), [true, false, false, false, true]);
}

#[test]
fn a_step_that_may_be_shorter_than_the_scrapes_is_asked_about() {
    let step = |index: u32| (15.0 * f64::from(index), 60_000.0 * f64::from(index / 4));
    let reads: Vec<_> = (1..60).map(step).collect();
    let saved = saved(&disk("db1", "sda", &reads));
    let refusal = readings(&saved).unwrap_err();
    assert!(
        refusal.contains("--step 60s") && refusal.contains("--step 15s"),
        "{refusal}"
    );

    let (_, file) = crate::support::open(saved).unwrap();
    let with_step = |seconds| {
        let options = QueryOptions {
            step: Some(Duration::from_secs(seconds)),
            ..QueryOptions::default()
        };
        let Ok(Input::History(history)) = ssdwall_history::open(file.path(), &options) else {
            panic!("it is a history");
        };
        bandwidths(&crate::support::read(history).unwrap())
    };
    assert_eq!(with_step(60), [4_096_000.0; 14]);
    assert_eq!(
        with_step(15)[2..7],
        [16_384_000.0, 0.0, 0.0, 0.0, 16_384_000.0]
    );
}

#[test]
fn hosts_keep_their_ports_only_where_it_takes_that() {
    let disks = ["db1:9100", "db2:9100", "db2:9101"]
        .map(|instance| disk(instance, "sda", &steady(&[0.0, 1.0], 0.0)));
    let all = readings(saved(&disks.concat())).unwrap();
    assert_eq!(devices(&all), ["db1:sda", "db2:9100:sda", "db2:9101:sda"]);
}

#[test]
fn a_multipath_disk_is_the_sum_of_its_paths() {
    let paths = ["nvme0c0n1", "nvme0c1n1"].map(|path| disk("db1", path, &steady(&[0.0, 1.0], 0.0)));
    let all = readings(saved(&paths.concat())).unwrap();
    assert_eq!(
        (devices(&all), bandwidths(&all)),
        (vec!["nvme0n1"], vec![8_192_000.0])
    );
}

#[test]
fn any_other_query_gives_its_own_series() {
    let series = |text: &str| match support::open(text).unwrap().0 {
        Input::Queried(results) => results.into_series(),
        _ => panic!("not taken for a query's results"),
    };
    let [sda, sdb] = series(include_str!("cases/prom.json")).try_into().unwrap();
    assert_eq!(
        (&*sda.label, sda.points[5]),
        ("sda", (START + 300.0, 6000.0))
    );
    assert_eq!((&*sdb.label, sdb.points[0]), ("sdb", (START, 50.0)));
    let counter = saved(&disk("db1", "sda", &steady(&[0.0, 1.0], 0.0))[1..2]);
    assert_eq!(series(&counter)[0].points, [(START + 60.0, 4_096_000.0)]);
}

#[test]
fn a_saved_error_or_an_empty_result_is_told() {
    let failed =
        r#"{"status":"error","errorType":"bad_data","error":"exceeded maximum resolution"}"#;
    assert!(
        readings(failed)
            .unwrap_err()
            .ends_with("Prometheus says: exceeded maximum resolution")
    );
    assert!(
        readings(saved(&[]))
            .unwrap_err()
            .contains("no series over time")
    );
}

#[test]
fn nothing_that_is_shown_of_a_url_holds_a_secret() {
    assert_eq!(
        shown(Path::new("https://me:s3cret@127.0.0.1:1/a")),
        "https://127.0.0.1:1/a"
    );
    for url in [
        "http://me:s3/cret@127.0.0.1:1",
        "http://127.0.0.1:1/graph?token=s3cret",
        "http://127.0.0.1:1/?a=b@s3cret",
    ] {
        let refusal = ssdwall_history::open(Path::new(url), &QueryOptions::default())
            .err()
            .unwrap();
        let said = format!("{refusal:#} {}", shown(Path::new(url)));
        assert!(!said.contains("s3") && !said.contains("cret"), "{said}");
    }
}
