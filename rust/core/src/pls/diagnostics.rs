//! A fitted PLS as its user sees it: loadings, VIP, and the scores, T² and SPE of new rows.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1};

use super::components::Pls;
use super::linear::Linear;
use super::recipe::{Recipe, Scaling};
use super::table::Table;
use crate::linalg::{Write, multiply, multiply_into};
use crate::{Result, ensure};

/// Matrices have a column per component.
#[derive(Debug, Clone)]
pub struct Summary {
    pub linear: Linear,
    pub centre: Array1<f64>,
    pub weight: Array1<f64>,
    pub directions: Array2<f64>,
    pub loadings: Array2<f64>,
    pub rotations: Array2<f64>,
    pub y_loadings: Array2<f64>,
    /// Of each score, on the training rows.
    pub variance: Array1<f64>,
    pub vip: Array1<f64>,
}

impl Pls {
    pub(super) fn summary(&self) -> Summary {
        let Recipe { inputs, ref scaling, .. } = self.recipe;
        let components = 0..self.components();
        let matrix = |table: &'_ Table| table.block(components.clone()).matrix(inputs).to_owned();
        let directions = matrix(&self.directions);
        // Each component's largest entry of w is positive, as in scikit-learn.
        let larger = |largest: f64, &w: &f64| if w.abs() > largest.abs() { w } else { largest };
        let signs = directions.map_axis(Axis(1), |w| w.fold(0.0, larger).signum());
        // Common weights only kept the sums in range, so they are taken out again.
        let undo = |weights: &[f64]| match scaling {
            Scaling::Common => weights.iter().copied().find(|&w| w > 0.0).unwrap_or(1.0),
            _ => 1.0,
        };
        let (x_weight, y_weight) = self.weight.split_at(inputs);
        let (x_factor, y_factor) = (undo(x_weight), undo(y_weight));
        Summary {
            linear: self.linear(),
            centre: aview1(&self.centre[..inputs]).to_owned(),
            weight: &aview1(x_weight) / x_factor,
            vip: self.vip(directions.view()),
            directions: directions.reversed_axes() * &signs,
            loadings: matrix(&self.loadings).reversed_axes() * &signs,
            rotations: matrix(&self.rotations).reversed_axes() * &signs,
            y_loadings: &self.y_loadings().t() * &(&signs * (x_factor / y_factor)),
            variance: &aview1(&self.squares) / self.count / x_factor / x_factor,
        }
    }

    /// VIPⱼ = √(d·Σ eₖwⱼₖ² / Σ eₖ), where eₖ = tᵀt·qᵀq is what component k explains of Y.
    fn vip(&self, directions: ArrayView2<f64>) -> Array1<f64> {
        let explained = self.y_loadings().map_axis(Axis(1), |q| q.dot(&q)) * aview1(&self.squares);
        let shares = &explained / explained.sum() * self.recipe.inputs as f64;
        directions.pow2().t().dot(&shares).sqrt()
    }
}

/// The part of a [`Summary`] that places a row among the training rows.
#[derive(Debug, Clone, Copy)]
pub struct Subspace<'a> {
    pub centre: ArrayView1<'a, f64>,
    pub weight: ArrayView1<'a, f64>,
    pub rotations: ArrayView2<'a, f64>,
    pub loadings: ArrayView2<'a, f64>,
    pub variance: ArrayView1<'a, f64>,
}

#[derive(Debug, Clone)]
pub struct Projection {
    pub scores: Array2<f64>,
    /// Hotelling's Σ tₖ²/var(tₖ).
    pub t2: Array1<f64>,
    /// ‖z − Pt‖².
    pub spe: Array1<f64>,
}

impl Subspace<'_> {
    pub fn project(&self, x: ArrayView2<f64>) -> Result<Projection> {
        let shape = (x.ncols(), self.variance.len());
        let fits = [self.rotations.dim(), self.loadings.dim()] == [shape; 2]
            && [self.centre.len(), self.weight.len()] == [shape.0; 2];
        ensure!(fits, "The loadings do not fit the inputs.");
        let mut z = (&x - &self.centre) * self.weight;
        let scores = multiply(z.view(), self.rotations);
        multiply_into(z.view_mut(), Write::Subtract, scores.view(), self.loadings.t());
        let t2 = (scores.pow2() / self.variance).sum_axis(Axis(1));
        Ok(Projection { scores, t2, spe: z.map_axis(Axis(1), |miss| miss.dot(&miss)) })
    }
}
