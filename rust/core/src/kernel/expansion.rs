//! What kernel regressors share: their training data, and the sum of terms that they predict with.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::{Centres, Kernel};
use crate::scale::{self, Scaler};
use crate::{Monitor, Result, ensure};

/// Standardised inputs z and target y.
#[derive(Debug, Clone)]
pub struct Sample {
    pub z: Array2<f64>,
    pub y: Vec<f64>,
}

impl Sample {
    /// At most `most` rows, drawn at random.
    pub fn subset(&self, most: usize, seed: u64) -> Self {
        self.rows(&draw(self.y.len(), most, seed))
    }

    pub fn rows(&self, rows: &[usize]) -> Self {
        Self { z: self.z.select(Axis(0), rows), y: rows.iter().map(|&row| self.y[row]).collect() }
    }
}

/// At most `most` of the numbers below `count`, drawn at random and put in order.
pub fn draw(count: usize, most: usize, seed: u64) -> Vec<usize> {
    if count <= most {
        return (0..count).collect();
    }
    let mut drawn =
        rand::seq::index::sample(&mut crate::random::seeded(seed, 1), count, most).into_vec();
    drawn.sort_unstable();
    drawn
}

/// The way between plant units and a [`Sample`].
#[derive(Debug, Clone)]
pub struct Units {
    /// Gives weight 0 to flat tags and to copies of earlier ones. Neither is part of z.
    scaler: Scaler,
    y_mean: f64,
    y_std: f64,
}

impl Units {
    /// `x` must have a row, and be finite.
    pub fn fit(x: ArrayView2<f64>, y: ArrayView1<f64>) -> (Self, Sample) {
        let mut scaler = Scaler::fit(x);
        let z = scaler.apply(x);
        for tag in 0..x.ncols() {
            let repeats = |earlier: usize, sign: f64| {
                z.column(tag)
                    .iter()
                    .zip(z.column(earlier))
                    .all(|(a, b)| (a - sign * b).abs() < 1e-9)
            };
            let is_used = |&earlier: &usize| scaler.weight[earlier] != 0.0;
            if (0..tag)
                .filter(is_used)
                .any(|earlier| repeats(earlier, 1.0) || repeats(earlier, -1.0))
            {
                scaler.weight[tag] = 0.0;
            }
        }
        let (y_mean, y_std) = scale::mean_and_std(y.iter().copied());
        let y = y.iter().map(|y| (y - y_mean) * scale::weight(y_mean, y_std)).collect();
        let sample = Sample { z: inputs(&scaler, x, None), y };
        (Self { scaler, y_mean, y_std }, sample)
    }

    /// A mean squared error on a [`Sample`], as a root mean square in plant units.
    pub fn rmse(&self, mean_square: f64) -> f64 {
        mean_square.sqrt() * self.y_std
    }

    /// The model in plant units that gives `intercept + Σ weightⱼ·k(z, centreⱼ)` on a [`Sample`].
    pub fn expansion(
        &self,
        kernel: Kernel,
        centres: Array2<f64>,
        weights: &[f64],
        intercept: f64,
    ) -> Expansion {
        Expansion {
            kernel,
            scaler: self.scaler.clone(),
            centres,
            weights: weights.iter().map(|weight| weight * self.y_std).collect(),
            intercept: self.y_mean + intercept * self.y_std,
        }
    }
}

/// ŷ = intercept + Σ weightⱼ·k(z, centreⱼ), with z the standardised tags whose weight is not 0.
#[derive(Debug, Clone)]
pub struct Expansion {
    pub kernel: Kernel,
    pub scaler: Scaler,
    pub centres: Array2<f64>,
    pub weights: Array1<f64>,
    pub intercept: f64,
}

impl Expansion {
    /// With `range`, whose two rows are the least and the greatest values, tags are clamped first.
    pub fn predict(
        &self,
        x: ArrayView2<f64>,
        range: Option<ArrayView2<f64>>,
        monitor: &Monitor,
    ) -> Result<Array1<f64>> {
        let (Scaler { centre, weight }, tags) = (&self.scaler, x.ncols());
        let used = weight.iter().filter(|&&weight| weight != 0.0).count();
        let fits = (centre.len(), weight.len()) == (tags, tags)
            && self.centres.dim() == (self.weights.len(), used.max(1))
            && range.is_none_or(|range| range.dim() == (2, tags));
        ensure!(fits, "The model's arrays do not fit together: fit it again.");
        let (z, centres) = (inputs(&self.scaler, x, range), Centres::new(self.centres.view()));
        let weights = self.weights.view().insert_axis(Axis(0));
        let y = self.kernel.times(z.view(), &centres, weights, monitor)?.remove_axis(Axis(1))
            + self.intercept;
        ensure!(
            y.iter().all(|y| y.is_finite()),
            "The polynomial kernel overflows on a row far from the training data: set clamp=True."
        );
        Ok(y)
    }
}

/// z for each row of `x`; one column of zeros if every tag is flat.
fn inputs(scaler: &Scaler, x: ArrayView2<f64>, range: Option<ArrayView2<f64>>) -> Array2<f64> {
    let used: Vec<usize> = (0..x.ncols()).filter(|&tag| scaler.weight[tag] != 0.0).collect();
    let mut z = Array2::zeros((x.nrows(), used.len().max(1)));
    for (mut z, x) in z.outer_iter_mut().zip(x.outer_iter()) {
        for (z, &tag) in z.iter_mut().zip(&used) {
            let value =
                range.map_or(x[tag], |range| x[tag].max(range[[0, tag]]).min(range[[1, tag]]));
            *z = (value - scaler.centre[tag]) * scaler.weight[tag];
        }
    }
    z
}
