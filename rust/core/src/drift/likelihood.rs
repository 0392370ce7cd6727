//! The labs' covariance, their likelihood and its gradient.

use ndarray::{Array2, ArrayView2, s};

use super::kernel::{Kernel, Places, TERMS};
use super::sample::Sample;
use super::tuning::{BEND, METRIC, Parameters};
use crate::gp::{Evidence, Square};
use crate::simd::*;
use crate::{Monitor, Result, linalg, parallel, vectorised};

/// Columns of the covariance that one task handles.
const TASK: usize = 64;
/// Multiply-adds that one pair of labs is worth, for the kernel's exponentials.
pub const PAIR_WORK: usize = 20;

/// The covariance of some labs under one set of parameters.
pub struct Covariance {
    /// The warped labs.
    pub y: Vec<f64>,
    z: Array2<f64>,
    products: Square,
    places: Places,
}

impl Covariance {
    pub fn new(samples: &[Sample]) -> Self {
        let (n, width) = (samples.len(), samples.first().map_or(0, |first| first.features.len()));
        let (z, products) = (Array2::zeros((n, width)), Square::zeros(n));
        Self { y: vec![0.0; n], z, products, places: Places::default() }
    }

    /// Writes the lower triangle of K into `out`.
    pub fn fill(&mut self, parameters: &Parameters, samples: &[Sample], out: &mut Square) {
        let (kernel, metric, warp) = (parameters.kernel(), parameters.metric(), parameters.warp());
        for (sample, mut z) in samples.iter().zip(self.z.rows_mut()) {
            metric.apply(&sample.features, z.as_slice_mut().expect("a row"));
        }
        linalg::gram(self.products.view_mut(), self.z.view());
        for (lab, sample) in samples.iter().enumerate() {
            self.places.set(lab, sample.place(&warp, self.products.column(lab)[lab]));
            self.y[lab] = warp.apply(sample.lab.value);
        }
        let (places, products) = (&self.places, &self.products);
        out.fill_columns(samples.len().pow(2) * PAIR_WORK / 2, |lab, out| {
            let (one, column) = (places.get(lab), products.column(lab));
            vectorised!(simd => for at in products.lower_rows(lab).step_by(LANES) {
                let terms = kernel.terms(&one, places, at, load(simd, column, at));
                store(kernel.covariance(&terms), out, at);
            });
            out[lab] += kernel.noise();
        });
    }
}

/// Labs, and the room to score parameters on them.
pub struct Likelihood<'a> {
    samples: &'a [Sample],
    values: Vec<f64>,
    /// A row per feature.
    features: Array2<f64>,
    covariance: Covariance,
    pub evidence: Evidence,
}

/// The gradient's share from some columns of the lower triangle.
struct Slopes {
    terms: [f64; TERMS],
    /// The slope by minus each lab's own z·z.
    norms: Vec<f64>,
    /// For each of those columns' labs, the others' features times the slope by z·z′.
    weighted: Array2<f64>,
}

