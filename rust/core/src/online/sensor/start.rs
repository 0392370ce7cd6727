//! Standing a sensor up just after its history.

use super::{Arrival, Record, Report, Sensor};
use crate::online::health::TagHealth;
use crate::online::ledger::{Entry, Ledger, Miss, Outcome};
use crate::online::model::{Guess, Lab, Learner};
use crate::order::quantile;
use crate::scale::mean_and_std;
use crate::tape::{Rows, Tape};
use crate::{Error, Monitor, Result, ensure};

const GAINS: [f64; 5] = [0.0, 0.05, 0.2, 0.5, 1.0];
/// For a history too short to choose a gain on.
const MIDDLE_GAIN: f64 = GAINS[2];
const UNKNOWN: Guess = Guess { mean: f64::NAN, std: f64::NAN };

/// In clock units, but for `max_gap`, which counts periods.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub period: f64,
    pub max_gap: f64,
    pub max_lab_age: f64,
}

/// Where a sensor's estimates come from.
#[derive(Debug)]
pub enum Source {
    Learner(Learner),
    /// From outside. These are the guesses for [`Sensor::rows_to_guess`].
    Column(Vec<Guess>),
}

impl Sensor {
    /// Learns the tags' habits and puts the filled history on the tape. A model is then fitted
    /// on that, and handed to [`Self::start`].
    pub fn observe(history: Rows, settings: Settings) -> Result<Self> {
        let mut tape = Tape::new(history.x.ncols(), settings.period, settings.max_gap);
        ensure!(!history.x.is_empty(), "The history has no rows.");
        tape.admit(history)?;
        let mut health = TagHealth::fit(&tape, history)?;
        let (screened, watch) = health.screen(&tape, history);
        health.watch = watch;
        tape.extend(history.with_readings(screened.filled.view()))?;
        Ok(Self {
            records: vec![
                Record { guess: UNKNOWN, issued: UNKNOWN, half_width: f64::NAN };
                tape.rows().len()
            ],
            outages: vec![0.0; tape.width],
            tape,
            health,
            learner: None,
            ledger: Ledger::default(),
            pending: Vec::new(),
            spread: 1.0,
            max_lab_age: settings.max_lab_age,
            overdue_after: f64::INFINITY,
        })
    }

    /// The rows of the history whose estimates a frozen model's bias will ever need.
    pub fn rows_to_guess(&self, lab_rows: &[usize]) -> Vec<usize> {
        let recent = self.tape.first_since(self.horizon() - self.tape.longest_step());
        let mut rows: Vec<usize> = lab_rows.iter().copied().filter(|&row| row < recent).collect();
        rows.dedup();
        rows.into_iter().chain(recent..self.now()).collect()
    }

    /// Gives the sensor its model.
    ///
    /// `known` are the history's labs in the order sampled, each with its row and whether it was
    /// held; `pending` are those still to be reported.
    pub fn start(
        &mut self,
        model: Source,
        known: &[(Report, usize, bool)],
        pending: Vec<Report>,
        monitor: &Monitor,
    ) -> Result<()> {
        let lab = |(report, row, _): &(Report, usize, bool)| {
            Lab::sampled(&self.tape, *row, report.sampled, report.value)
        };
        let labs: Vec<Lab> = known.iter().map(lab).collect();
        let accepted: Vec<Lab> =
            labs.iter().zip(known).filter(|(_, known)| !known.2).map(|(&lab, _)| lab).collect();
        if accepted.is_empty() {
            return Err(Error::TooFewLabs { needed: 1, got: 0 });
        }
        let (mean, std) = mean_and_std(accepted.iter().map(|lab| lab.value));
        // Constant labs say nothing of how far the next may be.
        self.spread = [std, 0.1 * mean.abs(), 1.0]
            .into_iter()
            .find(|&spread| spread > 1e-12 * mean.abs())
            .unwrap_or(1.0);
        self.overdue_after = overdue_after(&labs, known, self.tape.period);
        self.pending = pending;

        let rows = self.rows_to_guess(&labs.iter().map(|lab| lab.row).collect::<Vec<_>>());
        match model {
            Source::Learner(mut learner) => {
                let model = learner.model();
                model.prime(&self.tape, &accepted, monitor)?;
                for &row in if model.learns() { &[] } else { &rows[..] } {
                    self.records[row].guess = model.review(&self.tape, row);
                }
                self.learner = Some(learner);
            }
            Source::Column(column) => {
                ensure!(column.len() == rows.len(), "The model must estimate every row.");
                for (&row, guess) in rows.iter().zip(column) {
                    self.records[row].guess = guess;
                }
            }
        }
        self.open_ledger(&labs, known);
        self.set_gain(MIDDLE_GAIN);
        self.trim();
        Ok(())
    }

