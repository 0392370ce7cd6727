//! The scatter matrix ZᵀZ of centred rows, and the form that keeps the rows themselves.

use serde::{Deserialize, Serialize};

use super::table::{Source, Table, lanes, scale_by};
use crate::simd::*;
use crate::{parallel, scale, vectorised};

/// Each column's mean, and its sum of squares about that.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spread {
    pub rows: usize,
    /// The rows' total weight.
    pub count: f64,
    pub mean: Vec<f64>,
    pub squares: Vec<f64>,
}

impl Spread {
    pub fn zeros(columns: usize) -> Self {
        Self {
            rows: 0,
            count: 0.0,
            mean: vec![0.0; padded(columns)],
            squares: vec![0.0; padded(columns)],
        }
    }

    /// Of `rows`, which have `columns` columns.
    pub fn of(rows: &impl Source, columns: usize) -> Self {
        let (mut spread, mut offset) = (Self::zeros(columns), vec![0.0; padded(columns)]);
        spread.find_mean(rows, 0..rows.count(), None);
        vectorised!(simd => for row in 0..rows.count() {
            rows.offset(simd, row, &spread.mean, &mut offset);
            add_squares(simd, &offset, &mut spread.squares);
        });
        spread
    }

    /// Each column's 1/std, or 0 if it is flat.
    pub fn weights(&self) -> Vec<f64> {
        let weight =
            |(&mean, squares): (_, &f64)| scale::weight(mean, (squares / self.count).sqrt());
        self.mean.iter().zip(&self.squares).map(weight).collect()
    }

    /// Sets the count and mean from the rows `picked`, and clears the squares.
    pub fn find_mean(
        &mut self,
        rows: &impl Source,
        picked: impl Iterator<Item = usize>,
        weights: Option<&[f64]>,
    ) {
        // Sums about a row that counts are exact for a flat column, and keep the digits of a
        // tag near 1e9 that varies by 1.
        let anchor = weights.and_then(|all| all.iter().position(|&weight| weight == 1.0));
        let Self { mean, squares: sums, .. } = self;
        let (mut offset, mut count) = (vec![0.0; mean.len()], 0.0);
        sums.fill(0.0);
        vectorised!(simd => {
            rows.offset(simd, anchor.unwrap_or(0), sums, mean);
            for row in picked {
                let weight = weights.map_or(1.0, |all| all[row]);
                rows.offset(simd, row, mean, &mut offset);
                add_scaled(simd, sums, weight, &offset);
                count += weight;
            }
            add_scaled(simd, mean, 1.0 / count, sums);
        });
        sums.fill(0.0);
        (self.rows, self.count) = (rows.count(), count);
    }
}

#[inline(always)]
fn add_squares<S: Simd>(simd: S, row: &[f64], squares: &mut [f64]) {
    for at in lanes(row.len()) {
        let z = load(simd, row, at);
        store(z.mul_add(z, load(simd, squares, at)), squares, at);
    }
}

/// All that PLS needs to know of its rows.
pub trait Scatter {
    fn spread(&self) -> &Spread;

    /// out = ZᵀZv.
    fn times(&self, v: &[f64], out: &mut [f64]);
}

/// Centred rows, each times the root of its weight. Dayal and MacGregor's first kernel form.
#[derive(Debug, Clone)]
pub struct Centred {
    pub rows: Table,
    pub spread: Spread,
}

impl Centred {
    pub fn new(columns: usize) -> Self {
        Self { rows: Table::zeros(0, columns), spread: Spread::zeros(columns) }
    }

    /// Takes in `rows`. The largest of `weights` must be 1.
    pub fn read(&mut self, rows: &impl Source, weights: Option<&[f64]>) {
        self.spread.find_mean(rows, 0..rows.count(), weights);
        self.rows.resize(rows.count());
        let Spread { mean, squares, .. } = &mut self.spread;
        vectorised!(simd => for (row, out) in self.rows.rows_mut().enumerate() {
            rows.offset(simd, row, mean, out);
            if let Some(weights) = weights {
                scale_by(simd, out, weights[row].sqrt());
            }
            add_squares(simd, out, squares);
        });
    }
}

impl Scatter for Centred {
    fn spread(&self) -> &Spread {
        &self.spread
    }

    fn times(&self, v: &[f64], out: &mut [f64]) {
        const PIECE: usize = 1 << 19;
        let rows = self.rows.all();
        let (count, size) = (rows.count(), rows.count() * rows.width);
        let pieces = (size / PIECE).min(count / 16);
        out.fill(0.0);
        if pieces < 2 {
            return rows.add_scatter_times(v, out);
        }
        let product = |piece: usize| {
            let mut part = vec![0.0; rows.width];
            let rows = rows.part(piece * count / pieces..(piece + 1) * count / pieces);
            rows.add_scatter_times(v, &mut part);
            part
        };
        for part in parallel::map(pieces, size, product) {
            vectorised!(simd => add_scaled(simd, out, 1.0, &part));
        }
    }
}
