use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

/// `ios` requests of 4 KiB in 2 s, whose median is `ms` and whose 99th percentile is twice that.
fn direction(ios: u64, ms: f64) -> Value {
    let ns = ms * 1e6;
    json!({
        "io_bytes": ios * 4096, "io_kbytes": ios * 4, "iops": ios / 2, "total_ios": ios,
        "runtime": if ios > 0 { 2000 } else { 0 },
        "lat_ns": {"mean": ns},
        "clat_ns": {"mean": ns, "percentile":
            {"50.000000": ns, "99.000000": ns * 2.0, "99.900000": ns * 3.0}},
    })
}

fn job(ios: u64, ms: f64) -> Value {
    json!({
        "jobname": "j", "groupid": 0, "error": 0, "job options": {"bs": "4k"},
        "read": direction(ios, ms), "write": direction(0, 0.0), "usr_cpu": 5.0, "sys_cpu": 20.0,
    })
}

fn document(jobs: &[Value]) -> Value {
    json!({"fio version": "fio-3.33", "global options": {"bs": "8k", "rw": "read"}, "jobs": jobs})
}

fn group(document: &Value) -> Group {
    parse(&document.to_string()).unwrap().groups.remove(0)
}

#[test]
fn text_around_the_json_is_kept_as_diagnostics() {
    let json = document(&[job(10, 1.0)]);
    let output = parse(&format!("note: {{depth}} capped\r\n{json:#}\nbye\n")).unwrap();
    assert_eq!(output.diagnostics, ["note: {depth} capped", "bye"]);
    assert_eq!(output.failure(), None);
}

#[test]
fn a_signal_or_a_crashed_job_fails_a_run_that_reports_no_error() {
    for line in ["fio: terminating on signal 2", "fio: pid=7, got signal=11"] {
        let output = parse(&format!("{line}\n{}", document(&[job(10, 1.0)]))).unwrap();
        assert_eq!(output.failure().as_deref(), Some(line));
    }
    let idle = parse(&document(&[job(0, 0.0)]).to_string()).unwrap();
    assert_eq!(idle.failure().unwrap(), "job `j` did no I/O");
}

#[test]
fn totals_are_the_same_with_and_without_group_reporting() {
    let mut clone = job(1000, 1.0);
    clone["job options"]["numjobs"] = json!("4");
    let mut summed = job(4000, 1.0);
    summed["job options"]["numjobs"] = json!("4");
    for group in [
        group(&document(&vec![clone; 4])),
        group(&document(&[summed])),
    ] {
        assert_eq!(
            (group.jobs, group.iops(), group.cpu_percent),
            (4, 2000.0, 25.0)
        );
        assert_eq!(group.bytes_per_s(), 2000.0 * 4096.0);
    }
}

#[test]
fn percentiles_are_those_of_all_requests_and_not_an_average() {
    let latency = group(&document(&[job(9000, 1.0), job(1000, 100.0)])).latency;
    assert_eq!((latency.p50_ms, latency.p99_ms), (Some(2.0), Some(200.0)));
    assert!((latency.mean_ms.unwrap() - 10.9).abs() < 1e-9);
}

#[test]
fn a_jobs_options_override_the_global_ones() {
    let options = &group(&document(&[job(10, 1.0)])).options[0];
    assert_eq!((&*options["bs"], &*options["rw"]), ("4k", "read"));
}

#[test]
fn old_versions_count_in_kib_and_microseconds() {
    let mut old = job(0, 0.0);
    let times = json!({"mean": 500.0, "percentile": {"50.000000": 400, "0.00": 0}});
    old["read"] =
        json!({"io_bytes": 800, "iops": 100, "runtime": 2000, "lat": times, "clat": times});
    old["write"] = json!({"io_bytes": 0, "iops": 0, "runtime": 0});
    let group = group(&document(&[old]));
    assert_eq!((group.read_bytes, group.ios), (800 * 1024, 200));
    let Latency {
        mean_ms,
        p50_ms,
        p99_ms,
        ..
    } = group.latency;
    assert_eq!((mean_ms, p50_ms, p99_ms), (Some(0.5), Some(0.4), None));
}

#[test]
fn a_missing_field_is_an_error_and_not_a_zero() {
    for field in ["lat_ns", "io_bytes", "runtime"] {
        let mut job = job(10, 1.0);
        job["read"].as_object_mut().unwrap().remove(field);
        let error = parse(&document(&[job]).to_string()).unwrap_err();
        assert!(format!("{error:#}").contains(field), "{error:#}");
    }
}

#[test]
fn each_server_is_a_group_and_the_clients_total_is_not() {
    let on = |host: &str, name: &str| {
        let mut job = job(10, 1.0);
        (job["hostname"], job["jobname"]) = (json!(host), json!(name));
        job
    };
    let stats = [on("a", "j"), on("b", "j"), on("b", "All clients")];
    let text = json!({"fio version": "fio-3.7", "client_stats": stats}).to_string();
    let groups = parse(&text).unwrap().groups;
    assert_eq!(groups.iter().map(|g| g.ios).collect_vec(), [10, 10]);
}

#[test]
fn interim_reports_are_passed_over_but_appended_runs_are_not() {
    let at = |ms: u64, ios: u64| {
        let mut document = document(&[job(ios, 1.0)]);
        document["timestamp_ms"] = json!(ms);
        document.to_string()
    };
    let outputs = parse_all(&[at(1000, 1), at(2000, 2), at(4300, 3)].join("\n")).unwrap();
    assert_eq!(
        outputs.iter().map(|o| o.groups[0].ios).collect_vec(),
        [2, 3]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn output_that_is_cut_short_is_an_error(kept in 0.0..1.0) {
        let text = format!("{:#}", document(&[job(10, 1.0)]));
        prop_assert!(parse(&text[..(kept * text.len() as f64) as usize]).is_err());
    }

    #[test]
    fn any_messages_leave_the_result_alone(before in "[^\"]*", after in "[^\"]*") {
        let json = document(&[job(10, 1.0)]);
        let output = parse(&format!("{before}\n{json}\n{after}")).unwrap();
        prop_assert_eq!(output.groups, [group(&json)]);
    }

    #[test]
    fn extreme_numbers_give_finite_rates(bytes: u64, ios: u64, runtime: u64) {
        let mut job = job(10, 1.0);
        for (field, value) in [("io_bytes", bytes), ("total_ios", ios), ("runtime", runtime)] {
            job["read"][field] = json!(value);
        }
        let group = group(&document(&[job.clone(), job]));
        prop_assert!(group.bytes_per_s().is_finite() && group.iops().is_finite());
    }
}
