//! The register tiles that factor, invert and solve.
//!
//! A *panel* is eight rows of a matrix, stored column after column. Products of panels read
//! memory in order with no packing, which is what keeps matrices of a few hundred rows near the
//! processor's peak. Each entry is one running sum over the columns, whatever the tile's shape.

use std::ops::Range;

use crate::simd::*;
use crate::vectorised;

/// One column of a panel.
pub type Column = [f64; LANES];

/// Panels that one tile covers.
pub const GROUP: usize = 3;
/// Panels that one thread takes at a time. They stay in cache while the others stream past.
pub const TASK: usize = 2 * GROUP;
/// Tiles do about this many multiply-adds while a plain loop does one.
pub const PACE: usize = 10;
/// Columns of a tile's panels that fit the first-level cache together.
const STRETCH: usize = 64;

/// Where a panel starts among those of a lower triangle, each of which ends on the diagonal.
pub const fn panel_start(panel: usize) -> usize {
    LANES * panel * (panel + 1) / 2
}

#[inline(always)]
pub fn panel_of(triangle: &[Column], panel: usize) -> &[Column] {
    &triangle[panel_start(panel)..panel_start(panel + 1)]
}

/// a·bᵀ over the columns of b: entry `[j][v]` is panel `a[v]` times row j of b.
#[inline(always)]
pub fn product<S: Simd, const V: usize>(
    simd: S,
    a: [&[Column]; V],
    b: &[Column],
) -> [[Lanes<S>; V]; LANES] {
    let mut sums = [[splat(simd, 0.0); V]; LANES];
    if <S::f64s as SimdBase<S>>::LEN == LANES {
        let mut a = a;
        for panel in &mut a {
            *panel = &panel[..b.len()];
        }
        for (k, b) in b.iter().enumerate() {
            for v in 0..V {
                let a = load(simd, &a[v][k], 0);
                for j in 0..LANES {
                    sums[j][v] = a.mul_add(b[j], sums[j][v]);
                }
            }
        }
        return sums;
    }
    // Narrower registers hold only four sums, so each stretch is read again while it is in cache.
    for (start, b) in (0..).step_by(STRETCH).zip(b.chunks(STRETCH)) {
        for (v, a) in a.iter().enumerate() {
            for first in [0, 4] {
                let mut part = [splat(simd, 0.0); 4];
                for j in 0..4 {
                    part[j] = sums[first + j][v];
                }
                for (a, b) in a[start..].iter().zip(b) {
                    for j in 0..4 {
                        part[j] = load(simd, a, 0).mul_add(b[first + j], part[j]);
                    }
                }
                for j in 0..4 {
                    sums[first + j][v] = part[j];
                }
            }
        }
    }
    sums
}

/// Replaces the columns of B that face the `pivots` panels of L by those of B·L⁻ᵀ.
/// Earlier columns must be solved already, and those before `zeros` be zero.
pub fn solve_panels(rows: &mut [&mut [Column]], l: &[Column], pivots: Range<usize>, zeros: usize) {
    vectorised!(simd => for pivot in pivots {
        let pivot = panel_of(l, pivot);
        let (groups, rest) = rows.as_chunks_mut::<GROUP>();
        for group in groups {
            solve_tile(simd, group, pivot, zeros);
        }
        for panel in rest {
            solve_tile(simd, std::array::from_mut(panel), pivot, zeros);
        }
    });
}

#[inline(always)]
fn solve_tile<S: Simd, const V: usize>(
    simd: S,
    rows: &mut [&mut [Column]; V],
    pivot: &[Column],
    zeros: usize,
) {
    let (left, diagonal) = pivot.split_last_chunk::<LANES>().expect("a whole panel");
    let mut solved: [&[Column]; V] = [&[]; V];
    for v in 0..V {
        solved[v] = &rows[v][zeros..];
    }
    let sums = product(simd, solved, &left[zeros..]);
    for v in 0..V {
        let out = &mut rows[v][left.len()..][..LANES];
        let mut tile = [splat(simd, 0.0); LANES];
        for j in 0..LANES {
            tile[j] = load(simd, &out[j], 0) - sums[j][v];
        }
        for j in 0..LANES {
            let solution = tile[j] * diagonal[j][j];
            store(solution, &mut out[j], 0);
            // A fixed range lets the loop unroll. Columns up to j are not read again.
            for (later, entry) in tile.iter_mut().zip(diagonal[j]) {
                *later = solution.mul_add(-entry, *later);
            }
        }
    }
}

