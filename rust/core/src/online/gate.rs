//! Holds an implausible lab until the next one confirms it.

use super::ledger::{Entry, Ledger, Outcome};
use super::model::Guess;
use crate::order::quantile;

// In calibrated stds.
pub const IMPLAUSIBLE: f64 = 10.0;
const SUSPECT: f64 = 4.0;
const SURPRISING: f64 = 2.5;
/// The errors of a step's labs are within this factor of each other.
const AGREEMENT: f64 = 4.0;
/// Fewer errors than this do not calibrate a std.
const FEWEST_ERRORS: usize = 5;
const SLIPS: [f64; 6] = [10.0, 0.1, 100.0, 0.01, 1000.0, 0.001];
/// The chance of any one kind of slip, at a lab that has not been seen to make them.
pub const SLIP_RATE: f64 = 0.002;

/// What one std of a review amounts to, in lab units. `spread` is that of the history's labs.
pub fn calibrated_std(ledger: &Ledger, review: Guess, spread: f64) -> f64 {
    let sizes = ledger.recent().map(|entry| entry.miss.reviewed.abs());
    let mut sizes: Vec<f64> = sizes.filter(|size| size.is_finite()).collect();
    let few = sizes.len() < FEWEST_ERRORS;
    let std = quantile(&mut sizes, 0.9).unwrap_or(0.0) / 1.645 * review.std;
    std.max(spread * if few { 0.5 } else { 0.01 })
}

/// Whether `value` is more likely a slipped decimal point or sign than a true result.
pub fn is_slip(value: f64, expected: f64, std: f64, rate: f64, one_sign: bool) -> bool {
    // Student's t with four degrees of freedom: true results have heavy tails too.
    let density = |value: f64| (1.0 + ((value - expected) / std).powi(2) / 4.0).powf(-2.5);
    let explains = |factor: f64| {
        (value * factor - expected).abs() < SUSPECT.max(0.3 * expected.abs() / std) * std
            && rate * factor.abs().min(10.0) * density(value * factor) > density(value)
    };
    (value - expected).abs() > SURPRISING * std
        && (SLIPS.into_iter().any(explains) || (one_sign && explains(-1.0)))
}

/// Judges a lab by itself. It would go into the ledger at `index`.
pub fn judge(ledger: &Ledger, index: usize, value: f64, expected: f64, std: f64) -> Outcome {
    if (value - expected).abs() <= SURPRISING * std {
        return Outcome::Accepted;
    }
    let mut earlier = ledger.entries.range(..index).rev().filter(|entry| !entry.outcome.is_held());
    let last = earlier.next().map_or(expected, |entry| entry.lab.value);
    let slips = ledger.entries.iter().filter(|entry| entry.outcome == Outcome::Slipped).count();
    let rate = SLIP_RATE + slips as f64 / (2 * ledger.entries.len() + 100) as f64;
    let one_sign = ledger.recent().all(|entry| entry.lab.value * expected > 0.0);
    let from_last = (value - last).abs();
    if from_last > SURPRISING * std && is_slip(value, expected, std, rate, one_sign) {
        Outcome::Slipped
    } else if from_last.min((value - expected).abs()) > IMPLAUSIBLE * std {
        Outcome::Implausible
    } else {
        Outcome::Accepted
    }
}

/// If the lab at `index` confirms a real step, the index of the step's first lab.
///
/// It takes two surprising labs that agree, or three where both look like slips.
pub fn step_start(ledger: &Ledger, index: usize) -> Option<usize> {
    let latest = &ledger.entries[index];
    let agrees = |entry: &Entry| {
        let ratio = entry.miss.error / latest.miss.error;
        entry.outcome != Outcome::Step
            && entry.miss.surprise.abs() > SURPRISING
            && (1.0 / AGREEMENT..AGREEMENT).contains(&ratio)
    };
    let run = ledger.entries.range(..=index).rev().take(3).take_while(|entry| agrees(entry));
    let slips = run.clone().take(2).filter(|entry| entry.outcome == Outcome::Slipped).count();
    let needed = if slips == 2 { 3 } else { 2 };
    (run.count() >= needed).then(|| index + 1 - needed)
}