    fn open_ledger(&mut self, labs: &[Lab], known: &[(Report, usize, bool)]) {
        for (index, (&lab, &(report, _, held))) in labs.iter().zip(known).enumerate() {
            let mut entry = Entry {
                lab,
                time: report.sampled,
                age: self.tape.stamp(lab.row).age,
                outcome: if held { Outcome::Implausible } else { Outcome::Accepted },
                miss: Miss::NONE,
                residual: lab.value - self.records[lab.row].guess.mean,
                bias: 0.0,
            };
            // The next lab may yet confirm the last; and the gate counts the slips.
            if held && (index + 1 == labs.len() || lab.at >= self.horizon()) {
                let judged = self.judged(lab, report.sampled, index);
                entry.miss = Miss { surprise: f64::INFINITY, ..judged.miss };
            }
            if held && self.looks_slipped(&entry) {
                entry.outcome = Outcome::Slipped;
            }
            self.ledger.entries.push_back(entry);
        }
        self.ledger.prune(self.horizon());
    }

    fn looks_slipped(&self, entry: &Entry) -> bool {
        self.ledger.recent().next().is_some_and(|before| {
            let ratio = entry.lab.value / before.lab.value;
            !(0.2..5.0).contains(&ratio)
        })
    }

    fn set_gain(&mut self, gain: f64) {
        self.ledger.gain = gain;
        self.ledger.rebias_from(0);
    }

    /// Replays the end of a history, with whichever bias gain errs least on the `scored` labs.
    pub fn rehearse(
        &mut self,
        rows: Rows,
        arrival: Arrival,
        column: Option<&[Guess]>,
        reports: &[Report],
        scored: &[(usize, f64)],
        monitor: &Monitor,
    ) -> Result<()> {
        if self.learner.as_mut().is_some_and(|learner| learner.model().learns()) {
            return self.run(rows, arrival, column, reports, monitor).map(drop);
        }
        let (start, mut least) = (self.clone(), f64::INFINITY);
        for gain in GAINS {
            let mut trial = start.clone();
            trial.set_gain(gain);
            let value = trial.run(rows, arrival.clone(), column, reports, monitor)?.value;
            let error: f64 = scored.iter().map(|&(row, lab)| (value[row] - lab).powi(2)).sum();
            if error < least {
                (*self, least) = (trial, error);
            }
        }
        Ok(())
    }

    /// Takes over what a `trial` learned by replaying the end of the same history through a
    /// model that had not seen it: the bias gain, and honest errors for the gate and interval.
    pub fn calibrate(&mut self, trial: &Self) {
        self.set_gain(trial.ledger.gain);
        let rounding = self.rounding();
        for entry in self.ledger.entries.iter_mut().filter(|entry| !entry.outcome.is_held()) {
            if let Ok(index) = trial.ledger.find(entry.lab.at, rounding) {
                entry.miss = Miss { surprise: 0.0, ..trial.ledger.entries[index].miss };
            }
        }
        if let (Some(learner), Some(trial)) = (&mut self.learner, &trial.learner) {
            learner.inherit(trial);
        }
    }
}

/// How long after one sample the next result has clearly failed to come.
fn overdue_after(labs: &[Lab], known: &[(Report, usize, bool)], period: f64) -> f64 {
    let mut spacings: Vec<f64> = labs.windows(2).map(|pair| pair[1].at - pair[0].at).collect();
    let mut delays: Vec<f64> = known.iter().map(|(lab, ..)| lab.reported - lab.sampled).collect();
    let usual = quantile(&mut spacings, 0.5).unwrap_or(f64::INFINITY).max(period);
    let long = quantile(&mut spacings, 0.95).unwrap_or(0.0);
    (4.0 * usual).max(1.5 * long) + quantile(&mut delays, 0.95).unwrap_or(0.0)
}
