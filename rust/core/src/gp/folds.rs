//! GPs that have each not seen one part of the history.

use ndarray::{Array2, ArrayView2, Axis};

use super::gaussian::Gp;
use super::subset::spread_rows;
use super::training::{Training, Tuning};
use crate::{Monitor, Result, parallel};

pub const FOLDS: usize = 4;

/// Training rows, each in a fold.
#[derive(Debug, Clone)]
pub struct Examples {
    pub x: Array2<f64>,
    pub y: Vec<f64>,
    pub fold: Vec<usize>,
}

impl Examples {
    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select(Axis(0), rows),
            y: rows.iter().map(|&row| self.y[row]).collect(),
            fold: rows.iter().map(|&row| self.fold[row]).collect(),
        }
    }

    pub fn columns(&self, columns: &[usize]) -> Self {
        Self { x: self.x.select(Axis(1), columns), y: self.y.clone(), fold: self.fold.clone() }
    }

    /// At most `count` well-spread rows.
    pub fn thinned(&self, count: usize) -> Self {
        self.rows(&spread_rows(self.x.view(), count))
    }

    pub fn training(&self) -> Training {
        Training::new(self.x.view(), &self.y)
    }

    /// The rows outside `fold`, or all of them if there are none.
    pub fn without(&self, fold: usize) -> Training {
        let rest: Vec<usize> = (0..self.y.len()).filter(|&row| self.fold[row] != fold).collect();
        if rest.is_empty() { self.training() } else { self.rows(&rest).training() }
    }

    /// For each fold, a GP that was tuned and fitted without it.
    pub fn held_out(&self, tuning: Tuning, monitor: &Monitor) -> Result<Vec<Gp<'static>>> {
        let fits = parallel::map(FOLDS, self.y.len().pow(3), |fold| {
            let training = self.without(fold);
            Ok(training.fit(&training.tune(None, tuning, monitor)?, monitor)?.0)
        });
        fits.into_iter().collect()
    }

    /// The sum of squared errors of each row's `held_out` GP.
    pub fn squared_error(&self, held_out: &[Gp]) -> f64 {
        let rows = self.x.outer_iter().zip(&self.y).zip(&self.fold);
        rows.map(|((x, y), &fold)| (y - held_out[fold].tangent(x.to_vec(), &mut []).mean).powi(2))
            .sum()
    }

    /// Rows in time order, with a stretch of them in each fold.
    pub fn in_stretches(x: ArrayView2<f64>, y: &[f64]) -> Self {
        let fold = (0..y.len()).map(|row| row * FOLDS / y.len()).collect();
        Self { x: x.to_owned(), y: y.to_vec(), fold }
    }
}

/// For GPs that are fitted many times, on few rows and many inputs.
pub fn cautious(least_noise: f64, max_steps: usize) -> Tuning {
    Tuning { least_noise, prior_std: 3.0, max_steps, tolerance: 1e-4 }
}
