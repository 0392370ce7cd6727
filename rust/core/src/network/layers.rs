//! One tanh layer and a linear output.
//!
//! The weights are one vector: each hidden unit's input weights and bias, then the output's
//! weights and bias. Inputs hold a row per tag and a last row of ones, so loops run along samples.

use ndarray::{Array2, ArrayView2, s};
use rand::RngExt;

use crate::linalg::{Write, multiply_into};
use crate::random::Random;
use crate::simd::{Lanes, add_scaled, map, tanh};
use crate::vectorised;

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub inputs: usize,
    pub hidden: usize,
}

impl Shape {
    /// The number of weights.
    pub fn size(self) -> usize {
        self.hidden * (self.inputs + 2) + 1
    }

    /// The hidden layer with a row per unit, the output's weights, and its bias.
    pub fn split(self, weights: &[f64]) -> (ArrayView2<'_, f64>, &[f64], f64) {
        let (first, second) = weights.split_at(self.hidden * (self.inputs + 1));
        let first = ArrayView2::from_shape((self.hidden, self.inputs + 1), first);
        (first.expect("whole units"), &second[..self.hidden], second[self.hidden])
    }

    /// Small random weights. An input scaled by 0 draws no number, so it changes nothing.
    pub fn start(self, input_scales: &[f64], random: &mut Random) -> Vec<f64> {
        let fan_in = input_scales.iter().filter(|&&scale| scale > 0.0).count().max(1);
        let mut draw = |fan_in: usize| random.random_range(-1.0..1.0) / (fan_in as f64).sqrt();
        let mut weights = Vec::with_capacity(self.size());
        for _ in 0..self.hidden {
            weights.extend(input_scales.iter().map(|&s| if s > 0.0 { draw(fan_in) } else { 0.0 }));
            weights.push(draw(1));
        }
        weights.extend((0..self.hidden).map(|_| 0.1 * draw(self.hidden)));
        weights.push(0.0);
        weights
    }
}

/// Scaled rows, laid out as the network reads them.
pub fn inputs_of(z: ArrayView2<f64>) -> Array2<f64> {
    let mut inputs = Array2::ones((z.ncols() + 1, z.nrows()));
    inputs.slice_mut(s![..-1, ..]).assign(&z.t());
    inputs
}

/// Row `row` of a matrix in C order.
#[inline(always)]
pub fn line(matrix: &Array2<f64>, row: usize) -> &[f64] {
    &matrix.as_slice().expect("C order")[row * matrix.ncols()..][..matrix.ncols()]
}

/// What a network computes on a set of samples.
pub struct Pass {
    /// A row per hidden unit.
    pub activation: Array2<f64>,
    pub output: Vec<f64>,
}

impl Pass {
    pub fn new(shape: Shape, samples: usize) -> Self {
        Self { activation: Array2::zeros((shape.hidden, samples)), output: vec![0.0; samples] }
    }

    /// output = vᵀ tanh(W·inputs) + c.
    pub fn run(&mut self, shape: Shape, weights: &[f64], inputs: &Array2<f64>) {
        let (first, second, bias) = shape.split(weights);
        multiply_into(self.activation.view_mut(), Write::Replace, first, inputs.view());
        self.output.fill(bias);
        vectorised!(simd => {
            let sums = self.activation.as_slice_mut().expect("C order");
            // Passed by its name, `tanh` is not inlined, and loses its vector instructions.
            map(simd, sums, #[inline(always)] |sum: Lanes<_>| tanh(sum));
            for (unit, &weight) in second.iter().enumerate() {
                add_scaled(simd, &mut self.output, weight, line(&self.activation, unit));
            }
        });
    }
}
