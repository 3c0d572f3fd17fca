//! Tables as people save them read like clean ones.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Reading {
    drive: String,
    load: u32,
    bytes_per_s: f64,
    saturated: Option<bool>,
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Reading>, String> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("curve.csv");
    std::fs::write(&path, bytes).unwrap();
    ssdwall_table::read(&path).map_err(|error| format!("{error:#}"))
}

fn written(rows: &[Reading]) -> String {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("curve.csv");
    ssdwall_table::write::<Reading>(&path, rows).unwrap();
    std::fs::read_to_string(path).unwrap()
}

const CLEAN: &str = "drive,load,bytes_per_s,saturated\na,1,1234.5,0\na,1024,2500,\n";

#[test]
fn untidy_tables_read_like_the_clean_one() {
    let clean = read(CLEAN).unwrap();
    assert_eq!((clean[0].bytes_per_s, clean[1].saturated), (1234.5, None));
    for untidy in [
        "drive;load;bytes_per_s;saturated\r\na;1;1.234,5;FALSE\r\na;1.024;2500,00;\r\n",
        "\u{feff}Lab run\n\nDrive\tLoad\tBytes per s\tSaturated\na\t1.0\t1,234.5\tno\n\t\t\na\t1024\t2.5E+03\n",
        "sep=,\nnote,load , drive,bytes_per_s,saturated,\nx, 1,a,\"1 234.5\",0,\n# more\ny,1024,a,2500,NA,\n",
    ] {
        assert_eq!(read(untidy).unwrap(), clean, "{untidy}");
    }
    let utf16 = format!("\u{feff}{CLEAN}");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap(), clean);
}

#[test]
fn errors_name_the_file_the_place_and_the_cause() {
    for (table, cause) in [
        (
            "drive,load,bytes_per_s\n\na,x,1\n",
            ", line 3: column `load`: `x` is not a number",
        ),
        (
            "drive;load;bytes_per_s\na;1;1,234\n",
            "`1,234` could be 1234 or 1.234",
        ),
        (
            "drive,load,bytes_per_s\na,1,1,5\n",
            ", line 2: the row has 4 cells",
        ),
        ("drive,load,bytes_per_s\na,1,inf\n", "`inf` is not a number"),
        ("drive,load,bytes_per_s\na,1.5,1\n", "column `load`"),
        ("drive,load\na,1\n", "there is no column `bytes_per_s`"),
        (
            "drive,load,load,bytes_per_s\n",
            "two columns are called `load`",
        ),
        ("\n\n", "is empty"),
    ] {
        let error = read(table).unwrap_err();
        assert!(
            error.contains("curve.csv") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_name_is_never_a_formula() {
    let row = Reading {
        drive: "=HYPERLINK(1)".into(),
        bytes_per_s: -1.5,
        ..Reading::default()
    };
    assert!(written(&[row]).ends_with("\n'=HYPERLINK(1),0,-1.5,\n"));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file()
        .set_len(ssdwall_input::MAX_TEXT_BYTES + 1)
        .unwrap();
    let error = ssdwall_table::read::<Reading>(file.path()).unwrap_err();
    assert!(format!("{error:#}").contains("larger than the limit"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_is_read_back(
        drive in "['=@a-z+#-][ -~é\n]{0,8}[a-z]",
        load: u32,
        bytes_per_s in -1e12..1e12_f64,
        saturated: Option<bool>,
    ) {
        let bytes_per_s = ssdwall_table::rounded(bytes_per_s / 1e6);
        let rows = vec![Reading { drive, load, bytes_per_s, saturated }];
        prop_assert_eq!(read(written(&rows)), Ok(rows));
    }

    #[test]
    fn numbers_keep_the_nine_digits_that_the_standard_library_keeps(digits in -9.0..9.0_f64, power in -30..7) {
        let bytes_per_s = digits * 10_f64.powi(power);
        let expected: f64 = format!("{bytes_per_s:.8e}").parse().unwrap();
        let table = written(&[Reading { bytes_per_s, ..Reading::default() }]);
        prop_assert_eq!(table.rsplit(',').nth(1).unwrap().parse(), Ok(expected));
    }

    #[test]
    fn cells_are_split_as_the_csv_crate_splits_them(
        rows in prop::collection::vec(["x[a,\" \n]{0,4}y", "([a,\";é]{1,3})?"], 1..6),
        quotes_all: bool,
    ) {
        let mut writer = csv::WriterBuilder::new();
        if quotes_all {
            writer.quote_style(csv::QuoteStyle::Always).terminator(csv::Terminator::CRLF);
        }
        let mut writer = writer.from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let table = ssdwall_table::Table::headless("t", text, b',', &["left", "right"]);
        let mut line = 1;
        prop_assert_eq!(table.rows().count(), rows.len());
        for (row, cells) in table.rows().flatten().zip(&rows) {
            prop_assert_eq!((row.line(), row.text(0), row.text(1)), (line, &*cells[0], &*cells[1]));
            line += cells[0].lines().count();
        }
    }

    #[test]
    fn any_rows_give_finite_numbers_or_an_error_with_the_file(rows in "[0-9ae,;.\"' é\n\r-]{0,40}") {
        match read(format!("drive,load,bytes_per_s\n{rows}")) {
            Ok(rows) => prop_assert!(rows.iter().all(|row| row.bytes_per_s.is_finite())),
            Err(error) => prop_assert!(error.contains("curve.csv")),
        }
    }
}
