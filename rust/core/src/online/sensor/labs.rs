//! What a sensor does with a lab.

use super::{Report, Sensor};
use crate::online::gate;
use crate::online::ledger::{Entry, Miss, Outcome};
use crate::online::model::{Guess, Lab};
use crate::{Monitor, Result};

impl Sensor {
    /// Takes in a result now. A second result for one sample replaces the first.
    pub fn add_lab(
        &mut self,
        sampled: f64,
        batch: u64,
        value: f64,
        force: bool,
    ) -> Result<Outcome> {
        self.drop_pending(sampled, batch);
        let report = Report { sampled, reported: sampled, value, batch, due: 0 };
        self.receive(&report, force, &Monitor::default())
    }

    /// Goes on as if the result for this sample had never come.
    pub fn withdraw_lab(&mut self, sampled: f64, batch: u64) -> Result<Outcome> {
        let was_pending = self.drop_pending(sampled, batch);
        Ok(match self.place(sampled, batch).map(|lab| self.ledger.find(lab.at, self.rounding())) {
            Ok(Ok(index)) => {
                self.remove(index, &Monitor::default())?;
                Outcome::Withdrawn
            }
            _ if was_pending => Outcome::Withdrawn,
            Err(Outcome::TooOld) => Outcome::TooOld,
            _ => Outcome::Unknown,
        })
    }

    pub(super) fn receive(
        &mut self,
        report: &Report,
        force: bool,
        monitor: &Monitor,
    ) -> Result<Outcome> {
        let lab = match self.place(report.sampled, report.batch) {
            Ok(lab) => Lab { value: report.value, ..lab },
            Err(refusal) => return Ok(refusal),
        };
        let index = match self.ledger.find(lab.at, self.rounding()) {
            Ok(index) => {
                let known = &self.ledger.entries[index];
                if known.lab.value == lab.value && !known.outcome.is_held() {
                    return Ok(Outcome::Repeated);
                } else if known.lab.value == lab.value && !force {
                    return Ok(known.outcome);
                }
                self.remove(index, monitor)?;
                index
            }
            Err(index) => index,
        };
        if let Some(learner) = &mut self.learner {
            learner.model().note_outages(&self.outages, monitor)?;
        }
        let mut entry = self.judged(lab, report.sampled, index);
        if force {
            // The user's word stands in for the next lab's.
            if entry.outcome.is_held() && index == self.ledger.entries.len() {
                entry.lab.step = entry.miss.error;
            }
            entry.outcome = Outcome::Forced;
        }
        self.ledger.entries.insert(index, entry);
        let first = self.take_in(index, monitor)?;
        let outcome = self.ledger.entries[index].outcome;
        self.ledger.rebias_from(first);
        self.ledger.prune(self.horizon());
        Ok(outcome)
    }

    /// Teaches the model the new entry at `index`, and any step that it confirms. Returns the
    /// first entry that changed.
    fn take_in(&mut self, index: usize, monitor: &Monitor) -> Result<usize> {
        let Some(first) = gate::step_start(&self.ledger, index, self.spread) else {
            return self.learn(index, monitor).map(|()| index);
        };
        let first = first.max(self.first_in_reach());
        (first..index).rev().for_each(|at| self.forget(at));
        for at in first..=index {
            let entry = &mut self.ledger.entries[at];
            entry.outcome = Outcome::Step;
            entry.lab.step = if at == first { entry.miss.error } else { 0.0 };
            self.learn(at, monitor)?;
        }
        Ok(first)
    }

    /// The first entry whose rows are still held.
    fn first_in_reach(&self) -> usize {
        let horizon = self.horizon();
        self.ledger.entries.partition_point(|entry| entry.lab.at < horizon)
    }

    /// Gives the model an entry, unless that is held.
    fn learn(&mut self, index: usize, monitor: &Monitor) -> Result<()> {
        let entry = &self.ledger.entries[index];
        let learner = self.learner.as_mut().filter(|_| !entry.outcome.is_held());
        learner.map_or(Ok(()), |learner| learner.model().learn(&self.tape, &entry.lab, monitor))
    }

