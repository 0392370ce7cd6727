//! Ridge weights that sum to one, for members whose outputs are nearly collinear.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use crate::linalg::multiply;
use crate::{Error, Result};

pub struct Fusion {
    /// k = S·10^j for j = −4, −3.5, …, 2, with S the members' mean sum of squared errors.
    pub ridges: Vec<f64>,
    /// The weights for each k, a row each.
    pub trace: Array2<f64>,
    /// The row where the trace settles.
    pub chosen: usize,
}

impl Fusion {
    /// `outputs` has a column per member.
    ///
    /// Weights that sum to one make Yθ − y = Eθ for the members' errors E, so the least
    /// ‖Yθ − y‖² + k‖θ‖² has θ ∝ (EᵀE + kI)⁻¹1. This form loses no
    /// digits to the level that all members share.
    pub fn new(outputs: ArrayView2<f64>, y: &[f64]) -> Result<Self> {
        let errors = &outputs - &ArrayView1::from(y).insert_axis(Axis(1));
        let products = multiply(errors.t(), errors.view());
        let members = products.nrows();
        let mean_error = products.diag().sum() / members as f64;
        let unit = mean_error.max(f64::MIN_POSITIVE);
        let shares: Vec<f64> = (-8..=4).map(|j| 10f64.powf(f64::from(j) / 2.0)).collect();
        let mut trace = Array2::zeros((shares.len(), members));
        for (mut weights, &share) in trace.rows_mut().into_iter().zip(&shares) {
            let entry = |i, j| products[[i, j]] / unit + if i == j { share } else { 0.0 };
            let factor = DMatrix::from_fn(members, members, entry).cholesky();
            let ones = DVector::repeat(members, 1.0);
            let solution = factor.ok_or(Error::NotPositiveDefinite)?.solve(&ones);
            let total = solution.sum();
            weights.iter_mut().zip(&solution).for_each(|(weight, part)| *weight = part / total);
        }
        // No later step may move a weight by more than this, which is at most half of their mean.
        let settled = (0.5 / members as f64).min(0.05);
        let moves = |row: &usize| {
            trace.row(*row).iter().zip(trace.row(row - 1)).any(|(a, b)| (a - b).abs() > settled)
        };
        let chosen = (1..shares.len()).rfind(moves).unwrap_or(0);
        Ok(Self { ridges: shares.iter().map(|share| share * mean_error).collect(), trace, chosen })
    }

    pub fn weights(&self) -> ArrayView1<'_, f64> {
        self.trace.row(self.chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identical_members_share_the_weight() {
        let outputs = Array2::from_shape_fn((9, 4), |(row, _)| row as f64);
        for y in [vec![3.0; 9], outputs.column(0).to_vec()] {
            let fusion = Fusion::new(outputs.view(), &y).unwrap();
            assert!(fusion.trace.iter().all(|weight| (weight - 0.25).abs() < 1e-10));
        }
    }
}
