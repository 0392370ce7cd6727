//! The event loop. A replay hands it every row and lab at once, and live use one at a time.

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::health::{Fault, Screened, TagHealth, Watch};
use super::interval;
use super::ledger::{Ledger, Outcome};
use super::model::{Guess, Learner};
use crate::tape::{Rows, Tape};
use crate::{Error, Monitor, Result, ensure, state};

mod labs;
mod start;

pub use start::{Settings, Source};

/// Rows estimated between two looks at the monitor.
const BLOCK: usize = 2048;
/// A lab is long overdue at this multiple of the time that makes it overdue.
const LONG_OVERDUE: f64 = 4.0;

/// Bits of [`Estimates::flags`].
pub mod flag {
    pub const SUSPECT_TAG: u8 = 1;
    pub const MOST_TAGS_SUSPECT: u8 = 2;
    pub const LAB_HELD: u8 = 4;
    pub const LAB_OVERDUE: u8 = 8;
    pub const LAB_LONG_OVERDUE: u8 = 16;
}

/// A result from the lab.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Report {
    pub sampled: f64,
    pub reported: f64,
    pub value: f64,
    /// 0 where it is not named.
    pub batch: u64,
    /// The first of the rows given with it that may use it.
    pub due: usize,
}

/// Rows that have been screened, and wait for a column model's guesses.
#[derive(Debug, Clone)]
pub struct Arrival {
    pub screened: Screened,
    watch: Watch,
}

#[derive(Debug, Default)]
pub struct Estimates {
    pub value: Vec<f64>,
    pub half_width: Vec<f64>,
    pub flags: Vec<u8>,
    pub faults: Array2<u8>,
    /// For each report: whether the gate held it, and no later one confirmed it.
    pub held: Vec<bool>,
}

/// What is remembered of a row, until its lab can no longer come.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Record {
    /// The model's own guess, without the bias.
    guess: Guess,
    /// What was given out; NaN for a row of the history.
    issued: Guess,
    half_width: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sensor {
    tape: Tape,
    /// One for each row of the tape that has been estimated.
    records: Vec<Record>,
    health: TagHealth,
    /// `None` where the model's guesses are passed in as a column.
    learner: Option<Learner>,
    pub ledger: Ledger,
    /// For how long on the clock each tag has been filled in.
    outages: Vec<f64>,
    /// Results that were handed over before their report time.
    pending: Vec<Report>,
    /// The std of the history's labs, and never 0.
    spread: f64,
    /// In clock units, as the next is.
    max_lab_age: f64,
    overdue_after: f64,
}

impl Sensor {
    /// The first half of taking in rows. It changes nothing.
    pub fn screen(&self, rows: Rows) -> Result<Arrival> {
        self.tape.admit(rows)?;
        let (screened, watch) = self.health.screen(&self.tape, rows);
        Ok(Arrival { screened, watch })
    }

    /// The second half: estimates each row, taking in `reports` as they come due.
    pub fn run(
        &mut self,
        rows: Rows,
        arrival: Arrival,
        column: Option<&[Guess]>,
        reports: &[Report],
        monitor: &Monitor,
    ) -> Result<Estimates> {
        let (Screened { filled, faults }, count) = (arrival.screened, rows.time.len());
        let guessed = column.map_or(self.learner.is_some(), |column| column.len() == count);
        ensure!(guessed, "The model must give one estimate for each row.");
        let first = self.tape.rows().end;
        let mut queue = self.schedule(rows, reports).into_iter().peekable();
        self.tape.extend(rows.with_readings(filled.view()))?;
        self.health.watch = arrival.watch;
        drop(filled);

        let mut out = Estimates { faults, held: vec![false; reports.len()], ..<_>::default() };
        let mut doubted = Vec::new();
        loop {
            let done = out.value.len();
            while let Some((report, given)) = queue.next_if(|(report, _)| report.due <= done) {
                let outcome = self.receive(&report, false, monitor)?;
                if let Some(given) = given.filter(|_| outcome.is_held()) {
                    out.held[given] = true;
                    doubted.push(given);
                } else if outcome == Outcome::Step {
                    for given in doubted.drain(..) {
                        out.held[given] = !self.has_accepted(&reports[given]);
                    }
                }
            }
            if done == count {
                break;
            }
            let stop =
                queue.peek().map_or(count, |(next, _)| next.due).min(done + BLOCK).min(count);
            let column = column.map(|column| &column[done..stop]);
            self.issue(first + done..first + stop, column, &mut out);
            match count > BLOCK {
                true => monitor.report("Replay", stop, count, f64::NAN)?,
                false => monitor.check()?,
            }
        }
        self.pending = queue.map(|(report, _)| report).collect();
        self.trim();
        ensure!(
            out.value.iter().chain(&out.half_width).all(|number| number.is_finite()),
            "The sensor's state is damaged, and gives no finite estimate: fit it again."
        );
        Ok(out)
    }

