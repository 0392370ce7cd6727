use numpy::IntoPyArray;
use pyo3::prelude::*;
use softcore_core::kpca::Keep;
use softcore_core::network::ensemble::{Draw, Ensemble, Plan, estimates};
use softcore_core::network::grid::{Cell, Grid, Inputs};
use softcore_core::network::scaled::Scaled;
use softcore_core::network::train::Training;

use crate::convert::{MatrixIn, MatrixOut, VectorIn, VectorOut};
use crate::job;
use crate::kernel::KernelIn;
use crate::kpca::ScalerIn;

/// Python's `Plan`.
#[derive(FromPyObject, Clone, Copy)]
struct PlanIn {
    hidden: usize,
    members: usize,
    bootstrap: bool,
    share: f64,
    goal: f64,
    max_iter: usize,
    patience: Option<usize>,
    decay: Option<f64>,
    seed: u64,
}

impl From<PlanIn> for Plan {
    fn from(plan: PlanIn) -> Self {
        let PlanIn { hidden, members, goal, max_iter, patience, decay, seed, .. } = plan;
        let draw = Draw { share: plan.share, replace: plan.bootstrap };
        Self { hidden, members, draw, training: Training { goal, max_iter, patience, decay }, seed }
    }
}

/// Whether to scale the tags alike, or `(kernel, most components, share, whether to tune σ)`.
#[derive(FromPyObject)]
enum InputsIn {
    Tags(bool),
    Components(KernelIn, usize, Option<f64>, bool),
}

type CellOut = (f64, usize, usize, usize, f64);

/// The grid's cells, the best one, and the search trace.
#[pyfunction]
fn network_search(
    py: Python,
    data: (MatrixIn, VectorIn),
    inputs: InputsIn,
    plan: PlanIn,
    grid: (bool, bool, bool),
) -> PyResult<(Vec<CellOut>, CellOut, Vec<f64>)> {
    let data = (data.0.as_array(), data.1.as_slice()?);
    let inputs = match inputs {
        InputsIn::Tags(alike) => Inputs::Tags { alike },
        InputsIn::Components(kernel, most, share, tune_sigma) => {
            Inputs::Components { kernel: kernel.into(), keep: Keep { most, share }, tune_sigma }
        }
    };
    let grid = Grid { hidden: grid.0, members: grid.1, out_of_bag: grid.2 };
    let found = job::watched(py, |monitor| grid.search(data, inputs, plan.into(), monitor))?;
    let out = |cell: Cell| (cell.sigma, cell.inputs, cell.hidden, cell.members, cell.error);
    Ok((found.cells.into_iter().map(out).collect(), out(found.best), found.trace))
}

type ScalerOut<'py> = (VectorOut<'py>, VectorOut<'py>);
type FusionOut<'py> = (VectorOut<'py>, MatrixOut<'py>, usize);

/// The scaler, the networks, the most steps taken, and the ridge trace with its chosen row.
#[pyfunction]
fn network_fit<'py>(
    py: Python<'py>,
    x: MatrixIn,
    y: VectorIn,
    alike: bool,
    plan: PlanIn,
) -> PyResult<(ScalerOut<'py>, MatrixOut<'py>, usize, FusionOut<'py>)> {
    let (x, y, plan) = (x.as_array(), y.as_slice()?, Plan::from(plan));
    let Ensemble { scaler, networks, fusion, steps } =
        job::sized(py, plan.work(x.dim()), |monitor| {
            Ensemble::fit(Scaled::new(x, y, alike), plan, monitor)
        })?;
    let scaler = (scaler.centre.into_pyarray(py), scaler.weight.into_pyarray(py));
    let fusion = (fusion.ridges.into_pyarray(py), fusion.trace.into_pyarray(py), fusion.chosen);
    Ok((scaler, networks.into_pyarray(py), steps, fusion))
}

#[pyfunction]
fn network_estimates<'py>(
    py: Python<'py>,
    x: MatrixIn,
    scaler: ScalerIn,
    networks: MatrixIn,
) -> PyResult<MatrixOut<'py>> {
    let (x, scaler, networks) = (x.as_array(), scaler.to_core(), networks.as_array());
    let work = x.nrows() * networks.len();
    Ok(job::sized(py, work, |monitor| estimates(&scaler, networks, x, monitor))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(network_search, module)?)?;
    module.add_function(wrap_pyfunction!(network_fit, module)?)?;
    module.add_function(wrap_pyfunction!(network_estimates, module)?)
}
