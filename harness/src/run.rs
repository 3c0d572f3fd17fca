//! The lab job: sweep a drive, label it, and train on it.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use classifier::train;
use labeler::wall::Method;
use rustix::process::{Resource, getrlimit, setrlimit};
use ssdwall_dataset::{LatencyTarget, Manifest, Pattern, size_name};
use ssdwall_output::{Folder, Results};

use crate::fio::testbed::FioTestbed;
use crate::plan::{MAX_LOAD, Plan, Precondition, Size};
use crate::safety::{Access, Target};
use crate::store::{Store, derived_files};
use crate::sweep::Sweep;
use crate::testbed::Setup;
use crate::{describe, fio, health, host, interrupt, lab, latency_search, watchdog};

/// The flags of the lab job. They override the plan.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A folder to make a scratch file in, or a file or device to read
    #[arg(long, value_name = "PATH", default_value = ".")]
    target: PathBuf,
    /// The folder for results; an unfinished sweep there is resumed [default: ssdwall-results/TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// quick (3 minutes), full, paper, export, or a plan file
    #[arg(long, value_name = "PLAN", default_value = "quick")]
    plan: PathBuf,
    /// The seed of offsets, of the order of points, and of training
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// random, sequential, or both
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = pattern)]
    patterns: Option<Vec<Pattern>>,
    /// Shares of reads, such as 100,50,0
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(..=100))]
    read_percents: Option<Vec<u8>>,
    /// Request sizes, such as 4k,64k
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    block_sizes: Option<Vec<Size>>,
    /// Run exactly these loads, such as 1,2,4, instead of searching
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_LOAD)))]
    loads: Option<Vec<u32>>,
    /// Also find the most IOPS inside a latency target, such as read-p99=5ms; repeatable
    #[arg(long, value_name = "TARGET")]
    latency: Option<Vec<LatencyTarget>>,
    /// Name the target file or device again, to let the sweep overwrite all of it
    #[arg(long, value_name = "PATH", requires = "target")]
    destroy: Option<PathBuf>,
    /// What to write before the sweep [default: fill; with --destroy, steady]
    #[arg(long, value_name = "HOW", ignore_case = true)]
    precondition: Option<Precondition>,
    /// How long to hold reads, and writes, at their wall to see whether it lasts; 0s skips that [default: 33s]
    #[arg(long, value_name = "DURATION", value_parser = ssdwall_input::units::parse_duration)]
    hold: Option<Duration>,
    /// The most that the points may write in all, such as 50GiB
    #[arg(long, value_name = "SIZE")]
    write_limit: Option<Size>,
    /// What reports call the drive [default: its model]
    #[arg(long, value_name = "NAME")]
    drive: Option<String>,
    /// Stop after labelling
    #[arg(long)]
    no_train: bool,
    /// Check the target and print the plan, but run nothing
    #[arg(long)]
    dry_run: bool,
}

fn pattern(text: &str) -> Result<Pattern, serde_json::Error> {
    serde_json::from_value(text.trim().to_lowercase().into())
}

impl Args {
    fn plan(&self) -> Result<Plan> {
        fn set<T: Clone>(key: &mut T, flag: &Option<T>) {
            flag.iter().for_each(|value| key.clone_from(value));
        }
        let mut plan = Plan::load(&self.plan)?;
        set(&mut plan.patterns, &self.patterns);
        set(&mut plan.read_percents, &self.read_percents);
        set(&mut plan.block_sizes, &self.block_sizes);
        set(&mut plan.loads, &self.loads);
        set(&mut plan.latency, &self.latency);
        set(&mut plan.precondition, &self.precondition);
        set(
            &mut plan.hold_seconds,
            &self.hold.map(|hold| hold.as_secs_f64()),
        );
        set(&mut plan.write_limit, &self.write_limit);
        (plan.check())
            .with_context(|| format!("the plan {} with its flags", self.plan.display()))?;
        Ok(plan)
    }

    /// Cuts `plan` down to what may be done to `target`.
    fn fit(&self, plan: &mut Plan, target: &Target) -> Result<()> {
        let asked = self.precondition.unwrap_or(Precondition::None);
        match target.access() {
            Access::Destroy => {}
            // An unwritten file is all holes, and reads of holes never reach the drive.
            Access::Scratch if asked == Precondition::Steady => {}
            Access::Scratch => plan.precondition = Precondition::Fill,
            Access::ReadOnly => {
                plan.precondition = Precondition::None;
                plan.read_percents.retain(|&percent| percent == 100);
                ensure!(
                    asked == Precondition::None && !plan.read_percents.is_empty(),
                    "this would write to {}, which is only read unless --destroy names it too",
                    target.path.display()
                );
            }
        }
        Ok(())
    }

