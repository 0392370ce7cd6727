//! Rows padded to whole vectors, and the two products that PLS spends its time in.

use std::ops::Range;

use aligned_vec::{AVec, ConstAlign};
use ndarray::{ArrayView2, ArrayViewMut2, s};
use serde::{Deserialize, Serialize};

use crate::simd::*;
use crate::{Error, Result, ensure, vectorised};

/// Where each vector of a padded row starts.
#[inline(always)]
pub fn lanes(width: usize) -> impl Iterator<Item = usize> {
    (0..width / LANES).map(|vector| vector * LANES)
}

/// Multiplies a padded row by `weight`, column by column.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, row: &mut [f64], weight: &[f64]) {
    for at in lanes(row.len()) {
        store(load(simd, row, at) * load(simd, weight, at), row, at);
    }
}

#[inline(always)]
pub fn scale_by<S: Simd>(simd: S, row: &mut [f64], factor: f64) {
    for at in lanes(row.len()) {
        store(load(simd, row, at) * factor, row, at);
    }
}

/// Numbered rows [x y], wherever they are kept.
pub trait Source: Sync {
    fn count(&self) -> usize;

    /// Writes a row, less `origin`, into `out`. Both have the padded width.
    fn offset<S: Simd>(&self, simd: S, row: usize, origin: &[f64], out: &mut [f64]);
}

#[inline(always)]
fn subtract<S: Simd>(simd: S, values: &[f64], origin: &[f64], out: &mut [f64]) {
    let whole = values.len() - values.len() % LANES;
    for at in lanes(whole) {
        store(load(simd, values, at) - load(simd, origin, at), out, at);
    }
    for at in whole..values.len() {
        out[at] = values[at] - origin[at];
    }
}

/// The user's X and Y, side by side.
#[derive(Debug, Clone)]
pub struct Joined<'a> {
    x: &'a [f64],
    y: &'a [f64],
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    held_out: Range<usize>,
}

impl<'a> Joined<'a> {
    pub fn new(x: ArrayView2<'a, f64>, y: ArrayView2<'a, f64>) -> Result<Self> {
        let ((rows, inputs), outputs) = (x.dim(), y.ncols());
        ensure!(rows == y.nrows() && !x.is_empty() && outputs > 0, "X and y need the same rows.");
        let unordered = || Error::Input("X and y must be in C order.".into());
        let (x, y) = x.to_slice().zip(y.to_slice()).ok_or_else(unordered)?;
        Ok(Self { x, y, inputs, outputs, held_out: 0..0 })
    }

    pub(super) fn without(&self, held_out: Range<usize>) -> Self {
        Self { held_out, ..*self }
    }

    pub(super) fn table(&self, rows: Range<usize>) -> Table {
        let mut table = Table::zeros(rows.len(), self.inputs + self.outputs);
        let origin = vec![0.0; table.width];
        vectorised!(simd => for (row, out) in rows.zip(table.rows_mut()) {
            self.offset(simd, row, &origin, out);
        });
        table
    }
}

impl Source for Joined<'_> {
    fn count(&self) -> usize {
        self.y.len() / self.outputs - self.held_out.len()
    }

    #[inline(always)]
    fn offset<S: Simd>(&self, simd: S, row: usize, origin: &[f64], out: &mut [f64]) {
        let Self { x, y, inputs, outputs, .. } = *self;
        let row = if row < self.held_out.start { row } else { row + self.held_out.len() };
        subtract(simd, &x[row * inputs..][..inputs], origin, out);
        subtract(simd, &y[row * outputs..][..outputs], &origin[inputs..], &mut out[inputs..]);
    }
}

/// A matrix whose rows start on cache lines, and end in zeros up to a whole vector.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Table {
    width: usize,
    values: AVec<f64, ConstAlign<64>>,
}

impl Table {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut table = Self { width: padded(columns), values: AVec::new(64) };
        table.resize(rows);
        table
    }

    /// Becomes [`Self::zeros`], in the memory that it has.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        self.values.clear();
        self.width = padded(columns);
        self.resize(rows);
    }

    pub fn resize(&mut self, rows: usize) {
        self.values.resize(rows * self.width, 0.0);
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn all(&self) -> Block<'_> {
        Block { width: self.width, values: &self.values }
    }

    pub fn block(&self, rows: Range<usize>) -> Block<'_> {
        self.all().part(rows)
    }

    pub fn insert(&mut self, row: usize, values: &[f64]) {
        self.values.extend_from_slice(values);
        self.values[row * self.width..].rotate_right(self.width);
    }

    pub fn remove(&mut self, rows: Range<usize>) {
        self.values.copy_within(rows.end * self.width.., rows.start * self.width);
        self.values.truncate(self.values.len() - rows.len() * self.width);
    }

    /// The first `columns` of each row.
    pub fn matrix_mut(&mut self, columns: usize) -> ArrayViewMut2<'_, f64> {
        let shape = (self.values.len() / self.width, self.width);
        let whole = ArrayViewMut2::from_shape(shape, &mut self.values).expect("whole rows");
        whole.slice_move(s![.., ..columns])
    }
}

