use numpy::IntoPyArray;
use pyo3::prelude::*;
use softcore_core::gp::dynamic::{Criteria, DynamicGpr, Noise, Search, Structure, Tuned};
use softcore_core::online::model;

use crate::convert::{MatrixOut, VectorOut, python_error};
use crate::gp::{GpState, means_and_stds};
use crate::job;
use crate::online::Learner;
use crate::tape::History;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SearchIn {
    steps: bool,
    order: Option<usize>,
    max_order: usize,
    inputs: Option<usize>,
    max_rows: usize,
    max_steps: usize,
}

/// Declares the dict that Python keeps for a [`Noise`].
macro_rules! noise_state {
    ($($field:ident)*) => {
        #[derive(Clone, Copy, FromPyObject, IntoPyObject)]
        #[pyo3(from_item_all)]
        struct NoiseState { $($field: f64),* }

        impl From<Noise> for NoiseState {
            fn from(Noise { $($field),* }: Noise) -> Self { Self { $($field),* } }
        }

        impl From<NoiseState> for Noise {
            fn from(NoiseState { $($field),* }: NoiseState) -> Self { Self { $($field),* } }
        }
    };
}
noise_state!(
    step_white step_drift step_memory static_white static_drift static_memory
    offset_std offset_memory lab_std lab_tilt level spread
);

type TunedOut<'py> = (MatrixOut<'py>, VectorOut<'py>, VectorOut<'py>);

#[derive(IntoPyObject)]
struct FittedOut<'py> {
    columns: Vec<usize>,
    order: usize,
    mse: Vec<f64>,
    criteria: [Vec<f64>; 3],
    weights: [f64; 3],
    score: Vec<f64>,
    tied: Vec<bool>,
    noise: NoiseState,
    static_gp: TunedOut<'py>,
    dynamic_gp: Option<TunedOut<'py>>,
}

/// Python's `(steps, columns, noise, static GP, dynamic GP)`.
#[derive(FromPyObject)]
struct ModelIn<'py>(bool, Vec<usize>, NoiseState, GpState<'py>, Option<GpState<'py>>);

impl ModelIn<'_> {
    fn build(&self) -> PyResult<DynamicGpr> {
        let Self(steps, columns, noise, static_gp, dynamic_gp) = self;
        let owned = |gp: &GpState| gp.view().map(|gp| gp.into_owned());
        let (static_gp, dynamic_gp) =
            (owned(static_gp)?, dynamic_gp.as_ref().map(owned).transpose()?);
        let noise = Noise::from(*noise);
        DynamicGpr::new(structure(*steps), columns.clone(), noise, static_gp, dynamic_gp)
            .map_err(python_error)
    }
}

fn structure(steps: bool) -> Structure {
    if steps { Structure::Step } else { Structure::Level }
}

#[pyfunction]
fn dynamic_gpr_fit<'py>(
    py: Python<'py>,
    history: &History,
    search: SearchIn,
) -> PyResult<FittedOut<'py>> {
    let SearchIn { steps, order, max_order, inputs, max_rows, max_steps } = search;
    let search =
        Search { structure: structure(steps), order, max_order, inputs, max_rows, max_steps };
    let fitted = job::watched(py, |monitor| search.fit(&history.tape, history.labs(), monitor))?;
    let tuned =
        |Tuned { x, y, theta }| (x.into_pyarray(py), y.into_pyarray(py), theta.into_pyarray(py));
    let Criteria { mse, columns: criteria, weights, score, tied } = fitted.criteria;
    Ok(FittedOut {
        columns: fitted.columns,
        order: fitted.order,
        mse,
        criteria,
        weights,
        score,
        tied,
        noise: fitted.noise.into(),
        static_gp: tuned(fitted.static_gp),
        dynamic_gp: fitted.dynamic_gp.map(tuned),
    })
}

/// The mean and std of every row, with no labs.
#[pyfunction]
fn dynamic_gpr_predict<'py>(
    py: Python<'py>,
    model: ModelIn,
    history: &History,
) -> PyResult<[VectorOut<'py>; 2]> {
    let mut model = model.build()?;
    Ok(means_and_stds(py, &job::watched(py, |monitor| model.run(&history.tape, monitor))?))
}

#[pyfunction]
fn dynamic_gpr_learner(model: ModelIn) -> PyResult<Learner> {
    Ok(Learner(model::Learner::DynamicGpr(Box::new(model.build()?))))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(dynamic_gpr_fit, module)?)?;
    module.add_function(wrap_pyfunction!(dynamic_gpr_predict, module)?)?;
    module.add_function(wrap_pyfunction!(dynamic_gpr_learner, module)?)
}
