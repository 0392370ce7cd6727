//! Standardising columns on the training rows.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{parallel, vectorised};

/// A spread below this share of a column's size is rounding, not signal.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// 1/std, or 0 where the spread is within rounding of zero, so that a flat tag is ignored.
pub fn weight(mean: f64, std: f64) -> f64 {
    if std > ROUNDING * mean.abs() && std.is_normal() { 1.0 / std } else { 0.0 }
}

/// The mean and the standard deviation (over n) of `values`; zeros if there are none.
pub fn mean_and_std(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    // Sums about the first value keep the digits of a tag near 1e9 that varies by 1.
    let Some(first) = values.clone().next() else { return (0.0, 0.0) };
    let (count, sum) = values.clone().fold((0.0, 0.0), |(n, sum), x| (n + 1.0, sum + (x - first)));
    let mean = first + sum / count;
    (mean, (values.map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt())
}

/// Whether every value is a number within ±`limit`.
pub fn within(values: &[f64], limit: f64) -> bool {
    const PIECE: usize = 1 << 18;
    let pieces = parallel::map(values.len().div_ceil(PIECE), values.len(), |index| {
        let piece = &values[index * PIECE..values.len().min((index + 1) * PIECE)];
        vectorised!(_ => piece.iter().fold(true, |all, value| all & (value.abs() <= limit)))
    });
    pieces.into_iter().all(|all| all)
}

/// z = (x − centre)·weight, column by column.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scaler {
    pub centre: Vec<f64>,
    pub weight: Vec<f64>,
}

impl Scaler {
    /// `x` must have a row, and be finite.
    pub fn fit(x: ArrayView2<f64>) -> Self {
        let (rows, width) = (x.nrows() as f64, x.ncols().max(1));
        let x = x.as_standard_layout();
        let x = x.as_slice().expect("standard layout");
        let sums_about = |centre: &[f64], power: fn(f64) -> f64| {
            let mut sums = vec![0.0; centre.len()];
            for row in x.chunks_exact(width) {
                for ((sum, value), centre) in sums.iter_mut().zip(row).zip(centre) {
                    *sum += power(value - centre);
                }
            }
            sums
        };
        let first = &x[..width.min(x.len())];
        let centre: Vec<f64> =
            first.iter().zip(sums_about(first, |x| x)).map(|(a, sum)| a + sum / rows).collect();
        let squares = sums_about(&centre, |x| x * x);
        let weight = centre.iter().zip(squares).map(|(&c, sum)| weight(c, (sum / rows).sqrt()));
        Self { weight: weight.collect(), centre }
    }

    #[inline(always)]
    pub fn apply_to_row(&self, row: &mut [f64]) {
        for ((value, centre), weight) in row.iter_mut().zip(&self.centre).zip(&self.weight) {
            *value = (*value - centre) * weight;
        }
    }

    pub fn apply(&self, x: ArrayView2<f64>) -> Array2<f64> {
        let mut z = x.as_standard_layout().into_owned();
        let values = z.as_slice_mut().expect("standard layout");
        vectorised!(_ => for row in values.chunks_exact_mut(x.ncols().max(1)) {
            self.apply_to_row(row);
        });
        z
    }
}
