use pyo3::prelude::*;
use softcore_core::online::model;

/// A fitted model in the form that the event loop runs, before it has seen any lab.
#[pyclass(frozen, module = "softcore._core")]
pub struct Learner(pub model::Learner);

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Learner>()
}
