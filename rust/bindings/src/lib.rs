//! `softcore._core`. Each file mirrors a core module: it converts, releases the GIL and maps
//! errors, and holds no logic.

mod cleaning;
mod convert;
mod drift;
mod dynamic_gpr;
mod gp;
mod job;
mod kernel;
mod kpca;
mod lssvr;
mod network;
mod ols;
mod online;
mod optimize;
mod per_grade;
mod pls;
mod tape;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    cleaning::register(module)?;
    convert::register(module)?;
    dynamic_gpr::register(module)?;
    gp::register(module)?;
    drift::register(module)?;
    job::register(module)?;
    kernel::register(module)?;
    kpca::register(module)?;
    lssvr::register(module)?;
    network::register(module)?;
    ols::register(module)?;
    online::register(module)?;
    optimize::register(module)?;
    per_grade::register(module)?;
    pls::register(module)?;
    tape::register(module)?;
    Ok(())
}
