//! `softcore._core`. Each file mirrors a core module: it converts, releases the GIL and maps
//! errors, and holds no logic.

mod convert;
mod job;
mod kernel;
mod lssvr;
mod ols;
mod online;
mod optimize;
mod pls;
mod tape;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    convert::register(module)?;
    job::register(module)?;
    kernel::register(module)?;
    lssvr::register(module)?;
    ols::register(module)?;
    online::register(module)?;
    optimize::register(module)?;
    pls::register(module)?;
    tape::register(module)?;
    Ok(())
}
