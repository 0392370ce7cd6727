//! One model for each grade, and one of all grades for the rest.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::model::{Guess, Lab, Learner, Model};
use crate::tape::Tape;
use crate::{Monitor, Result};

/// A lab goes to its grade's model, and to the fallback.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PerGrade {
    fallback: Box<Learner>,
    /// By grade id.
    own: BTreeMap<u64, Learner>,
    reach: usize,
    learns: bool,
}

impl PerGrade {
    pub fn new(mut fallback: Learner, mut own: BTreeMap<u64, Learner>) -> Self {
        let reaches = own.values_mut().map(|learner| learner.model().reach());
        let reach = reaches.fold(fallback.model().reach(), usize::max);
        let learns = fallback.model().learns();
        Self { fallback: Box::new(fallback), own, reach, learns }
    }

    /// A grade that had too few labs for a model in the trial was served by its fallback.
    pub fn inherit(&mut self, trial: &Self) {
        self.fallback.inherit(&trial.fallback);
        for (grade, learner) in &mut self.own {
            learner.inherit(trial.own.get(grade).unwrap_or(&trial.fallback));
        }
    }

    /// The model of this row's grade if it has one, then the fallback.
    fn concerned(&mut self, tape: &Tape, row: usize) -> impl Iterator<Item = &mut dyn Model> {
        let own = self.own.get_mut(&tape.stamp(row).grade);
        own.into_iter().chain([&mut *self.fallback]).map(Learner::model)
    }
}

impl Model for PerGrade {
    fn is_whole(&mut self, tape: &Tape) -> bool {
        let mut learners = self.own.values_mut().chain([&mut *self.fallback]);
        learners.all(|learner| learner.model().is_whole(tape))
    }

    fn reach(&self) -> usize {
        self.reach
    }

    fn learns(&self) -> bool {
        self.learns
    }

    /// Every model sees every row, since one that feeds back its estimates must not skip any.
    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]) {
        self.fallback.model().estimate(tape, rows.clone(), out);
        let mut guesses = vec![Guess::default(); out.len()];
        for (&grade, learner) in &mut self.own {
            learner.model().estimate(tape, rows.clone(), &mut guesses);
            for (index, row) in rows.clone().enumerate() {
                if tape.stamp(row).grade == grade {
                    out[index] = guesses[index];
                }
            }
        }
    }

    fn review(&mut self, tape: &Tape, row: usize) -> Guess {
        self.concerned(tape, row).next().expect("the fallback").review(tape, row)
    }

    fn learn(&mut self, tape: &Tape, lab: &Lab, monitor: &Monitor) -> Result<()> {
        self.concerned(tape, lab.row).try_for_each(|model| model.learn(tape, lab, monitor))
    }

    fn forget(&mut self, tape: &Tape, lab: &Lab) {
        self.concerned(tape, lab.row).for_each(|model| model.forget(tape, lab));
    }

    fn note_outages(&mut self, outages: &[f64], monitor: &Monitor) -> Result<()> {
        let mut learners = self.own.values_mut().chain([&mut *self.fallback]);
        learners.try_for_each(|learner| learner.model().note_outages(outages, monitor))
    }

    fn prime(&mut self, tape: &Tape, labs: &[Lab], monitor: &Monitor) -> Result<()> {
        for (&grade, learner) in &mut self.own {
            let own = labs.iter().filter(|lab| tape.stamp(lab.row).grade == grade);
            learner.model().prime(tape, &own.copied().collect::<Vec<_>>(), monitor)?;
        }
        self.fallback.model().prime(tape, labs, monitor)
    }
}
