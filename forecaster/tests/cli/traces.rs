//! Traces into series.

use std::io::Write;

use crate::{Lab, rows};

const SPC: &str = "0,8,4096,R,0.25\n1,16,1024,w,0.5\n0,24,512,W,2.0\n0,32,8192,r,3.5\n";
const SUMMED: &str = "time,value\n0,5120\n1,0\n2,512\n";

#[test]
fn idle_intervals_are_zeros_and_the_partial_last_one_is_dropped() {
    assert_eq!(Lab::with("t", SPC).run("series t"), SUMMED);
}

#[test]
fn flags_choose_the_unit_direction_measure_and_interval() {
    let lab = Lab::with("t", SPC);
    assert_eq!(
        lab.run("series t --unit 1"),
        "time,value\n0,1024\n1,0\n2,0\n"
    );
    assert_eq!(
        lab.run("series t --direction read"),
        "time,value\n0,4096\n1,0\n2,0\n"
    );
    assert_eq!(
        lab.run("series t --direction write --measure requests"),
        "time,value\n0,1\n1,0\n2,1\n"
    );
    assert_eq!(
        lab.run("series t --interval 1500ms"),
        "time,value\n0,5120\n1.5,512\n"
    );
    lab.refuses("series t --unit 7", "other units include 0 1");
}

#[test]
fn every_format_is_recognised_with_its_own_units_and_opcodes() {
    let msr = "128166372000000000,hm,0,Read,8,4096,9\n128166372009999999,hm,0,Write,8,1024,9\n\
        128166372010000000,hm,0,Read,8,512,9\n";
    let alibaba =
        "3,R,8,4096,1577808000000001\n3,W,8,1024,1577808000999999\n3,R,8,512,1577808001000000\n";
    let tencent = "1538323200,8,8,0,1283\n1538323200,8,2,1,1283\n1538323201,8,1,0,1283\n";
    let disksim = "0.5 0 8 8 1\n999.9 0 8 2 0\n1000.0 0 8 1 1\n";
    let blkparse = "  8,16 0 1 0.100000000 7  Q   R 8 + 8 [a]\n  8,16 0 2 0.2 7  D   R 8 + 8 [a]\n  8,16 0 3 0.3 \
        7  Q  WS 8 + 2 [a]\n8,16 0 4 0.4 7 Q FWS [a]\n8,16 0 5 0.5 7 Q D 8 + 64 [a]\n8,16 0 6 1.1 0 m N cfq7 idle\n\
        CPU0 (sdb):\n Reads Queued: 1, 4KiB\n";
    let fio = "999, 4, 0, 0\n1001, 1, 1, 0\n";
    let fio_requests = "10, 99, 0, 4096, 0\n20, 99, 1, 1024, 0\n1020, 99, 1, 1024, 0\n";
    for (trace, flags, start) in [
        (msr, "", 1_172_163_600),
        (alibaba, "", 1_577_808_000),
        (tencent, "", 1_538_323_200),
        (disksim, "--time-unit ms", 0),
        (blkparse, "--unit 8,16", 0),
        (fio, "", 0),
        (fio_requests, "", 0),
    ] {
        let lab = Lab::with("t", trace);
        assert_eq!(
            lab.run(&format!("series t {flags}")),
            format!("time,value\n{start},5120\n"),
            "{trace}"
        );
        assert_eq!(
            lab.run(&format!("series t {flags} --direction read")),
            format!("time,value\n{start},4096\n"),
            "{trace}"
        );
    }
}

#[test]
fn units_in_doubt_are_asked_for() {
    Lab::with("t", "5 0 8 8 1\n2000 0 8 2 0\n").refuses("series t", "--time-unit");
    Lab::with("t", "1538323200\t8\t8\t0\t1\n1538323209\t8\t8\t1\t0\n")
        .refuses("series t", "--format");
    Lab::with("job_iops.1.log", "1000, 4, 0, 0\n2000, 1, 0, 0\n")
        .refuses("series job_iops.1.log", "iops log");
}

#[test]
fn a_fio_rate_is_spread_over_its_window() {
    let lab = Lab::with("t", "2000, 1, 0, 0\n4001, 3, 0, 0\n");
    assert_eq!(
        lab.run("series t"),
        "time,value\n0,1024\n1,1024\n2,3072\n3,3072\n"
    );
    assert_eq!(lab.run("series t --interval 4s"), "time,value\n0,8192\n");
}

