//! A GP conditioned on its labs.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Square;
use super::factor::Factor;
use super::tile::*;
use crate::simd::*;
use crate::{Monitor, Result, ensure, parallel, vectorised};

/// What the labs say about one query, whose covariances with them are k.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Moments {
    /// kᵀα.
    pub mean: f64,
    /// ‖L⁻¹k‖²: take it from the query's prior variance.
    pub explained: f64,
}

/// The default has no labs. It borrows only when made by [`Self::from_parts`]; a model that holds
/// one has a `Posterior<'static>`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Posterior<'a> {
    factor: Factor<'a>,
    y: Cow<'a, [f64]>,
    alpha: Cow<'a, [f64]>,
}

impl<'a> Posterior<'a> {
    /// From the lower triangle of K, noise included.
    pub fn new(covariance: &Square, y: &[f64], monitor: &Monitor) -> Result<Self> {
        let mut factor = Factor::default();
        factor.refactor(covariance, monitor)?;
        Ok(Self { alpha: factor.solve(y).into(), y: y.to_vec().into(), factor })
    }

    /// The factor in its own layout, y and α: plain arrays for [`Self::from_parts`].
    pub fn parts(&self) -> [&[f64]; 3] {
        [self.factor.panels.as_flattened(), &self.y, &self.alpha]
    }

    pub fn from_parts([factor, y, alpha]: [&'a [f64]; 3]) -> Result<Self> {
        let (order, panels) = (y.len(), factor.as_chunks().0);
        let whole = panels.len() == panel_start(order.div_ceil(LANES));
        ensure!(whole && alpha.len() == padded(order), "The GP's arrays do not fit: fit it again.");
        let factor = Factor { order, jitter: 0.0, panels: panels.into() };
        Ok(Self { factor, y: y.into(), alpha: alpha.into() })
    }

    pub fn into_owned(self) -> Posterior<'static> {
        let factor = Factor { panels: self.factor.panels.into_owned().into(), ..self.factor };
        Posterior { factor, y: self.y.into_owned().into(), alpha: self.alpha.into_owned().into() }
    }

    /// The negative log likelihood of the labs held.
    pub fn loss(&self) -> f64 {
        self.factor.loss(&self.y, &self.alpha)
    }

    /// Whether one that was read from a file has a factor of as many labs as it holds.
    pub fn is_whole(&self) -> bool {
        self.factor.order == self.y.len()
    }

    /// The labs' values, in the order of K.
    pub fn y(&self) -> &[f64] {
        &self.y
    }

    /// K⁻¹y.
    pub fn alpha(&self) -> &[f64] {
        &self.alpha[..self.y.len()]
    }

    /// Adds a last lab in O(n²), from its covariances with the others and its own variance,
    /// noise included.
    pub fn push(&mut self, cross: &[f64], variance: f64, y: f64) {
        self.factor.push(cross, variance);
        self.y.to_mut().push(y);
        self.alpha = self.factor.solve(&self.y).into();
    }

    /// Drops a lab in O(n²). Later ones move up.
    pub fn remove(&mut self, lab: usize) {
        self.factor.remove(lab);
        self.y.to_mut().remove(lab);
        self.alpha = self.factor.solve(&self.y).into();
    }

    /// The moments of `count` queries; each is the same whatever others come with it.
    ///
    /// `fill(queries, cross)` writes a few queries' covariances with the labs, in a row of
    /// `padded(n)` values each; what it leaves in the padding is ignored. It may run on threads.
    pub fn predict(
        &self,
        count: usize,
        fill: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Vec<Moments> {
        self.in_blocks(count, self.y.len() / 2 / PACE, fill, |cross, out: &mut [Moments]| {
            for (row, out) in cross.chunks_exact(self.alpha.len()).zip(out.iter_mut()) {
                out.mean = self.mean(row);
            }
            // A panel takes as long as three single rows, however few of its lanes are in use.
            match out.len() < 3 {
                true => self.explain_each(cross, out),
                false => self.explain_together(cross, out),
            }
        })
    }

    /// The means of [`Self::predict`] alone, in O(n) each.
    pub fn means(&self, count: usize, fill: impl Fn(Range<usize>, &mut [f64]) + Sync) -> Vec<f64> {
        self.in_blocks(count, 0, fill, |cross, out: &mut [f64]| {
            for (row, out) in cross.chunks_exact(self.alpha.len()).zip(out) {
                *out = self.mean(row);
            }
        })
    }

    fn in_blocks<T: Send + Default + Clone>(
        &self,
        count: usize,
        work_per_entry: usize,
        fill: impl Fn(Range<usize>, &mut [f64]) + Sync,
        finish: impl Fn(&mut [f64], &mut [T]) + Sync,
    ) -> Vec<T> {
        const BLOCK: usize = TASK * LANES;
        const FILL_WORK: usize = 8;
        let (mut out, order, width) = (vec![T::default(); count], self.y.len(), self.alpha.len());
        if order > 0 {
            let work = count * order * (work_per_entry + FILL_WORK);
            parallel::for_each_chunk(&mut out, BLOCK, work, |block, out| {
                let mut cross = vec![0.0; out.len() * width];
                fill(block * BLOCK..block * BLOCK + out.len(), &mut cross);
                cross.chunks_exact_mut(width).for_each(|row| row[order..].fill(0.0));
                finish(&mut cross, out);
            });
        }
        out
    }

    fn mean(&self, cross: &[f64]) -> f64 {
        vectorised!(simd => dot(simd, cross, &self.alpha))
    }

    fn explain_each(&self, cross: &mut [f64], out: &mut [Moments]) {
        for (row, out) in cross.chunks_exact_mut(self.alpha.len()).zip(out) {
            solve_one(&self.factor.panels, row.as_chunks_mut().0);
            out.explained = row.iter().fold(0.0, |sum, v| sum + v * v);
        }
    }

    fn explain_together(&self, cross: &[f64], out: &mut [Moments]) {
        let width = self.alpha.len();
        let mut panels = vec![[0.0; LANES]; width * out.len().div_ceil(LANES)];
        let mut panels: Vec<_> = panels.chunks_exact_mut(width).collect();
        for (query, row) in cross.chunks_exact(width).enumerate() {
            for (column, &value) in panels[query / LANES].iter_mut().zip(row) {
                column[query % LANES] = value;
            }
        }
        solve_panels(&mut panels, &self.factor.panels, 0..width / LANES, 0);
        vectorised!(simd => for (panel, out) in panels.iter().zip(out.chunks_mut(LANES)) {
            let mut sums = splat(simd, 0.0);
            for column in panel.iter() {
                sums += load(simd, column, 0) * load(simd, column, 0);
            }
            out.iter_mut().zip(sums.as_slice()).for_each(|(out, &sum)| out.explained = sum);
        });
    }
}
