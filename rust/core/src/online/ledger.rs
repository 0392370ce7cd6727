//! The recent labs, in the order sampled. The bias, the interval and the gate's yardstick are all
//! read from here, so a late, corrected or withdrawn lab leaves no other trace.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::model::Lab;

/// The gate and the interval look at this many labs.
const RECENT: usize = 100;
/// At least this many are kept, for the baselines that a replay is compared with.
pub const KEPT: usize = 1000;

/// What became of a report. The numbers are those that Python turns into reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Accepted = 0,
    Forced = 1,
    /// Accepted, with its neighbours, as a real step in the target.
    Step = 2,
    /// Held, since a slipped decimal point or sign explains it.
    Slipped = 3,
    /// Held, since it is far from both the estimate and the last accepted lab.
    Implausible = 4,
    Repeated = 5,
    TooOld = 6,
    NoRow = 7,
    Withdrawn = 8,
    Unknown = 9,
}

impl Outcome {
    pub fn is_held(self) -> bool {
        matches!(self, Self::Slipped | Self::Implausible)
    }
}

/// How a lab compared with the estimates for its row. NaN where there was none.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Miss {
    /// The error of the estimate as it was given out, in the model's stds.
    pub issued: f64,
    /// Whether it fell outside that estimate's interval.
    pub outside: bool,
    /// Its error given all that was known when the lab arrived, in the model's stds.
    pub reviewed: f64,
    /// That error in lab units.
    pub error: f64,
    /// That error in calibrated stds.
    pub surprise: f64,
}

impl Miss {
    pub const NONE: Self = Self {
        issued: f64::NAN,
        outside: false,
        reviewed: f64::NAN,
        error: f64::NAN,
        surprise: f64::NAN,
    };
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub lab: Lab,
    /// The sample time as the user gave it.
    pub time: f64,
    /// Periods since its batch began.
    pub age: f64,
    pub outcome: Outcome,
    pub miss: Miss,
    /// The lab minus a frozen model's estimate; NaN where the model learns by itself.
    pub residual: f64,
    /// The bias once this lab is taken in.
    pub bias: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub entries: VecDeque<Entry>,
    /// The share of each lab's error that the bias takes up.
    pub gain: f64,
    /// The bias before the first entry.
    opening_bias: f64,
}

impl Ledger {
    /// Where the lab sampled at `at` is, or else where it would go.
    pub fn find(&self, at: f64, rounding: f64) -> Result<usize, usize> {
        let index = self.entries.partition_point(|entry| entry.lab.at < at - rounding);
        let found = self.entries.get(index).is_some_and(|entry| entry.lab.at <= at + rounding);
        if found { Ok(index) } else { Err(index) }
    }

    /// The accepted labs among the last hundred, latest first.
    pub fn recent(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.iter().rev().take(RECENT).filter(|entry| !entry.outcome.is_held())
    }

    /// The entries that were accepted as one step with that at `index`; else that one alone.
    pub fn step_around(&self, index: usize) -> Range<usize> {
        let in_step = |at| self.entries.get(at).is_some_and(|entry| entry.outcome == Outcome::Step);
        let joined = |at| in_step(at - 1) && in_step(at) && self.entries[at].lab.step == 0.0;
        let start = (1..=index).rev().find(|&at| !joined(at)).unwrap_or(0);
        let after = (index + 1..).take_while(|&at| joined(at)).count();
        start..index + 1 + after
    }

    pub fn bias(&self) -> f64 {
        self.bias_before(self.entries.len())
    }

    pub fn bias_before(&self, index: usize) -> f64 {
        index.checked_sub(1).map_or(self.opening_bias, |before| self.entries[before].bias)
    }

    /// Works the bias forward from a changed entry: b ← b + g·(lab − model − b).
    pub fn rebias_from(&mut self, index: usize) {
        let mut bias = self.bias_before(index);
        for entry in self.entries.range_mut(index..) {
            if !entry.outcome.is_held() && entry.residual.is_finite() {
                let gain = if entry.lab.step == 0.0 { self.gain } else { 1.0 };
                bias += gain * (entry.residual - bias);
            }
            entry.bias = bias;
        }
    }

    /// Drops surplus labs sampled before `horizon`, which can no longer be corrected.
    pub fn prune(&mut self, horizon: f64) {
        while self.entries.len() > KEPT && self.entries[0].lab.at < horizon {
            self.opening_bias = self.entries[0].bias;
            self.entries.pop_front();
        }
    }
}
