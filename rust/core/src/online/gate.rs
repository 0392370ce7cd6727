//! Holds an implausible lab until the next one confirms it.

use std::f64::consts::SQRT_2;

use super::ledger::{Entry, Ledger, Outcome};
use super::model::Guess;
use crate::order::quantile;

// In calibrated stds.
pub const IMPLAUSIBLE: f64 = 10.0;
const STRIKING: f64 = 5.0;
const SUSPECT: f64 = 4.0;
const SURPRISING: f64 = 2.5;
/// The errors of a step's labs are within this factor of each other.
const AGREEMENT: f64 = 4.0;
/// Fewer errors than this do not calibrate a std.
const FEWEST_ERRORS: usize = 5;
const SLIPS: [f64; 6] = [10.0, 0.1, 100.0, 0.01, 1000.0, 0.001];
/// A step is as likely to be of any order of size, up or down, over this range in logs.
const STEP_SIZES: f64 = 10.0;
/// Steps grow rare past this many stds of the history's labs.
const LARGE_STEP: f64 = 6.0;
/// The odds of one slip twice, against a step: for a point that is one place out, and for the rest.
const ONE_PLACE_ODDS: f64 = 0.5;
const OTHER_SLIP_ODDS: f64 = 0.002;
/// The chance of any one kind of slip, at a lab that has not been seen to make them.
const SLIP_RATE: f64 = 0.002;
/// The scale, in calibrated stds, at which [`density`] has the 90th percentile that they were set by.
const T_SCALE: f64 = 1.645 / 2.132;

/// What one std of a review amounts to, in lab units. `spread` is that of the history's labs.
pub fn calibrated_std(ledger: &Ledger, review: Guess, spread: f64) -> f64 {
    let sizes = ledger.recent().map(|entry| entry.miss.reviewed.abs());
    let mut sizes: Vec<f64> = sizes.filter(|size| size.is_finite()).collect();
    let few = sizes.len() < FEWEST_ERRORS;
    let std = quantile(&mut sizes, 0.9).unwrap_or(0.0) / 1.645 * review.std;
    std.max(spread * if few { 0.5 } else { 0.01 })
}

/// Of an error in stds. Student's t with four degrees of freedom: true results have heavy tails too.
fn density(error: f64) -> f64 {
    0.375 * (1.0 + error.powi(2) / 4.0).powf(-2.5)
}

/// The chance of any one kind of slip, at a lab that has made `slips` in this many results.
pub fn slip_rate(slips: usize, results: usize) -> f64 {
    SLIP_RATE + slips as f64 / (2 * results + 100) as f64
}

/// Whether `value` is more likely a slipped decimal point or sign than a true result.
pub fn is_slip(value: f64, expected: f64, std: f64, rate: f64, one_sign: bool) -> bool {
    let density = |value: f64| density((value - expected) / (T_SCALE * std));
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
    let rate = slip_rate(slips, ledger.entries.len());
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
/// It takes two surprising labs that agree, or three where the same slip twice explains them
/// better.
pub fn step_start(ledger: &Ledger, index: usize, spread: f64) -> Option<usize> {
    let (before, latest) = (&ledger.entries[index.checked_sub(1)?], &ledger.entries[index]);
    let is_open = |entry: &Entry| entry.outcome != Outcome::Step && entry.lab.step == 0.0;
    let agrees = |entry: &&Entry| {
        let ratio = entry.miss.error / latest.miss.error;
        is_open(entry)
            && entry.miss.surprise.abs() > SURPRISING
            && (1.0 / AGREEMENT..AGREEMENT).contains(&ratio)
    };
    // A model that has taken in a step's first lab is less surprised by the second.
    let half_followed = [before, latest].iter().all(|lab| is_open(lab) && !lab.outcome.is_held())
        && before.miss.surprise.abs() > STRIKING
        && latest.miss.surprise * before.miss.surprise.signum() > 1.0;
    let needed = if slipped_twice(before, latest, spread) { 3 } else { 2 };
    let run = ledger.entries.range(..=index).rev().take(needed).take_while(agrees).count();
    (half_followed || run == needed).then(|| index + 1 - needed)
}

/// Whether a held lab and the next are more likely one slip made twice than a step. A slip scales
/// the target's moves and noise, and a step leaves them as they were.
fn slipped_twice(first: &Entry, second: &Entry, spread: f64) -> bool {
    let std = second.miss.error / second.miss.surprise;
    let slip = |factor: f64| {
        let corrected = |entry: &Entry| (entry.miss.error + (factor - 1.0) * entry.lab.value) / std;
        let (one, two) = (corrected(first), corrected(second));
        // A model's error may or may not last from one lab to the next.
        let both = density(one) * (density(two) + density(two - one)) / 2.0;
        let odds = if SLIPS[..2].contains(&factor) { ONE_PLACE_ODDS } else { OTHER_SLIP_ODDS };
        odds * factor.powi(2) * both
    };
    let change = (second.miss.error - first.miss.error) / (SQRT_2 * std);
    let size = first.miss.error.abs();
    let rarity = STEP_SIZES * size / std * (1.0 + (size / (LARGE_STEP * spread)).powi(2));
    let step = density(change) / SQRT_2 / rarity;
    first.outcome.is_held() && SLIPS.into_iter().chain([-1.0]).any(|factor| slip(factor) > step)
}
