//! A symmetric matrix in half the memory.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};

use super::square;
use crate::simd::*;
use crate::{Result, parallel, vectorised};

/// Rows in a panel.
const HEIGHT: usize = 128;

/// Eight vectors side by side: entry i of each is in row i.
pub type Block = [[f64; LANES]];

/// Each panel holds some rows, from the first column to the end of its square on the diagonal.
pub struct Symmetric {
    panels: Vec<Array2<f64>>,
}

impl Symmetric {
    /// `panel(rows)` gives those rows up to column `rows.end`, in C order; `work` is that of all.
    pub fn new(
        order: usize,
        work: usize,
        panel: impl Fn(Range<usize>) -> Result<Array2<f64>> + Sync,
    ) -> Result<Self> {
        let panels = parallel::map(order.div_ceil(HEIGHT), work, |index| {
            panel(index * HEIGHT..order.min((index + 1) * HEIGHT))
        });
        Ok(Self { panels: panels.into_iter().collect::<Result<_>>()? })
    }

    pub fn order(&self) -> usize {
        self.panels.last().map_or(0, Array2::ncols)
    }

    pub fn trace(&self) -> f64 {
        let on_diagonal =
            |panel: &Array2<f64>| panel.slice(s![.., panel.ncols() - panel.nrows()..]).diag().sum();
        self.panels.iter().map(on_diagonal).sum()
    }

    /// Subtracts offsetᵢ + offsetⱼ from each entry.
    pub fn subtract_offsets(&mut self, offset: &[f64]) {
        parallel::for_each_chunk(&mut self.panels, 1, offset.len().pow(2) / 2, |index, panel| {
            let width = panel[0].ncols();
            let rows = panel[0].as_slice_mut().expect("C order").chunks_exact_mut(width);
            vectorised!(_ => for (row, down) in rows.zip(&offset[index * HEIGHT..]) {
                row.iter_mut().zip(offset).for_each(|(entry, across)| *entry -= down + across);
            });
        });
    }

    /// A matrix with the same lower triangle.
    pub fn to_lower(&self) -> Array2<f64> {
        let mut lower = square(self.order());
        for panel in &self.panels {
            let (rows, end) = panel.dim();
            lower.slice_mut(s![end - rows..end, ..end]).assign(panel);
        }
        lower
    }

    /// The product with eight vectors, which reads each entry once.
    pub fn times(&self, block: &Block) -> Vec<[f64; LANES]> {
        let parts = parallel::map(self.panels.len(), block.len().pow(2), |index| {
            let panel = self.panels[index].view();
            vectorised!(simd => panel_times(simd, panel, block))
        });
        let mut product = vec![[0.0; LANES]; block.len()];
        vectorised!(simd => for part in &parts {
            let part = part.as_flattened();
            add_scaled(simd, &mut product.as_flattened_mut()[..part.len()], 1.0, part);
        });
        product
    }
}

/// What a panel and its mirror image add to the product.
#[inline(always)]
fn panel_times<S: Simd>(simd: S, panel: ArrayView2<f64>, block: &Block) -> Vec<[f64; LANES]> {
    const ROWS: usize = 8;
    let (height, end) = panel.dim();
    let start = end - height;
    let rows: Vec<_> = panel.to_slice().expect("C order").chunks_exact(end).collect();
    let mut out = vec![[0.0; LANES]; end];
    let (tiles, rest) = rows.as_chunks::<ROWS>();
    for (index, tile) in tiles.iter().enumerate() {
        rows_times(simd, tile, (start + index * ROWS, start), block, &mut out);
    }
    for (index, &row) in rest.iter().enumerate() {
        rows_times(simd, &[row], (end - rest.len() + index, start), block, &mut out);
    }
    out
}

/// Adds the part of `rows`, which begin at row `first`. Columns before `mirrored` count twice.
#[inline(always)]
fn rows_times<S: Simd, const R: usize>(
    simd: S,
    rows: &[&[f64]; R],
    (first, mirrored): (usize, usize),
    block: &Block,
    out: &mut Block,
) {
    let block = &block[..out.len()];
    let (mut own, mut sums) = ([splat(simd, 0.0); R], [splat(simd, 0.0); R]);
    let mut rows = *rows;
    for row in 0..R {
        (own[row], rows[row]) = (load(simd, &block[first + row], 0), &rows[row][..out.len()]);
    }
    for column in 0..mirrored.min(out.len()) {
        let (across, mut mirror) = (load(simd, &block[column], 0), load(simd, &out[column], 0));
        for row in 0..R {
            let entry = splat(simd, rows[row][column]);
            sums[row] = entry.mul_add(across, sums[row]);
            mirror = entry.mul_add(own[row], mirror);
        }
        store(mirror, &mut out[column], 0);
    }
    for (column, across) in block.iter().enumerate().skip(mirrored) {
        for row in 0..R {
            sums[row] = load(simd, across, 0).mul_add(rows[row][column], sums[row]);
        }
    }
    for (sum, out) in sums.into_iter().zip(&mut out[first..]) {
        store(sum, out, 0);
    }
}
