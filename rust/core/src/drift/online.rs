//! The drift model inside the event loop.

use std::ops::Range;

use super::Drift;
use super::process::Process;
use super::sample::Sample;
use super::tuning::Parameters;
use crate::online::model::{Guess, Lab, Model};
use crate::simd::padded;
use crate::tape::Tape;
use crate::{Monitor, Result, parallel};

/// A tag that has been out for this many lab spacings is dropped from the model until it is back.
const LONG_OUTAGE: f64 = 2.0;
/// A tag that counts for less than this is not worth a new tuning: filling it in does as well.
const LEAST_SHARE: f64 = 0.02;

impl Drift {
    /// Takes over the blend's errors from a trial on the same history.
    pub fn inherit(&mut self, trial: &Self) {
        if let (Some(blend), Some(trial)) = (&mut self.blend, &trial.blend) {
            blend.inherit(trial);
        }
    }

    fn most_probable(&self) -> Vec<Parameters> {
        self.committees.iter().map(|committee| committee[0].parameters.clone()).collect()
    }

    fn retune(&mut self, starts: &[Parameters], monitor: &Monitor) -> Result<()> {
        self.tune(starts, self.settings.max_steps.div_ceil(2), monitor)?;
        self.condition(monitor)
    }
}

impl Model for Drift {
    fn is_whole(&mut self, _: &Tape) -> bool {
        let fits = |process: &Process| process.is_whole(&self.features, self.samples.len());
        self.features.is_whole() && self.committees.iter().flatten().all(fits)
    }

    fn reach(&self) -> usize {
        self.features.reach()
    }

    fn learns(&self) -> bool {
        true
    }

    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]) {
        for (out, (guess, members)) in out.iter_mut().zip(self.guesses(&self.queries(tape, rows))) {
            *out = guess;
            if let Some(blend) = &mut self.blend {
                blend.record(members, tape.rows().start);
            }
        }
    }

    fn review(&mut self, tape: &Tape, row: usize) -> Guess {
        self.guesses(&self.queries(tape, row..row + 1))[0].0
    }

    fn learn(&mut self, tape: &Tape, lab: &Lab, monitor: &Monitor) -> Result<()> {
        if let Some(blend) = &mut self.blend {
            blend.learn(lab);
        }
        let mut sample = Sample::each(&[*lab], &self.features, self.spacing, tape).remove(0);
        sample.steps = sample.steps_among(&self.samples) + lab.step.powi(2);
        self.labs_until_tuning = self.labs_until_tuning.saturating_sub(1);
        let full = self.samples.len() >= self.settings.max_labs;
        let moves_others =
            lab.step != 0.0 && self.samples.iter().any(|other| other.time > sample.time);
        if self.labs_until_tuning > 0 && !full && !moves_others {
            let cross = self.covariances(&self.processes(), std::slice::from_ref(&sample));
            let mut processes: Vec<_> = self.committees.iter_mut().flatten().collect();
            let work = processes.len() * self.samples.len().pow(2) * 2;
            parallel::for_each_chunk(&mut processes, 1, work, |at, process| {
                process[0].push(&self.samples, &sample, &cross[at * padded(self.samples.len())..]);
            });
            self.seen.get_mut().into_iter().for_each(|seen| seen.push(&sample));
            self.samples.push(sample);
            return Ok(());
        }
        // Dropping a tenth at once costs less than dropping one lab each time.
        self.samples.drain(..if full { self.settings.max_labs.div_ceil(10) } else { 0 });
        self.samples.push(sample);
        match self.labs_until_tuning {
            0 => self.retune(&self.most_probable(), monitor),
            _ => self.condition(monitor),
        }
    }

    fn forget(&mut self, _: &Tape, lab: &Lab) {
        if let Some(blend) = &mut self.blend {
            blend.forget(lab);
        }
        // The history's labs are placed at their rows' times.
        let same = |held: &Lab| held.row == lab.row && held.value == lab.value;
        let Some(index) = self.samples.iter().rposition(|sample| same(&sample.lab)) else { return };
        self.committees.iter_mut().flatten().for_each(|process| process.remove(index));
        self.samples.remove(index);
        self.seen.take();
        self.labs_until_tuning += 1;
        if lab.step != 0.0 {
            // Later labs counted its step. Should this fail, they go on doing so, which is safe.
            let mut rebuilt = self.clone();
            if rebuilt.condition(&Monitor::default()).is_ok() {
                *self = rebuilt;
            }
        }
    }

    fn note_outages(&mut self, outages: &[f64], monitor: &Monitor) -> Result<()> {
        let is_out = |&tag: &usize| outages[tag] > LONG_OUTAGE * self.spacing;
        let (leading, mut muted) = (self.leading(), self.leading().muted.clone());
        let mut shares = None;
        for (input, out) in self.features.tags.iter().map(is_out).enumerate() {
            let mut share = || shares.get_or_insert_with(|| leading.metric().shares())[input];
            muted[input] = out && (muted[input] || share() > LEAST_SHARE);
        }
        if muted == leading.muted {
            return Ok(());
        }
        let mut starts = self.most_probable();
        starts.iter_mut().for_each(|start| start.muted.clone_from(&muted));
        self.retune(&starts, monitor)
    }

    fn prime(&mut self, _: &Tape, _: &[Lab], monitor: &Monitor) -> Result<()> {
        self.condition(monitor)
    }
}
