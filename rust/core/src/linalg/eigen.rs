use faer::Par;
use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use ndarray::{Array2, ArrayView2, Axis};

use super::{square, view, view_mut};
use crate::{Error, Result};

/// The eigenvalues of a symmetric matrix, largest first, and their vectors as columns.
pub fn symmetric_eigen(a: ArrayView2<f64>) -> Result<(Vec<f64>, Array2<f64>)> {
    // On threads, faer's reduction to tridiagonal form sums in an order that depends on them.
    let (n, par) = (a.nrows(), Par::Seq);
    let (mut values, mut vectors) = (vec![0.0; n], square(n));
    let needed = self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, par, <_>::default());
    self_adjoint_evd(
        view(a),
        DiagMut::from_slice_mut(&mut values),
        Some(view_mut(vectors.view_mut())),
        par,
        MemStack::new(&mut MemBuffer::new(needed)),
        <_>::default(),
    )
    .map_err(|_| Error::NoConvergence)?;
    values.reverse();
    vectors.invert_axis(Axis(1));
    Ok((values, vectors))
}
