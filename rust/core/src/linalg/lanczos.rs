//! The leading eigenpairs of a large symmetric matrix, by block Lanczos.
//!
//! Each pass over the matrix moves up to eight vectors, so it is read several times less often than by
//! a one-vector method, and equal eigenvalues are told apart.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use rand::RngExt;

use super::{Symmetric, Write, multiply, multiply_into, symmetric_eigen};
use crate::random::{Random, seeded};
use crate::simd::{LANES, add_scaled, dot};
use crate::{Monitor, Result, vectorised};

/// A pair has converged when ‖Av − λv‖ is below this share of λ.
const TOLERANCE: f64 = 1e-9;
/// Up to this order, the dense solver is as quick.
const DENSE: usize = 64;
/// Up to this order a pass costs less than solving the projected problem, so blocks are narrow.
const NARROW: usize = 400;

/// Which eigenvalues to find, from the largest down.
#[derive(Debug, Clone, Copy)]
pub struct Wanted {
    pub most: usize,
    /// Stop once they add up to this.
    pub total: f64,
    /// The size of the rounding in the matrix. Eigenvalues up to this are dropped.
    pub noise: f64,
}

impl Wanted {
    fn count(self, values: &[f64]) -> usize {
        let mut sum = 0.0;
        let needed = |&&value: &&f64| {
            let short = sum < self.total;
            sum += value;
            short && value > self.noise
        };
        values.iter().take(self.most).take_while(needed).count()
    }
}

/// The wanted eigenvalues of a positive semidefinite matrix, and their vectors as rows.
pub fn leading_eigen(
    matrix: &Symmetric,
    wanted: Wanted,
    monitor: &Monitor,
) -> Result<(Vec<f64>, Array2<f64>)> {
    let order = matrix.order();
    let hopeless = wanted.total.is_infinite() && 4 * wanted.most > order;
    if order > DENSE && !hopeless {
        let mut krylov = Krylov::new(order);
        let mut next_look = 32 + 2 * krylov.width;
        while 3 * krylov.size() < 2 * order {
            monitor.check()?;
            krylov.grow(matrix, wanted.noise);
            if krylov.size() >= next_look {
                match krylov.converged(wanted)? {
                    Some((values, _)) if may_hide_copies(&values, krylov.width) => break,
                    Some(pairs) => return Ok(pairs),
                    None => next_look = krylov.size() + krylov.size() / 5,
                }
            }
        }
    }
    let (mut values, vectors) = symmetric_eigen(matrix.to_lower().view())?;
    values.truncate(wanted.count(&values));
    let vectors = vectors.slice(s![.., ..values.len()]).t().as_standard_layout().into_owned();
    Ok((values, vectors))
}

/// A block sees at most `width` copies of an eigenvalue, and more would displace later ones.
fn may_hide_copies(values: &[f64], width: usize) -> bool {
    let equal = |larger: f64, smaller: f64| larger - smaller <= TOLERANCE * larger;
    let displaces = |value| values.last().is_some_and(|&last| !equal(value, last));
    values.windows(width).any(|run| equal(run[0], run[width - 1]) && displaces(run[0]))
}

/// An orthonormal basis Q of the space that repeated products reach from a random block.
struct Krylov {
    order: usize,
    /// Vectors in a block.
    width: usize,
    /// The vectors of Q, end to end.
    basis: Vec<f64>,
    /// For each block, its rows of QᵀAQ up to the diagonal.
    projections: Vec<Array2<f64>>,
    /// What is left of A times the last block, outside Q.
    remainder: Array2<f64>,
    random: Random,
}

impl Krylov {
    fn new(order: usize) -> Self {
        let width = if order <= NARROW { LANES / 2 } else { LANES };
        let (remainder, random) = (Array2::zeros((width, order)), seeded(0, 0));
        Self { order, width, basis: Vec::new(), projections: Vec::new(), remainder, random }
    }

    fn size(&self) -> usize {
        self.basis.len() / self.order
    }

    fn vectors(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.size(), self.order), &self.basis).expect("whole vectors")
    }

    /// Takes the remainder into the basis, and multiplies it.
    fn grow(&mut self, matrix: &Symmetric, noise: f64) {
        let mut block = std::mem::take(&mut self.remainder);
        self.orthonormalise(&mut block, noise / 16.0);
        // Once is not enough: normalising a small remainder magnifies its rounding.
        self.remove_basis(block.view_mut());
        self.orthonormalise(&mut block, 0.0);
        self.basis.extend_from_slice(block.as_slice().expect("C order"));

        let mut side_by_side = Array2::zeros((self.order, LANES));
        side_by_side.slice_mut(s![.., ..self.width]).assign(&block.t());
        let product = matrix.times(side_by_side.as_slice().expect("C order").as_chunks().0);
        let product = ArrayView2::from_shape((self.order, LANES), product.as_flattened());
        block.assign(&product.expect("whole rows").slice(s![.., ..self.width]).t());
        self.projections.push(self.remove_basis(block.view_mut()));
        self.remainder = block;
    }

    /// Takes from each row its part within the basis, and returns the coefficients.
    fn remove_basis(&self, block: ArrayViewMut2<f64>) -> Array2<f64> {
        let coefficients = multiply(block.view(), self.vectors().t());
        multiply_into(block, Write::Subtract, coefficients.view(), self.vectors());
        coefficients
    }

    /// Gram–Schmidt on the rows. One no longer than `least` gives way to a random direction.
    fn orthonormalise(&mut self, block: &mut Array2<f64>, least: f64) {
        let block = block.as_slice_mut().expect("C order");
        for index in 0..self.width {
            let (done, rest) = block.split_at_mut(index * self.order);
            let row = &mut rest[..self.order];
            let mut length = length_outside(done, row);
            if length <= least {
                row.fill_with(|| self.random.random::<f64>() - 0.5);
                length = length_outside(done, row);
            }
            let factor = 1.0 / length;
            row.iter_mut().for_each(|entry| *entry *= factor);
        }
    }

    /// The wanted Ritz pairs, if they are accurate.
    fn converged(&self, wanted: Wanted) -> Result<Option<(Vec<f64>, Array2<f64>)>> {
        let size = self.size();
        let mut projected = super::square(size);
        for rows in &self.projections {
            let end = rows.ncols();
            projected.slice_mut(s![end - self.width..end, ..end]).assign(rows);
        }
        let (mut values, vectors) = symmetric_eigen(projected.view())?;
        let count = wanted.count(&values);
        // A list that the noise cut short is only complete if the next pair is accurate too.
        let cut_short = count < wanted.most && values[..count].iter().sum::<f64>() < wanted.total;
        let checked = count + usize::from(cut_short);
        if checked + self.width > size {
            return Ok(None);
        }
        let last_block = vectors.slice(s![size - self.width.., ..checked]);
        let residuals = multiply(last_block.t(), self.remainder.view());
        let accurate = residuals.rows().into_iter().zip(&values).all(|(residual, value)| {
            residual.dot(&residual).sqrt() <= TOLERANCE * value + wanted.noise
        });
        values.truncate(count);
        Ok(accurate.then(|| (values, multiply(vectors.slice(s![.., ..count]).t(), self.vectors()))))
    }
}

/// Takes from `row` its part along each of the unit vectors in `done`, and returns its length.
fn length_outside(done: &[f64], row: &mut [f64]) -> f64 {
    vectorised!(simd => {
        for unit in done.chunks_exact(row.len()) {
            let along = dot(simd, unit, row);
            add_scaled(simd, row, -along, unit);
        }
        dot(simd, row, row).sqrt()
    })
}
