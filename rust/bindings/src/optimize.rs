use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use softcore_core::optimize::{Gene, Search};
use softcore_core::{Error, Monitor};

use crate::convert::{VectorOut, python_error};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    swarm: bool,
    /// (lower, upper, whether it is an integer) for each variable.
    genes: Vec<(f64, f64, bool)>,
    members: usize,
    generations: usize,
    patience: usize,
    tolerance: f64,
    seed: u64,
}

/// Minimises a Python function, on this thread. Gives (x, its value, evaluations, trace).
#[pyfunction]
fn minimise<'py>(
    function: &Bound<'py, PyAny>,
    settings: Settings,
) -> PyResult<(VectorOut<'py>, f64, usize, VectorOut<'py>)> {
    let Settings { swarm, genes, members, generations, patience, tolerance, seed } = settings;
    let gene = |(lower, upper, integer)| match integer {
        true => Gene::integer(lower, upper),
        false => Gene::real(lower, upper),
    };
    let (genes, guesses) = (genes.into_iter().map(gene).collect(), Vec::new());
    let search =
        Search { genes, members, generations, patience, tolerance, guesses, seed, stage: "" };
    let (py, mut raised) = (function.py(), None);
    let objective = |candidates: &[Vec<f64>]| {
        let call = |x: &Vec<f64>| function.call1((PyArray1::from_slice(py, x),))?.extract::<f64>();
        py.check_signals().and_then(|()| candidates.iter().map(call).collect()).map_err(|error| {
            raised = Some(error);
            Error::Interrupted
        })
    };
    let found = match swarm {
        true => search.particle_swarm(objective, &Monitor::default()),
        false => search.differential_evolution(objective, &Monitor::default()),
    };
    let found = found.map_err(|error| raised.unwrap_or_else(|| python_error(error)))?;
    Ok((found.x.into_pyarray(py), found.fitness, found.evaluations, found.trace.into_pyarray(py)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(minimise, module)?)
}
