//! From one device's activity, sample after sample, to verdicts.

use ssdwall_kernel::Activity;
use ssdwall_limits::Learner;

use super::assessment::{Assessment, NEARLY_IDLE_QUEUE};
use super::hysteresis::Hysteresis;
use super::judge::Judge;
use super::learning::Learning;
use super::verdict::{Note, State, Verdict};
use crate::model::SweptDrive;

/// Follows one device.
#[derive(Debug)]
pub(super) struct Tracker<'a> {
    judge: Option<Judge<'a>>,
    learning: Learning,
    /// Whether the samples to come have been learned from already.
    has_hindsight: bool,
    has_told_misfit: bool,
    hysteresis: Hysteresis,
}

impl<'a> Tracker<'a> {
    /// Judges by a model if there is one, and else by what the `learner` has seen and goes on to see.
    pub(super) fn new(judge: Option<Judge<'a>>, learner: Learner) -> Self {
        Self {
            judge,
            learning: Learning::new(learner),
            has_hindsight: false,
            has_told_misfit: false,
            hysteresis: Hysteresis::default(),
        }
    }

    pub(super) fn learner(&self) -> &Learner {
        &self.learning.learner
    }

    /// The drive of the model that the device was taken for, the first time that it is known not to be.
    pub(super) fn new_misfit(&mut self) -> Option<&'a SweptDrive> {
        let drive = self.judge?.misfit()?;
        (!std::mem::replace(&mut self.has_told_misfit, true)).then_some(drive)
    }

    /// Learns from a sample that will be judged later.
    pub(super) fn preview(&mut self, activity: &Activity) {
        self.learn(activity);
        self.has_hindsight = true;
    }

    /// Learns from each sample as it is judged again, once those that were previewed have been.
    pub(super) fn end_hindsight(&mut self) {
        self.has_hindsight = false;
    }

    /// Forgets the last verdict, after a break in the samples.
    pub(super) fn start_afresh(&mut self) {
        self.hysteresis = Hysteresis::default();
        self.learning.learner.start_afresh();
    }

    /// The verdict on the next sample.
    pub(super) fn next(&mut self, activity: &Activity) -> Verdict {
        if !self.has_hindsight && self.judge.is_none_or(|judge| judge.is_in_doubt()) {
            self.learn(activity);
        }
        let mut verdict = if self.hysteresis.is_stalled(activity) {
            Verdict::certain(State::Stalled)
        } else if is_held_by_discards(activity) {
            Verdict::unknown(Note::Discards)
        } else if activity.traffic.iops() == 0.0 {
            Verdict::certain(State::Idle)
        } else {
            let assessment = self.assess(activity);
            self.hysteresis.judge(assessment, activity)
        };
        self.hysteresis.advance(verdict.state, activity);
        verdict.note = verdict
            .note
            .or((activity.util_percent > 101.0).then_some(Note::UtilAbove100));
        verdict
    }

    fn learn(&mut self, activity: &Activity) {
        if !is_held_by_discards(activity) {
            self.learning.add(activity);
        }
    }

    fn assess(&mut self, activity: &Activity) -> Assessment {
        match &mut self.judge {
            Some(judge) if judge.misfit().is_none() => judge.assess(activity),
            Some(_) => Assessment {
                note: Some(Note::Misfit),
                ..self.learning.assess(activity)
            },
            None => self.learning.assess(activity),
        }
    }
}

/// Whether discards are most of a real queue. No limits tell what they cost.
fn is_held_by_discards(activity: &Activity) -> bool {
    let others = activity.queue_size - activity.queue();
    activity.discards > 0.0 && others >= activity.queue().max(NEARLY_IDLE_QUEUE)
}
