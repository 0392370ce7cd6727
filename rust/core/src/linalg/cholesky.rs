use faer::Accum;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{triangular_inverse, triangular_solve};
use ndarray::{ArrayView2, ArrayViewMut2};

use super::{run, view, view_mut};
use crate::{Error, Result};

/// Replaces the lower triangle of A by L, with A = LLᵀ.
pub fn cholesky(a: ArrayViewMut2<f64>) -> Result<()> {
    let n = a.nrows();
    run(n.pow(3) / 6, |par| {
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(n, par, <_>::default()));
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(view_mut(a), <_>::default(), par, stack, <_>::default())
    })
    .map(drop)
    .map_err(|_| Error::NotPositiveDefinite)
}

/// Replaces B by L⁻¹B.
pub fn solve_lower(l: ArrayView2<f64>, b: ArrayViewMut2<f64>) {
    run(solve_work(&b), |par| {
        triangular_solve::solve_lower_triangular_in_place(view(l), view_mut(b), par);
    });
}

/// Replaces B by L⁻ᵀB.
pub fn solve_lower_transposed(l: ArrayView2<f64>, b: ArrayViewMut2<f64>) {
    run(solve_work(&b), |par| {
        triangular_solve::solve_upper_triangular_in_place(view(l).transpose(), view_mut(b), par);
    });
}

fn solve_work(b: &ArrayViewMut2<f64>) -> usize {
    if b.ncols() > 1 { b.len() * b.nrows() / 2 } else { 0 }
}

/// Writes L⁻¹ into the lower triangle of `out`.
pub fn invert_lower(out: ArrayViewMut2<f64>, l: ArrayView2<f64>) {
    run(l.nrows().pow(3) / 6, |par| {
        triangular_inverse::invert_lower_triangular(view_mut(out), view(l), par);
    });
}

/// Replaces L by the lower triangle of (LLᵀ)⁻¹, and leaves L⁻¹ in that of `inverse_factor`.
pub fn inverse_from_factor(l: ArrayViewMut2<f64>, mut inverse_factor: ArrayViewMut2<f64>) {
    invert_lower(inverse_factor.view_mut(), l.view());
    let (lower, upper) = (BlockStructure::TriangularLower, BlockStructure::TriangularUpper);
    run(l.nrows().pow(3) / 6, |par| {
        let (out, m) = (view_mut(l), view(inverse_factor.view()));
        triangular::matmul(out, lower, Accum::Replace, m.transpose(), upper, m, lower, 1.0, par);
    });
}
