//! Running the core without the GIL.

use std::sync::Once;
use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use softcore_core::{Monitor, Result, parallel};

use crate::convert::python_error;

const POLL: Duration = Duration::from_millis(40);

/// Runs a job that is over in a moment, on this thread.
pub fn brief<T: Send>(py: Python, job: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(job).map_err(python_error)
}

/// Runs a job on the pool, while this thread passes on its progress and watches for Ctrl-C.
/// The hand-over takes some tens of microseconds.
pub fn watched<T: Send>(py: Python, job: impl FnOnce(&Monitor) -> Result<T> + Send) -> PyResult<T> {
    static LISTENER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let listener = LISTENER.import(py, "softcore._progress", "listener")?.call_method0("get")?;
    let listener = (!listener.is_none()).then(|| listener.unbind());
    let monitor = &Monitor::default();
    let look_up = |py: Python| {
        py.check_signals()?;
        if let (Some(listener), Some(now)) = (&listener, monitor.take_progress()) {
            listener.call1(py, (now.stage, now.done, now.total, now.best))?;
        }
        PyResult::Ok(())
    };
    let outcome = py.detach(|| {
        parallel::pool().in_place_scope(|scope| {
            let (sender, receiver) = channel();
            scope.spawn(move |_| drop(sender.send(job(monitor))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(outcome) => return outcome.map_err(python_error),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(look_up).inspect_err(|_| monitor.cancel())?;
                    }
                    // The job panicked, and leaving the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(python_error(softcore_core::Error::Interrupted));
                    }
                }
            }
        })
    })?;
    look_up(py)?;
    Ok(outcome)
}

/// [`brief`] or [`watched`], by the job's size in multiply-adds.
pub fn sized<T: Send>(
    py: Python,
    work: usize,
    job: impl FnOnce(&Monitor) -> Result<T> + Send,
) -> PyResult<T> {
    match work < 10 * parallel::WORTH_THREADS {
        true => brief(py, || job(&Monitor::default())),
        false => watched(py, job),
    }
}

/// Use `count` threads from now on; 0 restores the default, which honours OMP_NUM_THREADS.
#[pyfunction]
fn set_threads(count: usize) {
    parallel::set_threads(count);
}

/// While a state from a file is on trial, a panic is a verdict on the file, and is not printed.
/// Calls nest, so each that mutes needs one that does not.
#[pyfunction]
fn mute_panics(mute: bool) {
    static MUTED: AtomicIsize = AtomicIsize::new(0);
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if MUTED.load(Ordering::SeqCst) == 0 {
                print(panic);
            }
        }));
    });
    MUTED.fetch_add(if mute { 1 } else { -1 }, Ordering::SeqCst);
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("PanicException", module.py().get_type::<PanicException>())?;
    module.add_function(wrap_pyfunction!(mute_panics, module)?)?;
    module.add_function(wrap_pyfunction!(set_threads, module)?)
}
