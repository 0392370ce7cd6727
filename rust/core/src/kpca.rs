//! Kernel principal component analysis.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::seq::index;

use crate::kernel::{Centres, Kernel};
use crate::linalg::{Symmetric, Wanted, leading_eigen};
use crate::random::seeded;
use crate::scale::Scaler;
use crate::simd::LANES;
use crate::{Monitor, Result, ensure};

/// How many components to keep: the fewest that reach `share` of the trace, and at most `most`.
#[derive(Debug, Clone, Copy)]
pub struct Keep {
    pub most: usize,
    pub share: Option<f64>,
}

/// Scores are k(z, centres)·weightsᵀ − offsets.
pub struct Projection<'a> {
    pub kernel: Kernel,
    pub centres: ArrayView2<'a, f64>,
    pub weights: ArrayView2<'a, f64>,
    pub offsets: ArrayView1<'a, f64>,
}

impl Projection<'_> {
    pub fn scores(&self, z: ArrayView2<f64>, monitor: &Monitor) -> Result<Array2<f64>> {
        let fits = self.weights.dim() == (self.offsets.len(), self.centres.nrows());
        ensure!(fits, "The model's arrays do not fit together: fit it again.");
        let products = self.kernel.times(z, &Centres::new(self.centres), self.weights, monitor)?;
        let scores = products - self.offsets;
        ensure!(scores.iter().all(|score| score.is_finite()), "{OVERFLOW}");
        Ok(scores)
    }
}

const OVERFLOW: &str = "The polynomial kernel overflows: lower degree, or look for extreme values.";

pub struct Components {
    pub eigenvalues: Array1<f64>,
    /// Of the centred kernel matrix.
    pub trace: f64,
    /// A row per component: its eigenvector over √λ.
    pub weights: Array2<f64>,
    /// What centring with the training means takes from each score.
    pub offsets: Array1<f64>,
}

impl Components {
    /// There is always one: where all rows are alike, it scores 0.
    pub fn fit(z: ArrayView2<f64>, kernel: Kernel, keep: Keep, monitor: &Monitor) -> Result<Self> {
        let n = z.nrows();
        let mut k = Symmetric::new(n, n * n * (z.ncols() + 24) / 8, |rows| {
            let centres = Centres::new(z.slice(s![..rows.end, ..]));
            kernel.cross(z.slice(s![rows, ..]), &centres, monitor)
        })?;
        ensure!(k.trace() < 1e150, "{OVERFLOW}");
        let noise = 64.0 * f64::EPSILON * k.trace();

        // K − 1K − K1 + 1K1.
        let means = k.times(&vec![[1.0 / n as f64; LANES]; n]);
        let means: Array1<f64> = means.iter().map(|lanes| lanes[0]).collect();
        k.subtract_offsets(&(&means - means.sum() / (2 * n) as f64).to_vec());

        let trace = k.trace();
        let total = keep.share.map_or(f64::INFINITY, |share| share * trace);
        let wanted = Wanted { most: keep.most, total, noise };
        let (mut eigenvalues, mut weights) = leading_eigen(&k, wanted, monitor)?;
        for (mut vector, value) in weights.rows_mut().into_iter().zip(&eigenvalues) {
            // Weights that sum to zero centre a new row of the kernel by themselves.
            vector -= vector.sum() / n as f64;
            vector *= sign(vector.view()) / value.sqrt();
        }
        if eigenvalues.is_empty() {
            (eigenvalues, weights) = (vec![0.0], Array2::zeros((1, n)));
        }
        let offsets = (&weights * &means).sum_axis(Axis(1));
        Ok(Self { eigenvalues: eigenvalues.into(), trace, weights, offsets })
    }
}

/// The sign of the largest entry; of the first, among those that only rounding tells apart.
fn sign(vector: ArrayView1<f64>) -> f64 {
    let largest = vector.fold(0.0, |largest, entry| entry.abs().max(largest));
    vector.iter().find(|entry| entry.abs() >= largest * (1.0 - 1e-6)).map_or(1.0, |e| e.signum())
}

/// How to scale `x`, and at most `max_rows` of its rows, scaled, to fit on.
pub fn centres(
    x: ArrayView2<f64>,
    scale: bool,
    max_rows: usize,
    seed: u64,
) -> (Scaler, Array2<f64>) {
    let scaler = match scale {
        true => Scaler::fit(x),
        false => Scaler { centre: vec![0.0; x.ncols()], weight: vec![1.0; x.ncols()] },
    };
    let centres = scaler.apply(x.select(Axis(0), &at_most(max_rows, x.nrows(), seed)).view());
    (scaler, centres)
}

/// All of `rows` row numbers, or a random `most` of them, in order.
pub fn at_most(most: usize, rows: usize, seed: u64) -> Vec<usize> {
    if rows <= most {
        return (0..rows).collect();
    }
    let mut chosen = index::sample(&mut seeded(seed, u64::MAX), rows, most).into_vec();
    chosen.sort_unstable();
    chosen
}

/// The median distance between two different rows, from a few hundred; 1 if all are alike.
pub fn median_distance(z: ArrayView2<f64>) -> f64 {
    const ROWS: usize = 300;
    let z = z.select(Axis(0), &at_most(ROWS, z.nrows(), 0));
    let mut squares = Vec::new();
    for (index, a) in z.rows().into_iter().enumerate() {
        let square = |b: ArrayView1<f64>| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum();
        squares.extend(z.rows().into_iter().take(index).map(square).filter(|&s: &f64| s > 0.0));
    }
    match squares.len() {
        0 => 1.0,
        count => squares.select_nth_unstable_by(count / 2, f64::total_cmp).1.sqrt(),
    }
}
