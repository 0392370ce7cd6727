//! Order statistics.

/// The value with `rank` others below it. Reorders `values`.
pub fn ranked(values: &mut [f64], rank: usize) -> f64 {
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The value nearest to `share` of the way up `values`, if there are any. Reorders them.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let last = values.len().checked_sub(1)?;
    Some(ranked(values, (share * last as f64).round() as usize))
}
