use faer::Accum;
use faer::linalg::matmul::{matmul, triangular, triangular::BlockStructure};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use super::{run, view, view_mut};

/// What a product does to its destination.
#[derive(Debug, Clone, Copy)]
pub enum Write {
    Replace,
    Add,
    Subtract,
}

/// Writes a·b into `out`.
pub fn multiply_into(
    out: ArrayViewMut2<f64>,
    write: Write,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
) {
    let (accumulate, sign) = match write {
        Write::Replace => (Accum::Replace, 1.0),
        Write::Add => (Accum::Add, 1.0),
        Write::Subtract => (Accum::Add, -1.0),
    };
    // faer would split a matrix-vector product's sums by thread, and so change their order.
    let work = if out.nrows().min(out.ncols()) > 1 { out.len() * a.ncols() } else { 0 };
    run(work, |par| matmul(view_mut(out), accumulate, view(a), view(b), sign, par));
}

/// a·b.
pub fn multiply(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    multiply_into(out.view_mut(), Write::Replace, a, b);
    out
}

/// Writes the lower triangle of a·aᵀ into `out`.
pub fn gram(out: ArrayViewMut2<f64>, a: ArrayView2<f64>) {
    write_gram(out, Accum::Replace, a);
}

/// Adds a·aᵀ to the lower triangle of `out`.
pub fn add_gram(out: ArrayViewMut2<f64>, a: ArrayView2<f64>) {
    write_gram(out, Accum::Add, a);
}

fn write_gram(out: ArrayViewMut2<f64>, write: Accum, a: ArrayView2<f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    run(out.len() * a.ncols() / 2, |par| {
        let (out, a) = (view_mut(out), view(a));
        triangular::matmul(out, lower, write, a, full, a.transpose(), full, 1.0, par);
    });
}
