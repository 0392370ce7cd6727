//! The one PLS: Dayal and MacGregor's kernel algorithm, which equals NIPALS.

use super::moments::Moments;
use super::recipe::{Recipe, Scaling};
use super::scatter::{Centred, Scatter, Spread};
use super::table::{Source, Table, lanes, scale_by, weigh};
use crate::simd::*;
use crate::{Monitor, Result, linalg, scale, vectorised};

/// A fitted PLS, with the room to fit again. Matrices have a row per component.
#[derive(Debug, Clone)]
pub struct Pls {
    pub(super) recipe: Recipe,
    /// The number of rows, or their total weight.
    pub(super) count: f64,
    pub(super) centre: Vec<f64>,
    pub(super) weight: Vec<f64>,
    /// W, P, and R = W(PᵀW)⁻¹, which gives the scores of rows that have not been deflated.
    pub(super) directions: Table,
    pub(super) loadings: Table,
    pub(super) rotations: Table,
    /// Q, and each tᵀt.
    pub(super) y_loadings: Vec<f64>,
    pub(super) squares: Vec<f64>,
    /// The length of each weighted input column.
    lengths: Vec<f64>,
    /// XᵀY, deflated, with a row per output.
    cross: Table,
    pub(super) scratch: Table,
    pub(super) factors: Vec<f64>,
    centred: Option<Centred>,
}

/// The share of a sum of products that may be rounding.
const ROUNDING: f64 = 1e-14;

impl Pls {
    pub fn new(recipe: Recipe) -> Self {
        let table = |rows| Table::zeros(rows, recipe.columns());
        let vector = || vec![0.0; padded(recipe.columns())];
        Self {
            count: 0.0,
            centre: vector(),
            weight: vector(),
            directions: table(0),
            loadings: table(0),
            rotations: table(0),
            y_loadings: Vec::new(),
            squares: Vec::new(),
            lengths: vector(),
            cross: table(recipe.outputs),
            scratch: table(1),
            factors: Vec::new(),
            centred: None,
            recipe,
        }
    }

    /// Components extracted: fewer than asked for, if the rank or an exact fit came first.
    pub fn components(&self) -> usize {
        self.squares.len()
    }

    /// Fits at least one row, by the form that is faster for the shape.
    pub(super) fn fit(&mut self, rows: &impl Source, monitor: &Monitor) -> Result<()> {
        if self.recipe.suits_moments(rows.count()) {
            return self.extract(&mut Moments::of(rows, self.recipe.columns(), monitor)?, monitor);
        }
        let mut centred =
            self.centred.take().unwrap_or_else(|| Centred::new(self.recipe.columns()));
        centred.read(rows);
        self.extract(&mut centred, monitor)?;
        self.centred = Some(centred);
        Ok(())
    }

    /// Per component: w is the leading direction of S = XᵀY, r = w − RPᵀw, tᵀt = rᵀXᵀXr,
    /// p = XᵀXr/tᵀt, q = Sᵀr/tᵀt, and S ← S − tᵀt·pqᵀ.
    pub(super) fn extract(&mut self, scatter: &mut impl Scatter, monitor: &Monitor) -> Result<()> {
        let Recipe { inputs, outputs, .. } = self.recipe;
        let (possible, negligible) = self.begin(scatter.spread());
        for output in 0..outputs {
            monitor.check()?;
            let (unit, s) = (self.scratch.row_mut(0), self.cross.row_mut(output));
            unit.fill(0.0);
            unit[inputs + output] = self.weight[inputs + output];
            scatter.times(unit, s);
            vectorised!(simd => weigh(simd, s, &self.weight));
            s[inputs..].fill(0.0);
        }
        for k in 0..possible {
            monitor.check()?;
            if !self.find_direction(k, negligible)? {
                break;
            }
            self.rotate(k);
            let (r, p) = (self.rotations.row(k), self.loadings.row_mut(k));
            let weighted = self.scratch.row_mut(0);
            weighted.copy_from_slice(r);
            vectorised!(simd => weigh(simd, weighted, &self.weight));
            scatter.times(weighted, p);
            p[inputs..].fill(0.0);
            if !vectorised!(simd => self.deflate(simd, k)) {
                break;
            }
        }
        Ok(())
    }

