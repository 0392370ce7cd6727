use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use softcore_core::online::model::{self, Guess};
use softcore_core::online::sensor::{Arrival, Report, Sensor, Settings, Source};
use softcore_core::tape::Rows;

use crate::convert::{MatrixOut, VectorIn, VectorOut, python_error, row_numbers};
use crate::job;
use crate::tape::RowsIn;

/// A fitted model in the form that the event loop runs, before it has seen any lab.
#[pyclass(frozen, module = "softcore._core")]
pub struct Learner(pub model::Learner);

/// A column model's means and stds.
#[derive(FromPyObject)]
struct Column<'py>(VectorIn<'py>, VectorIn<'py>);

impl Column<'_> {
    fn guesses(&self) -> Vec<Guess> {
        let (means, stds) = (self.0.as_array(), self.1.as_array());
        means.iter().zip(stds).map(|(&mean, &std)| Guess { mean, std }).collect()
    }
}

#[derive(FromPyObject)]
enum SourceIn<'py> {
    Learner(Bound<'py, Learner>),
    Column(Column<'py>),
}

/// Python's `Labs`.
#[derive(FromPyObject)]
struct LabsIn<'py> {
    sampled: VectorIn<'py>,
    reported: VectorIn<'py>,
    value: VectorIn<'py>,
    batch: VectorIn<'py, u64>,
    row: VectorIn<'py, i64>,
    due: VectorIn<'py, i64>,
}

impl LabsIn<'_> {
    fn reports(&self) -> Vec<Report> {
        let (sampled, reported) = (self.sampled.as_array(), self.reported.as_array());
        let (value, batch, due) =
            (self.value.as_array(), self.batch.as_array(), self.due.as_array());
        let report = |lab| Report {
            sampled: sampled[lab],
            reported: reported[lab],
            value: value[lab],
            batch: batch[lab],
            due: due[lab].max(0) as usize,
        };
        (0..value.len()).map(report).collect()
    }
}

/// Values, half widths, flags, tag faults, and which reports stayed held.
type EstimatesOut<'py> = (
    VectorOut<'py>,
    VectorOut<'py>,
    VectorOut<'py, u8>,
    Bound<'py, PyArray2<u8>>,
    VectorOut<'py, bool>,
);
/// Sample times, values, ages in the batch, and which labs are held.
type LedgerOut<'py> = (VectorOut<'py>, VectorOut<'py>, VectorOut<'py>, VectorOut<'py, bool>);

/// The event loop and all its state.
#[pyclass(module = "softcore._core")]
pub struct Engine(pub Sensor);

impl Engine {
    /// Screens rows, and has `predict` guess at the filled ones.
    fn arrive(
        &self,
        py: Python,
        rows: Rows,
        predict: Option<&Bound<PyAny>>,
    ) -> PyResult<(Arrival, Option<Vec<Guess>>)> {
        let arrival = job::brief(py, || self.0.screen(rows))?;
        let guess = |predict: &Bound<PyAny>| {
            let column = predict.call1((arrival.screened.filled.to_pyarray(py),))?;
            PyResult::Ok(column.extract::<Column>()?.guesses())
        };
        let column = predict.map(guess).transpose()?;
        Ok((arrival, column))
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        Sensor::from_bytes(state).map(Self).map_err(python_error)
    }

    #[staticmethod]
    fn observe(
        py: Python,
        rows: RowsIn,
        period: f64,
        max_gap: f64,
        max_lab_age: f64,
    ) -> PyResult<Self> {
        let (rows, settings) = (rows.view()?, Settings { period, max_gap, max_lab_age });
        job::brief(py, || Sensor::observe(rows, settings)).map(Self)
    }

