//! Gives each device its tracker, and tells the user what to know of the choice.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ssdwall_dataset::LatencyTarget;
use ssdwall_limits::Learner;

use super::judge::Judge;
use super::tracker::Tracker;
use crate::model::{DeviceFacts, DeviceHistory, Prior, SweptDrive};

/// Where devices' limits come from.
#[derive(Clone, Debug, clap::Args)]
pub(super) struct ModelOptions {
    /// The model.json that `train` wrote, or its folder [default: learn from each device's own readings]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Judge every device as this drive of the model, whatever it says it is
    #[arg(long, value_name = "NAME", requires = "model")]
    drive: Option<String>,
    /// Show the headroom to this latency target of the sweep, such as read-p99=5ms [default: the tightest of them]
    #[arg(long, value_name = "TARGET", requires = "model", value_parser = target_name)]
    latency: Vec<String>,
}

fn target_name(text: &str) -> Result<String> {
    Ok(text.parse::<LatencyTarget>()?.to_string())
}

impl ModelOptions {
    pub(super) fn read(&self) -> Result<Prior> {
        Ok(self
            .model
            .as_deref()
            .map(Prior::read)
            .transpose()?
            .unwrap_or_default())
    }
}

pub(super) struct Fleet<'a> {
    prior: &'a Prior,
    /// The position of the drive or history that `--drive` names.
    forced: Option<usize>,
    has_model: bool,
    targets: &'a [String],
    warnings: BTreeSet<String>,
}

impl<'a> Fleet<'a> {
    pub(super) fn new(prior: &'a Prior, options: &'a ModelOptions) -> Result<Self> {
        for target in &options.latency {
            let has_it = |drive: &SweptDrive| drive.latency_targets.contains_key(target);
            ensure!(
                matches!(prior, Prior::Swept(model) if model.drives.iter().all(has_it)),
                "the model has no answer for {target}: run `ssd-labeler SWEEP --latency {target}` on its sweep, and \
                 then `ssd-classifier train SWEEP`"
            );
        }
        let names = match prior {
            Prior::Swept(model) => model.drives.iter().map(|drive| &drive.name).collect_vec(),
            Prior::Learned(model) => model
                .histories
                .iter()
                .map(|history| &history.name)
                .collect(),
        };
        let find = |name: &str| {
            let found = names.iter().position(|own| *own == name);
            found.with_context(|| {
                format!(
                    "the model has no drive `{name}`; it has {:.300}",
                    names.iter().join(", ")
                )
            })
        };
        Ok(Self {
            prior,
            forced: options.drive.as_deref().map(find).transpose()?,
            has_model: options.model.is_some(),
            targets: &options.latency,
            warnings: BTreeSet::new(),
        })
    }

    /// The tracker of a device that is new.
    pub(super) fn track(&mut self, device: &DeviceFacts) -> Tracker<'a> {
        let DeviceFacts {
            name,
            identity,
            kernel,
            ..
        } = *device;
        match self.prior {
            Prior::Swept(model) => {
                let forced = self.forced.map(|index| &model.drives[index]);
                let drive = forced.or_else(|| model.drive_for(name, identity));
                let is_identified =
                    identity.is_some() && drive.is_some_and(|drive| drive.identity.is_some());
                let judge = Judge::new(
                    model,
                    drive,
                    forced.is_some() || is_identified,
                    self.targets,
                );
                judge
                    .warning(name, kernel)
                    .into_iter()
                    .for_each(|warning| self.warn(warning));
                Tracker::new(Some(judge), Learner::default())
            }
            Prior::Learned(model) => {
                let forced = self.forced.map(|index| &model.histories[index]);
                let history =
                    forced.or_else(|| model.histories.iter().find(|history| history.is_of(device)));
                if history.is_none() && self.has_model {
                    let place = |history: &DeviceHistory| match &history.host {
                        Some(host) if !history.name.contains(':') => {
                            format!("{} of {host}", history.name)
                        }
                        _ => history.name.clone(),
                    };
                    self.warn(format!(
                        "the model was trained on {:.300}. Other devices are judged by their own histories, unless \
                         --drive NAME lends them one's limits",
                        model.histories.iter().take(50).map(place).join(", ")
                    ));
                }
                Tracker::new(
                    None,
                    history
                        .map(|history| history.levels.clone())
                        .unwrap_or_default(),
                )
            }
        }
    }

    /// Says so, once, if the device's samples have shown that the model does not fit it.
    pub(super) fn check_fit(&mut self, name: &str, tracker: &mut Tracker) {
        if let Some(drive) = tracker.new_misfit() {
            self.warn(format!(
                "{name} does not behave like {drive}, which the model was trained on, so from here it is judged by \
                 its own history. Leave out --model to judge all of it so, or insist with --drive"
            ));
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            eprintln!("warning: {warning}");
            self.warnings.insert(warning);
        }
    }
}
