//! The firmware gate on whole default sweeps.

use model_drive::Settings;
use tempfile::TempDir;

use crate::testbed::SimulatedTestbed;
use crate::{folder, labeler, settings};

const OLD: &str = "--read-ms 1 --write-ms 2 --jitter 0.3";
const SLOWER: &str = "--read-ms 1.087 --write-ms 2.174 --bus-mb-per-s 184 --jitter 0.3";
const TWICE_THE_P99: &str = "--read-ms 1 --write-ms 2 --jitter 0.88";

fn sweep(flags: &str, seed: u64) -> TempDir {
    let (drive, out) = (
        Settings {
            seed,
            ..settings(flags)
        },
        folder(),
    );
    let plan = "precondition = 'none'\nhold_seconds = 0";
    harness::sweep_testbed(&mut SimulatedTestbed::new(&drive, 4), plan, out.path()).unwrap();
    out
}

#[test]
fn of_twenty_pairs_the_same_drive_fails_at_most_once_and_a_worse_one_at_least_19_times() {
    let mut failures = [0; 3];
    for pair in 0..20 {
        let old = sweep(OLD, 4 * pair);
        for ((flags, seed), count) in [OLD, SLOWER, TWICE_THE_P99]
            .into_iter()
            .zip(4 * pair + 1..)
            .zip(&mut failures)
        {
            let (new, out) = (sweep(flags, seed), folder());
            let mut gate = labeler();
            gate.args([old.path(), new.path()])
                .arg("--out")
                .arg(out.path());
            let code = gate
                .args(["--fail-if-worse", "5%"])
                .output()
                .unwrap()
                .status
                .code();
            std::assert_matches!(code, Some(0 | 3));
            *count += u32::from(code == Some(3));
        }
    }
    println!("Failures of the same, the slower and the longer-tailed drive: {failures:?}");
    std::assert_matches!(failures, [0..=1, 19..=20, 19..=20]);
}
