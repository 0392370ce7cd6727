//! Training rows as a network takes them.

use ndarray::{Array2, ArrayView2, Axis};

use super::layers::inputs_of;
use super::train::Sample;
use crate::scale::{Scaler, mean_and_std, weight};

/// The variance of all inputs together. Fixing it lets one decay suit both layers, at any width.
const TOTAL_VARIANCE: f64 = 4.0;

pub struct Scaled {
    pub scaler: Scaler,
    pub z: Array2<f64>,
    pub y: Vec<f64>,
    pub y_mean: f64,
    /// 0 where y is flat.
    pub y_std: f64,
}

impl Scaled {
    /// With `alike`, columns get equal variances. Otherwise they keep their relative sizes.
    pub fn new(x: ArrayView2<f64>, y: &[f64], alike: bool) -> Self {
        let mut scaler = Scaler::fit(x);
        let mut lively: Vec<&mut f64> = scaler.weight.iter_mut().filter(|w| **w > 0.0).collect();
        let total: f64 = lively.iter().map(|w| if alike { 1.0 } else { w.powi(-2) }).sum();
        for weight in &mut lively {
            **weight = (TOTAL_VARIANCE / total).sqrt() * if alike { **weight } else { 1.0 };
        }
        let (y_mean, y_std) = mean_and_std(y.iter().copied());
        let y_weight = weight(y_mean, y_std);
        let y = y.iter().map(|y| (y - y_mean) * y_weight).collect();
        let y_std = if y_weight > 0.0 { y_std } else { 0.0 };
        Self { z: scaler.apply(x), scaler, y, y_mean, y_std }
    }

    pub fn sample(&self, rows: &[usize], count: impl Fn(usize) -> f64) -> Sample {
        Sample {
            inputs: inputs_of(self.z.select(Axis(0), rows).view()),
            y: rows.iter().map(|&row| self.y[row]).collect(),
            count: rows.iter().map(|&row| count(row)).collect(),
        }
    }
}