    /// The pending reports and the `given` ones with their places, in the order that they come due among `rows`.
    fn schedule(&self, rows: Rows, given: &[Report]) -> Vec<(Report, Option<usize>)> {
        let last = self.tape.last().map_or(f64::NEG_INFINITY, |last| last.time);
        let before = |row: usize| row.checked_sub(1).map_or(last, |before| rows.time[before]);
        let timed = |report: &Report| {
            let passed = |&row: &usize| {
                rows.time[row] > report.reported + self.rounding() || rows.time[row] <= before(row)
            };
            let due = (0..rows.time.len()).find(passed).unwrap_or(usize::MAX);
            (Report { due, ..*report }, None)
        };
        let mut queue: Vec<_> = self.pending.iter().map(timed).collect();
        queue.extend(given.iter().copied().zip((0..).map(Some)));
        queue.sort_by_key(|(report, _)| report.due);
        queue
    }

    /// Estimates rows between which no lab arrives.
    fn issue(&mut self, rows: Range<usize>, column: Option<&[Guess]>, out: &mut Estimates) {
        let mut guesses = column.map_or(vec![Guess::default(); rows.len()], <[Guess]>::to_vec);
        if let Some(learner) = &mut self.learner {
            learner.model().estimate(&self.tape, rows.clone(), &mut guesses);
        }
        let (bias, reach) = (self.ledger.bias(), interval::half_width(&self.ledger, self.spread));
        let usable = self.health.usable().max(1) as f64;
        for (row, guess) in rows.zip(guesses) {
            let faults = out.faults.row(out.value.len());
            let step = self.tape.step_to(row);
            for (outage, &fault) in self.outages.iter_mut().zip(faults) {
                *outage = if Fault::is_filled_code(fault) { *outage + step } else { 0.0 };
            }
            let filled = faults.iter().filter(|&&fault| Fault::is_filled_code(fault)).count();
            let (filled, suspect) =
                (filled as f64 / usable, faults.iter().any(|&fault| fault != 0));
            let std = guess.std.max(f64::MIN_POSITIVE.sqrt()) * (1.0 + 2.0 * filled);
            let half_width = reach(std);
            let issued = Guess { mean: guess.mean + bias, std };
            self.records.push(Record { guess, issued, half_width });
            out.value.push(issued.mean);
            out.half_width.push(half_width);
            out.flags.push(self.flags(row, suspect, filled));
        }
    }

    fn flags(&self, row: usize, suspect: bool, filled: f64) -> u8 {
        let now = self.tape.stamp(row);
        let last_lab = self.ledger.recent().next().map_or(f64::NEG_INFINITY, |entry| entry.lab.at);
        let in_batch = if now.batch == 0 { f64::INFINITY } else { now.age * self.tape.period };
        let waited = (now.clock - last_lab).min(in_batch) / self.overdue_after;
        let held = self.ledger.entries.back().is_some_and(|entry| entry.outcome.is_held());
        (flag::SUSPECT_TAG * u8::from(suspect))
            | (flag::MOST_TAGS_SUSPECT * u8::from(filled > 0.5))
            | (flag::LAB_HELD * u8::from(held))
            | (flag::LAB_OVERDUE * u8::from(waited > 1.0))
            | (flag::LAB_LONG_OVERDUE * u8::from(waited > LONG_OVERDUE))
    }

    /// The row after the last one estimated.
    fn now(&self) -> usize {
        self.tape.rows().start + self.records.len()
    }

    /// Labs sampled before this clock time are refused.
    fn horizon(&self) -> f64 {
        self.tape.stamp(self.now() - 1).clock - self.max_lab_age
    }

    /// Times closer than this are the same time.
    fn rounding(&self) -> f64 {
        1e-6 * self.tape.period
    }

    /// Drops rows that no lab or lag can reach, a good many at a time.
    fn trim(&mut self) {
        let reach = self.learner.as_mut().map_or(0, |learner| learner.model().reach()) as f64;
        let margin = (reach + 2.0 * self.tape.max_gap + 1.0) * self.tape.period;
        let (held, needed) = (self.tape.rows(), self.tape.first_since(self.horizon() - margin));
        if 4 * (needed - held.start) > held.len() {
            self.records = self.records.split_off(needed - held.start);
            self.tape.drop_before(needed);
        }
    }

    pub fn tape(&self) -> &Tape {
        &self.tape
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        state::to_bytes(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut sensor: Self = state::from_bytes(bytes)?;
        let Self { tape, records, learner, .. } = &mut sensor;
        match tape.is_whole()
            && records.len() == tape.rows().len()
            && learner.as_mut().is_none_or(|learner| learner.model().is_whole(tape))
        {
            true => Ok(sensor),
            false => Err(Error::DamagedState("its parts do not fit together".into())),
        }
    }
}
