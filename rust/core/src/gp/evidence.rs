//! The marginal likelihood, and what any kernel needs for its gradient.

use super::factor::Factor;
use super::tile::*;
use super::{Square, pages};
use crate::simd::*;
use crate::{Monitor, Result, parallel, vectorised};

/// A workspace for n labs. Fill [`Self::covariance`], then call [`Self::evaluate`].
#[derive(Debug, Clone)]
pub struct Evidence {
    /// K. Only the lower triangle counts, and nothing here changes it.
    pub covariance: Square,
    /// The lower triangle of W = K⁻¹ − ααᵀ; zero above it and in the padding.
    /// The loss has the gradient ½ tr(W ∂K) = ½ Σᵢ Wᵢᵢ ∂Kᵢᵢ + Σ_{i>j} Wᵢⱼ ∂Kᵢⱼ.
    pub slope: Square,
    /// α = K⁻¹y, padded with zeros.
    pub alpha: Vec<f64>,
    factor: Factor<'static>,
    /// L⁻ᵀ, in panels of full width.
    inverse: Vec<Column>,
}

impl Evidence {
    pub fn new(n: usize) -> Self {
        Self {
            covariance: Square::zeros(n),
            slope: Square::zeros(n),
            alpha: Vec::new(),
            factor: Factor::default(),
            inverse: pages::zeros([0.0; LANES], padded(n) * n.div_ceil(LANES)),
        }
    }

    /// The negative log likelihood of y. Sets α, but not W.
    pub fn loss(&mut self, y: &[f64], monitor: &Monitor) -> Result<f64> {
        self.factor.refactor(&self.covariance, monitor)?;
        self.alpha = self.factor.solve(y);
        Ok(self.factor.loss(y, &self.alpha))
    }

    /// The negative log likelihood of y. Sets α and W.
    pub fn evaluate(&mut self, y: &[f64], monitor: &Monitor) -> Result<f64> {
        let loss = self.loss(y, monitor)?;
        self.invert_factor(monitor);
        self.form_slope(monitor);
        monitor.check().map(|()| loss)
    }

    fn work(&self) -> usize {
        self.factor.order.pow(3) / 6 / PACE
    }

    fn invert_factor(&mut self, monitor: &Monitor) {
        let (width, work, l) = (self.alpha.len(), self.work(), &self.factor.panels);
        let mut panels: Vec<_> = self.inverse.chunks_exact_mut(width.max(1)).collect();
        parallel::for_each_chunk(&mut panels, TASK, work, |task, rows| {
            if monitor.check().is_err() {
                return;
            }
            let first = task * TASK;
            for (panel, row) in (first..).zip(rows.iter_mut()) {
                row[panel * LANES..].fill([0.0; LANES]);
                (0..LANES).for_each(|lane| row[panel * LANES + lane][lane] = 1.0);
            }
            for pivots in (first..width / LANES).step_by(TASK) {
                let end = (pivots + TASK).min(width / LANES);
                for (group, rows) in (first..).step_by(GROUP).zip(rows.chunks_mut(GROUP)) {
                    solve_panels(rows, l, pivots.max(group)..end, group * LANES);
                }
            }
        });
    }

    fn form_slope(&mut self, monitor: &Monitor) {
        let (count, work) = (self.alpha.len() / LANES, self.work());
        let (inverse, alpha, order) = (&self.inverse[..], &self.alpha[..], self.factor.order);
        let mut columns = self.slope.padded_columns();
        parallel::for_each_chunk(&mut columns, TASK * LANES, work, |task, columns| {
            if monitor.check().is_err() {
                return;
            }
            let first = task * TASK;
            vectorised!(simd => for group in (first..count).step_by(GROUP) {
                for (across, out) in (first..group + GROUP).zip(columns.as_chunks_mut().0) {
                    if across <= group && group + GROUP <= count {
                        slope_tile::<_, GROUP>(simd, inverse, alpha, group, across, out);
                    } else {
                        for down in group.max(across)..count.min(group + GROUP) {
                            slope_tile::<_, 1>(simd, inverse, alpha, down, across, out);
                        }
                    }
                }
            });
            for (index, column) in (first * LANES..).zip(columns) {
                column[index / LANES * LANES..index + usize::from(index >= order)].fill(0.0);
            }
        });
    }
}

/// Writes L⁻ᵀL⁻¹ − ααᵀ for V panels from `down`, in the columns that face the panel `across`.
#[inline(always)]
fn slope_tile<S: Simd, const V: usize>(
    simd: S,
    inverse: &[Column],
    alpha: &[f64],
    down: usize,
    across: usize,
    out: &mut [&mut [f64]; LANES],
) {
    let width = alpha.len();
    let panel = |panel: usize| &inverse[panel * width..][down * LANES..width];
    let mut rows: [&[Column]; V] = [&[]; V];
    for (v, row) in rows.iter_mut().enumerate() {
        *row = panel(down + v);
    }
    let sums = product(simd, rows, panel(across));
    let (alpha_down, alpha_across) = (&alpha[down * LANES..], &alpha[across * LANES..][..LANES]);
    for j in 0..LANES {
        let out = &mut out[j][down * LANES..][..V * LANES];
        for (v, &sum) in sums[j].iter().enumerate() {
            store(load(simd, alpha_down, v * LANES).mul_add(-alpha_across[j], sum), out, v * LANES);
        }
    }
}
