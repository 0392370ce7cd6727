//! Locally weighted PLS: a new fit for each query, in which near labs count most.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::components::Pls;
use super::library::Library;
use super::recipe::{Recipe, Scaling};
use super::scatter::Spread;
use super::table::{Block, Joined, Source, lanes};
use super::{first_lowest, folds};
use crate::online::model::{Guess, Lab, Model};
use crate::simd::*;
use crate::tape::Tape;
use crate::{Monitor, Result, ensure, parallel, scale, vectorised};

/// What tuning tries. The widest comes first, and so wins a tie.
const LOCALITIES: [f64; 7] = [16.0, 4.0, 2.0, 1.0, 0.5, 0.25, 0.125];
const MOST_COMPONENTS: usize = 12;
const MOST_QUERIES: usize = 400;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LocalSettings {
    /// 1/std of each input, then of each output.
    pub weight: Vec<f64>,
    pub components: usize,
    pub locality: f64,
}

impl LocalSettings {
    /// Fills in what is `None`, by cross-validation in contiguous blocks of the `latest` labs.
    pub fn tune(
        data: &Joined,
        components: Option<usize>,
        locality: Option<f64>,
        latest: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let weight = Spread::of(data, data.inputs + data.outputs).weights();
        let weight = weight[..data.inputs + data.outputs].to_vec();
        let most = components.unwrap_or(MOST_COMPONENTS).min(data.inputs);
        let untuned = Self { weight, components: most, locality: locality.unwrap_or(1.0) };
        if components.is_some() && locality.is_some() {
            return Ok(untuned);
        }
        let table = data.table(data.count().saturating_sub(latest)..data.count());
        let (labs, localities) =
            (table.all(), locality.map_or(LOCALITIES.to_vec(), |one| vec![one]));
        let (step, folds) =
            (labs.count().div_ceil(MOST_QUERIES), Vec::from_iter(folds(labs.count())));
        let mut errors = Vec::new();
        for (done, &locality) in localities.iter().enumerate() {
            monitor.report("Choosing the locality", done, localities.len(), f64::NAN)?;
            let settings = Self { locality, ..untuned.clone() };
            let parts = parallel::map(folds.len(), usize::MAX, |fold| {
                let (mut fitter, mut errors) =
                    (Fitter::new(&settings, data.inputs), vec![0.0; most]);
                for lab in folds[fold].clone().step_by(step).map(|lab| table.row(lab)) {
                    let pls = fitter.around(lab, labs, folds[fold].clone(), monitor)?;
                    pls.add_errors(lab, &settings.weight[data.inputs..], &mut errors);
                }
                Ok(errors)
            });
            let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
            let tried = if components.is_some() { most - 1..most } else { 0..most };
            errors.extend(
                tried.map(|k| (parts.iter().map(|part| part[k]).sum::<f64>(), k + 1, locality)),
            );
        }
        let (_, components, locality) =
            errors[first_lowest(&Vec::from_iter(errors.iter().map(|e| e.0)))];
        Ok(Self { components, locality, ..untuned })
    }

    /// About how long `queries` take on a library of `labs`, in multiply-adds.
    pub fn work(&self, labs: usize, queries: usize) -> usize {
        queries * labs * padded(self.weight.len()) * 2 * (self.components + 4)
    }

    /// Estimates each row of `x` from all of `data`.
    pub fn predict(
        &self,
        data: &Joined,
        x: ArrayView2<f64>,
        monitor: &Monitor,
    ) -> Result<Array2<f64>> {
        let fits = x.ncols() == data.inputs && self.weight.len() == data.inputs + data.outputs;
        ensure!(fits, "The library does not fit the inputs.");
        self.estimate(data.table(0..data.count()).all(), x, monitor)
    }

