//! The 95% interval, from the errors of past estimates.

use super::ledger::Ledger;
use crate::order::ranked;

/// A little over 0.95, since errors are not exchangeable on a plant that drifts.
const LEVEL: f64 = 0.955;
/// The weight of each lab, beside the one after it, in the level of recent errors.
const FADE: f64 = 0.8;

/// How many of the model's stds the interval reaches to each side, if any errors have been seen.
pub fn multiplier(ledger: &Ledger) -> Option<f64> {
    let sizes = ledger.recent().map(|entry| entry.miss.issued.abs());
    let mut sizes: Vec<f64> = sizes.filter(|size| size.is_finite()).collect();
    let count = sizes.len() as f64;
    let usual = sizes.iter().sum::<f64>() / count;
    let lately = sizes.iter().rev().fold(usual, |level, size| FADE * level + (1.0 - FADE) * size);
    let rank = (LEVEL * (count + 1.0)).ceil() as usize;
    let reach = if rank <= sizes.len() {
        ranked(&mut sizes, rank - 1)
    } else {
        // Too few for a quantile: about Student's t, in mean absolute errors.
        sizes.iter().copied().reduce(f64::max)?.max(usual * (2.5 + 6.0 / count))
    };
    // A quantile of a hundred labs is slow to notice that the plant has changed.
    Some(if lately > usual { reach * (lately / usual).sqrt() } else { reach })
}
