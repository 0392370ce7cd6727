//! The scatter matrix held whole: Dayal and MacGregor's second kernel form. Rows can be added
//! and taken away, so it also serves a long window.

use serde::{Deserialize, Serialize};

use super::scatter::{Scatter, Spread};
use super::table::{Source, Table};
use crate::simd::*;
use crate::{Monitor, Result, linalg, parallel, vectorised};

/// Σd and Σddᵀ, with d = z − origin. The origin is near the mean, so little cancels.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Moments {
    origin: Vec<f64>,
    sums: Vec<f64>,
    products: Table,
    /// The most that each column's Σd² has been. Its rounding errors are relative to that.
    peak: Vec<f64>,
    spread: Spread,
}

/// Rows that are offset at a time, to be multiplied while they are in cache.
const BLOCK: usize = 256;

impl Moments {
    pub fn of(rows: &impl Source, columns: usize, monitor: &Monitor) -> Result<Self> {
        let (count, mut spread) = (rows.count(), Spread::zeros(columns));
        spread.find_mean(rows, (0..count).step_by(count.div_ceil(64)));
        let origin = spread.mean.clone();
        let pieces = (count / (2 * BLOCK)).min((1 << 20) / columns.pow(2)).clamp(1, 16);
        let parts = parallel::map(pieces, count * columns.pow(2) / 8, |piece| {
            let (first, end) = (piece * count / pieces, (piece + 1) * count / pieces);
            let (mut sums, mut products) =
                (vec![0.0; origin.len()], Table::zeros(columns, columns));
            let mut block = Table::zeros(0, columns);
            for first in (first..end).step_by(BLOCK) {
                monitor.check()?;
                block.resize(BLOCK.min(end - first));
                vectorised!(simd => for (row, out) in block.rows_mut().enumerate() {
                    rows.offset(simd, first + row, &origin, out);
                    add_scaled(simd, &mut sums, 1.0, out);
                });
                let lower = products.matrix_mut(columns).reversed_axes();
                linalg::add_gram(lower, block.all().matrix(columns).t());
            }
            Ok((sums, products))
        });
        let mut parts = parts.into_iter();
        let (mut sums, mut products): (_, Table) = parts.next().expect("at least one piece")?;
        for part in parts {
            let (more_sums, more_products) = part?;
            vectorised!(simd => add_scaled(simd, &mut sums, 1.0, &more_sums));
            products.matrix_mut(columns).scaled_add(1.0, &more_products.all().matrix(columns));
        }
        linalg::mirror_lower(products.matrix_mut(columns).reversed_axes());
        spread.count = count as f64;
        let mut moments = Self { peak: vec![0.0; columns], origin, sums, products, spread };
        moments.settle();
        Ok(moments)
    }

    /// Adds a row for `sign` 1, and takes one away for −1.
    pub fn update(&mut self, row: &[f64], sign: f64) {
        let offset: Vec<f64> = row.iter().zip(&self.origin).map(|(z, origin)| z - origin).collect();
        vectorised!(simd => {
            add_scaled(simd, &mut self.sums, sign, &offset);
            for (products, factor) in self.products.rows_mut().zip(&offset) {
                add_scaled(simd, products, sign * factor, &offset);
            }
        });
        self.spread.count += sign;
        self.spread.rows = self.spread.count as usize;
        self.settle();
    }

    /// Whether what is left of a column is small beside what has passed through it, so that
    /// rounding errors could show.
    pub fn is_worn(&self) -> bool {
        self.peak.iter().zip(&self.spread.squares).any(|(peak, squares)| *peak > 64.0 * squares)
    }

    fn settle(&mut self) {
        let (share, Spread { mean, squares, .. }) = (1.0 / self.spread.count, &mut self.spread);
        for (column, peak) in self.peak.iter_mut().enumerate() {
            let (sum, raw) = (self.sums[column], self.products.row(column)[column]);
            mean[column] = self.origin[column] + sum * share;
            squares[column] = (raw - sum * share * sum).max(0.0);
            *peak = peak.max(raw);
        }
    }
}

impl Scatter for Moments {
    fn spread(&self) -> &Spread {
        &self.spread
    }

    fn times(&mut self, v: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        self.products.all().add_combination(&v[..self.peak.len()], out);
        vectorised!(simd => {
            add_scaled(simd, out, -dot(simd, &self.sums, v) / self.spread.count, &self.sums);
        });
    }
}
