//! All that is done to a drive, in order: the fill, its bursts, the steady state, and the sweep.

use std::path::Path;

use anyhow::{Context, Result};
use ssdwall_dataset::{Dataset, Manifest, Pattern, size_name};

use crate::plan::Plan;
use crate::precondition::Preconditioner;
use crate::progress::say;
use crate::recorder::Recorder;
use crate::store::Store;
use crate::sweep::Sweep;
use crate::testbed::Testbed;
use crate::{burst, shortfall};

/// Runs the plan with these TOML `keys` on any testbed, into the folder `out` or on from there.
pub fn sweep_testbed(testbed: &mut dyn Testbed, keys: &str, out: &Path) -> Result<Dataset> {
    let plan = Plan::parse(keys)?;
    plan.check()?;
    let manifest = Manifest {
        plan: serde_json::to_value(&plan)?,
        ..Manifest::default()
    };
    let mut store = Store::open(out, manifest)?;
    measure(
        testbed,
        &Sweep {
            plan: &plan,
            will_train: true,
        },
        &mut store,
    )?;
    Ok(store.dataset)
}

/// Does what `store` lacks of `sweep`.
pub(crate) fn measure(testbed: &mut dyn Testbed, sweep: &Sweep, store: &mut Store) -> Result<()> {
    let (plan, setup) = (sweep.plan, testbed.setup().clone());
    store.dataset.manifest.mark_unfinished();
    store.save_manifest()?;

    precondition(testbed, plan, store, Pattern::Sequential).context("cannot fill the target")?;
    // Reads need the fill, and the steady state would spend a cache before it was seen.
    let holds = match plan.hold_seconds {
        0.0 => Vec::new(),
        _ => burst::measure(&mut Recorder::new(testbed, plan, store), plan, &setup)?,
    };
    precondition(testbed, plan, store, Pattern::Random)
        .context("cannot precondition the target")?;

    let manifest = store.dataset.manifest.clone();
    let mut recorder = Recorder::new(testbed, plan, store);
    let curves = sweep.run(&mut recorder, holds, &setup, &manifest)?;
    let met_write_limit = recorder.met_write_limit;

    let lacks = |curve| shortfall::of(curve, &store.dataset.points, &setup);
    let mut gaps: Vec<_> = curves.iter().filter_map(lacks).collect();
    if met_write_limit {
        let limit = size_name(plan.write_limit.0);
        gaps.push(format!(
            "The write limit of {limit} cut the sweep short: raise --write-limit."
        ));
    }
    gaps.iter().for_each(say);
    store.dataset.manifest.gaps = gaps;
    store.save_manifest()
}

/// Writes what is left of the fill or of the random writes, and saves each step of the way.
fn precondition(
    testbed: &mut dyn Testbed,
    plan: &Plan,
    store: &mut Store,
    pattern: Pattern,
) -> Result<()> {
    let (setup, manifest) = (testbed.setup().clone(), &mut store.dataset.manifest);
    let done = manifest.preconditioning.get_or_insert_default().clone();
    let mut preconditioner = Preconditioner::new(plan, &setup, manifest.seed, done);
    while let Some(batch) = preconditioner.next_batch(pattern) {
        preconditioner.count(&batch, testbed.write(&batch)?);
        store.dataset.manifest.preconditioning = Some(preconditioner.done.clone());
        store.save_manifest()?;
    }
    Ok(())
}
