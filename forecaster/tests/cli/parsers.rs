//! Seeded properties of the readers.

use forecaster::input::InputOptions;
use forecaster::series::Series;
use forecaster::time::{SECOND, TimeUnit};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Lab;

fn read(bytes: &[u8], time_unit: Option<TimeUnit>) -> anyhow::Result<Vec<Series>> {
    InputOptions {
        time_unit,
        ..InputOptions::default()
    }
    .read_all(&[Lab::with("t", bytes).path("t")])
}

/// A request in one of six formats, from its microsecond, sectors and whether it reads.
fn line(format: usize, (micros, sectors, reads): (u64, u64, bool)) -> String {
    let (letter, word) = if reads { ('R', "Read") } else { ('W', "Write") };
    let (seconds, bytes) = (
        format!("{}.{:06}", micros / 1_000_000, micros % 1_000_000),
        512 * sectors,
    );
    match format {
        0 => format!("0,{micros},{bytes},{letter},{seconds}"),
        1 => format!(
            "{},web,0,{word},0,{bytes},7",
            128_166_372_000_000_000 + 10 * micros
        ),
        2 => format!("0,{letter},0,{bytes},{}", 1_577_808_000_000_000 + micros),
        3 => format!(
            "{},0,{sectors},{},1283",
            1_538_323_200 + micros / 1_000_000,
            u8::from(!reads)
        ),
        4 => format!("{micros} 0 0 {sectors} {}", u8::from(reads)),
        _ => format!("  8,0  1  1  {seconds}000  9  Q  {letter} 0 + {sectors} [fio]"),
    }
}

const SAMPLES: [&str; 7] = [
    "0,8,4096,R,0.25\n1,16,1024,w,0.5\n0,24,512,W,2.0\n0,32,8192,r,3.5\n0,32,8192,r,4e-3\n0,1,2,r,5\n",
    "999, 4, 0, 0\n1001, 1, 1, 0\n2000, 4, 0, 0\n3000, 4, 0, 0\n4000, 4, 0, 0\n5000, 4, 0, 0\n",
    "8,16 0 1 0.1 7 Q R 8 + 8 [a]\n8,16 0 2 0.2 7 D R 8 + 8 [a]\n8,16 0 4 1.4 7 Q FWS [a]\nCPU0 (sdb):\n",
    "host,time,value\na,0,1\nb,0,3\na,1,2\nb,1,4\n",
    "Date;Time;MB\n13.03.2024;10:00;1,5\n13.03.2024;10:05;2\n",
    "year,month,day,load\n2024,3,13,1\n2024,3,14,2\n",
    "1700000000,1\n1700000300,2\n1700000600,3\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_trace_sums_to_its_requests(
        format in 0_usize..6,
        requests in prop::collection::vec((0_u64..9_000_000, 3_u64..100_000, any::<bool>()), 0..40),
        ending in prop::sample::select(&["\n", "\r\n", "\r", "\n\n"][..]),
    ) {
        let all = [(0, 8, true), (9_500_000, 8, true)].into_iter().chain(requests);
        let mut expected = [0.0; 10];
        all.clone().for_each(|(micros, sectors, _)| expected[micros as usize / 1_000_000] += 512.0 * sectors as f64);
        let text = all.map(|request| line(format, request)).join(ending);
        let series = read(text.as_bytes(), (format == 4).then_some(TimeUnit::Us)).unwrap();
        prop_assert_eq!(&series[0].values[..], &expected[..9]);
    }

    #[test]
    fn any_table_comes_back_in_order(
        rows in prop::collection::vec(0.0..1e15_f64, 2..40).prop_flat_map(|values| Just(values.into_iter().enumerate().collect_vec()).prop_shuffle()),
        start in 1_000_000_000_i64..2_000_000_000,
        step in 1_i64..100_000,
        style in prop::sample::select(&["%s", "%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d %b %Y %I:%M:%S %p"][..]),
    ) {
        let time = |index: usize| jiff::Timestamp::from_second(start + step * index as i64).unwrap().strftime(style);
        let text = rows.iter().map(|&(index, value)| format!("{},{value}", time(index))).join("\n");
        let series = read(format!("time,value\n{text}").as_bytes(), None).unwrap().remove(0);
        prop_assert_eq!((series.grid.start, series.grid.interval), (start * SECOND, step * SECOND));
        prop_assert_eq!(series.values, rows.iter().sorted_by_key(|row| row.0).map(|row| row.1).collect_vec());
    }

    #[test]
    fn a_damaged_input_gives_an_error_or_a_sound_series(
        sample in prop::sample::select(&SAMPLES[..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0_usize..4, "[-,;.\n e\"#]|9{1,22}|[a-zé]{0,2}"), 1..4),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for (at, length, replacement) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), replacement.into_bytes());
        }
        for series in read(&bytes, None).unwrap_or_default() {
            prop_assert!(series.grid.interval > 0 && !series.values[0].is_nan());
            prop_assert!(series.values.iter().all(|value| value.is_nan() || (0.0..=1e30).contains(value)));
        }
    }
}
