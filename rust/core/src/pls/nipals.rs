//! Wold's NIPALS, which deflates the rows themselves.

use ndarray::{Array1, ArrayView2, Axis, s};

use super::components::Pls;
use super::scatter::Spread;
use super::table::{Source, Table, weigh};
use crate::linalg::{Write, multiply, multiply_into};
use crate::{Monitor, Result, vectorised};

const MAX_PASSES: usize = 100_000;

impl Pls {
    /// Per component: t = Xw, p = Xᵀt/tᵀt, q = Yᵀt/tᵀt, and [X Y] ← [X Y] − t[p q]ᵀ.
    pub(super) fn fit_by_nipals(&mut self, rows: &impl Source, monitor: &Monitor) -> Result<()> {
        let (inputs, columns) = (self.recipe.inputs, self.recipe.columns());
        let (possible, negligible) = self.begin(&Spread::of(rows, columns, monitor)?);
        let mut scaled = Table::zeros(rows.count(), columns);
        vectorised!(simd => for (row, out) in scaled.rows_mut().enumerate() {
            rows.offset(simd, row, &self.centre, out);
            weigh(simd, out, &self.weight);
        });
        let mut z = scaled.matrix_mut(columns);
        for k in 0..possible {
            let (x, y) = z.view().split_at(Axis(1), inputs);
            let Some(w) = settled_direction(multiply(x.t(), y).view(), negligible, monitor)? else {
                break;
            };
            self.directions.matrix_mut(inputs).row_mut(k).assign(&w);
            self.rotate(k);
            let t = multiply(x, w.view().insert_axis(Axis(1)));
            let squares = t.column(0).dot(&t.column(0));
            if !vectorised!(simd => self.is_within_rank(simd, k, squares)) {
                break;
            }
            let loadings = multiply(t.t(), z.view()) / squares;
            multiply_into(z.view_mut(), Write::Subtract, t.view(), loadings.view());
            self.loadings.matrix_mut(inputs).row_mut(k).assign(&loadings.slice(s![0, ..inputs]));
            self.y_loadings.extend(loadings.slice(s![0, inputs..]));
            self.squares.push(squares);
        }
        Ok(())
    }
}

/// Repeats w ∝ Xᵀu, q ∝ YᵀXw, u = Yq until it settles. All of that needs only S = XᵀY.
fn settled_direction(
    cross: ArrayView2<f64>,
    negligible: f64,
    monitor: &Monitor,
) -> Result<Option<Array1<f64>>> {
    let length = |v: &Array1<f64>| v.dot(v).sqrt();
    let starts = cross.columns().into_iter().map(|column| column.to_owned());
    let start = starts.max_by(|a, b| length(a).total_cmp(&length(b)));
    let Some(start) = start.filter(|start| length(start) > negligible) else { return Ok(None) };
    let mut w = &start / length(&start);
    for _ in 0..MAX_PASSES {
        monitor.check()?;
        let next = cross.dot(&cross.t().dot(&w));
        let next = &next / length(&next);
        let change = length(&(&next - &w));
        w = next;
        if change < 1e-14 {
            break;
        }
    }
    Ok(Some(w))
}
