//! A linear model in plant units.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::simd::dot;
use crate::{Result, ensure, parallel, vectorised};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Linear {
    /// A row per output.
    pub coef: Array2<f64>,
    pub intercept: Vec<f64>,
}

impl Linear {
    pub(super) fn check(&self, inputs: usize) -> Result<()> {
        let fits = self.coef.dim() == (self.intercept.len(), inputs) && !self.coef.is_empty();
        ensure!(fits && self.coef.is_standard_layout(), "The coefficients do not fit the inputs.");
        Ok(())
    }

    pub(super) fn estimate(&self, x: &[f64], out: &mut [f64]) {
        let coef = self.coef.as_slice().expect("C order").chunks_exact(self.coef.ncols());
        vectorised!(simd => for ((out, coef), intercept) in out.iter_mut().zip(coef).zip(&self.intercept) {
            *out = intercept + dot(simd, coef, x);
        });
    }

    pub fn predict(&self, x: ArrayView2<f64>) -> Result<Array2<f64>> {
        self.check(x.ncols())?;
        let rows = x.as_standard_layout();
        let (values, width) = (rows.as_slice().expect("C order"), x.ncols());
        Ok(self.fill(x.nrows(), |first, out| {
            for (x, out) in values[first * width..].chunks_exact(width).zip(out) {
                self.estimate(x, out);
            }
        }))
    }

    /// Estimates of `rows` rows. `estimate(first, out)` writes those from `first` on.
    pub(super) fn fill(
        &self,
        rows: usize,
        estimate: impl Fn(usize, std::slice::ChunksExactMut<f64>) + Sync,
    ) -> Array2<f64> {
        const PIECE: usize = 1024;
        let outputs = self.intercept.len();
        let mut out = Array2::zeros((rows, outputs));
        let values = out.as_slice_mut().expect("C order");
        parallel::for_each_chunk(values, PIECE * outputs, rows * self.coef.len(), |piece, out| {
            estimate(piece * PIECE, out.chunks_exact_mut(outputs));
        });
        out
    }
}