impl<'a> Likelihood<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        let covariance = Covariance::new(samples);
        let feature = |(feature, lab): (usize, usize)| samples[lab].features[feature];
        Self {
            samples,
            values: samples.iter().map(|sample| sample.lab.value).collect(),
            features: Array2::from_shape_fn(covariance.z.t().dim(), feature),
            covariance,
            evidence: Evidence::new(samples.len()),
        }
    }

    /// Sets the evidence's α and W. Returns the negative log likelihood of the warped labs.
    pub fn evaluate(&mut self, parameters: &Parameters, monitor: &Monitor) -> Result<f64> {
        self.covariance.fill(parameters, self.samples, &mut self.evidence.covariance);
        self.evidence.evaluate(&self.covariance.y, monitor)
    }

    /// The negative log likelihood of the standardised labs, with its gradient by theta.
    pub fn loss(
        &mut self,
        parameters: &Parameters,
        gradient: &mut [f64],
        monitor: &Monitor,
    ) -> Result<f64> {
        let loss = self.evaluate(parameters, monitor)?;
        let (kernel, (width, n)) = (parameters.kernel(), self.features.dim());
        let work = n * n * (PAIR_WORK + width / 10) / 2;
        let tasks = parallel::map(n.div_ceil(TASK), work, |task| self.slopes(&kernel, task * TASK));

        gradient.fill(0.0);
        let (mut norms, mut weighted) = (vec![0.0; n], Array2::zeros((width, n)));
        for (first, task) in (0..).step_by(TASK).zip(tasks) {
            gradient.iter_mut().zip(task.terms).for_each(|(sum, slope)| *sum += slope);
            norms.iter_mut().zip(task.norms).for_each(|(sum, slope)| *sum += slope);
            weighted.slice_mut(s![.., first..first + task.weighted.ncols()]).assign(&task.weighted);
        }
        let trace: f64 = (0..n).map(|lab| self.evidence.slope.column(lab)[lab]).sum();
        kernel.add_noise_slope(0.5 * trace, gradient);
        let (warping, by_bend) =
            parameters.warp().loss_and_slope(&self.values, &self.evidence.alpha);
        gradient[BEND] = if parameters.nonlinear { by_bend } else { 0.0 };

        ndarray::Zip::from(&mut weighted)
            .and(&self.features)
            .and_broadcast(&ndarray::aview1(&norms))
            .for_each(|weighted, feature, norm| *weighted -= feature * norm);
        let [weighted, features] =
            [&weighted, &self.features].map(|a| a.as_slice().expect("C order"));
        let slopes = |j: usize, out: &mut [f64]| {
            let same_input = features[j / out.len() * out.len() * n..].chunks_exact(n);
            vectorised!(simd => for (out, features) in out.iter_mut().zip(same_input) {
                *out = dot(simd, &weighted[j * n..][..n], features);
            });
        };
        parameters.metric().add_gradient(slopes, &mut gradient[METRIC..]);
        Ok(loss + warping)
    }

    fn slopes(&self, kernel: &Kernel, first: usize) -> Slopes {
        let (n, Covariance { products, places, .. }) = (self.samples.len(), &self.covariance);
        let (labs, length) = (first..n.min(first + TASK), padded(n) - first);
        let (mut by_product, mut norms) = (vec![0.0; labs.len() * length], vec![0.0; padded(n)]);
        let mut terms = [0.0; TERMS];
        vectorised!(simd => {
            let mut sums = [splat(simd, 0.0); TERMS];
            for (lab, by_product) in labs.clone().zip(by_product.chunks_exact_mut(length)) {
                let (one, mut own_norm) = (places.get(lab), splat(simd, 0.0));
                for at in products.lower_rows(lab).step_by(LANES) {
                    let mut w = load(simd, self.evidence.slope.column(lab), at);
                    if at <= lab {
                        w.as_mut_slice()[lab - at] *= 0.5;
                    }
                    let terms = kernel.terms(&one, places, at, load(simd, products.column(lab), at));
                    kernel.add_slopes(&terms, w, &mut sums);
                    // ‖z − z′‖² = z·z + z′·z′ − 2 z·z′
                    let (gains, curve) = kernel.tag_slopes(&terms, w);
                    store(curve.mul_add(2.0, gains), by_product, at - first);
                    store(load(simd, &norms, at) + curve, &mut norms, at);
                    own_norm += curve;
                }
                norms[lab] += own_norm.reduce_sum();
            }
            for (term, sum) in terms.iter_mut().zip(sums) {
                *term = sum.reduce_sum();
            }
        });
        let by_product = ArrayView2::from_shape((labs.len(), length), &by_product).expect("whole");
        let by_product = by_product.slice(s![.., ..n - first]);
        let weighted = linalg::multiply(self.features.slice(s![.., first..]), by_product.t());
        Slopes { terms, norms, weighted }
    }
}
