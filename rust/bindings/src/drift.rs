use ndarray::Axis;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use softcore_core::drift::{Drift, Settings, screen};
use softcore_core::online::model;
use softcore_core::state;
use softcore_core::tape::Labs;

use crate::convert::{MatrixOut, VectorIn, VectorOut, python_error, row_numbers};
use crate::job;
use crate::online::{Engine, Learner};
use crate::tape::History;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SettingsIn {
    nonlinear: Option<bool>,
    max_labs: usize,
    max_steps: usize,
    max_draws: usize,
    seed: u64,
}

/// The state, theta, the bands' edges, and each tag's influence in each band.
type Fitted<'py> = (VectorOut<'py, u8>, VectorOut<'py>, VectorOut<'py, i64>, MatrixOut<'py>);

fn restored(state: &VectorIn<u8>) -> PyResult<Drift> {
    state::from_bytes(state.as_slice()?).map_err(python_error)
}

#[pyfunction]
fn implausible_labs<'py>(
    engine: &Engine,
    rows: VectorIn<'py, i64>,
    values: VectorIn,
) -> PyResult<VectorOut<'py, bool>> {
    let (py, tape) = (rows.py(), engine.0.tape());
    let (rows, y) = (row_numbers(&rows, tape.rows().end)?, values.as_array().insert_axis(Axis(1)));
    let labs = Labs { row: &rows, due: &rows, y };
    Ok(job::watched(py, |monitor| screen::implausible(tape, labs, monitor))?.into_pyarray(py))
}

#[pyfunction]
fn fit_drift<'py>(
    py: Python<'py>,
    history: &History,
    settings: SettingsIn,
) -> PyResult<Fitted<'py>> {
    let SettingsIn { nonlinear, max_labs, max_steps, max_draws, seed } = settings;
    let settings = Settings { nonlinear, max_labs, max_steps, max_draws, seed };
    let (influence, drift) = job::watched(py, |monitor| {
        let drift = Drift::fit(&history.tape, history.labs(), settings, monitor)?;
        Ok((drift.influence(history.tape.width, monitor)?, drift))
    })?;
    Ok((
        state::to_bytes(&drift).into_pyarray(py),
        PyArray1::from_slice(py, drift.theta()),
        PyArray1::from_iter(py, drift.edges().iter().map(|&edge| edge as i64)),
        influence.into_pyarray(py),
    ))
}

#[pyfunction]
fn drift_learner(state: VectorIn<u8>) -> PyResult<Learner> {
    Ok(Learner(model::Learner::Drift(Box::new(restored(&state)?))))
}

#[pyfunction]
fn predict_drift<'py>(
    state: VectorIn<'py, u8>,
    history: &History,
) -> PyResult<(VectorOut<'py>, VectorOut<'py>)> {
    let (py, drift) = (state.py(), restored(&state)?);
    let guesses = job::watched(py, |monitor| drift.predict(&history.tape, monitor))?;
    let (means, stds): (Vec<_>, Vec<_>) = guesses.iter().map(|g| (g.mean, g.std)).unzip();
    Ok((means.into_pyarray(py), stds.into_pyarray(py)))
}

#[pyfunction]
fn drift_likelihood<'py>(
    state: VectorIn<'py, u8>,
    theta: VectorIn,
) -> PyResult<(f64, VectorOut<'py>)> {
    let (py, drift, theta) = (state.py(), restored(&state)?, theta.as_slice()?);
    let (value, gradient) = job::watched(py, |monitor| drift.log_likelihood(theta, monitor))?;
    Ok((value, gradient.into_pyarray(py)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(implausible_labs, module)?)?;
    module.add_function(wrap_pyfunction!(fit_drift, module)?)?;
    module.add_function(wrap_pyfunction!(drift_learner, module)?)?;
    module.add_function(wrap_pyfunction!(predict_drift, module)?)?;
    module.add_function(wrap_pyfunction!(drift_likelihood, module)?)
}
