use std::collections::BTreeMap;

use pyo3::prelude::*;
use softcore_core::online::model;
use softcore_core::online::per_grade::PerGrade;

use crate::online::Learner;

/// `own` has a learner for each grade id.
#[pyfunction]
fn per_grade_learner(fallback: &Learner, own: BTreeMap<u64, PyRef<Learner>>) -> Learner {
    let own = own.into_iter().map(|(grade, learner)| (grade, learner.0.clone())).collect();
    Learner(model::Learner::PerGrade(PerGrade::new(fallback.0.clone(), own)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(per_grade_learner, module)?)
}
