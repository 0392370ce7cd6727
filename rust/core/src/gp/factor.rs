//! A Cholesky factor that can grow and shrink.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::tile::*;
use super::{Square, pages};
use crate::simd::*;
use crate::{Error, Monitor, Result, parallel, vectorised};

/// A pivot below this share of the diagonal is rounding error.
const LEAST_PIVOT: f64 = 1e-13;
/// Shares of the mean diagonal to add to it, until the matrix can be factored.
const JITTERS: [f64; 10] = [0.0, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4];

/// L, with K + jitter·I = LLᵀ, in panels. The diagonal holds 1/Lᵢᵢ. Rows past the last are zero
/// off the diagonal, so they solve to zero.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Factor<'a> {
    pub order: usize,
    pub jitter: f64,
    pub panels: Cow<'a, [Column]>,
}

impl Factor<'_> {
    /// Factors the lower triangle of `k` with the least jitter that works.
    pub fn refactor(&mut self, k: &Square, monitor: &Monitor) -> Result<()> {
        self.order = k.order();
        let size = k.view().diag().mean().unwrap_or(1.0);
        for share in JITTERS {
            self.jitter = share * size;
            self.copy_from(k, size);
            match self.factor_in_place(LEAST_PIVOT * size, monitor) {
                Err(Error::NotPositiveDefinite) => continue,
                outcome => return outcome,
            }
        }
        Err(Error::NotPositiveDefinite)
    }

    fn copy_from(&mut self, k: &Square, padding: f64) {
        let (order, count) = (self.order, self.order.div_ceil(LANES));
        let panels = self.panels.to_mut();
        if panels.len() != panel_start(count) {
            *panels = pages::zeros([0.0; LANES], panel_start(count));
        }
        vectorised!(_ => for first in (0..count).map(|panel| panel * LANES) {
            for panel in first / LANES..count {
                let tile = &mut panels[panel_start(panel) + first..][..LANES];
                for (j, column) in tile.iter_mut().enumerate() {
                    column.copy_from_slice(&k.column(first + j)[panel * LANES..][..LANES]);
                }
            }
        });
        for row in 0..order {
            *self.entry(row, row) += self.jitter;
        }
        for row in order..padded(order) {
            self.clear_row(row);
            *self.entry(row, row) = padding;
        }
    }

    fn factor_in_place(&mut self, floor: f64, monitor: &Monitor) -> Result<()> {
        const BLOCK: usize = 4 * TASK;
        let count = self.order.div_ceil(LANES);
        let l = self.panels.to_mut();
        for first in (0..count).step_by(BLOCK) {
            monitor.check()?;
            let end = count.min(first + BLOCK);
            for group in (first..end).step_by(GROUP) {
                let group = group..end.min(group + GROUP);
                let (done, mut rows) = split_panels(l, group.clone());
                solve_panels(&mut rows, done, first..group.start, 0);
                for panel in group.clone() {
                    let (done, rest) = l.split_at_mut(panel_start(panel));
                    let row = &mut rest[..(panel + 1) * LANES];
                    solve_panels(&mut [row], done, group.start..panel, 0);
                    if !factor_diagonal(row, floor) {
                        return Err(Error::NotPositiveDefinite);
                    }
                }
            }
            let (done, mut below) = split_panels(l, end..count);
            let work = below.len() * (end * end - first * first) * LANES.pow(3) / 2;
            parallel::for_each_chunk(&mut below, TASK, work / PACE, |_, rows| {
                solve_panels(rows, done, first..end, 0);
            });
        }
        Ok(())
    }

    /// ½ yᵀα + Σ ln Lᵢᵢ + (n/2) ln 2π, the negative log likelihood of y.
    pub fn loss(&self, y: &[f64], alpha: &[f64]) -> f64 {
        let reciprocal = |row: usize| self.panels[panel_start(row / LANES) + row][row % LANES];
        let log_determinant = -(0..self.order).map(|row| reciprocal(row).ln()).sum::<f64>();
        let misfit = vectorised!(simd => dot(simd, y, alpha));
        0.5 * (misfit + self.order as f64 * std::f64::consts::TAU.ln()) + log_determinant
    }

    /// L⁻¹b, padded with zeros.
    fn whiten(&self, b: &[f64]) -> Vec<f64> {
        let mut solved = b[..self.order].to_vec();
        solved.resize(padded(self.order), 0.0);
        solve_one(&self.panels, solved.as_chunks_mut().0);
        solved
    }

    /// K⁻¹b, padded with zeros.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut solved = self.whiten(b);
        solve_one_transposed(&self.panels, solved.as_chunks_mut().0);
        solved
    }

    /// Adds a last row to K: its covariances with the others, and its own variance.
    pub fn push(&mut self, cross: &[f64], variance: f64) {
        let (row, solved) = (self.order, self.whiten(cross));
        let pivot = variance + self.jitter - solved.iter().map(|v| v * v).sum::<f64>();
        self.resize(row + 1);
        for (column, &value) in solved[..row].iter().enumerate() {
            *self.entry(row, column) = value;
        }
        // A row that repeats others without noise gets jitter of its own.
        *self.entry(row, row) = pivot.max(1e-10 * variance).max(f64::MIN_POSITIVE).sqrt().recip();
    }

    /// Drops a row and its column from K.
    pub fn remove(&mut self, row: usize) {
        let order = self.order - 1;
        for later in row..=order {
            *self.entry(later, later) = self.entry(later, later).recip();
        }
        // Moving the later rows up leaves each one entry past the diagonal. Rotating pairs of
        // columns folds those back in.
        let mut rotations = Vec::with_capacity(order - row);
        for panel in row / LANES..order.div_ceil(LANES) {
            let (own, later) = self.panels.to_mut().split_at_mut(panel_start(panel + 1));
            let own = &mut own[panel_start(panel)..];
            let lanes = row.saturating_sub(panel * LANES)..LANES.min(order - panel * LANES);
            close_gap(own, later, row, lanes, &mut rotations);
        }
        self.clear_row(order);
        self.resize(order);
    }

    fn resize(&mut self, order: usize) {
        self.order = order;
        self.panels.to_mut().resize(panel_start(order.div_ceil(LANES)), [0.0; LANES]);
    }

    fn entry(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.panels.to_mut()[panel_start(row / LANES) + column][row % LANES]
    }

    fn clear_row(&mut self, row: usize) {
        (0..=row).for_each(|column| *self.entry(row, column) = 0.0);
    }
}

