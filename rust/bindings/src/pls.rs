use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use softcore_core::lags::Delay;
use softcore_core::online::model;
use softcore_core::pls::{
    Algorithm, Budget, Dynamic, Joined, Linear, Local, LocalSettings, Memory, MovingWindow,
    Regression, Structure, Subspace, Wishes, fit_lagged,
};

use crate::convert::{MatrixIn, MatrixOut, VectorIn, VectorOut, python_error};
use crate::job;
use crate::online::Learner;
use crate::tape::History;

/// Python's `(coefficients with a row per output, intercepts)`.
#[derive(FromPyObject)]
struct LinearIn<'py>(MatrixIn<'py>, VectorIn<'py>);

impl From<LinearIn<'_>> for Linear {
    fn from(LinearIn(coef, intercept): LinearIn) -> Self {
        let coef = coef.as_array().as_standard_layout().into_owned();
        Self { coef, intercept: intercept.as_array().to_vec() }
    }
}

type LinearOut<'py> = (MatrixOut<'py>, VectorOut<'py>);

fn linear_out(py: Python, linear: Linear) -> LinearOut {
    (linear.coef.into_pyarray(py), linear.intercept.into_pyarray(py))
}

/// Gives the linear model, and the estimator's other fitted arrays by name.
#[pyfunction]
fn pls_fit<'py>(
    x: MatrixIn<'py>,
    y: MatrixIn,
    components: Option<usize>,
    scale: bool,
    nipals: bool,
) -> PyResult<(LinearOut<'py>, Bound<'py, PyDict>)> {
    let (py, data) = (x.py(), Joined::new(x.as_array(), y.as_array()).map_err(python_error)?);
    let algorithm = if nipals { Algorithm::Nipals } else { Algorithm::Kernel };
    let regression = Regression { components, scale, algorithm };
    let fit = job::sized(py, regression.work(&data), |monitor| regression.fit(&data, monitor))?;
    let arrays = PyDict::new(py);
    for (name, matrix) in [
        ("x_weights_", fit.directions),
        ("x_loadings_", fit.loadings),
        ("x_rotations_", fit.rotations),
        ("y_loadings_", fit.y_loadings),
    ] {
        arrays.set_item(name, matrix.into_pyarray(py))?;
    }
    for (name, vector) in [
        ("x_mean_", fit.centre),
        ("x_gain_", fit.weight),
        ("score_variance_", fit.variance),
        ("vip_", fit.vip),
    ] {
        arrays.set_item(name, vector.into_pyarray(py))?;
    }
    Ok((linear_out(py, fit.linear), arrays))
}

/// Gives (scores, T², SPE).
#[pyfunction]
fn pls_project<'py>(
    x: MatrixIn<'py>,
    centre: VectorIn,
    weight: VectorIn,
    rotations: MatrixIn,
    loadings: MatrixIn,
    variance: VectorIn,
) -> PyResult<(MatrixOut<'py>, VectorOut<'py>, VectorOut<'py>)> {
    let subspace = Subspace {
        centre: centre.as_array(),
        weight: weight.as_array(),
        rotations: rotations.as_array(),
        loadings: loadings.as_array(),
        variance: variance.as_array(),
    };
    let (py, x) = (x.py(), x.as_array());
    let found = job::brief(py, || subspace.project(x))?;
    Ok((found.scores.into_pyarray(py), found.t2.into_pyarray(py), found.spe.into_pyarray(py)))
}

#[pyfunction]
fn pls_predict<'py>(x: MatrixIn<'py>, linear: LinearIn) -> PyResult<MatrixOut<'py>> {
    let (py, x, linear) = (x.py(), x.as_array(), Linear::from(linear));
    Ok(job::brief(py, || linear.predict(x))?.into_pyarray(py))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct LaggedSettings {
    delays: Option<Vec<Delay>>,
    max_delay: usize,
    components: Option<usize>,
    /// A moving window's (size, whether it rescales).
    window: Option<(Option<usize>, bool)>,
    members: usize,
    generations: usize,
    seed: u64,
}

/// (delays, components, window).
type StructureTuple = (Vec<Delay>, usize, usize);