    fn forget(&mut self, index: usize) {
        let entry = &self.ledger.entries[index];
        if let Some(learner) = self.learner.as_mut().filter(|_| !entry.outcome.is_held()) {
            learner.model().forget(&self.tape, &entry.lab);
        }
    }

    /// A lab with the gate's view of it, to go into the ledger at `index`.
    pub(super) fn judged(&mut self, lab: Lab, time: f64, index: usize) -> Entry {
        let record = self.records[lab.row - self.tape.rows().start];
        let (review, residual) = match self.learner.as_mut().map(|learner| learner.model()) {
            Some(model) if model.learns() => (model.review(&self.tape, lab.row), f64::NAN),
            _ => {
                let mean = record.guess.mean + self.ledger.bias_before(index);
                (Guess { mean, ..record.guess }, lab.value - record.guess.mean)
            }
        };
        let std = gate::calibrated_std(&self.ledger, review, self.spread);
        let error = lab.value - review.mean;
        let miss = Miss {
            issued: (lab.value - record.issued.mean) / record.issued.std,
            outside: (lab.value - record.issued.mean).abs() > record.half_width,
            reviewed: error / review.std,
            error,
            surprise: error / std,
        };
        let outcome = gate::judge(&self.ledger, index, lab.value, review.mean, std);
        Entry { lab, time, age: self.tape.stamp(lab.row).age, outcome, miss, residual, bias: 0.0 }
    }

    pub(super) fn has_accepted(&self, report: &Report) -> bool {
        let lab = self.place(report.sampled, report.batch).ok();
        let entry = lab.and_then(|lab| self.ledger.find(lab.at, self.rounding()).ok());
        let entry = entry.map(|index| &self.ledger.entries[index]);
        entry.is_some_and(|entry| entry.lab.value == report.value && !entry.outcome.is_held())
    }

    /// Pairs a sample with the row at or before it, or says why it cannot be.
    fn place(&self, sampled: f64, batch: u64) -> std::result::Result<Lab, Outcome> {
        let Some(row) = self.tape.row_at(sampled + self.rounding(), batch, self.now()) else {
            let earlier = sampled < self.tape.stamp(self.now() - 1).time;
            return Err(if earlier { Outcome::TooOld } else { Outcome::NoRow });
        };
        let lab = Lab::sampled(&self.tape, row, sampled, f64::NAN);
        if lab.at < self.horizon() {
            Err(Outcome::TooOld)
        } else if sampled - self.tape.stamp(row).time > self.tape.longest_step() {
            Err(Outcome::NoRow)
        } else {
            Ok(lab)
        }
    }

    fn remove(&mut self, index: usize, monitor: &Monitor) -> Result<()> {
        let step = self.ledger.step_around(index);
        let first = step.start.max(self.first_in_reach()).min(index);
        let borne_out = step.end < self.ledger.entries.len();
        (first..step.end).rev().for_each(|at| self.forget(at));
        self.ledger.entries.remove(index);
        // The rest of its step is in doubt again, unless there are later labs.
        for at in first..step.end - 1 {
            let Entry { lab, miss, .. } = self.ledger.entries[at];
            let (expected, std) = (lab.value - miss.error, miss.error / miss.surprise);
            let outcome = match borne_out {
                true => Outcome::Step,
                false => gate::judge(&self.ledger, at, lab.value, expected, std),
            };
            let entry = &mut self.ledger.entries[at];
            entry.outcome = outcome;
            entry.lab.step = if borne_out && at == step.start { miss.error } else { 0.0 };
            self.learn(at, monitor)?;
        }
        self.ledger.rebias_from(first);
        Ok(())
    }

    fn drop_pending(&mut self, sampled: f64, batch: u64) -> bool {
        let (count, rounding) = (self.pending.len(), self.rounding());
        self.pending.retain(|report| {
            (report.sampled - sampled).abs() > rounding || ![0, report.batch].contains(&batch)
        });
        self.pending.len() < count
    }
}
