//! Arrays and errors on their way between Python and the core.

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use softcore_core::Error;
use softcore_core::parallel::WORTH_THREADS;
use softcore_core::scale::within;

pub type VectorIn<'py, T = f64> = PyReadonlyArray1<'py, T>;
pub type MatrixIn<'py> = PyReadonlyArray2<'py, f64>;
pub type VectorOut<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type MatrixOut<'py> = Bound<'py, PyArray2<f64>>;

pub fn python_error(error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        error => PyValueError::new_err(error.to_string()),
    }
}

/// Row numbers, each below `end`.
pub fn row_numbers(rows: &VectorIn<i64>, end: usize) -> PyResult<Vec<usize>> {
    let checked = |&row| usize::try_from(row).ok().filter(|&row| row < end);
    let rows: Option<Vec<usize>> = rows.as_array().iter().map(checked).collect();
    rows.ok_or_else(|| PyValueError::new_err("A row number is out of range."))
}

/// Whether every value is a number within ±`limit`.
#[pyfunction]
fn all_within(py: Python, values: PyReadonlyArrayDyn<f64>, limit: f64) -> bool {
    let values = values.as_array();
    match values.as_slice_memory_order() {
        Some(values) if values.len() > WORTH_THREADS => py.detach(|| within(values, limit)),
        Some(values) => within(values, limit),
        None => values.iter().all(|value| value.abs() <= limit),
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(all_within, module)?)
}
