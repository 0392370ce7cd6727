//! The scatter matrix ZᵀZ of centred rows, and the form that keeps the rows themselves.

use serde::{Deserialize, Serialize};

use super::table::{Source, Table, lanes};
use crate::simd::*;
use crate::{Monitor, Result, parallel, scale, vectorised};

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
    pub fn of(rows: &impl Source, columns: usize, monitor: &Monitor) -> Result<Self> {
        let all = || (0..rows.count()).take_while(|_| monitor.check().is_ok());
        let (mut spread, mut offset) = (Self::zeros(columns), vec![0.0; padded(columns)]);
        spread.find_mean(rows, all());
        vectorised!(simd => for row in all() {
            rows.offset(simd, row, &spread.mean, &mut offset);
            add_squares(simd, &offset, &mut spread.squares);
        });
        monitor.check().map(|()| spread)
    }

    /// Each column's 1/std, or 0 if it is flat.
    pub fn weights(&self) -> Vec<f64> {
        let weight =
            |(&mean, squares): (_, &f64)| scale::weight(mean, (squares / self.count).sqrt());
        self.mean.iter().zip(&self.squares).map(weight).collect()
    }

    /// Sets the count and mean from the rows `picked`, and clears the squares.
    pub fn find_mean(&mut self, rows: &impl Source, picked: impl Iterator<Item = usize>) {
        // Sums about the first row are exact for a flat column, and keep the digits of a
        // tag near 1e9 that varies by 1.
        let Self { mean, squares: sums, .. } = self;
        let (mut offset, mut count) = (vec![0.0; mean.len()], 0.0);
        sums.fill(0.0);
        vectorised!(simd => {
            rows.offset(simd, 0, sums, mean);
            for row in picked {
                rows.offset(simd, row, mean, &mut offset);
                add_scaled(simd, sums, 1.0, &offset);
                count += 1.0;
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
    fn times(&mut self, v: &[f64], out: &mut [f64]);
}

/// Centred rows: Dayal and MacGregor's first kernel form.
#[derive(Debug, Clone)]
pub struct Centred {
    /// Pieces of about `PIECE` numbers, which threads can fill and multiply apart.
    pieces: Vec<Piece>,
    spread: Spread,
}

#[derive(Debug, Clone)]
struct Piece {
    rows: Table,
    /// Its share of the sum being taken.
    share: Table,
}

const PIECE: usize = 1 << 17;

impl Centred {
    pub fn new(columns: usize) -> Self {
        Self { pieces: Vec::new(), spread: Spread::zeros(columns) }
    }

    pub fn read(&mut self, source: &impl Source) {
        let (count, width) = (source.count(), self.spread.mean.len());
        let length = (PIECE / width).max(16);
        self.spread.find_mean(source, 0..count);
        let blank = || Piece { rows: Table::zeros(0, width), share: Table::zeros(1, width) };
        self.pieces.resize_with(count.div_ceil(length), blank);
        let Spread { mean, squares, .. } = &mut self.spread;
        sum_over(&mut self.pieces, squares, |piece, rows, squares| {
            let first = piece * length;
            rows.resize(length.min(count - first));
            vectorised!(simd => for (row, out) in rows.rows_mut().enumerate() {
                source.offset(simd, first + row, mean, out);
                add_squares(simd, out, squares);
            });
        });
    }
}

impl Scatter for Centred {
    fn spread(&self) -> &Spread {
        &self.spread
    }

    fn times(&mut self, v: &[f64], out: &mut [f64]) {
        sum_over(&mut self.pieces, out, |_, rows, out| rows.all().add_scatter_times(v, out));
    }
}

/// Sets `total` to what `add(index, rows, sum)` adds for each piece, summed in their order.
fn sum_over(
    pieces: &mut [Piece],
    total: &mut [f64],
    add: impl Fn(usize, &mut Table, &mut [f64]) + Sync,
) {
    total.fill(0.0);
    if let [only] = pieces {
        return add(0, &mut only.rows, total);
    }
    parallel::for_each_chunk(pieces, 1, 2 * PIECE * pieces.len(), |index, piece| {
        let Piece { rows, share } = &mut piece[0];
        share.row_mut(0).fill(0.0);
        add(index, rows, share.row_mut(0));
    });
    vectorised!(simd => for piece in pieces {
        add_scaled(simd, total, 1.0, piece.share.row(0));
    });
}
