//! The GP with k(x, x′) = v₀·exp(−½ Σ wᵢ(xᵢ − x′ᵢ)²) + v₁δ, on standardised inputs and y.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, ShapeBuilder, s};
use serde::{Deserialize, Serialize};

use super::Posterior;
use crate::kernel::{Centres, Kernel};
use crate::online::model::Guess;
use crate::scale::Scaler;
use crate::simd::*;
use crate::{Monitor, Result, ensure, vectorised};

/// Plant units in, plant units out.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scales {
    /// Its weights include √w, so that the kernel of scaled rows has σ = 1.
    pub inputs: Scaler,
    /// The mean of y.
    pub level: f64,
    /// √v₀, in the units of y.
    pub amplitude: f64,
    /// v₁/v₀.
    pub noise: f64,
}

/// A fitted GP. Its posterior is that of K/v₀.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gp<'a> {
    pub scales: Scales,
    pub posterior: Posterior<'a>,
    centres: Centres,
}

impl<'a> Gp<'a> {
    /// `rows` are the training rows, scaled.
    pub fn new(scales: Scales, rows: ArrayView2<f64>, posterior: Posterior<'a>) -> Result<Self> {
        let shape = (posterior.y().len(), scales.inputs.weight.len());
        ensure!(rows.dim() == shape, "The GP's rows do not fit its labs: fit it again.");
        Ok(Self { scales, posterior, centres: Centres::new(rows) })
    }

    pub fn is_whole(&self) -> bool {
        self.posterior.is_whole() && self.centres.count() == self.posterior.y().len()
    }

    pub fn into_owned(self) -> Gp<'static> {
        Gp { scales: self.scales, posterior: self.posterior.into_owned(), centres: self.centres }
    }

    pub fn means(&self, x: ArrayView2<f64>, monitor: &Monitor) -> Result<Vec<f64>> {
        self.in_stretches(x, monitor, |z| {
            let means = self.posterior.means(z.nrows(), |queries, k| self.fill(z, queries, k));
            means.into_iter().map(|mean| self.guess(mean, 0.0).mean).collect()
        })
    }

    /// The mean and std of a new lab at each row.
    pub fn guesses(&self, x: ArrayView2<f64>, monitor: &Monitor) -> Result<Vec<Guess>> {
        self.in_stretches(x, monitor, |z| {
            let moments = self.posterior.predict(z.nrows(), |queries, k| self.fill(z, queries, k));
            moments.into_iter().map(|at| self.guess(at.mean, at.explained)).collect()
        })
    }

    /// The guess at one row, and in `slopes` its mean's derivatives by the first inputs.
    pub fn tangent(&self, mut row: Vec<f64>, slopes: &mut [f64]) -> Guess {
        self.scales.inputs.apply_to_row(&mut row);
        let mut k = vec![0.0; padded(self.centres.count())];
        self.fill(ArrayView2::from_shape((1, row.len()), &row).expect("one row"), 0..1, &mut k);
        let at = self.posterior.predict(1, |_, cross| cross.copy_from_slice(&k))[0];
        k.iter_mut().zip(self.posterior.alpha()).for_each(|(k, alpha)| *k *= alpha);
        vectorised!(simd => for (input, slope) in slopes.iter_mut().enumerate() {
            let mut pull = splat(simd, 0.0);
            let centres = self.centres.input(input).flat_map(|panel| panel.as_chunks::<LANES>().0);
            for (centres, k) in centres.zip(k.as_chunks::<LANES>().0) {
                pull = (load(simd, centres, 0) - row[input]).mul_add(load(simd, k, 0), pull);
            }
            *slope = pull.reduce_sum() * self.scales.amplitude * self.scales.inputs.weight[input];
        });
        self.guess(at.mean, at.explained)
    }

    fn guess(&self, mean: f64, explained: f64) -> Guess {
        let Scales { level, amplitude, noise, .. } = self.scales;
        let variance = (1.0 - explained).max(0.0) + noise;
        Guess { mean: level + amplitude * mean, std: amplitude * variance.sqrt() }
    }

    fn fill(&self, z: ArrayView2<f64>, queries: Range<usize>, cross: &mut [f64]) {
        let count = self.centres.count();
        let shape = (queries.len(), count).strides((padded(count), 1));
        let out = ArrayViewMut2::from_shape(shape, cross).expect("a padded row for each query");
        Kernel::gaussian(1.0)
            .cross_into(out, z.slice(s![queries, ..]), &self.centres, &Monitor::default())
            .expect("nothing cancels this monitor");
    }

    /// Calls `job` on scaled rows, few enough at a time that a request to stop is soon seen.
    fn in_stretches<T>(
        &self,
        x: ArrayView2<f64>,
        monitor: &Monitor,
        job: impl Fn(ArrayView2<f64>) -> Vec<T>,
    ) -> Result<Vec<T>> {
        const WORK: usize = 10_000_000_000;
        let count = self.centres.count();
        let stretch = (WORK / (count * count + 10 * self.centres.work(1)).max(1)).max(96);
        let mut out = Vec::with_capacity(x.nrows());
        for rows in x.axis_chunks_iter(ndarray::Axis(0), stretch) {
            monitor.check()?;
            let z: Array2<f64> = self.scales.inputs.apply(rows);
            out.extend(job(z.view()));
        }
        Ok(out)
    }
}
