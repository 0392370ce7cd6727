use pyo3::prelude::*;
use softcore_core::tape::{self, Labs, Rows};

use crate::convert::{MatrixIn, VectorIn, python_error, row_numbers};

/// Python's `(X, time, batch ids, grade ids)`.
#[derive(FromPyObject)]
pub struct RowsIn<'py>(MatrixIn<'py>, VectorIn<'py>, VectorIn<'py, u64>, VectorIn<'py, u64>);

impl RowsIn<'_> {
    pub fn view(&self) -> PyResult<Rows<'_>> {
        let Self(x, time, batch, grade) = self;
        let (time, batch, grade) = (time.as_slice()?, batch.as_slice()?, grade.as_slice()?);
        Ok(Rows { x: x.as_array(), time, batch, grade })
    }
}

/// Tag rows and the labs to train on, for a model that reads lags.
#[pyclass(frozen, module = "softcore._core")]
pub struct History {
    pub tape: tape::Tape,
    row: Vec<usize>,
    due: Vec<usize>,
    y: ndarray::Array2<f64>,
}

impl History {
    pub fn labs(&self) -> Labs<'_> {
        Labs { row: &self.row, due: &self.due, y: self.y.view() }
    }
}

#[pymethods]
impl History {
    #[new]
    fn new(
        rows: RowsIn,
        period: f64,
        max_gap: f64,
        lab_row: VectorIn<i64>,
        lab_due: VectorIn<i64>,
        y: MatrixIn,
    ) -> PyResult<Self> {
        let rows = rows.view()?;
        let mut tape = tape::Tape::new(rows.x.ncols(), period, max_gap);
        tape.extend(rows).map_err(python_error)?;
        let row = row_numbers(&lab_row, rows.x.nrows())?;
        let due = row_numbers(&lab_due, usize::MAX)?;
        Ok(Self { tape, row, due, y: y.as_array().as_standard_layout().into_owned() })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<History>()
}
