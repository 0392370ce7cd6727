//! Causal filters. A window never reaches out of its segment, and skips missing readings.

use ndarray::{Array2, ArrayView1, ShapeBuilder};

use crate::scale::{mean_and_std, weight};
use crate::tape::Tape;
use crate::{Monitor, Result, parallel};

/// The readings now in a window, which leave in the order that they came.
pub trait Window: Default {
    fn enter(&mut self, reading: f64);
    fn leave(&mut self, reading: f64);
    /// Needs at least one reading.
    fn value(&self) -> f64;
}

/// Nothing is ever subtracted, so a spike leaves no rounding behind it.
#[derive(Default)]
pub struct Mean {
    /// The sums of the last 1, 2, … of the older readings.
    older: Vec<f64>,
    newer: Vec<f64>,
    newer_sum: f64,
}

impl Window for Mean {
    fn enter(&mut self, reading: f64) {
        self.newer.push(reading);
        self.newer_sum += reading;
    }

    fn leave(&mut self, _: f64) {
        if self.older.is_empty() {
            let mut sum = 0.0;
            for reading in self.newer.drain(..).rev() {
                sum += reading;
                self.older.push(sum);
            }
            self.newer_sum = 0.0;
        }
        self.older.pop();
    }

    fn value(&self) -> f64 {
        let sum = self.older.last().unwrap_or(&0.0) + self.newer_sum;
        sum / (self.older.len() + self.newer.len()) as f64
    }
}

#[derive(Default)]
pub struct Median {
    sorted: Vec<f64>,
}

impl Window for Median {
    fn enter(&mut self, reading: f64) {
        self.sorted.insert(self.sorted.partition_point(|&held| held < reading), reading);
    }

    fn leave(&mut self, reading: f64) {
        self.sorted.remove(self.sorted.partition_point(|&held| held < reading));
    }

    fn value(&self) -> f64 {
        let count = self.sorted.len();
        self.sorted[(count - 1) / 2].midpoint(self.sorted[count / 2])
    }
}

/// Each reading's window is the `periods` that end with it. A missing reading stays missing.
pub fn filter<W: Window>(tape: &Tape, periods: usize, monitor: &Monitor) -> Result<Array2<f64>> {
    let readings = tape.block(tape.rows());
    let starts: Vec<usize> = tape.rows().map(|row| tape.lagged(row, periods - 1)).collect();
    let mut out = Array2::zeros(readings.dim().f());
    let columns = out.as_slice_memory_order_mut().expect("new");
    parallel::for_each_chunk(columns, starts.len(), 20 * readings.len(), |tag, out| {
        let (tag, mut window, mut oldest) = (readings.column(tag), W::default(), 0);
        for (row, (out, &start)) in out.iter_mut().zip(&starts).enumerate() {
            if monitor.check().is_err() {
                return;
            }
            while oldest < start {
                if !tag[oldest].is_nan() {
                    window.leave(tag[oldest]);
                }
                oldest += 1;
            }
            *out = tag[row];
            if !out.is_nan() {
                window.enter(*out);
                *out = window.value();
            }
        }
    });
    monitor.check().map(|()| out)
}

/// The mean and std of the readings that are not missing. The std of a flat tag is exactly 0.
pub fn moments(tag: ArrayView1<f64>) -> (f64, f64) {
    let readings: Vec<f64> = tag.iter().copied().filter(|reading| !reading.is_nan()).collect();
    let (mean, std) = mean_and_std(readings.iter().copied());
    (mean, if weight(mean, std) > 0.0 { std } else { 0.0 })
}
