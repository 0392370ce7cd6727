use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use softcore_core::ols::Settings;

use crate::convert::{MatrixIn, VectorIn};
use crate::job;
use crate::kernel::{SwarmIn, fitted_attributes};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SettingsIn {
    sigma: Option<f64>,
    mix: Option<f64>,
    degree: Option<u32>,
    ridge: Option<f64>,
    max_terms: usize,
    on_training_error: bool,
}

/// The fitted attributes of a `KernelOLS`.
#[pyfunction]
fn fit_kernel_ols<'py>(
    py: Python<'py>,
    x: MatrixIn,
    y: VectorIn,
    settings: SettingsIn,
    swarm: SwarmIn,
) -> PyResult<Bound<'py, PyDict>> {
    let SettingsIn { sigma, mix, degree, ridge, max_terms, on_training_error } = settings;
    let settings =
        Settings { sigma, mix, degree, ridge, max_terms, on_training_error, swarm: swarm.into() };
    let (x, y) = (x.as_array(), y.as_array());
    let fitted = job::watched(py, |monitor| settings.fit(x, y, monitor))?;
    let kernel = fitted.expansion.kernel;
    let attributes = fitted_attributes(py, fitted.expansion, fitted.search)?;
    let support: Vec<i64> = fitted.support.into_iter().map(|row| row as i64).collect();
    attributes.set_item("mix_", kernel.mix)?;
    attributes.set_item("degree_", kernel.degree)?;
    attributes.set_item("support_", support.into_pyarray(py))?;
    attributes.set_item("loo_rmse_", fitted.loo_rmse)?;
    Ok(attributes)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_kernel_ols, module)?)
}
