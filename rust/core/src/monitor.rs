//! The line between a long job and whoever waits for it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub stage: &'static str,
    pub done: usize,
    pub total: usize,
    /// The best fitness so far; NaN where the stage has none.
    pub best: f64,
}

/// Carries progress out of a job, and a request to stop into it.
#[derive(Debug, Default)]
pub struct Monitor {
    cancelled: AtomicBool,
    latest: Mutex<Option<Progress>>,
}

impl Monitor {
    /// Fails once the job should stop. One load, so call it wherever 100 ms may pass.
    pub fn check(&self) -> Result<()> {
        match self.cancelled.load(Ordering::Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    /// Posts progress, then does what [`Self::check`] does.
    pub fn report(&self, stage: &'static str, done: usize, total: usize, best: f64) -> Result<()> {
        if let Ok(mut latest) = self.latest.lock() {
            *latest = Some(Progress { stage, done, total, best });
        }
        self.check()
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// The latest progress that has not been taken yet.
    pub fn take_progress(&self) -> Option<Progress> {
        self.latest.lock().ok()?.take()
    }
}
