//! Least-squares support vector regression (Suykens), on a Gaussian kernel.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, ShapeBuilder, s};

use crate::kernel::expansion::{Expansion, Sample, Units};
use crate::kernel::tuning::{Grid, Record, Swarm};
use crate::kernel::{Centres, Kernel};
use crate::linalg::{self, square};
use crate::{Monitor, Result, simd, vectorised};

/// The most rows that the search works on.
const SEARCH_ROWS: usize = 800;
/// The most centres of the fixed-size approximation.
const CENTRES: usize = 1500;

/// A parameter that is `None` is tuned.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub sigma: Option<f64>,
    pub c: Option<f64>,
    /// The most rows that are solved for exactly.
    pub max_rows: usize,
    pub swarm: Swarm,
}

#[derive(Debug, Clone)]
pub struct Fitted {
    pub expansion: Expansion,
    pub c: f64,
    pub search: Record,
}

impl Settings {
    /// `x` must have a row, and be finite.
    pub fn fit(&self, x: ArrayView2<f64>, y: ArrayView1<f64>, monitor: &Monitor) -> Result<Fitted> {
        let ((units, sample), seed) = (Units::fit(x, y), self.swarm.seed);
        let grids = [
            Grid::widths(sample.z.dim(), 30.0).unless(self.sigma),
            Grid::geometric(1e-2, 1e7, 45).unless(self.c),
        ];
        let trial = sample.subset(SEARCH_ROWS.min(self.max_rows), seed);
        let ([sigma, c], search) =
            self.swarm.tune(grids, monitor, |workspace: &mut Option<_>, [sigma, c]| {
                let [factor, inverse] =
                    workspace.get_or_insert_with(|| [0; 2].map(|_| square(trial.y.len())));
                let solution =
                    Solution::exact(&trial, Kernel::gaussian(sigma), c, factor, monitor)?;
                Ok(units.rmse(solution.loo_error(factor, inverse)))
            })?;
        let (kernel, rows) = (Kernel::gaussian(sigma), sample.y.len());
        let expansion = if rows <= self.max_rows {
            let Solution { alpha, bias, .. } =
                Solution::exact(&sample, kernel, c, &mut square(rows), monitor)?;
            units.expansion(kernel, sample.z, &alpha, bias)
        } else {
            let centres = sample.subset(CENTRES.min(self.max_rows), seed).z;
            let (weights, bias) = fixed_size(&sample, centres.view(), kernel, c, monitor)?;
            units.expansion(kernel, centres, &weights, bias)
        };
        Ok(Fitted { expansion, c, search })
    }
}

/// 1/C, or the least that keeps a matrix summed over `rows` rows positive definite.
fn ridge(c: f64, rows: usize) -> f64 {
    (1.0 / c).clamp(1e-14 * rows as f64, 1e100)
}

/// The solution of [0 1ᵀ; 1 H][b; α] = [0; y], with H = K + I/C.
struct Solution {
    alpha: Vec<f64>,
    bias: f64,
    /// H⁻¹1.
    ones: Vec<f64>,
}

impl Solution {
    /// Leaves H's Cholesky factor in `factor`.
    fn exact(
        sample: &Sample,
        kernel: Kernel,
        c: f64,
        factor: &mut Array2<f64>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let rows = sample.y.len();
        kernel.lower_into(factor.view_mut(), sample.z.view(), monitor)?;
        factor.diag_mut().mapv_inplace(|k| k + ridge(c, rows));
        linalg::cholesky(factor.view_mut())?;
        let (ones, mut alpha) = (solve(factor, vec![1.0; rows]), solve(factor, sample.y.clone()));
        let bias = alpha.iter().sum::<f64>() / ones.iter().sum::<f64>();
        alpha.iter_mut().zip(&ones).for_each(|(alpha, one)| *alpha -= bias * one);
        Ok(Self { alpha, bias, ones })
    }

    /// The mean square of αᵢ/Dᵢᵢ, with D the inverse of the whole system (Cawley and Talbot).
    fn loo_error(&self, factor: &Array2<f64>, inverse: &mut Array2<f64>) -> f64 {
        let (rows, total) = (self.alpha.len(), self.ones.iter().sum::<f64>());
        if rows == 1 {
            return 0.0;
        }
        linalg::invert_lower(inverse.view_mut(), factor.view());
        let columns = inverse.as_slice_memory_order().expect("contiguous").chunks_exact(rows);
        let mut sum = 0.0;
        vectorised!(simd => for (row, column) in columns.enumerate() {
            let diagonal = simd::dot(simd, &column[row..], &column[row..]) - self.ones[row] / total * self.ones[row];
            sum += (self.alpha[row] / diagonal).powi(2);
        });
        sum / rows as f64
    }
}

/// (LLᵀ)⁻¹b.
fn solve(factor: &Array2<f64>, mut b: Vec<f64>) -> Vec<f64> {
    let mut column = ndarray::aview_mut1(&mut b).insert_axis(Axis(1));
    linalg::solve_lower(factor.view(), column.view_mut());
    linalg::solve_lower_transposed(factor.view(), column);
    b
}

/// The same loss over every row, with terms on `centres` only: ridge regression on the Nyström
/// features L⁻¹k(centres, z), where LLᵀ is the centres' kernel matrix. Gives weights and a bias.
fn fixed_size(
    sample: &Sample,
    centres: ArrayView2<f64>,
    kernel: Kernel,
    c: f64,
    monitor: &Monitor,
) -> Result<(Vec<f64>, f64)> {
    const BLOCK: usize = 1024;
    let (m, rows, packed) = (centres.nrows(), sample.y.len(), Centres::new(centres));
    let mut whitener = square(m);
    kernel.lower_into(whitener.view_mut(), centres, monitor)?;
    whitener.diag_mut().mapv_inplace(|k| k + 1e-10);
    linalg::cholesky(whitener.view_mut())?;
    // Sums of products of the features, then a constant, then y.
    let (mut sums, mut part) = (square(m + 2), square(m + 2));
    for (index, (z, y)) in
        sample.z.axis_chunks_iter(Axis(0), BLOCK).zip(sample.y.chunks(BLOCK)).enumerate()
    {
        monitor.report("Fitting", index * BLOCK, rows, f64::NAN)?;
        let mut block = Array2::ones((m + 2, y.len()).f());
        kernel.cross_into(block.slice_mut(s![..m, ..]).reversed_axes(), z, &packed, monitor)?;
        linalg::solve_lower(whitener.view(), block.slice_mut(s![..m, ..]));
        block.row_mut(m + 1).assign(&ndarray::aview1(y));
        linalg::gram(part.view_mut(), block.view());
        sums += &part;
    }
    let mut normal = sums.slice(s![..=m, ..=m]).to_owned();
    normal.diag_mut().iter_mut().take(m).for_each(|sum| *sum += ridge(c, rows));
    linalg::cholesky(normal.view_mut())?;
    let mut weights = solve(&normal, sums.slice(s![m + 1, ..=m]).to_vec());
    let bias = weights.remove(m);
    linalg::solve_lower_transposed(
        whitener.view(),
        ndarray::aview_mut1(&mut weights).insert_axis(Axis(1)),
    );
    Ok((weights, bias))
}
