//! The inner loop: a few rows against a panel of centres, summed in registers.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::Kernel;
use crate::simd::*;
use crate::vectorised;

/// Centres in a panel.
const PANEL: usize = 2 * LANES;
/// Rows in a tile.
const ROWS: usize = 4;
/// How many of the centres' values stay in cache while a block of rows passes over them.
const CACHED: usize = 1 << 14;

/// The rows that a kernel is centred on, laid out for vector loads.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Centres {
    /// Panel by panel, then input by input.
    values: Vec<f64>,
    count: usize,
    inputs: usize,
}

impl Centres {
    pub fn new(x: ArrayView2<f64>) -> Self {
        let (count, inputs) = x.dim();
        let mut values = vec![0.0; count.next_multiple_of(PANEL) * inputs];
        for (index, row) in x.outer_iter().enumerate() {
            let start = index / PANEL * PANEL * inputs + index % PANEL;
            for (input, &value) in row.iter().enumerate() {
                values[start + input * PANEL] = value;
            }
        }
        Self { values, count, inputs }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// One input of the centres, a panel at a time. The last is padded with zeros.
    #[inline(always)]
    pub fn input(&self, input: usize) -> impl Iterator<Item = &[f64; PANEL]> {
        self.values.as_chunks().0.iter().skip(input).step_by(self.inputs)
    }

    /// About how many multiply-adds it takes to meet `rows` rows.
    pub fn work(&self, rows: usize) -> usize {
        rows * self.count * (self.inputs + 24)
    }

    /// The panel that starts at centre `first`.
    #[inline(always)]
    fn panel(&self, first: usize) -> &[[f64; PANEL]] {
        self.values[first * self.inputs..][..PANEL * self.inputs].as_chunks().0
    }
}

/// Writes k(xᵢ, centre j) into `out`, for j from `from` on, which is a multiple of the panel.
pub fn fill(
    kernel: Kernel,
    x: ArrayView2<f64>,
    centres: &Centres,
    from: usize,
    mut out: ArrayViewMut2<f64>,
) {
    assert_eq!((x.ncols(), out.ncols()), (centres.inputs, centres.count));
    let x = x.as_standard_layout();
    let x: Vec<_> = x.outer_iter().map(|row| row.to_slice().expect("standard layout")).collect();
    let mut out: Vec<_> =
        out.outer_iter_mut().map(|row| row.into_slice().expect("contiguous")).collect();
    let stretch = (CACHED / centres.inputs.max(1)).max(1).next_multiple_of(PANEL);
    vectorised!(simd => for start in (from..centres.count).step_by(stretch) {
        let firsts = (start..centres.count.min(start + stretch)).step_by(PANEL);
        let ((x_tiles, x_rest), (out_tiles, out_rest)) = (x.as_chunks::<ROWS>(), out.as_chunks_mut());
        for (x, out) in x_tiles.iter().zip(out_tiles) {
            for first in firsts.clone() {
                tile(simd, kernel, x, centres.panel(first), out, first);
            }
        }
        for (&x, out) in x_rest.iter().zip(out_rest) {
            for first in firsts.clone() {
                tile(simd, kernel, &[x], centres.panel(first), std::array::from_mut(out), first);
            }
        }
    });
}

#[inline(always)]
fn tile<S: Simd, const R: usize>(
    simd: S,
    kernel: Kernel,
    x: &[&[f64]; R],
    panel: &[[f64; PANEL]],
    out: &mut [&mut [f64]; R],
    first: usize,
) {
    let mut k = [[splat(simd, 0.0); 2]; R];
    if kernel.mix < 1.0 {
        k = sums::<S, R, true>(simd, x, panel);
        for k in k.as_flattened_mut() {
            *k = kernel.gaussian_part(*k);
        }
    }
    if kernel.mix > 0.0 {
        let products = sums::<S, R, false>(simd, x, panel);
        for (k, &product) in k.as_flattened_mut().iter_mut().zip(products.as_flattened()) {
            *k += kernel.polynomial_part(product, panel.len());
        }
    }
    for (out, [left, right]) in out.iter_mut().zip(k) {
        let out = &mut out[first..];
        if out.len() >= PANEL {
            store(left, out, 0);
            store(right, out, LANES);
        } else {
            let mut last = [0.0; PANEL];
            store(left, &mut last, 0);
            store(right, &mut last, LANES);
            out.copy_from_slice(&last[..out.len()]);
        }
    }
}

/// ‖x − c‖² if `DISTANCE`, or else x·c, for each row x and each centre c of the panel.
#[inline(always)]
fn sums<S: Simd, const R: usize, const DISTANCE: bool>(
    simd: S,
    x: &[&[f64]; R],
    panel: &[[f64; PANEL]],
) -> [[Lanes<S>; 2]; R] {
    let mut sums = [[splat(simd, 0.0); 2]; R];
    let x = x.map(|row| &row[..panel.len()]);
    for (input, centres) in panel.iter().enumerate() {
        let centres = [load(simd, centres, 0), load(simd, centres, LANES)];
        for (sums, row) in sums.iter_mut().zip(x) {
            let value = splat(simd, row[input]);
            for (sum, centre) in sums.iter_mut().zip(centres) {
                *sum = match DISTANCE {
                    true => (value - centre).mul_add(value - centre, *sum),
                    false => value.mul_add(centre, *sum),
                };
            }
        }
    }
    sums
}