#[test]
fn a_fio_rate_is_not_spread_over_the_idle_time_before_it() {
    let lab = Lab::with("t", "2000, 1, 0, 0\n3000, 2, 0, 0\n6001, 3, 0, 0\n");
    assert_eq!(
        lab.run("series t"),
        "time,value\n0,0\n1,1024\n2,2048\n3,0\n4,0\n5,3072\n"
    );
}

#[test]
fn a_trace_cut_from_a_longer_one_gets_no_idle_time_before_it() {
    assert_eq!(
        Lab::with("t", "0,8,512,R,3600.5\n0,8,512,R,3601.5\n").run("series t"),
        "time,value\n3600,512\n"
    );
}

#[test]
fn compressed_traces_are_read_from_a_pipe_in_all_their_parts() {
    let gzip = |part: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(part).unwrap();
        encoder.finish().unwrap()
    };
    let bzip2 = |part: &[u8]| {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        encoder.write_all(part).unwrap();
        encoder.finish().unwrap()
    };
    let zstd = |part: &[u8]| zstd::encode_all(part, 1).unwrap();
    for pack in [<[u8]>::to_vec, gzip, bzip2, zstd] {
        let packed: Vec<u8> = SPC.as_bytes().chunks(40).flat_map(pack).collect();
        Lab::new()
            .command("series -")
            .write_stdin(packed)
            .assert()
            .success()
            .stdout(SUMMED);
    }
    let whole = gzip(SPC.repeat(5_000).as_bytes());
    Lab::with("t.gz", &whole[..whole.len() - 20]).refuses("series t.gz", "cannot read");
}

#[test]
fn a_trace_from_a_spreadsheet_gives_the_same_series() {
    let resaved = format!(
        "\u{feff}Exported trace\r\nASU;LBA;Size;Opcode;Timestamp\r\n{};;;;\r\n",
        SPC.replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n")
    );
    assert_eq!(Lab::with("t", resaved).run("series t"), SUMMED);
}

#[test]
fn a_trace_from_a_data_frame_gives_the_same_series() {
    let resaved = "0.0,8.0,4096.0,R,2.5e-01\n1,16,1024,w,5E-1\n0,24,512,W,2e+00\n0,32,8192,r,3.5\n";
    assert_eq!(Lab::with("t", resaved).run("series t"), SUMMED);
    let quoted = Lab::with("t", "0,8,512,R,\"0,75\"\n0,8,512,R,\"1,0\"\n");
    assert_eq!(
        quoted.run("series t --interval 500ms"),
        "time,value\n0,0\n0.5,512\n"
    );
}

#[test]
fn a_bad_line_is_named_wherever_it_lies() {
    let trace = format!(
        "{}0,8,many,R,1.0\n{}0,8,512,X,1.0\n",
        SPC.repeat(20_000),
        SPC.repeat(20_000)
    );
    Lab::with("t", trace).refuses("series t", "t: line 80001: the column `Size`");
    Lab::with("t", format!(",20941264,8192,R,0.000774\n{}", SPC.repeat(2)))
        .refuses("series t", "line 1: the column `ASU`");
}

#[test]
fn a_last_line_that_breaks_off_is_left_out_and_reported() {
    let (series, notes) = Lab::with("t", format!("{SPC}0,8,512,R,3.6\n0,8,51")).outputs("series t");
    assert_eq!(series, SUMMED);
    assert!(notes.contains("breaks off"), "{notes}");
}

#[test]
fn a_long_unsorted_trace_is_summed_exactly() {
    let (mut rng, mut expected) = (fastrand::Rng::with_seed(1), [0; 51]);
    let mut record = || {
        let (micros, bytes) = (rng.usize(..51_000_000), 512 * rng.u64(..2_000));
        expected[micros / 1_000_000] += bytes;
        format!(
            "{},{},{bytes},R,{}.{:06}\n",
            rng.u8(..),
            rng.u64(..1 << 60),
            micros / 1_000_000,
            micros % 1_000_000
        )
    };
    let trace: String = (0..60_000).map(|_| record()).collect();
    let found: Vec<u64> = rows(&Lab::with("t", trace).run("series t"))
        .iter()
        .map(|row| row["value"].parse().unwrap())
        .collect();
    assert_eq!(found, expected[..50]);
}

#[test]
fn traces_past_the_limits_are_refused() {
    Lab::with("t", "0,8,512,R,0.5\n0,8,512,R,4000000000\n").refuses(
        "series t",
        "line 2, at 4000000000 s: the trace spans more than the limit of 5000000 intervals",
    );
    Lab::with("t", format!("{}0,{}", SPC.repeat(9), "1".repeat(1 << 20)))
        .refuses("series t", "line 37 is longer than the limit");
}
