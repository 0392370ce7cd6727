use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use softcore_core::gp::{self, Evidence, Gp, Posterior, Scales, Training, Tuning, selection};
use softcore_core::scale::Scaler;
use softcore_core::{Result, ensure};

use crate::convert::{MatrixIn, VectorIn, VectorOut, python_error};
use crate::job;

/// A fitted GP as Python keeps it: a dict of arrays and numbers, which are read in place.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct GpState<'py> {
    centre: VectorIn<'py>,
    weight: VectorIn<'py>,
    level: f64,
    amplitude: f64,
    noise: f64,
    rows: MatrixIn<'py>,
    factor: VectorIn<'py>,
    y: VectorIn<'py>,
    alpha: VectorIn<'py>,
}

impl GpState<'_> {
    pub fn view(&self) -> PyResult<Gp<'_>> {
        let Self { level, amplitude, noise, .. } = *self;
        let inputs = Scaler { centre: self.centre.to_vec()?, weight: self.weight.to_vec()? };
        let parts = [self.factor.as_slice()?, self.y.as_slice()?, self.alpha.as_slice()?];
        let scales = Scales { inputs, level, amplitude, noise };
        let gp =
            Posterior::from_parts(parts).and_then(|p| Gp::new(scales, self.rows.as_array(), p));
        gp.map_err(python_error)
    }
}

fn training(x: ndarray::ArrayView2<f64>, y: &[f64], theta: Option<&[f64]>) -> Result<Training> {
    ensure!(x.nrows() == y.len() && !x.is_empty(), "Each row needs one lab.");
    ensure!(theta.is_none_or(|theta| theta.len() == x.ncols() + 2), "theta has the wrong length.");
    Ok(Training::new(x, y))
}

/// Theta, the log likelihood there, and the GP. With no steps, theta stays where it starts.
#[pyfunction]
fn gp_fit<'py>(
    py: Python<'py>,
    x: MatrixIn,
    y: VectorIn,
    start: Option<Vec<f64>>,
    max_steps: usize,
) -> PyResult<(VectorOut<'py>, f64, Bound<'py, PyDict>)> {
    let (x, y) = (x.as_array(), y.as_slice()?);
    let work = (x.len() + y.len().pow(2) / 20).saturating_mul(y.len() * (1 + max_steps));
    let (theta, (gp, rows)) = job::sized(py, work, |monitor| {
        let training = training(x, y, start.as_deref())?;
        let theta = match max_steps {
            0 => start.unwrap_or_else(|| training.start()),
            _ => training.tune(start.as_deref(), Tuning::maximum_likelihood(max_steps), monitor)?,
        };
        training.fit(&theta, monitor).map(|fit| (theta, fit))
    })?;
    let likelihood = -gp.posterior.loss() - 0.5 * y.len() as f64 * theta[x.ncols()];
    let Scales { inputs, level, amplitude, noise } = gp.scales;
    let state = [("level", level), ("amplitude", amplitude), ("noise", noise)].into_py_dict(py)?;
    let parts = ["factor", "y", "alpha"].into_iter().zip(gp.posterior.parts());
    for (name, values) in parts.chain([("centre", &inputs.centre[..]), ("weight", &inputs.weight)])
    {
        state.set_item(name, PyArray1::from_slice(py, values))?;
    }
    state.set_item("rows", rows.into_pyarray(py))?;
    Ok((theta.into_pyarray(py), likelihood, state))
}

/// The log likelihood at theta, and its gradient if that is asked for.
#[pyfunction]
fn gp_likelihood<'py>(
    py: Python<'py>,
    x: MatrixIn,
    y: VectorIn,
    theta: Vec<f64>,
    with_gradient: bool,
) -> PyResult<(f64, VectorOut<'py>)> {
    let (x, y, mut gradient) = (x.as_array(), y.as_slice()?, vec![0.0; theta.len()]);
    let loss = job::sized(py, (x.len() + y.len().pow(2) / 20) * y.len(), |monitor| {
        let (gradient, evidence) = (Some(&mut gradient[..]), &mut Evidence::new(y.len()));
        training(x, y, Some(&theta))?.loss(
            &theta,
            gradient.filter(|_| with_gradient),
            evidence,
            monitor,
        )
    })?;
    Ok((-loss, PyArray1::from_iter(py, gradient.iter().map(|slope| -slope))))
}

#[pyfunction]
fn gp_means<'py>(py: Python<'py>, gp: GpState, x: MatrixIn) -> PyResult<VectorOut<'py>> {
    let (gp, x) = (gp.view()?, x.as_array());
    let work = x.len() * gp.posterior.y().len();
    Ok(job::sized(py, work, |monitor| gp.means(x, monitor))?.into_pyarray(py))
}

#[pyfunction]
fn gp_guesses<'py>(py: Python<'py>, gp: GpState, x: MatrixIn) -> PyResult<[VectorOut<'py>; 2]> {
    let (gp, x) = (gp.view()?, x.as_array());
    let labs = gp.posterior.y().len();
    let work = labs * (x.len() + x.nrows() * labs / 2);
    Ok(means_and_stds(py, &job::sized(py, work, |monitor| gp.guesses(x, monitor))?))
}

pub fn means_and_stds<'py>(
    py: Python<'py>,
    guesses: &[softcore_core::online::model::Guess],
) -> [VectorOut<'py>; 2] {
    let means = PyArray1::from_iter(py, guesses.iter().map(|guess| guess.mean));
    [means, PyArray1::from_iter(py, guesses.iter().map(|guess| guess.std))]
}

#[pyfunction]
fn spread_rows(py: Python, x: MatrixIn, count: usize) -> PyResult<Vec<usize>> {
    let x = x.as_array();
    job::brief(py, || Ok(gp::spread_rows(x, count)))
}

/// The tags that the leading components choose. With labs and no count, all tags if those
/// validate better.
#[pyfunction]
fn select_tags(
    py: Python,
    x: MatrixIn,
    y: Option<VectorIn>,
    count: Option<usize>,
) -> PyResult<Vec<usize>> {
    let (x, y) = (x.as_array(), y.as_ref().map(|y| y.as_slice()).transpose()?);
    job::watched(py, |monitor| match (y, count) {
        (Some(y), None) => selection::validated_tags(x, y, monitor),
        _ => selection::principal_tags(x, count),
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(gp_fit, module)?)?;
    module.add_function(wrap_pyfunction!(gp_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(gp_means, module)?)?;
    module.add_function(wrap_pyfunction!(gp_guesses, module)?)?;
    module.add_function(wrap_pyfunction!(spread_rows, module)?)?;
    module.add_function(wrap_pyfunction!(select_tags, module)?)
}
