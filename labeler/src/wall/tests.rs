use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn run(load: u32, bytes_per_s: f64) -> LoadRun {
    LoadRun {
        load,
        jobs: 1,
        bytes_per_s,
        ..LoadRun::default()
    }
}

/// Runs at loads 1, 2, 4 and so on.
fn doubling(rates: &[f64]) -> Vec<LoadRun> {
    (0..)
        .zip(rates)
        .map(|(power, &rate)| run(1 << power, rate))
        .collect()
}

#[track_caller]
fn assert_wall(runs: &[LoadRun], method: Method, wall: f64, critical_load: u32) {
    let found = find(runs, method);
    assert_eq!(
        (found.status, found.knee.value),
        (Status::Reached, critical_load),
        "{found:?}"
    );
    assert!((found.top.value / wall - 1.0).abs() < 0.03, "{found:?}");
}

fn status(runs: &[LoadRun]) -> Status {
    find(runs, Method::Sustained).status
}

/// Noise that is about normal, with a standard deviation of `share`.
fn noisy(rate: f64, share: f64, rng: &mut Rng) -> f64 {
    rate * (1.0 + share * ((0..12).map(|_| rng.f64()).sum::<f64>() - 6.0))
}

#[test]
fn both_methods_read_plateaus_flat_curves_and_stalls() {
    for method in [Method::Sustained, Method::Slope] {
        let check = |rates: &[f64], wall, load| assert_wall(&doubling(rates), method, wall, load);
        check(&[10., 20., 40., 80., 80., 80.], 80., 8);
        check(&[50., 50.2, 49.9, 50.1, 50.], 50., 1);
        check(&[20., 41., 39., 80., 110., 111., 110.], 110., 16);
        check(&[20., 40., 40., 40., 41., 90., 90., 91., 90.], 90., 32);
    }
}

#[test]
fn a_curve_that_falls_has_its_wall_at_the_top() {
    let step = doubling(&[10., 20., 40., 60., 60., 60., 45., 45., 45., 45.]);
    assert_wall(&step, Method::Sustained, 60., 8);
    let decline = doubling(&[25., 49., 85., 100., 90., 79., 68., 57.]);
    assert_wall(&decline, Method::Sustained, 100., 8);
}

#[test]
fn one_lucky_or_unlucky_load_moves_nothing() {
    for (at, factor) in (3..8).flat_map(|at| [(at, 1.25), (at + 1, 0.7)]) {
        let mut rates = [25., 50., 100., 100.5, 99.6, 100.2, 99.8, 100.3, 100.];
        rates[at] *= factor;
        assert_wall(&doubling(&rates), Method::Sustained, 100., 4);
    }
}

#[test]
fn a_high_last_load_leaves_room_for_luck_and_for_a_jump() {
    let runs = doubling(&[25., 50., 100., 100.5, 99.6, 100.2, 99.8, 100.3, 125.]);
    let found = find(&runs, Method::Sustained);
    let holds_both = found.top.low < 101.0 && found.top.high > 120.0;
    assert!(holds_both || found.wall().is_none(), "{found:?}");
}

#[test]
fn a_sharp_knee_is_found_wherever_it_lies_between_the_loads() {
    let mut rng = Rng::with_seed(3);
    for knee in (8..120).map(|quarters| f64::from(quarters) / 4.0) {
        let runs = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128]
            .map(|load| run(load, noisy(f64::from(load).min(knee), 0.01, &mut rng)));
        let wall = find(&runs, Method::Sustained).wall();
        assert!(
            wall.is_some_and(|wall| (wall.value / knee - 1.0).abs() < 0.03),
            "{knee}: {wall:?}"
        );
    }
}

#[test]
fn a_rising_curve_gets_no_wall() {
    let curves: [&[f64]; 4] = [
        &[10.],
        &[10., 20., 40., 80.],
        &[10., 19., 35., 60., 85., 100., 110.],
        &[10., 20., 20., 20., 20., 20., 45.],
    ];
    for (rates, method) in itertools::iproduct!(curves, [Method::Sustained, Method::Slope]) {
        let found = find(&doubling(rates), method);
        assert_eq!(
            (found.status, found.wall()),
            (Status::NotReached, None),
            "{rates:?}"
        );
    }
}

