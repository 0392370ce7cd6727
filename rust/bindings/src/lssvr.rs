use pyo3::prelude::*;
use pyo3::types::PyDict;
use softcore_core::lssvr::Settings;

use crate::convert::{MatrixIn, VectorIn};
use crate::job;
use crate::kernel::{SwarmIn, fitted_attributes};

/// The fitted attributes of an `LSSVR`.
#[pyfunction]
fn fit_lssvr<'py>(
    py: Python<'py>,
    x: MatrixIn,
    y: VectorIn,
    sigma: Option<f64>,
    c: Option<f64>,
    max_rows: usize,
    swarm: SwarmIn,
) -> PyResult<Bound<'py, PyDict>> {
    let settings = Settings { sigma, c, max_rows, swarm: swarm.into() };
    let (x, y) = (x.as_array(), y.as_array());
    let fitted = job::watched(py, |monitor| settings.fit(x, y, monitor))?;
    let attributes = fitted_attributes(py, fitted.expansion, fitted.search)?;
    attributes.set_item("C_", fitted.c)?;
    Ok(attributes)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_lssvr, module)?)
}