    fn out(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| {
            let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
            Path::new("ssdwall-results").join(now.replace(':', ""))
        })
    }
}

/// Each of an open loop's thousand jobs opens the target and a log, and fio inherits this limit.
fn allow_open_files() -> Result<()> {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit).context("cannot raise the limit on open files")
}

/// Runs the lab job.
pub fn run(args: &Args) -> Result<()> {
    allow_open_files()?;
    interrupt::outlive_closed_pipes()?;
    let mut plan = args.plan()?;
    let fio_version = fio::process::version()?;
    let target = Target::open(&args.target, args.destroy.as_deref(), plan.scratch_size.0)?;
    args.fit(&mut plan, &target)?;
    latency_search::check(&plan)?;
    let setup = host::setup(&target)?;
    (plan.check_fits(&setup)).with_context(|| format!("cannot use {}", target.path.display()))?;
    let sweep = Sweep {
        plan: &plan,
        will_train: !args.no_train,
    };
    let manifest = Manifest {
        seed: args.seed,
        fio_version: Some(fio_version.clone()),
        ..describe::manifest(&plan, &target, args.drive.as_deref())?
    };
    let out = args.out();
    let is_resumed = Store::stored(&out, &manifest)?.is_some();
    for (name, value) in describe::announcement(&sweep, &target, &setup, &manifest.drive) {
        show(format!("{name:9} {value}"));
    }
    let resumed = if is_resumed { ", resuming" } else { "" };
    show(format!("{:9} {}{resumed}", "Results", out.display()));
    if args.dry_run {
        return Ok(());
    }

    let mut store = Store::open(&out, manifest)?;
    let advice = format!("the same command with --out {} resumes it", out.display());
    let measure = || measure(&sweep, &target, setup, &fio_version, &mut store);
    let outcome = interrupt::catching(|| watchdog::guarding(&target.device, &advice, measure));
    let kept = store.dataset.points.len();
    outcome.with_context(|| format!("the sweep stopped with {kept} points kept; {advice}"))?;
    let written = store.dataset.written_bytes();
    show(format!("\nThe points wrote {}.\n", size_name(written)));
    drop(target);
    analyse(&out, args)
}

/// Prints a line on stdout. All results are in files, so a closed or full one stops nothing.
fn show(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn measure(
    sweep: &Sweep,
    target: &Target,
    setup: Setup,
    fio_version: &str,
    store: &mut Store,
) -> Result<()> {
    let disk = &target.device.disks[0];
    let manifest = &mut store.dataset.manifest;
    if manifest.preconditioning.is_none() {
        manifest.health_before = health::read(disk);
    }
    // A scratch file is new in every run.
    if target.access() == Access::Scratch {
        manifest.preconditioning = None;
    }
    let is_left_as_found = sweep.plan.precondition == Precondition::None;
    if manifest.preconditioning.is_none() {
        let blank_share = if is_left_as_found {
            target.blank_share()?
        } else {
            0.0
        };
        manifest.notes = describe::notes(sweep.plan, target, blank_share);
    }
    target.flush()?;
    let points_before = store.dataset.points.len();
    lab::measure(
        &mut FioTestbed::new(target, setup, fio_version)?,
        sweep,
        store,
    )?;

    let manifest = &mut store.dataset.manifest;
    let note = manifest
        .preconditioning
        .as_ref()
        .map(describe::preconditioning);
    manifest
        .notes
        .extend(note.filter(|note| !manifest.notes.contains(note)));
    if store.dataset.points.len() > points_before {
        manifest.health_after = health::read(disk);
    }
    store.save_manifest()
}

fn analyse(out: &Path, args: &Args) -> Result<()> {
    let dataset = [out.to_owned()];
    if args.no_train {
        show(labeler::run(&dataset, out, Method::Sustained)?);
        return Ok(());
    }
    let drives = labeler::read(&dataset, Method::Sustained)?;
    let out = Folder::claim(out, Results::Lab, &derived_files(), &dataset)?;
    labeler::write_tables(&drives, &out)?;
    drives.iter().for_each(show);
    let options = train::Options {
        seed: args.seed,
        ..train::Options::default()
    };
    show(train::run_on(&drives, &out, &options)?);
    Ok(())
}
