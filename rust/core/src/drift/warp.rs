//! The scale on which labs are modelled.

use serde::{Deserialize, Serialize};

use crate::online::model::Guess;
use crate::scale::{mean_and_std, weight};

/// The bend spreads over about this many stds to each side of the mean.
const WIDTH: f64 = 1.5;
/// Keeps the slope between 0.4 and 1.6.
const MOST_BEND: f64 = 0.6;

/// f(u) = u − κ(√(u² + w²) − w), for a standardised lab u.
///
/// Impurities and viscosities move more when they are high. With κ > 0 this evens that out as a
/// logarithm would, but it takes any value, and its straight tails cannot blow an estimate up.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Warp {
    mean: f64,
    std: f64,
    bend: f64,
    /// Whether the labs differ at all.
    pub varies: bool,
}

impl Warp {
    /// With no bend.
    pub fn standardising(labs: impl Iterator<Item = f64> + Clone) -> Self {
        let (mean, std) = mean_and_std(labs);
        let varies = weight(mean, std) > 0.0;
        let std = if varies { std } else { (1e-3 * mean.abs()).max(1e-6) };
        Self { mean, std, bend: 0.0, varies }
    }

    /// `parameter` is unbounded. Constant labs are never bent, so that they come back exactly.
    pub fn bent(self, parameter: f64) -> Self {
        Self { bend: if self.varies { MOST_BEND * parameter.tanh() } else { 0.0 }, ..self }
    }

    pub fn apply(&self, lab: f64) -> f64 {
        let u = (lab - self.mean) / self.std;
        u - self.bend * ((u * u + WIDTH * WIDTH).sqrt() - WIDTH)
    }

    /// A variance in lab units, on this scale where it is steepest.
    pub fn variance(&self, variance: f64) -> f64 {
        variance * ((1.0 + self.bend.abs()) / self.std).powi(2)
    }

    fn invert(&self, warped: f64) -> f64 {
        let (v, flatness) = (warped - self.bend * WIDTH, 1.0 - self.bend * self.bend);
        let u = (v + self.bend * (v * v + flatness * WIDTH * WIDTH).sqrt()) / flatness;
        self.mean + self.std * u
    }

    /// The mean and std in lab units of a normal variable on this scale, by three-point quadrature.
    pub fn restore(&self, mean: f64, variance: f64) -> Guess {
        let reach = (3.0 * variance).sqrt();
        let [low, middle, high] = [mean - reach, mean, mean + reach].map(|at| self.invert(at));
        let mean = middle + ((low - middle) + (high - middle)) / 6.0;
        Guess { mean, std: (high - low) / 12f64.sqrt() }
    }

    /// What the warp adds to the loss, −Σ ln f′; and the whole loss's slope by the parameter,
    /// given α, which is its slope by each warped lab.
    pub fn loss_and_slope(&self, labs: &[f64], alpha: &[f64]) -> (f64, f64) {
        let (mut loss, mut slope) = (0.0, 0.0);
        for (lab, alpha) in labs.iter().zip(alpha) {
            let u = (lab - self.mean) / self.std;
            let radius = (u * u + WIDTH * WIDTH).sqrt();
            let steepness = 1.0 - self.bend * u / radius;
            loss -= steepness.ln();
            slope += u / radius / steepness - alpha * (radius - WIDTH);
        }
        (loss, slope * (MOST_BEND - self.bend * self.bend / MOST_BEND))
    }
}