/// Gives the structure, the linear model, the inputs' weights, the trace and the evaluations.
#[pyfunction]
fn lagged_pls_fit<'py>(
    py: Python<'py>,
    history: &History,
    settings: LaggedSettings,
) -> PyResult<(StructureTuple, LinearOut<'py>, VectorOut<'py>, VectorOut<'py>, usize)> {
    let LaggedSettings { delays, max_delay, components, window, members, generations, seed } =
        settings;
    let memory = window.map_or(Memory::Whole, |(size, rescale)| Memory::Window { size, rescale });
    let wishes = Wishes { delays, max_delay, components, memory };
    let budget = Budget { members, generations, seed };
    let fit = job::watched(py, |monitor| {
        fit_lagged(&history.tape, history.labs(), &wishes, &budget, monitor)
    })?;
    let Structure { delays, components, window } = fit.structure;
    let (weight, trace) = (fit.weight.into_pyarray(py), fit.trace.into_pyarray(py));
    Ok(((delays, components, window), linear_out(py, fit.linear), weight, trace, fit.evaluations))
}

#[pyfunction]
fn lagged_pls_predict<'py>(
    py: Python<'py>,
    history: &History,
    delays: Vec<Delay>,
    linear: LinearIn,
) -> PyResult<MatrixOut<'py>> {
    let (tape, linear) = (&history.tape, linear.into());
    let predict = || Ok(Dynamic::new(&delays, tape.width, linear)?.predict(tape, tape.rows()));
    Ok(job::brief(py, predict)?.into_pyarray(py))
}

#[pyfunction]
fn dynamic_pls_learner(delays: Vec<Delay>, linear: LinearIn) -> PyResult<Learner> {
    let model = Dynamic::new(&delays, delays.len(), linear.into()).map_err(python_error)?;
    Ok(Learner(model::Learner::DynamicPls(model)))
}

#[pyfunction]
fn moving_window_learner(structure: StructureTuple, weight: Option<Vec<f64>>) -> PyResult<Learner> {
    let (delays, components, window) = structure;
    let model = MovingWindow::new(&Structure { delays, components, window }, weight);
    Ok(Learner(model::Learner::MovingWindowPls(Box::new(model.map_err(python_error)?))))
}

/// Python's `(weights of inputs and outputs, components, locality)`.
#[derive(FromPyObject)]
struct LocalIn<'py>(VectorIn<'py>, usize, f64);

impl From<LocalIn<'_>> for LocalSettings {
    fn from(LocalIn(weight, components, locality): LocalIn) -> Self {
        Self { weight: weight.as_array().to_vec(), components, locality }
    }
}

#[pyfunction]
fn local_pls_tune<'py>(
    x: MatrixIn<'py>,
    y: MatrixIn,
    components: Option<usize>,
    locality: Option<f64>,
    latest: usize,
) -> PyResult<(VectorOut<'py>, usize, f64)> {
    let (py, data) = (x.py(), Joined::new(x.as_array(), y.as_array()).map_err(python_error)?);
    let tuned = job::watched(py, |monitor| {
        LocalSettings::tune(&data, components, locality, latest, monitor)
    })?;
    Ok((tuned.weight.into_pyarray(py), tuned.components, tuned.locality))
}

#[pyfunction]
fn local_pls_predict<'py>(
    x: MatrixIn<'py>,
    library_x: MatrixIn,
    library_y: MatrixIn,
    settings: LocalIn,
) -> PyResult<MatrixOut<'py>> {
    let (py, x, settings) = (x.py(), x.as_array(), LocalSettings::from(settings));
    let data = Joined::new(library_x.as_array(), library_y.as_array()).map_err(python_error)?;
    let work = settings.work(library_x.as_array().nrows(), x.nrows());
    Ok(job::sized(py, work, |monitor| settings.predict(&data, x, monitor))?.into_pyarray(py))
}

#[pyfunction]
fn local_pls_learner(settings: LocalIn, size: usize) -> Learner {
    Learner(model::Learner::LocalPls(Local::new(settings.into(), size)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(pls_fit, module)?)?;
    module.add_function(wrap_pyfunction!(pls_project, module)?)?;
    module.add_function(wrap_pyfunction!(pls_predict, module)?)?;
    module.add_function(wrap_pyfunction!(lagged_pls_fit, module)?)?;
    module.add_function(wrap_pyfunction!(lagged_pls_predict, module)?)?;
    module.add_function(wrap_pyfunction!(dynamic_pls_learner, module)?)?;
    module.add_function(wrap_pyfunction!(moving_window_learner, module)?)?;
    module.add_function(wrap_pyfunction!(local_pls_tune, module)?)?;
    module.add_function(wrap_pyfunction!(local_pls_predict, module)?)?;
    module.add_function(wrap_pyfunction!(local_pls_learner, module)?)
}
