//! A series that grows a point at a time, with a model that keeps up.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use forecaster_models::{Fitted, Kind, Settings, stats};

use crate::model_file::Trained;
use crate::outlook::Outlook;
use crate::series::Series;
use crate::wall::SweptDrive;

/// Points before the first training, unless the horizon needs more.
const FIRST_TRAINING: usize = 60;
/// Older points are forgotten, unless the model reads them.
const KEPT_POINTS: usize = 20_000;

pub(crate) struct Live {
    pub series: Series,
    horizon: usize,
    kind: Kind,
    fitted: Option<Fitted>,
    /// Forecast paths whose truth is still coming in, each with the number of values since.
    pending: VecDeque<(Vec<f64>, usize)>,
    learner: Option<Learner>,
}

/// Trains afresh, on another thread, each time the series has grown by a quarter.
struct Learner {
    settings: Settings,
    points_until_due: usize,
    job: Option<JoinHandle<Result<Fitted, forecaster_models::Error>>>,
}

impl Live {
    /// Without a `trained` model, it learns with `settings`.
    pub(crate) fn new(
        series: Series,
        horizon: usize,
        trained: Option<&Trained>,
        settings: Settings,
    ) -> Result<Self> {
        let ready = |trained: &Trained| {
            let (mut fitted, history) = (trained.fitted.clone(), trained.history().values);
            fitted.update(&history, history.len(), horizon, &trained.settings)?;
            fitted.prepare_chances(&history, horizon, &trained.settings)?;
            anyhow::Ok(fitted)
        };
        let learner = Learner {
            settings,
            points_until_due: FIRST_TRAINING.max(4 * horizon),
            job: None,
        };
        Ok(Self {
            series,
            horizon,
            kind: trained.map_or(Kind::Auto, |trained| trained.kind),
            fitted: trained.map(ready).transpose()?,
            pending: VecDeque::new(),
            learner: trained.is_none().then_some(learner),
        })
    }

    /// Takes in the next value, and scores the forecast that it completes.
    pub(crate) fn push(&mut self, value: f64) {
        let values = &mut self.series.values;
        values.push(value);
        self.pending.iter_mut().for_each(|(_, age)| *age += 1);
        if let Some(fitted) = &mut self.fitted
            && let Some((path, age)) = self.pending.pop_front_if(|(path, age)| *age == path.len())
        {
            fitted.errors.add(&path, &values[values.len() - age..]);
        }
        let kept = self
            .fitted
            .as_ref()
            .map_or(0, |fitted| fitted.model.memory())
            .max(KEPT_POINTS)
            .max(4 * self.horizon);
        if values.len() > kept {
            values.remove(0);
            self.series.grid.start = self.series.grid.time(1);
        }
        if let Some(learner) = &mut self.learner {
            learner.points_until_due = learner.points_until_due.saturating_sub(1);
        }
    }

    /// The outlook from here, once there is a model and a value to start from.
    pub(crate) fn forecast(&mut self, drive: Option<&SweptDrive>) -> Result<Option<Outlook>> {
        self.learn()?;
        let Some((fitted, _)) = self
            .fitted
            .as_ref()
            .zip(stats::observed(&self.series.values).next())
        else {
            return Ok(None);
        };
        let outlook = Outlook::quick(self.kind, fitted, &self.series, self.horizon, drive)?;
        self.pending.push_back((
            outlook
                .forecasts
                .iter()
                .map(|forecast| forecast.value)
                .collect(),
            0,
        ));
        Ok(Some(outlook))
    }

    fn learn(&mut self) -> Result<()> {
        let Some(learner) = &mut self.learner else {
            return Ok(());
        };
        if let Some(job) = learner.job.take_if(|job| job.is_finished()) {
            match job.join().map_err(|_| anyhow!("the training failed"))? {
                Ok(fitted) => self.fitted = Some(fitted),
                Err(cause) => eprintln!("warning: not trained this time: {cause}"),
            }
        }
        if learner.points_until_due == 0 && learner.job.is_none() {
            let (values, horizon, settings) = (
                self.series.values.clone(),
                self.horizon,
                learner.settings.clone(),
            );
            learner.points_until_due = values.len() / 4;
            // A pool of its own, so that the forecasts meanwhile do not queue behind it.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
            learner.job = Some(thread::spawn(move || {
                pool.install(|| {
                    let mut fitted = Fitted::new(Kind::Auto, &values, 0, horizon, &settings)?;
                    fitted.prepare_chances(&values, horizon, &settings)?;
                    Ok(fitted)
                })
            }));
        }
        Ok(())
    }
}
