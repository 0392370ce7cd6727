use numpy::IntoPyArray;
use pyo3::prelude::*;
use softcore_core::kpca::{self, Components, Keep, Projection};
use softcore_core::scale::Scaler;

use crate::convert::{MatrixIn, MatrixOut, VectorIn, VectorOut};
use crate::job;
use crate::kernel::KernelIn;

/// Python's `(centre, weight)`.
#[derive(FromPyObject)]
pub struct ScalerIn<'py>(VectorIn<'py>, VectorIn<'py>);

impl ScalerIn<'_> {
    pub fn to_core(&self) -> Scaler {
        Scaler { centre: self.0.as_array().to_vec(), weight: self.1.as_array().to_vec() }
    }
}

/// The scaler's centre and weight, and the scaled rows that the kernel is centred on.
#[pyfunction]
fn kpca_centres<'py>(
    py: Python<'py>,
    x: MatrixIn,
    scale: bool,
    max_rows: usize,
    seed: u64,
) -> PyResult<(VectorOut<'py>, VectorOut<'py>, MatrixOut<'py>)> {
    let x = x.as_array();
    let (scaler, centres) = job::brief(py, || Ok(kpca::centres(x, scale, max_rows, seed)))?;
    Ok((scaler.centre.into_pyarray(py), scaler.weight.into_pyarray(py), centres.into_pyarray(py)))
}

#[pyfunction]
fn median_distance(py: Python, z: MatrixIn) -> PyResult<f64> {
    let z = z.as_array();
    job::brief(py, || Ok(kpca::median_distance(z)))
}

/// The eigenvalues, the trace, and the projection's weights and offsets.
#[pyfunction]
fn kpca_fit<'py>(
    py: Python<'py>,
    centres: MatrixIn,
    kernel: KernelIn,
    most: usize,
    share: Option<f64>,
) -> PyResult<(VectorOut<'py>, f64, MatrixOut<'py>, VectorOut<'py>)> {
    let z = centres.as_array();
    let work = z.nrows().pow(2) * (z.ncols() + 100);
    let Components { eigenvalues, trace, weights, offsets } = job::sized(py, work, |monitor| {
        Components::fit(z, kernel.into(), Keep { most, share }, monitor)
    })?;
    Ok((eigenvalues.into_pyarray(py), trace, weights.into_pyarray(py), offsets.into_pyarray(py)))
}

#[pyfunction]
fn kpca_scores<'py>(
    py: Python<'py>,
    x: MatrixIn,
    scaler: ScalerIn,
    kernel: KernelIn,
    projection: (MatrixIn, MatrixIn, VectorIn),
) -> PyResult<MatrixOut<'py>> {
    let (x, (centres, weights, offsets)) = (x.as_array(), &projection);
    let (centres, weights, offsets) = (centres.as_array(), weights.as_array(), offsets.as_array());
    let scaler = scaler.to_core();
    let projection = Projection { kernel: kernel.into(), centres, weights, offsets };
    let work = x.nrows() * (centres.len() + weights.len());
    let scores = job::sized(py, work, |monitor| projection.scores(scaler.apply(x).view(), monitor));
    Ok(scores?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(kpca_centres, module)?)?;
    module.add_function(wrap_pyfunction!(median_distance, module)?)?;
    module.add_function(wrap_pyfunction!(kpca_fit, module)?)?;
    module.add_function(wrap_pyfunction!(kpca_scores, module)?)
}