/// Consecutive rows of a [`Table`].
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    pub width: usize,
    values: &'a [f64],
}

/// Rows that a kernel takes at once, so that a vector is loaded once for all of them.
const GROUP: usize = 4;

impl<'a> Block<'a> {
    #[inline(always)]
    pub fn part(self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.width..rows.end * self.width], ..self }
    }

    #[inline(always)]
    pub fn rows(self) -> std::slice::ChunksExact<'a, f64> {
        self.values.chunks_exact(self.width)
    }

    /// The first `columns` of each row.
    pub fn matrix(self, columns: usize) -> ArrayView2<'a, f64> {
        let whole = ArrayView2::from_shape((self.count(), self.width), self.values);
        whole.expect("whole rows").slice_move(s![.., ..columns])
    }

    /// The first `columns`, with a row for each.
    pub fn transposed(self, columns: usize) -> Table {
        let mut table = Table::zeros(columns, self.count());
        for first in (0..self.count()).step_by(8 * LANES) {
            let rows = self.part(first..self.count().min(first + 8 * LANES));
            for (column, out) in table.rows_mut().enumerate() {
                out[first..].iter_mut().zip(rows.rows()).for_each(|(out, row)| *out = row[column]);
            }
        }
        table
    }

    /// outᵢ = rowᵢ·v, for as many rows as `out` has entries.
    pub fn dots(self, v: &[f64], out: &mut [f64]) {
        let (groups, rest) = out.as_chunks_mut::<GROUP>();
        let grouped = groups.len() * GROUP;
        vectorised!(simd => {
            for (group, out) in groups.iter_mut().enumerate() {
                *out = dots(simd, self.group(group * GROUP), v);
            }
            for (row, out) in rest.iter_mut().enumerate() {
                [*out] = dots(simd, self.group(grouped + row), v);
            }
        });
    }

    /// out += Σ factorᵢ·rowᵢ, for as many rows as there are factors.
    pub fn add_combination(self, factors: &[f64], out: &mut [f64]) {
        let (groups, rest) = factors.as_chunks::<{ 2 * GROUP }>();
        let grouped = factors.len() - rest.len();
        vectorised!(simd => {
            for (group, factors) in groups.iter().enumerate() {
                combine(simd, self.group(group * 2 * GROUP), *factors, out);
            }
            for (row, factor) in rest.iter().enumerate() {
                combine(simd, self.group(grouped + row), [*factor], out);
            }
        });
    }

    /// out += ZᵀZv, in one trip through memory.
    pub fn add_scatter_times(self, v: &[f64], out: &mut [f64]) {
        const ROWS: usize = 2 * GROUP;
        let count = self.count();
        vectorised!(simd => {
            for first in (0..count / ROWS).map(|group| group * ROWS) {
                let rows = self.group::<ROWS>(first);
                combine(simd, rows, dots(simd, rows, v), out);
            }
            for row in count - count % ROWS..count {
                let rows = self.group::<1>(row);
                combine(simd, rows, dots(simd, rows, v), out);
            }
        });
    }

    #[inline(always)]
    fn group<const N: usize>(self, first: usize) -> [&'a [[f64; LANES]]; N] {
        let (vectors, length) = (self.values.as_chunks().0, self.width / LANES);
        let mut rows = [&vectors[..0]; N];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &vectors[(first + index) * length..][..length];
        }
        rows
    }
}

#[inline(always)]
fn dots<S: Simd, const N: usize>(simd: S, rows: [&[[f64; LANES]]; N], v: &[f64]) -> [f64; N] {
    let mut sums = [splat(simd, 0.0); N];
    for (at, v) in v.as_chunks::<LANES>().0[..rows[0].len()].iter().enumerate() {
        for (sum, row) in sums.iter_mut().zip(rows) {
            *sum = load(simd, &row[at], 0).mul_add(load(simd, v, 0), *sum);
        }
    }
    let mut totals = [0.0; N];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

#[inline(always)]
fn combine<S: Simd, const N: usize>(
    simd: S,
    rows: [&[[f64; LANES]]; N],
    factors: [f64; N],
    out: &mut [f64],
) {
    for (at, out) in out.as_chunks_mut::<LANES>().0[..rows[0].len()].iter_mut().enumerate() {
        let mut sum = load(simd, &rows[0][at], 0) * factors[0];
        for index in 1..N {
            sum = load(simd, &rows[index][at], 0).mul_add(factors[index], sum);
        }
        store(load(simd, out, 0) + sum, out, 0);
    }
}

impl Source for Block<'_> {
    fn count(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    fn offset<S: Simd>(&self, simd: S, row: usize, origin: &[f64], out: &mut [f64]) {
        subtract(simd, &self.values[row * self.width..][..self.width], origin, out);
    }
}
