//! The likelihood of the Gaussian kernel's theta = log(w₁…w_d, v₀, v₁), and its maximum.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::gaussian::{Gp, Scales};
use super::subset::spread_rows;
use super::tile::Column;
use super::{Evidence, Posterior, Square};
use crate::kernel::Kernel;
use crate::optimize::lbfgs::Descent;
use crate::scale::{Scaler, mean_and_std, weight};
use crate::simd::*;
use crate::{Monitor, Result, parallel, vectorised};

/// The bounds of log w, and of log v₀.
const RELEVANCE: [f64; 2] = [-18.0, 9.0];
const SIGNAL: [f64; 2] = [-9.0, 11.5];
/// Above this many rows, the search starts from the answer on a quarter of them.
const WORTH_A_SKETCH: usize = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    /// The floor of v₁.
    pub least_noise: f64,
    /// The std of a normal prior on each log w and log v₀, about the start; infinite for none.
    pub prior_std: f64,
    pub max_steps: usize,
    /// Stop when a step gains less than about this in log likelihood per row.
    pub tolerance: f64,
}

impl Tuning {
    pub fn maximum_likelihood(max_steps: usize) -> Self {
        Self { least_noise: 1e-8, prior_std: f64::INFINITY, max_steps, tolerance: 1e-7 }
    }
}

/// Standardised rows and labs.
#[derive(Debug, Clone)]
pub struct Training {
    scaler: Scaler,
    level: f64,
    spread: f64,
    z: Array2<f64>,
    y: Vec<f64>,
}

impl Training {
    /// There must be a row.
    pub fn new(x: ArrayView2<f64>, y: &[f64]) -> Self {
        let (scaler, (level, spread)) = (Scaler::fit(x), mean_and_std(y.iter().copied()));
        let y = y.iter().map(|y| (y - level) * weight(level, spread)).collect();
        Self { z: scaler.apply(x), scaler, level, spread, y }
    }

    /// Where a search starts: rows are about two length scales apart, and a tenth is noise.
    pub fn start(&self) -> Vec<f64> {
        let live = self.scaler.weight.iter().filter(|&&weight| weight > 0.0).count();
        let mut theta = vec![-(live.max(1) as f64).ln(); self.z.ncols()];
        theta.extend([0.0, 0.1_f64.ln()]);
        theta
    }

    /// The negative log likelihood, and its gradient where there is room for it.
    pub fn loss(
        &self,
        theta: &[f64],
        gradient: Option<&mut [f64]>,
        evidence: &mut Evidence,
        monitor: &Monitor,
    ) -> Result<f64> {
        let (n, d) = self.z.dim();
        let (z, y) = self.fill(theta, &mut evidence.covariance, monitor)?;
        let from_signal = 0.5 * n as f64 * theta[d];
        let Some(gradient) = gradient else { return Ok(evidence.loss(&y, monitor)? + from_signal) };
        let loss = evidence.evaluate(&y, monitor)? + from_signal;
        relevance_gradient(evidence, z.view(), &mut gradient[..d], monitor);
        gradient[d + 1] = 0.5 * noise_ratio(theta) * evidence.slope.view().diag().sum();
        // Raising v₀ and v₁ together scales K, and tr(WK) = n − yᵀα.
        let misfit = vectorised!(simd => dot(simd, &y, &evidence.alpha));
        gradient[d] = 0.5 * (n as f64 - misfit) - gradient[d + 1];
        monitor.check().map(|()| loss)
    }

    /// The best theta that L-BFGS-B reaches from `start`, or from a start of its own.
    pub fn tune(
        &self,
        start: Option<&[f64]>,
        tuning: Tuning,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let ((n, d), centre) = (self.z.dim(), self.start());
        let mut start = match start {
            Some(start) => start.to_vec(),
            None if n > WORTH_A_SKETCH => self.sketch(n / 4).tune(None, tuning, monitor)?,
            None => centre.clone(),
        };
        let noise = [tuning.least_noise.ln(), 2.0];
        let bounds = |end: usize| [vec![RELEVANCE[end]; d], vec![SIGNAL[end], noise[end]]].concat();
        let Tuning { max_steps, tolerance, prior_std, .. } = tuning;
        let descent = Descent { lower: bounds(0), upper: bounds(1), max_steps, tolerance };
        for ((start, &lower), &upper) in start.iter_mut().zip(&descent.lower).zip(&descent.upper) {
            *start = start.clamp(lower, upper);
        }
        let (mut evidence, mut calls) = (Evidence::new(n), 0);
        let lowest = descent.minimise(&start, |theta, gradient| {
            let mut loss = self.loss(theta, Some(gradient), &mut evidence, monitor)?;
            for index in 0..=d {
                let distance = (theta[index] - centre[index]) / prior_std;
                loss += 0.5 * distance * distance;
                gradient[index] += distance / prior_std;
            }
            if n > WORTH_A_SKETCH {
                calls += 1;
                monitor.report("Tuning the GP", calls.min(max_steps), max_steps, f64::NAN)?;
            }
            // The first step is as long as the gradient, so keep that near 1.
            gradient.iter_mut().for_each(|slope| *slope /= n as f64);
            Ok(loss / n as f64)
        });
        Ok(lowest?.x)
    }