    /// Clears the components and sets the scale. Gives the number that there can be, and the
    /// length below which XᵀY is rounding.
    pub(super) fn begin(&mut self, spread: &Spread) -> (usize, f64) {
        let (inputs, share) = (self.recipe.inputs, 1.0 / spread.count);
        self.count = spread.count;
        self.centre.copy_from_slice(&spread.mean);
        let Self { weight, lengths, .. } = self;
        vectorised!(_ => {
            let columns = spread.mean.iter().zip(&spread.squares);
            for ((weight, std), (&mean, squares)) in weight.iter_mut().zip(&mut *lengths).zip(columns) {
                *std = (squares * share).sqrt();
                *weight = scale::weight(mean, *std);
            }
        });
        let replace = |own: &mut f64, weight| *own = if *own > 0.0 { weight } else { 0.0 };
        match &self.recipe.scaling {
            Scaling::Own => {}
            Scaling::Fixed(fixed) => weight.iter_mut().zip(fixed).for_each(|(w, &f)| replace(w, f)),
            Scaling::Common => {
                for side in <[_; 2]>::from(weight.split_at_mut(inputs)) {
                    let least = side.iter().copied().filter(|&w| w > 0.0).fold(f64::MAX, f64::min);
                    side.iter_mut().for_each(|own| replace(own, least));
                }
            }
        }
        let size = vectorised!(simd => {
            weigh(simd, lengths, weight);
            scale_by(simd, lengths, spread.count.sqrt());
            let (x, y) = lengths.split_at(inputs);
            dot(simd, x, x).sqrt() * dot(simd, y, y).sqrt()
        });
        let possible = self.recipe.possible(spread.rows);
        for table in [&mut self.directions, &mut self.loadings, &mut self.rotations] {
            table.resize(possible);
        }
        self.factors.resize(possible, 0.0);
        self.squares.clear();
        self.y_loadings.clear();
        (possible, ROUNDING * size)
    }

    /// Sets w to S's leading left singular vector. False if nothing is left to explain.
    fn find_direction(&mut self, k: usize, negligible: f64) -> Result<bool> {
        let w = self.directions.row_mut(k);
        if self.recipe.outputs == 1 {
            w.copy_from_slice(self.cross.row(0));
        } else {
            let s = self.cross.all().matrix(self.recipe.inputs);
            let (_, vectors) = linalg::symmetric_eigen(linalg::multiply(s, s.t()).view())?;
            w.fill(0.0);
            self.cross.all().add_combination(&vectors.column(0).to_vec(), w);
        }
        Ok(vectorised!(simd => {
            let length = dot(simd, w, w).sqrt();
            scale_by(simd, w, 1.0 / length);
            length > negligible
        }))
    }

    /// r = w − RPᵀw.
    pub(super) fn rotate(&mut self, k: usize) {
        let (w, r) = (self.directions.row(k), self.scratch.row_mut(0));
        let overlaps = &mut self.factors[..k];
        self.loadings.all().dots(w, overlaps);
        overlaps.iter_mut().for_each(|overlap| *overlap = -*overlap);
        r.copy_from_slice(w);
        self.rotations.all().add_combination(overlaps, r);
        self.rotations.row_mut(k).copy_from_slice(r);
    }

    /// Whether a score's tᵀt stands clear of the rounding in the terms that it was summed from.
    #[inline(always)]
    pub(super) fn is_within_rank<S: Simd>(&self, simd: S, k: usize, squares: f64) -> bool {
        let (w, r) = (self.directions.row(k), self.rotations.row(k));
        let mut terms = splat(simd, 0.0);
        for at in lanes(w.len()) {
            let size = load(simd, w, at).abs() + load(simd, r, at).abs();
            terms = size.mul_add(load(simd, &self.lengths, at), terms);
        }
        squares > ROUNDING * terms.reduce_sum().powi(2)
    }

    /// Finishes component `k`, whose loadings hold the scatter matrix times its weighted r.
    /// False if it lies past the rank.
    #[inline(always)]
    fn deflate<S: Simd>(&mut self, simd: S, k: usize) -> bool {
        weigh(simd, self.loadings.row_mut(k), &self.weight);
        let squares = dot(simd, self.rotations.row(k), self.loadings.row(k));
        if !self.is_within_rank(simd, k, squares) {
            return false;
        }
        let (r, p) = (self.rotations.row(k), self.loadings.row_mut(k));
        scale_by(simd, p, 1.0 / squares);
        for output in 0..self.recipe.outputs {
            let s = self.cross.row_mut(output);
            let covariance = dot(simd, r, s);
            add_scaled(simd, s, -covariance, p);
            self.y_loadings.push(covariance / squares);
        }
        self.squares.push(squares);
        true
    }
}
