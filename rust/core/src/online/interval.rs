//! The 95% interval, from the errors of past estimates.

use super::ledger::Ledger;
use crate::order::quantile;

/// A little over 0.95, since errors are not exchangeable on a plant that drifts.
const LEVEL: f64 = 0.955;
/// The same quantile of a normal error, in mean absolute errors.
const NORMAL_REACH: f64 = 2.5;
/// How many labs the normal shape is worth: the top ranks of a few errors are luck.
const NORMAL_WEIGHT: f64 = 30.0;
/// The weight of each lab, beside the one after it, in the level of recent errors.
const FADE: f64 = 0.8;
/// A lab outside its interval widens the next by this much, in logs. Labs inside take that back.
const FEEDBACK: f64 = 0.35;
/// The share of that widening that lasts from one lab to the next.
const LASTING: f64 = 0.99;
/// Late labs miss in long runs, which would wind the widening up without end. This lets it double.
const MOST_EXCESS: f64 = 2.0;
/// With fewer errors than this, the interval reaches at least [`WIDE`] stds of the history's labs.
const FEWEST_ERRORS: usize = 3;
const WIDE: f64 = 4.0;

/// The half-width for each std of the model's. `spread` is that of the history's labs.
pub fn half_width(ledger: &Ledger, spread: f64) -> impl Fn(f64) -> f64 + use<> {
    let misses = ledger.recent().map(|entry| entry.miss).filter(|miss| miss.issued.is_finite());
    let (sizes, outside): (Vec<f64>, Vec<bool>) =
        misses.map(|miss| (miss.issued.abs(), miss.outside)).unzip();
    let least = spread * if sizes.len() < FEWEST_ERRORS { WIDE } else { 1e-6 };
    let multiplier = multiplier(sizes, &outside).unwrap_or(0.0);
    move |std| least.max(multiplier * std)
}

/// How many of the model's stds the interval reaches to each side, given errors of these `sizes`,
/// latest first, and which of them fell `outside` their intervals.
fn multiplier(mut sizes: Vec<f64>, outside: &[bool]) -> Option<f64> {
    let count = sizes.len() as f64;
    let usual = sizes.iter().sum::<f64>() / count;
    let lately = sizes.iter().rev().fold(usual, |level, size| FADE * level + (1.0 - FADE) * size);
    // As Student's t does, for a mean that is itself unsure.
    let normal = usual * (NORMAL_REACH + 1.0 / count + 8.0 / count.powi(2));
    let ranked = quantile(&mut sizes, LEVEL)?;
    let reach = (count * ranked + NORMAL_WEIGHT * normal) / (count + NORMAL_WEIGHT);
    // A quantile of a hundred labs is slow to notice that the plant has changed.
    let change = if lately > usual { (lately / usual).powf(0.75) } else { 1.0 };
    let excess = |sum: f64, &outside: &bool| {
        (LASTING * sum + f64::from(u8::from(outside)) - (1.0 - LEVEL)).min(MOST_EXCESS)
    };
    Some(reach * change * (FEEDBACK * outside.iter().rev().fold(0.0, excess)).exp())
}
