//! Inputs and units read the same however they were stored or spelt.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use ssdwall_input::units::{bytes_per_s, parse_duration, parse_size, refuse_ambiguous};
use ssdwall_input::{Source, dates, read_text};

fn read(bytes: &[u8]) -> Result<String, ssdwall_input::ReadError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    read_text(file.path())
}

fn drained(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn every_compression_and_encoding_gives_the_same_text() {
    let text = "µs,load\n1,2\n".repeat(20_000);
    let marked = format!("\u{feff}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for plain in [text.as_bytes(), marked.as_bytes(), &utf16] {
        let gzip = drained(flate2::read::GzEncoder::new(plain, Default::default()));
        let bzip2 = drained(bzip2::read::BzEncoder::new(plain, Default::default()));
        let zstd = zstd::encode_all(plain, 1).unwrap();
        for stored in [plain, &gzip, &bzip2, &zstd] {
            assert!(read(stored).unwrap() == text);
        }
        assert!(read(&gzip[..gzip.len() / 2]).is_err());
    }
}

#[test]
fn the_start_of_a_running_pipe_is_seen_without_waiting_for_more() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    let banner = "Linux 6.1.0 (host) \t01/02/27 \t_x86_64_\t(2 CPU)\n\nDevice r/s w/s %util\n";
    writer.write_all(banner.as_bytes()).unwrap();
    let path = format!("/proc/self/fd/{}", reader.as_raw_fd());
    let source = Source::open(Path::new(&path)).unwrap();
    assert_eq!(
        (source.head(), source.stored_bytes),
        (banner.as_bytes(), None)
    );
    writer.write_all(b"sda").unwrap();
    drop(writer);
    assert_eq!(source.into_text().unwrap(), format!("{banner}sda"));
}

#[test]
fn rates_are_read_however_they_are_spelt() {
    for unit in ["MB/s", "mb_per_s", "MBps", "(MB / sec)", "MBytes/second"] {
        assert_eq!(bytes_per_s(unit), Some(1e6), "{unit}");
        assert_eq!(refuse_ambiguous(unit), Ok(()));
    }
    assert_eq!(bytes_per_s("KiB/s"), Some(1024.0));
    assert_eq!(bytes_per_s("bytes_per_s"), Some(1.0));
    assert_eq!(bytes_per_s("Gbit/s"), Some(1.25e8));
    for other in ["", "jobs", "ms", "iops", "bytes", "MB"] {
        assert_eq!(bytes_per_s(other), None, "{other}");
    }
    for doubtful in ["Mb/s", "rate (Gbps)", "12 Kib/sec"] {
        assert!(refuse_ambiguous(doubtful).is_err(), "{doubtful}");
    }
}

#[test]
fn sizes_are_binary_and_bare_durations_are_seconds() {
    for size in ["4096", "4k", "4KB", " 4 KiB"] {
        assert_eq!(parse_size(size), Ok(4096));
    }
    assert!(parse_size("0.3").is_err() && parse_size("-4k").is_err());
    for duration in ["90", "90s", "1min 30s"] {
        assert_eq!(parse_duration(duration).unwrap().as_secs(), 90);
    }
    assert!(parse_duration("-1").is_err());
}

#[test]
fn dates_whose_day_and_month_could_be_swapped_have_two_answers() {
    let count = |texts: &[&str]| dates::parse_all(texts, None).map(|found| found.len());
    assert_eq!(count(&["01/02/2024", "02/02/2024"]), Ok(2));
    assert_eq!(count(&["01/02/2024", "13/02/2024"]), Ok(1));
    assert_eq!(count(&["2024-02-01", "soon"]), Err(1));
}
