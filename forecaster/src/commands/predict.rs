//! `predict`: what comes after the latest data.

use std::io::stdout;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::steps;
use crate::input::InputOptions;
use crate::model_file::{self, Trained};
use crate::options::Length;
use crate::outlook::{Outlook, OutlookRow};
use crate::series::Series;
use crate::wall::SweptDrive;
use crate::wall_options::WallOptions;
use crate::{progress, read_write, report};

/// Forecasts what follows new data, or the training data, with a saved model
///
/// Prints series,model,time,forecast,lower,upper,wall,chance. The interval holds 90%. With --walls,
/// chance is that of having reached the wall by that time.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ssd-forecaster predict --model forecast/model.json today.csv --horizon 6h"
)]
pub(super) struct Args {
    /// New data: traces, tables or iostat logs; - is standard input [default: the end of the training data]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The model.json from `train`, or its folder
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// How far to forecast: points, or a time such as 6h [default: as far as the model was trained for]
    #[arg(long)]
    horizon: Option<Length>,
    /// Also draws the forecast in DIR/report.html
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    wall: WallOptions,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let claim = |dir| steps::claim(dir, &report::PAGE_FILES, &args.inputs);
    let folder = args.out.as_deref().map(claim).transpose()?;
    let drive = args.wall.read()?;
    let forecasters = model_file::read(&args.model)?;
    let mut all = match args.inputs.as_slice() {
        [] => forecasters
            .iter()
            .filter(|trained| {
                args.input.series.is_empty()
                    || args.input.series.iter().any(|name| trained.is_of(name))
            })
            .map(Trained::history)
            .update(|series| {
                series.profile = series.profile.with(args.input.profile);
                series.readings.retain(|_| !args.input.profile.sets_mix());
            })
            .collect(),
        inputs => args
            .wall
            .input(&args.input)
            .read_with(inputs, forecasters[0].grid.interval)?,
    };
    if drive.is_some() {
        all = read_write::joined(all);
    }
    ensure!(
        !all.is_empty(),
        "{} has no model of the series that --series names",
        args.model.display()
    );
    let is_one_to_one = forecasters.len() == 1 && all.len() == 1;
    let outcomes = progress::map("forecasting", all, |series| {
        let name = series.name.clone();
        let trained = model_file::find(&forecasters, &name)
            .or(forecasters.first().filter(|_| is_one_to_one))
            .with_context(|| {
                let names = forecasters.iter().map(|trained| &trained.series).join(", ");
                format!(
                    "{name}: {} has no model of this series, only of {names:.300}; choose with \
                --series",
                    args.model.display()
                )
            })?;
        predict(trained, series, drive.as_ref(), args).context(name)
    });
    let (outlooks, ending) = steps::keep_successes(outcomes)?;

    let mut out = ssdwall_table::Writer::new(stdout().lock());
    out.header::<OutlookRow>()?;
    for (series, outlook) in &outlooks {
        out.finish(outlook.rows(&series.name))?;
        if let Some(verdict) = outlook.verdict() {
            eprintln!("{}: {verdict}", series.name);
        }
    }
    if let Some(folder) = &folder {
        report::write_outlooks(&outlooks, folder)?;
    }
    ending
}

fn predict(
    trained: &Trained,
    new: Series,
    drive: Option<&SweptDrive>,
    args: &Args,
) -> Result<(Series, Outlook)> {
    // With new data, the flag tells that data's unit, which is converted.
    trained.unit(args.input.profile.unit.filter(|_| args.inputs.is_empty()))?;
    let asked = args.horizon.map(|horizon| horizon.horizon(&trained.grid));
    let horizon = trained.check_horizon(asked.transpose()?.unwrap_or(trained.horizon))?;
    let (series, unseen) = trained.continued(new)?;
    let mut fitted = trained.fitted.clone();
    fitted.update(&series.values, unseen, horizon, &trained.settings)?;
    let outlook = Outlook::new(
        trained.kind,
        fitted,
        &series,
        horizon,
        drive,
        &trained.settings,
    )?;
    Ok((series, outlook))
}