    /// The GP at `theta`, and its scaled training rows.
    pub fn fit(&self, theta: &[f64], monitor: &Monitor) -> Result<(Gp<'static>, Array2<f64>)> {
        let mut covariance = Square::zeros(self.y.len());
        let (z, y) = self.fill(theta, &mut covariance, monitor)?;
        let mut inputs = self.scaler.clone();
        inputs.weight.iter_mut().zip(theta).for_each(|(weight, w)| *weight *= (0.5 * w).exp());
        let amplitude = self.spread * (0.5 * theta[z.ncols()]).exp();
        let scales = Scales { inputs, level: self.level, amplitude, noise: noise_ratio(theta) };
        Ok((Gp::new(scales, z.view(), Posterior::new(&covariance, &y, monitor)?)?, z))
    }

    fn sketch(&self, count: usize) -> Self {
        let rows = spread_rows(self.z.view(), count);
        let y = ArrayView1::from(&self.y).select(Axis(0), &rows).to_vec();
        Self { z: self.z.select(Axis(0), &rows), y, scaler: self.scaler.clone(), ..*self }
    }

    /// Writes K/v₀, and returns the rows times √w and y/√v₀.
    fn fill(
        &self,
        theta: &[f64],
        covariance: &mut Square,
        monitor: &Monitor,
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let d = self.z.ncols();
        let z = &self.z * &ArrayView1::from(&theta[..d]).mapv(|w| (0.5 * w).exp());
        Kernel::gaussian(1.0).lower_into(covariance.view_mut(), z.view(), monitor)?;
        covariance.view_mut().diag_mut().fill(1.0 + noise_ratio(theta));
        let shrink = (-0.5 * theta[d]).exp();
        Ok((z, self.y.iter().map(|y| y * shrink).collect()))
    }
}

/// v₁/v₀.
fn noise_ratio(theta: &[f64]) -> f64 {
    (theta[theta.len() - 1] - theta[theta.len() - 2]).exp()
}

/// −½ Σ_{i>j} Wᵢⱼ Kᵢⱼ (zᵢ − zⱼ)² for each input, in one pass over the triangle.
fn relevance_gradient(evidence: &Evidence, z: ArrayView2<f64>, out: &mut [f64], monitor: &Monitor) {
    const COLUMNS: usize = 64;
    let ((n, d), vectors) = (z.dim(), z.nrows().div_ceil(LANES));
    // Eight inputs of eight rows at a time.
    let mut tiles: Vec<[Column; LANES]> = vec![<_>::default(); vectors * d.div_ceil(LANES)];
    for ((row, input), &value) in z.indexed_iter() {
        tiles[input / LANES * vectors + row / LANES][input % LANES][row % LANES] = value;
    }
    let parts = parallel::map(n.div_ceil(COLUMNS), n * n * d / 8, |block| {
        let columns = block * COLUMNS..n.min((block + 1) * COLUMNS);
        let mut part = Vec::with_capacity(padded(d));
        vectorised!(simd => for tiles in tiles.chunks(vectors).take_while(|_| monitor.check().is_ok()) {
            let mut sums = [splat(simd, 0.0); LANES];
            for j in columns.clone() {
                let (first, own) = (j / LANES, tiles[j / LANES].map(|input| input[j % LANES]));
                let w: &[Column] = &evidence.slope.column(j).as_chunks().0[first..];
                let k: &[Column] = &evidence.covariance.column(j).as_chunks().0[first..];
                for ((w, k), tile) in w.iter().zip(k).zip(&tiles[first..]) {
                    let pull = load(simd, w, 0) * load(simd, k, 0);
                    for input in 0..LANES {
                        let gap = load(simd, &tile[input], 0) - own[input];
                        sums[input] = (pull * gap).mul_add(gap, sums[input]);
                    }
                }
            }
            for sum in sums {
                part.push(sum.reduce_sum());
            }
        });
        part
    });
    out.fill(0.0);
    for part in parts {
        out.iter_mut().zip(part).for_each(|(out, sum)| *out -= 0.5 * sum);
    }
}