    fn filled<'py>(&self, py: Python<'py>) -> MatrixOut<'py> {
        self.0.tape().block(self.0.tape().rows()).to_pyarray(py)
    }

    fn rows_to_guess<'py>(&self, lab_rows: VectorIn<'py, i64>) -> PyResult<VectorOut<'py, i64>> {
        let rows = self.0.rows_to_guess(&row_numbers(&lab_rows, self.0.tape().rows().end)?);
        Ok(PyArray1::from_iter(lab_rows.py(), rows.into_iter().map(|row| row as i64)))
    }

    fn start(
        &mut self,
        py: Python,
        model: SourceIn,
        known: LabsIn,
        held: VectorIn<bool>,
        pending: LabsIn,
    ) -> PyResult<()> {
        let model = match model {
            SourceIn::Learner(learner) => Source::Learner(learner.get().0.clone()),
            SourceIn::Column(column) => Source::Column(column.guesses()),
        };
        let rows = row_numbers(&known.row, self.0.tape().rows().end)?;
        let labs = known.reports().into_iter().zip(rows).zip(held.as_slice()?);
        let known: Vec<_> = labs.map(|((report, row), &held)| (report, row, held)).collect();
        let pending = pending.reports();
        job::watched(py, |monitor| self.0.start(model, &known, pending, monitor))
    }

    #[pyo3(signature = (rows, predict, reports))]
    fn rehearse(
        &mut self,
        py: Python,
        rows: RowsIn,
        predict: Option<&Bound<PyAny>>,
        reports: LabsIn,
    ) -> PyResult<()> {
        let rows = rows.view()?;
        let (arrival, column) = self.arrive(py, rows, predict)?;
        let labs = reports.row.as_slice()?.iter().zip(reports.value.as_slice()?);
        let scored: Vec<_> =
            labs.filter_map(|(&row, &value)| Some((usize::try_from(row).ok()?, value))).collect();
        let reports = reports.reports();
        job::watched(py, |monitor| {
            self.0.rehearse(rows, arrival, column.as_deref(), &reports, &scored, monitor)
        })
    }

    fn calibrate(&mut self, trial: &Self) {
        self.0.calibrate(&trial.0);
    }

    #[pyo3(signature = (rows, predict, reports))]
    fn run<'py>(
        &mut self,
        py: Python<'py>,
        rows: RowsIn,
        predict: Option<&Bound<PyAny>>,
        reports: Option<LabsIn>,
    ) -> PyResult<EstimatesOut<'py>> {
        let (rows, reports) = (rows.view()?, reports.map_or(Vec::new(), |labs| labs.reports()));
        let (arrival, column) = self.arrive(py, rows, predict)?;
        // One row runs to its end, so that Ctrl-C cannot leave a live sensor half way through.
        let work = if rows.time.len() > 1 { usize::MAX } else { 0 };
        let out = job::sized(py, work, |monitor| {
            self.0.run(rows, arrival, column.as_deref(), &reports, monitor)
        })?;
        Ok((
            out.value.into_pyarray(py),
            out.half_width.into_pyarray(py),
            out.flags.into_pyarray(py),
            out.faults.into_pyarray(py),
            out.held.into_pyarray(py),
        ))
    }

    fn add_lab(
        &mut self,
        py: Python,
        sampled: f64,
        batch: u64,
        value: f64,
        force: bool,
    ) -> PyResult<u8> {
        job::brief(py, || self.0.add_lab(sampled, batch, value, force)).map(|outcome| outcome as u8)
    }

    fn withdraw_lab(&mut self, py: Python, sampled: f64, batch: u64) -> PyResult<u8> {
        job::brief(py, || self.0.withdraw_lab(sampled, batch)).map(|outcome| outcome as u8)
    }

    /// The last row's time and batch.
    fn last(&self) -> Option<(f64, u64)> {
        self.0.tape().last().map(|last| (last.time, last.batch))
    }

    /// The bias, and its gain.
    fn bias(&self) -> (f64, f64) {
        (self.0.ledger.bias(), self.0.ledger.gain)
    }

    fn ledger<'py>(&self, py: Python<'py>) -> LedgerOut<'py> {
        let entries = || self.0.ledger.entries.iter();
        (
            PyArray1::from_iter(py, entries().map(|entry| entry.time)),
            PyArray1::from_iter(py, entries().map(|entry| entry.lab.value)),
            PyArray1::from_iter(py, entries().map(|entry| entry.age)),
            PyArray1::from_iter(py, entries().map(|entry| entry.outcome.is_held())),
        )
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn state<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.to_bytes())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (self.state(py),))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Learner>()?;
    module.add_class::<Engine>()
}
