//! Levenberg–Marquardt, with weight decay and early stopping.

use std::mem::swap;

use ndarray::Array2;

use super::layers::{Pass, Shape};
use super::step::{Equations, Jacobian};
use crate::{Monitor, Result};

const FIRST_DAMPING: f64 = 1.0;
const LEAST_DAMPING: f64 = 1e-12;
const MOST_DAMPING: f64 = 1e10;

/// With decay the loss has a real minimum. A step that gains less than this share is near it.
const SETTLED: f64 = 1e-3;
/// The evidence of a network that has learnt nothing yet would shrink it to nothing.
const STEPS_BEFORE_EVIDENCE: usize = 3;
const FIRST_DECAY: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
pub struct Training {
    /// Stop at this mean squared error of scaled y.
    pub goal: f64,
    pub max_iter: usize,
    /// Stop after this many steps with no gain on the rows left out, and restore the best weights.
    pub patience: Option<usize>,
    /// α: the loss is the sum of squared errors plus α‖w‖². `None` finds it from the evidence.
    pub decay: Option<f64>,
}

/// Scaled rows. One drawn several times is held once, with its count.
pub struct Sample {
    pub inputs: Array2<f64>,
    pub y: Vec<f64>,
    pub count: Vec<f64>,
}

impl Sample {
    /// Runs the network into `pass`, and sums its squared errors.
    fn squared_error(&self, shape: Shape, weights: &[f64], pass: &mut Pass) -> f64 {
        pass.run(shape, weights, &self.inputs);
        let rows = self.y.iter().zip(&pass.output).zip(&self.count);
        rows.map(|((y, output), count)| count * (y - output).powi(2)).sum()
    }
}

/// The weights that have done best on the rows left out.
struct Watch<'a> {
    sample: &'a Sample,
    pass: Pass,
    patience: usize,
    misses: usize,
    least: f64,
    best: Vec<f64>,
}

impl Watch<'_> {
    fn gives_up(&mut self, shape: Shape, weights: &[f64]) -> bool {
        let error = self.sample.squared_error(shape, weights, &mut self.pass);
        self.misses += 1;
        if error < self.least {
            (self.least, self.misses) = (error, 0);
            self.best.copy_from_slice(weights);
        }
        self.misses >= self.patience
    }
}

fn squared_norm(w: &[f64]) -> f64 {
    w.iter().map(|w| w * w).sum()
}

/// MacKay's estimate of α: the noise variance over that of the γ weights that the data determine.
fn decay_by_evidence(gamma: f64, rows: usize, error: f64, w: &[f64]) -> f64 {
    let noise = error / (rows as f64 - gamma).max(1.0);
    (noise * gamma.max(0.5) / squared_norm(w).max(f64::MIN_POSITIVE)).clamp(1e-4, 10.0)
}

/// Trains from the weights `w`, and returns them with the number of steps taken.
pub fn train(
    shape: Shape,
    mut w: Vec<f64>,
    (sample, left_out): (&Sample, &Sample),
    training: Training,
    monitor: &Monitor,
) -> Result<(Vec<f64>, usize)> {
    let rows = sample.y.len();
    let mut watch = training.patience.filter(|_| !left_out.y.is_empty()).map(|patience| {
        let pass = Pass::new(shape, left_out.y.len());
        Watch { sample: left_out, pass, patience, misses: 0, least: f64::INFINITY, best: w.clone() }
    });
    let scale: Vec<f64> = sample.count.iter().map(|count| count.sqrt()).collect();
    let enough = training.goal * sample.count.iter().sum::<f64>();
    let mut jacobian = Jacobian::new(shape, &sample.inputs);
    let mut equations = Equations::new(&jacobian);
    let (mut pass, mut e, mut trial) = (Pass::new(shape, rows), vec![0.0; rows], w.clone());
    let mut error = sample.squared_error(shape, &w, &mut pass);
    let (mut decay, mut damping) = (training.decay.unwrap_or(FIRST_DECAY), FIRST_DAMPING);
    let mut steps = 0;

    'training: while steps < training.max_iter && error > enough {
        for (((e, y), output), scale) in e.iter_mut().zip(&sample.y).zip(&pass.output).zip(&scale) {
            *e = scale * (y - output);
        }
        jacobian.move_to(&w, &pass, &scale);
        equations.set(&jacobian, &w, &e, monitor)?;
        let before = error + decay * squared_norm(&w);
        let after = loop {
            monitor.check()?;
            if equations.solve(&jacobian, (&w, &e), (decay, damping), &mut trial).is_ok() {
                error = sample.squared_error(shape, &trial, &mut pass);
                let after = error + decay * squared_norm(&trial);
                if after < before {
                    break after;
                }
            }
            damping *= 10.0;
            if damping > MOST_DAMPING {
                break 'training;
            }
        };
        swap(&mut w, &mut trial);
        steps += 1;
        // Damping far below the decay changes nothing, and takes many tries to raise again.
        damping = (damping / 10.0).max(decay / 10.0).max(LEAST_DAMPING);

        let mut settled = decay > 0.0 && before - after < SETTLED * after;
        if training.decay.is_none() && steps >= STEPS_BEFORE_EVIDENCE {
            let next = decay_by_evidence(equations.determined(decay)?, rows, error, &w);
            settled &= (next / decay).ln().abs() < 0.1;
            decay = next;
        }
        if watch.as_mut().is_some_and(|watch| watch.gives_up(shape, &w)) || settled {
            break;
        }
    }
    Ok((watch.map_or(w, |watch| watch.best), steps))
}
