use numpy::IntoPyArray;
use pyo3::prelude::*;
use softcore_core::cleaning::{Mean, Median, filter, moments};

use crate::convert::{MatrixIn, MatrixOut};
use crate::job;
use crate::tape::History;

#[pyfunction]
fn causal_filter<'py>(
    py: Python<'py>,
    history: &History,
    periods: std::num::NonZeroUsize,
    median: bool,
) -> PyResult<MatrixOut<'py>> {
    let (tape, run) = (&history.tape, if median { filter::<Median> } else { filter::<Mean> });
    let work = 100 * tape.rows().len() * tape.width;
    Ok(job::sized(py, work, |monitor| run(tape, periods.get(), monitor))?.into_pyarray(py))
}

#[pyfunction]
fn column_moments(py: Python, x: MatrixIn) -> PyResult<(Vec<f64>, Vec<f64>)> {
    let x = x.as_array();
    job::brief(py, || Ok(x.columns().into_iter().map(moments).unzip()))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(causal_filter, module)?)?;
    module.add_function(wrap_pyfunction!(column_moments, module)?)
}