    fn estimate(&self, labs: Block, x: ArrayView2<f64>, monitor: &Monitor) -> Result<Array2<f64>> {
        let ((rows, inputs), outputs) = (x.dim(), self.weight.len() - x.ncols());
        let mut estimates = Array2::zeros((rows, outputs));
        if labs.count() == 0 {
            return Ok(estimates);
        }
        let piece = rows.div_ceil(4 * parallel::threads());
        let work = self.work(labs.count(), rows);
        let values = estimates.as_slice_mut().expect("C order");
        parallel::for_each_chunk(values, piece * outputs, work, |index, out| {
            let (mut fitter, mut query) = (Fitter::new(self, inputs), vec![0.0; labs.width]);
            for (row, out) in (index * piece..).zip(out.chunks_exact_mut(outputs)) {
                query.iter_mut().zip(x.row(row)).for_each(|(query, x)| *query = *x);
                let Ok(pls) = fitter.around(&query, labs, 0..0, monitor) else { return };
                pls.estimate(&query, out);
            }
        });
        monitor.check().map(|()| estimates)
    }
}

/// The room for one thread's fits.
struct Fitter {
    pls: Pls,
    /// The inputs' weights, padded with zeros.
    metric: Vec<f64>,
    locality: f64,
    nearness: Vec<f64>,
}

impl Fitter {
    fn new(settings: &LocalSettings, inputs: usize) -> Self {
        let LocalSettings { ref weight, components, locality } = *settings;
        let (outputs, scaling) = (weight.len() - inputs, Scaling::Fixed(weight.clone()));
        let mut metric = weight[..inputs].to_vec();
        metric.resize(padded(weight.len()), 0.0);
        let pls = Pls::new(Recipe { inputs, outputs, components, scaling });
        Self { pls, metric, locality, nearness: Vec::new() }
    }

    /// PLS with lab n weighted by exp(−dₙ/(φ·std(d))), d being the distance to `query`.
    fn around(
        &mut self,
        query: &[f64],
        labs: Block,
        held_out: Range<usize>,
        monitor: &Monitor,
    ) -> Result<&mut Pls> {
        monitor.check()?;
        let Self { pls, metric, nearness: d, .. } = self;
        d.resize(labs.count(), 0.0);
        vectorised!(simd => {
            for (d, lab) in d.iter_mut().zip(labs.rows()) {
                *d = squared_distance(simd, lab, query, metric);
            }
            d.drain(held_out.clone());
            map(simd, d, #[inline(always)] |squared| squared.min(FARTHEST).sqrt());
        });
        let (mean, std) = scale::mean_and_std(d.iter().copied());
        let rate = (scale::weight(mean, std) / self.locality).min(f64::MAX);
        let nearest = d.iter().copied().fold(f64::MAX, f64::min);
        vectorised!(simd => map(simd, d, #[inline(always)] |d| exp((d - nearest) * -rate)));
        d.splice(held_out.start..held_out.start, held_out.map(|_| 0.0));
        pls.fit_weighted(&labs, Some(d), monitor)?;
        Ok(pls)
    }
}

/// Squared distances stop here, so that their spread can be summed.
const FARTHEST: f64 = 1e280;

#[inline(always)]
fn squared_distance<S: Simd>(simd: S, a: &[f64], b: &[f64], metric: &[f64]) -> f64 {
    let mut sum = splat(simd, 0.0);
    for at in lanes(metric.len()) {
        let gap = (load(simd, a, at) - load(simd, b, at)) * load(simd, metric, at);
        sum = gap.mul_add(gap, sum);
    }
    sum.reduce_sum()
}

/// Locally weighted PLS on a library that new labs join.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Local {
    settings: LocalSettings,
    library: Library,
}

impl Local {
    /// Holds the latest `size` labs of one output.
    pub fn new(settings: LocalSettings, size: usize) -> Self {
        Self { library: Library::new(size, settings.weight.len()), settings }
    }
}

impl Model for Local {
    fn reach(&self) -> usize {
        0
    }

    fn learns(&self) -> bool {
        true
    }

    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]) {
        let means =
            self.settings.estimate(self.library.latest(), tape.block(rows), &Monitor::default());
        for (out, mean) in out.iter_mut().zip(means.expect("no one to cancel")) {
            *out = Guess { mean, std: 1.0 };
        }
    }

    fn learn(&mut self, tape: &Tape, lab: &Lab, monitor: &Monitor) -> Result<()> {
        let mut row = [tape.row(lab.row), &[lab.value]].concat();
        row.resize(padded(row.len()), 0.0);
        self.library.insert(lab.at, &row);
        monitor.check()
    }

    fn forget(&mut self, _: &Tape, lab: &Lab) {
        self.library.withdraw(lab.at);
    }
}