#[test]
fn the_critical_loads_interval_covers_the_gap_below_it() {
    let sparse = [1, 5, 6, 9, 16, 64, 64].map(|n| run(n, f64::from(n.min(8))));
    let knee = find(&sparse, Method::Sustained).knee;
    assert_eq!((knee.low, knee.value, knee.high), (7, 9, 9));
}

#[test]
fn a_cpu_plateau_is_no_wall_until_more_jobs_show_the_drives() {
    let mut runs = doubling(&[10., 20., 40., 50., 50., 50.]);
    runs[3..].iter_mut().for_each(|r| r.host_limited = true);
    assert_eq!(status(&runs), Status::HostLimited);
    let shared = [(8, 80.), (16, 90.), (32, 90.), (64, 90.)];
    runs.extend(shared.map(|(load, rate)| LoadRun {
        jobs: 4,
        ..run(load, rate)
    }));
    assert_wall(&runs, Method::Sustained, 90., 16);
}

#[test]
fn repeats_that_disagree_wildly_are_unstable_whatever_errors_they_state() {
    let repeats = [
        (1, 10.),
        (4, 42.),
        (8, 50.),
        (8, 95.),
        (16, 110.),
        (16, 48.),
        (64, 55.),
        (64, 104.),
    ];
    let runs = repeats.map(|(load, rate)| LoadRun {
        error: Some(0.5),
        ..run(load, rate)
    });
    assert_eq!(status(&runs), Status::Unstable);
}

#[test]
fn intervals_hold_the_truth_when_repeats_scatter_more_than_they_state() {
    let mut rng = Rng::with_seed(1);
    let mut holds = |_: &u32| {
        let runs = [1, 6, 7, 8, 16, 64, 64].map(|load| LoadRun {
            error: Some(0.05),
            ..run(load, noisy(f64::from(load.min(8)), 0.06, &mut rng))
        });
        let Estimate { top, knee, .. } = find(&runs, Method::Sustained);
        (top.low..=top.high).contains(&8.0) && (knee.low..=knee.high).contains(&8)
    };
    let held = (0..200).filter(&mut holds).count();
    assert!(held >= 176, "{held} of 200");
}

#[test]
fn noise_rarely_passes_for_a_wall() {
    let mut rng = Rng::with_seed(2);
    let mut invents = |_: &u32| {
        let rates = (0..9).map(|power| noisy(1.3_f64.powi(power), 0.07, &mut rng));
        status(&doubling(&rates.collect::<Vec<_>>())) == Status::Reached
    };
    assert!((0..200).filter(&mut invents).count() <= 2);
}

fn any_runs() -> impl Strategy<Value = Vec<LoadRun>> {
    let load = prop_oneof![0..20_u32, any::<u32>()];
    let rate = prop_oneof![4 => 90.0..110.0, 4 => 1.0..1e10, 1 => prop::num::f64::ANY];
    let fields = (load, 0..3_u32, rate, any::<Option<f64>>(), any::<bool>());
    let run = fields.prop_map(|(load, jobs, bytes_per_s, error, host_limited)| LoadRun {
        load,
        jobs,
        bytes_per_s,
        error,
        host_limited,
    });
    prop::collection::vec(run, 0..14)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_runs_give_ordered_intervals_in_any_order(mut runs in any_runs()) {
        for method in [Method::Sustained, Method::Slope] {
            let found = find(&runs, method);
            let Estimate { top, knee, .. } = found;
            prop_assert!(knee.low <= knee.value && knee.value <= knee.high);
            prop_assert!(top.low <= top.value && top.value <= top.high, "{top:?}");
            runs.reverse();
            prop_assert_eq!(find(&runs, method), found);
        }
    }
}
