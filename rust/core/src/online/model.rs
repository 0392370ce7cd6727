//! What the event loop asks of a model.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::per_grade::PerGrade;
use crate::drift::Drift;
use crate::gp::dynamic::DynamicGpr;
use crate::tape::Tape;
use crate::{Monitor, Result, pls};

/// A model's estimate of a lab drawn at one row, in lab units.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Guess {
    pub mean: f64,
    /// Only its changes matter, since the loop calibrates it. 1 for a model that has none.
    pub std: f64,
}

/// A result that the gate has accepted.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Lab {
    /// The row at or before the sample.
    pub row: usize,
    /// The sample time on the tape's clock. No two labs that a model holds share it.
    pub at: f64,
    pub value: f64,
    /// The size of the real step in the target that began with this lab; mostly 0.
    pub step: f64,
}

impl Lab {
    /// A lab that was drawn at the user's `time`, at or after `row`.
    pub fn sampled(tape: &Tape, row: usize, time: f64, value: f64) -> Self {
        let stamp = tape.stamp(row);
        Self { row, at: stamp.clock + (time - stamp.time), value, step: 0.0 }
    }
}

/// The tape holds filled, finite readings in plant units. In a replay it also holds rows that
/// are still to come, so a model must never read past the row that it is asked about.
pub trait Model {
    /// How many periods before a row its estimate reads.
    fn reach(&self) -> usize;

    /// For a model from a file: whether each count that sizes an allocation or a loop agrees with
    /// the data that it describes. Other damage shows in the trial run that follows loading.
    fn is_whole(&mut self, _tape: &Tape) -> bool {
        true
    }

    /// Whether labs move the estimate. If not, the loop adds a bias.
    fn learns(&self) -> bool;

    /// Estimates the next rows. A row's result must not depend on how rows are cut into blocks.
    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]);

    /// What a lab drawn at an earlier row should read, given all that is known now.
    fn review(&mut self, tape: &Tape, row: usize) -> Guess {
        let mut guess = [Guess::default()];
        self.estimate(tape, row..row + 1, &mut guess);
        guess[0]
    }

    /// Takes in a lab, which may have been drawn before others that it already has.
    fn learn(&mut self, tape: &Tape, lab: &Lab, monitor: &Monitor) -> Result<()>;

    /// Undoes [`Self::learn`], for a lab that is corrected or withdrawn.
    fn forget(&mut self, tape: &Tape, lab: &Lab);

    /// Hears, just before a lab, for how long on the clock each tag has been filled in.
    fn note_outages(&mut self, _outages: &[f64], _monitor: &Monitor) -> Result<()> {
        Ok(())
    }

    /// Takes in the history, which is on the tape whole, with its labs in the order sampled.
    /// The next estimate is of the row after it.
    fn prime(&mut self, tape: &Tape, labs: &[Lab], monitor: &Monitor) -> Result<()> {
        labs.iter().try_for_each(|lab| self.learn(tape, lab, monitor))
    }
}

/// Every model that runs inside the loop. Variant and field names are part of the model file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Learner {
    Drift(Box<Drift>),
    DynamicPls(pls::Dynamic),
    LocalPls(pls::Local),
    MovingWindowPls(Box<pls::MovingWindow>),
    PerGrade(PerGrade),
    DynamicGpr(Box<DynamicGpr>),
}

impl Learner {
    /// Takes over what a trial of the same kind of model learned from its honest errors.
    pub fn inherit(&mut self, trial: &Self) {
        match (self, trial) {
            (Self::Drift(model), Self::Drift(trial)) => model.inherit(trial),
            (Self::PerGrade(model), Self::PerGrade(trial)) => model.inherit(trial),
            _ => {}
        }
    }

    pub fn model(&mut self) -> &mut dyn Model {
        match self {
            Self::Drift(model) => model.as_mut(),
            Self::DynamicPls(model) => model,
            Self::LocalPls(model) => model,
            Self::MovingWindowPls(model) => model.as_mut(),
            Self::PerGrade(model) => model,
            Self::DynamicGpr(model) => model.as_mut(),
        }
    }
}
