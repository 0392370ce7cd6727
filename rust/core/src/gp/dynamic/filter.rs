//! An extended Kalman filter that joins the step GP, the static GP and the labs.
//!
//! With b, c and o first-order processes of unit variance, and ε white noise:
//!
//! ```text
//! y(t)   = y(t−1) + step mean + step std·(step_drift·b + step_white·ε)
//! static = y(t) + offset_std·o + static std·(static_drift·c + static_white·ε)
//! lab    = y(t) + s + lab_std·exp(lab_tilt·(y − level)/spread)·ε
//! ```
//!
//! The shift s is 0 until the lab gate confirms a real step, of which neither GP knows.

use serde::{Deserialize, Serialize};

use crate::online::model::Guess;

pub const MAX_ORDER: usize = 12;
/// The number of slow processes: b, c, o and s.
const SLOW: usize = 4;
/// In stds. A static GP that a faulty tag leads astray can be far off, and sure of itself.
const STATIC_LIMIT: f64 = 3.0;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Noise {
    pub step_white: f64,
    pub step_drift: f64,
    /// The correlation of b from one period to the next. The other memories are of c and o.
    pub step_memory: f64,
    /// Infinite to use the static GP only at the start of a segment.
    pub static_white: f64,
    pub static_drift: f64,
    pub static_memory: f64,
    pub offset_std: f64,
    pub offset_memory: f64,
    pub lab_std: f64,
    pub lab_tilt: f64,
    /// The mean of the history's labs.
    pub level: f64,
    /// Their std, and never 0.
    pub spread: f64,
}

impl Noise {
    fn lab_variance(&self, y: f64) -> f64 {
        let height = ((y - self.level) / self.spread).clamp(-3.0, 3.0);
        self.floored(self.lab_std * (self.lab_tilt * height).exp()).powi(2)
    }

    /// No source is exact, which keeps the covariance positive.
    fn floored(&self, std: f64) -> f64 {
        std.max(1e-5 * self.spread)
    }
}

/// The next value as a linear function of the lags: `intercept + slopes·lags`, with its std.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tangent {
    pub intercept: f64,
    pub slopes: [f64; MAX_ORDER],
    pub std: f64,
}

/// The mean and covariance of (y(t), …, y(t−p+1), b, c, o, s).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Belief {
    mean: Vec<f64>,
    covariance: Vec<f64>,
    /// The static GP's std at the last row.
    static_std: f64,
}

impl Belief {
    /// At the first row of a segment, where the static GP is all there is.
    pub fn start(order: usize, level: Guess, noise: &Noise) -> Self {
        let (lags, std) = (order.max(1), noise.floored(level.std));
        let white = if noise.static_white.is_finite() { std * noise.static_white } else { std };
        let (size, loads) = (lags + SLOW, [0.0, std * noise.static_drift, noise.offset_std, 0.0]);
        let entry = |i: usize, j: usize| match (i.min(j) < lags, i.max(j).checked_sub(lags)) {
            (true, None) => loads.iter().fold(white * white, |sum, load| sum + load * load),
            (true, Some(process)) => -loads[process],
            (false, _) => f64::from(i == j && i < size - 1),
        };
        Self {
            mean: (0..size).map(|i| if i < lags { level.mean } else { 0.0 }).collect(),
            covariance: (0..size * size).map(|at| entry(at / size, at % size)).collect(),
            static_std: std,
        }
    }

    pub fn lags(&self) -> &[f64] {
        &self.mean[..self.mean.len() - SLOW]
    }

    /// What a lab drawn now should read.
    pub fn guess(&self, noise: &Noise) -> Guess {
        let (last, p) = (self.mean.len() - 1, &self.covariance);
        let variance = (p[0] + 2.0 * p[last] + p[p.len() - 1]).max(0.0);
        let std = (variance + noise.lab_variance(self.mean[0])).sqrt();
        Guess { mean: self.mean[0] + self.mean[last], std }
    }

    /// Moves on by some periods, to a row where the static GP says `level`.
    pub fn advance(&mut self, periods: usize, tangent: &Tangent, level: Guess, noise: &Noise) {
        let std = noise.floored(level.std);
        for _ in 0..periods {
            // Where the static GP's doubt changes it has moved to other ground, and errs anew.
            let kept = std.min(self.static_std) / std.max(self.static_std);
            let memories =
                [noise.step_memory, noise.static_memory * kept, noise.offset_memory, 1.0];
            self.static_std = std;
            self.step(tangent, memories, noise);
        }
        if periods > 0 && noise.static_white.is_finite() {
            let loads = [std * noise.static_drift, noise.offset_std, 0.0];
            self.observe(level.mean, loads, (std * noise.static_white).powi(2), STATIC_LIMIT);
        }
    }

    /// Takes in a lab, before which the target may have jumped by about `jump`.
    pub fn learn(&mut self, value: f64, jump: f64, noise: &Noise) {
        let shift_variance = self.covariance.len() - 1;
        self.covariance[shift_variance] += jump * jump;
        self.observe(value, [0.0, 0.0, 1.0], noise.lab_variance(self.mean[0]), f64::INFINITY);
    }

    fn step(&mut self, tangent: &Tangent, memories: [f64; SLOW], noise: &Noise) {
        let (size, lags, std) = (self.mean.len(), self.lags().len(), noise.floored(tangent.std));
        let transition = |values: &mut [f64], first: usize, stride: usize| {
            let at = |index: usize| first + index * stride;
            let mut next = std * noise.step_drift * values[at(lags)];
            for lag in (0..lags).rev() {
                next += tangent.slopes[lag] * values[at(lag)];
                values[at(lag)] = if lag > 0 { values[at(lag - 1)] } else { next };
            }
            (lags..).zip(memories).for_each(|(process, memory)| values[at(process)] *= memory);
        };
        transition(&mut self.mean, 0, 1);
        self.mean[0] += tangent.intercept;
        (0..size).for_each(|row| transition(&mut self.covariance, row * size, 1));
        (0..size).for_each(|column| transition(&mut self.covariance, column, size));
        self.covariance[0] += (std * noise.step_white).powi(2);
        for (process, memory) in (lags..).zip(memories) {
            self.covariance[process * (size + 1)] += 1.0 - memory * memory;
        }
    }

    /// Takes in value = y(t) + loads·(c, o, s) + noise of `variance`. If it is more than `limit` stds
    /// from what was expected, its noise is raised until it is not.
    fn observe(&mut self, value: f64, loads: [f64; 3], variance: f64, limit: f64) {
        let (size, mut shared) = (self.mean.len(), [0.0; MAX_ORDER + SLOW]);
        let reading = |x: &[f64]| {
            loads.iter().zip(&x[size - 3..]).fold(x[0], |sum, (load, x)| sum + load * x)
        };
        for (shared, row) in shared.iter_mut().zip(self.covariance.chunks_exact(size)) {
            *shared = reading(row);
        }
        let surprise = value - reading(&self.mean);
        let precision =
            (reading(&shared).max(0.0) + variance).max((surprise / limit).powi(2)).recip();
        for i in 0..size {
            let gain = shared[i] * precision;
            self.mean[i] += gain * surprise;
            for (j, shared) in shared[..=i].iter().enumerate() {
                self.covariance[i * size + j] -= gain * shared;
                self.covariance[j * size + i] = self.covariance[i * size + j];
            }
        }
    }
}