/// Replaces b by L⁻¹b, with the very operations that [`solve_panels`] applies to a row.
pub fn solve_one(l: &[Column], b: &mut [Column]) {
    vectorised!(simd => for first in (0..b.len()).step_by(4) {
        // Four panels at once hide the latency of each one's running sum.
        let mut sums = [splat(simd, 0.0); 4];
        let solved = b[..first].as_flattened();
        let mut panels: [&[Column]; 4] = [&[]; 4];
        for (v, panel) in panels.iter_mut().enumerate() {
            *panel = &panel_of(l, (first + v).min(b.len() - 1))[..solved.len()];
        }
        for (k, &known) in solved.iter().enumerate() {
            for v in 0..4 {
                sums[v] = load(simd, &panels[v][k], 0).mul_add(known, sums[v]);
            }
        }
        for (panel, mut sum) in (first..b.len()).zip(sums) {
            let (left, diagonal) = panel_of(l, panel).split_at(panel * LANES);
            for (column, &known) in left[first * LANES..].iter().zip(b[first..].as_flattened()) {
                sum = load(simd, column, 0).mul_add(known, sum);
            }
            let mut rest = load(simd, &b[panel], 0) - sum;
            for j in 0..LANES {
                b[panel][j] = rest[j] * diagonal[j][j];
                rest = load(simd, &diagonal[j], 0).mul_add(-b[panel][j], rest);
            }
        }
    });
}

/// Replaces b by L⁻ᵀb.
pub fn solve_one_transposed(l: &[Column], b: &mut [Column]) {
    vectorised!(simd => for panel in (0..b.len()).rev() {
        let mut sums = [splat(simd, 0.0); LANES];
        for (below, known) in b.iter().enumerate().skip(panel + 1) {
            let tile = &panel_of(l, below)[panel * LANES..][..LANES];
            for j in 0..LANES {
                sums[j] = load(simd, &tile[j], 0).mul_add(load(simd, known, 0), sums[j]);
            }
        }
        let (diagonal, b) = (&panel_of(l, panel)[panel * LANES..], &mut b[panel]);
        for j in (0..LANES).rev() {
            let known: f64 = (j + 1..LANES).rev().map(|i| diagonal[j][i] * b[i]).sum();
            b[j] = (b[j] - sums[j].reduce_sum() - known) * diagonal[j][j];
        }
    });
}

/// Factors the diagonal tile of a panel whose other columns are solved.
/// False if a pivot is not above `floor`.
pub fn factor_diagonal(panel: &mut [Column], floor: f64) -> bool {
    let (left, diagonal) = panel.split_last_chunk_mut::<LANES>().expect("a whole panel");
    vectorised!(simd => {
        let sums = product(simd, [left], left);
        let mut tile = [splat(simd, 0.0); LANES];
        for j in 0..LANES {
            tile[j] = load(simd, &diagonal[j], 0) - sums[j][0];
        }
        let mut positive = true;
        for j in 0..LANES {
            positive &= tile[j][j] > floor;
            let reciprocal = tile[j][j].sqrt().recip();
            let column = tile[j] * reciprocal;
            for (later, rest) in tile.iter_mut().enumerate() {
                *rest = column.mul_add(-column[later], *rest);
            }
            let below = lane_numbers(simd).simd_gt(j as f64);
            store(below.select(column, splat(simd, 0.0)), &mut diagonal[j], 0);
            diagonal[j][j] = reciprocal;
        }
        positive
    })
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> Lanes<S> {
    load(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], 0)
}