/// The panels before `panels`, and each of `panels`.
fn split_panels(
    triangle: &mut [Column],
    panels: std::ops::Range<usize>,
) -> (&[Column], Vec<&mut [Column]>) {
    let (before, mut rest) = triangle.split_at_mut(panel_start(panels.start));
    let split =
        panels.map(|panel| rest.split_off_mut(..(panel + 1) * LANES).expect("whole panels"));
    (before, split.collect())
}

/// One panel's share of [`Factor::remove`]: `lanes` take the next row's values, and are rotated.
fn close_gap(
    own: &mut [Column],
    later: &[Column],
    row: usize,
    lanes: std::ops::Range<usize>,
    rotations: &mut Vec<(f64, f64)>,
) {
    let first = own.len() - LANES;
    vectorised!(simd => {
        let (zero, numbers) = (splat(simd, 0.0), lane_numbers(simd));
        let moves = numbers.simd_ge(lanes.start as f64);
        let mut carried = zero;
        for column in 0..=first + lanes.end {
            let here = own.get(column).map_or(zero, #[inline(always)] |own| load(simd, own, 0));
            let next = later.get(column).map_or(zero, #[inline(always)] |next| load(simd, next, 0));
            let moved = moves.select(here.slide::<1>(next), here);
            if column <= row {
                if column < row {
                    store(moved, &mut own[column], 0);
                }
                carried = moved;
                continue;
            }
            let (target, lane) = (column - 1, (column - 1) % LANES);
            if target >= first {
                let length = carried[lane].hypot(moved[lane]);
                rotations.push((carried[lane] / length, moved[lane] / length));
            }
            let (cosine, sine) = rotations[target - row];
            store(carried.mul_add(cosine, moved * sine), &mut own[target], 0);
            carried = carried.mul_add(-sine, moved * cosine);
            if target >= first {
                own[target][..lane].fill(0.0);
                own[target][lane] = own[target][lane].recip();
            }
        }
    });
}
