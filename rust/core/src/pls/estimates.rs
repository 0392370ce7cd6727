//! What a fitted PLS says of new rows. Rows here are padded, as those of a table are.

use ndarray::{Array2, ArrayView2};

use super::components::Pls;
use super::linear::Linear;
use super::recipe::Recipe;
use super::table::{lanes, scale_by, weigh};
use crate::simd::*;
use crate::vectorised;

impl Pls {
    pub(super) fn y_loadings(&self) -> ArrayView2<'_, f64> {
        let shape = (self.components(), self.recipe.outputs);
        ArrayView2::from_shape(shape, &self.y_loadings).expect("a row per component")
    }

    /// What a weighted output is multiplied by to give plant units.
    fn unit(&self, output: usize) -> f64 {
        let weight = self.weight[self.recipe.inputs + output];
        if weight > 0.0 { 1.0 / weight } else { 0.0 }
    }

    /// B = RQᵀ, in plant units.
    pub fn linear(&self) -> Linear {
        let Recipe { inputs, outputs, .. } = self.recipe;
        let (mut coef, mut intercept) = (Array2::zeros((outputs, inputs)), Vec::new());
        for (output, mut out) in coef.rows_mut().into_iter().enumerate() {
            let mut b = vec![0.0; self.weight.len()];
            self.rotations
                .all()
                .add_combination(&self.y_loadings().column(output).to_vec(), &mut b);
            intercept.push(vectorised!(simd => {
                scale_by(simd, &mut b, self.unit(output));
                weigh(simd, &mut b, &self.weight);
                self.centre[inputs + output] - dot(simd, &b, &self.centre)
            }));
            out.assign(&ndarray::aview1(&b[..inputs]));
        }
        Linear { coef, intercept }
    }

    /// Leaves the scores of a row in `factors`.
    fn score(&mut self, row: &[f64]) {
        let z = self.scratch.row_mut(0);
        vectorised!(simd => for at in lanes(z.len()) {
            let offset = load(simd, row, at) - load(simd, &self.centre, at);
            store(offset * load(simd, &self.weight, at), z, at);
        });
        self.rotations.all().dots(z, &mut self.factors[..self.squares.len()]);
    }

    /// What component `k` adds to an output of the row last scored; 0 past the last component.
    fn step(&self, k: usize, output: usize) -> f64 {
        self.y_loadings.get(k * self.recipe.outputs + output).map_or(0.0, |q| q * self.factors[k])
    }

    /// Estimates the outputs of a row from its inputs.
    pub(super) fn estimate(&mut self, row: &[f64], out: &mut [f64]) {
        self.score(row);
        for (output, out) in out.iter_mut().enumerate() {
            let change: f64 = (0..self.components()).map(|k| self.step(k, output)).sum();
            *out = self.centre[self.recipe.inputs + output] + change * self.unit(output);
        }
    }

    /// Adds a row's squared error with 1, 2, … components to `errors`, each output's error
    /// having been multiplied by its entry in `y_weight`.
    pub(super) fn add_errors(&mut self, lab: &[f64], y_weight: &[f64], errors: &mut [f64]) {
        self.score(lab);
        for (output, weight) in y_weight[..self.recipe.outputs].iter().enumerate() {
            let (column, unit) = (self.recipe.inputs + output, self.unit(output));
            let mut miss = lab[column] - self.centre[column];
            for (k, error) in errors.iter_mut().enumerate() {
                miss -= self.step(k, output) * unit;
                *error += (miss * weight).powi(2);
            }
        }
    }
}
