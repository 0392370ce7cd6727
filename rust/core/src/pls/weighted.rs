//! The scatter matrix of weighted labs. They are held column by column, so that every step runs
//! along whole vectors however few the tags are.

use super::scatter::{Scatter, Spread};
use super::table::{Source, Table, lanes};
use crate::simd::*;
use crate::vectorised;

#[derive(Debug, Clone)]
pub struct Weighted {
    /// A row per column: centred, and each lab times the root of its weight.
    centred: Table,
    /// A value per lab.
    room: Table,
    spread: Spread,
}

impl Weighted {
    pub fn new(labs: usize, columns: usize) -> Self {
        let spread = Spread { rows: labs, ..Spread::zeros(columns) };
        Self { centred: Table::zeros(columns, labs), room: Table::zeros(1, labs), spread }
    }

    /// `columns` has a row per column. `weights` is padded with zeros, and its largest is 1.
    pub fn read(&mut self, columns: &Table, weights: &[f64]) {
        let (roots, Spread { count, mean, squares, .. }) = (self.room.row_mut(0), &mut self.spread);
        // Sums about a lab that counts are exact for a flat column.
        let anchor = weights.iter().position(|&weight| weight == 1.0).unwrap_or(0);
        vectorised!(simd => {
            for at in lanes(weights.len()) {
                store(load(simd, weights, at).sqrt(), roots, at);
            }
            *count = dot(simd, roots, roots);
            for (column, out) in self.centred.rows_mut().enumerate() {
                let (z, mut sum) = (&columns.row(column)[..weights.len()], splat(simd, 0.0));
                let origin = z[anchor];
                for at in lanes(z.len()) {
                    sum += (load(simd, z, at) - origin) * load(simd, weights, at);
                }
                let centre = origin + sum.reduce_sum() / *count;
                for at in lanes(z.len()) {
                    store((load(simd, z, at) - centre) * load(simd, roots, at), out, at);
                }
                (mean[column], squares[column]) = (centre, dot(simd, out, out));
            }
        });
    }
}

impl Scatter for Weighted {
    fn spread(&self) -> &Spread {
        &self.spread
    }

    fn times(&mut self, v: &[f64], out: &mut [f64]) {
        let (columns, scores) = (self.centred.all(), self.room.row_mut(0));
        scores.fill(0.0);
        columns.add_combination(&v[..columns.count()], scores);
        columns.dots(scores, &mut out[..columns.count()]);
    }
}
