//! The Levenberg–Marquardt step: (JᵀJ + (α + μ)I)δ = Jᵀe − αw, with weight decay α.
//!
//! With fewer samples than weights the same step comes from JJᵀ, which is smaller. J is never
//! held whole.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayViewMut1, ArrayViewMut2, Axis, Zip};

use super::layers::{Pass, Shape, line};
use crate::linalg::{
    add_gram, cholesky, gram, invert_lower, multiply, solve_lower, solve_lower_transposed, square,
};
use crate::simd::dot;
use crate::{Monitor, Result, vectorised};

/// Samples whose derivatives are held at once.
const BLOCK: usize = 256;

/// J, the derivative of each sample's output by each weight, as two small factors.
pub struct Jacobian<'a> {
    shape: Shape,
    inputs: &'a Array2<f64>,
    /// By each unit's summed input: v(1 − a²). Times the inputs, that is by the hidden layer.
    slope: Array2<f64>,
    /// By the output's weights and bias: a, and 1.
    outer: Array2<f64>,
}

impl<'a> Jacobian<'a> {
    pub fn new(shape: Shape, inputs: &'a Array2<f64>) -> Self {
        let zeros = |rows| Array2::zeros((rows, inputs.ncols()));
        Self { shape, inputs, slope: zeros(shape.hidden), outer: zeros(shape.hidden + 1) }
    }

    /// Moves to `weights`, which gave `pass`. Each sample's derivatives are multiplied by `scale`.
    pub fn move_to(&mut self, weights: &[f64], pass: &Pass, scale: &[f64]) {
        let (_, second, _) = self.shape.split(weights);
        let samples = scale.len();
        let slope = self.slope.as_slice_mut().expect("C order").chunks_exact_mut(samples);
        let outer = self.outer.as_slice_mut().expect("C order");
        outer[second.len() * samples..].copy_from_slice(scale);
        let units = slope.zip(outer.chunks_exact_mut(samples)).zip(second).enumerate();
        vectorised!(_ => for (unit, ((slope, outer), v)) in units {
            let activation = line(&pass.activation, unit);
            for (((slope, outer), a), scale) in slope.iter_mut().zip(outer).zip(activation).zip(scale) {
                (*slope, *outer) = (scale * v * (1.0 - a * a), scale * a);
            }
        });
    }

    /// Writes Jᵀ for some samples, in C order.
    fn write(&self, samples: Range<usize>, out: &mut [f64]) {
        let mut lines = out.chunks_exact_mut(samples.len());
        let part = |matrix, row| &line(matrix, row)[samples.clone()];
        vectorised!(_ => for unit in 0..self.shape.hidden {
            for (input, out) in (0..=self.shape.inputs).zip(&mut lines) {
                let factors = part(&self.slope, unit).iter().zip(part(self.inputs, input));
                out.iter_mut().zip(factors).for_each(|(out, (slope, x))| *out = slope * x);
            }
        });
        for (unit, out) in (0..=self.shape.hidden).zip(lines) {
            out.copy_from_slice(part(&self.outer, unit));
        }
    }

    /// Jv.
    fn times(&self, v: &[f64]) -> Vec<f64> {
        let (first, ..) = self.shape.split(v);
        let summed = multiply(first, self.inputs.view()) * &self.slope;
        let second = ArrayView1::from(&v[first.len()..]).insert_axis(Axis(0));
        (summed.sum_axis(Axis(0)) + multiply(second, self.outer.view()).row(0)).to_vec()
    }

    /// Writes Jᵀu.
    fn transposed_times(&self, u: &[f64], out: &mut [f64]) {
        let first = multiply((&self.slope * &ArrayView1::from(u)).view(), self.inputs.t());
        let (head, tail) = out.split_at_mut(first.len());
        head.copy_from_slice(first.as_slice().expect("C order"));
        vectorised!(simd => for (unit, out) in tail.iter_mut().enumerate() {
            *out = dot(simd, line(&self.outer, unit), u);
        });
    }
}

enum Form {
    /// `product` is JᵀJ, and `vector` is Jᵀe.
    Weights { block: Vec<f64> },
    /// `product` is JJᵀ, and `vector` is Jw.
    Samples { input_products: Array2<f64> },
}

/// The linear system at one point, which can be solved for several dampings.
pub struct Equations {
    form: Form,
    product: Array2<f64>,
    vector: Vec<f64>,
    factor: Array2<f64>,
}

impl Equations {
    pub fn new(jacobian: &Jacobian) -> Self {
        let (size, samples) = (jacobian.shape.size(), jacobian.inputs.ncols());
        let form = if size <= samples {
            Form::Weights { block: vec![0.0; size * samples.min(BLOCK)] }
        } else {
            let mut input_products = square(samples);
            gram(input_products.view_mut(), jacobian.inputs.t());
            Form::Samples { input_products }
        };
        let order = size.min(samples);
        Self { form, product: square(order), vector: vec![0.0; order], factor: square(order) }
    }

    pub fn set(&mut self, j: &Jacobian, w: &[f64], e: &[f64], monitor: &Monitor) -> Result<()> {
        match &mut self.form {
            Form::Weights { block } => {
                self.product.fill(0.0);
                for start in (0..e.len()).step_by(BLOCK) {
                    monitor.check()?;
                    let count = BLOCK.min(e.len() - start);
                    j.write(start..start + count, block);
                    let block = ArrayViewMut2::from_shape((w.len(), count), block).expect("room");
                    add_gram(self.product.view_mut(), block.view());
                }
                j.transposed_times(e, &mut self.vector);
            }
            Form::Samples { input_products } => {
                gram(self.product.view_mut(), j.slope.t());
                Zip::from(&mut self.product).and(&*input_products).for_each(|p, x| *p *= x);
                add_gram(self.product.view_mut(), j.outer.t());
                self.vector = j.times(w);
            }
        }
        Ok(())
    }

    /// Writes w + δ. Fails if the damping is too small to outweigh rounding.
    pub fn solve(
        &mut self,
        j: &Jacobian,
        (w, e): (&[f64], &[f64]),
        (decay, damping): (f64, f64),
        moved: &mut [f64],
    ) -> Result<()> {
        let ridge = decay + damping;
        self.factorise(ridge)?;
        let kept = match self.form {
            Form::Weights { .. } => {
                for ((moved, gradient), w) in moved.iter_mut().zip(&self.vector).zip(w) {
                    *moved = gradient - decay * w;
                }
                self.divide(moved);
                1.0
            }
            // δ = Jᵀ(JJᵀ + λI)⁻¹(e + Jw·α/λ) − w·α/λ, with λ = α + μ.
            Form::Samples { .. } => {
                let shrink = decay / ridge;
                let mut u: Vec<f64> =
                    e.iter().zip(&self.vector).map(|(e, jw)| e + shrink * jw).collect();
                self.divide(&mut u);
                j.transposed_times(&u, moved);
                1.0 - shrink
            }
        };
        moved.iter_mut().zip(w).for_each(|(moved, w)| *moved += kept * w);
        Ok(())
    }

    /// γ = Σ λ/(λ + α) over the eigenvalues of JᵀJ: how many weights the data determine.
    pub fn determined(&mut self, decay: f64) -> Result<f64> {
        self.factorise(decay)?;
        let mut inverse = square(self.factor.nrows());
        invert_lower(inverse.view_mut(), self.factor.view());
        let entries = inverse.as_slice_memory_order().expect("contiguous");
        Ok(inverse.nrows() as f64 - decay * vectorised!(simd => dot(simd, entries, entries)))
    }

    fn factorise(&mut self, ridge: f64) -> Result<()> {
        self.factor.assign(&self.product);
        self.factor.diag_mut().map_inplace(|entry| *entry += ridge);
        cholesky(self.factor.view_mut())
    }

    fn divide(&self, vector: &mut [f64]) {
        let mut column = ArrayViewMut1::from(vector).insert_axis(Axis(1));
        solve_lower(self.factor.view(), column.view_mut());
        solve_lower_transposed(self.factor.view(), column);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::layers::inputs_of;
    use rand::RngExt;

    #[test]
    fn the_jacobian_passes_finite_differences() {
        let (shape, samples) = (Shape { inputs: 3, hidden: 4 }, 11);
        let mut random = crate::random::seeded(0, 0);
        let mut draw = || random.random_range(-1.0..1.0);
        let inputs = inputs_of(Array2::from_shape_simple_fn((samples, 3), &mut draw).view());
        let w: Vec<f64> = (0..shape.size()).map(|_| draw()).collect();
        let moved = |index: usize, by: f64| {
            let (mut pass, mut w) = (Pass::new(shape, samples), w.clone());
            w[index] += by;
            pass.run(shape, &w, &inputs);
            pass
        };
        let (mut jacobian, mut written) = (Jacobian::new(shape, &inputs), vec![0.0; 21 * samples]);
        jacobian.move_to(&w, &moved(0, 0.0), &vec![1.0; samples]);
        jacobian.write(0..samples, &mut written);
        for (index, derivatives) in written.chunks(samples).enumerate() {
            let (up, down) = (moved(index, 1e-6).output, moved(index, -1e-6).output);
            for ((derivative, up), down) in derivatives.iter().zip(up).zip(down) {
                assert!((derivative - (up - down) / 2e-6).abs() < 1e-8, "weight {index}");
            }
        }
    }
}
