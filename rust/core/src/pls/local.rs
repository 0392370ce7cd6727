//! Locally weighted PLS: a new fit for each query, in which near labs count most.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::components::Pls;
use super::library::Library;
use super::recipe::{Recipe, Scaling};
use super::scatter::Spread;
use super::table::{Block, Joined, Source, Table, lanes};
use super::weighted::Weighted;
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
        let weight = Spread::of(data, data.inputs + data.outputs, monitor)?.weights();
        let weight = weight[..data.inputs + data.outputs].to_vec();
        let most = components.unwrap_or(MOST_COMPONENTS).min(data.inputs);
        let untuned = Self { weight, components: most, locality: locality.unwrap_or(1.0) };
        if components.is_some() && locality.is_some() {
            return Ok(untuned);
        }
        let table = data.table(data.count().saturating_sub(latest)..data.count());
        let localities = locality.map_or(LOCALITIES.to_vec(), |given| vec![given]);
        let fewest = if components.is_some() { most } else { 1 };
        let (mut tried, mut errors) = (Vec::new(), Vec::new());
        for (done, &locality) in localities.iter().enumerate() {
            monitor.report("Choosing the locality", done, localities.len(), f64::NAN)?;
            let settings = Self { locality, ..untuned.clone() };
            errors.extend(&settings.held_out_errors(&table, data.inputs, monitor)?[fewest - 1..]);
            tried.extend((fewest..=most).map(|components| (components, locality)));
        }
        let (components, locality) = tried[first_lowest(&errors)];
        Ok(Self { components, locality, ..untuned })
    }

    /// The squared error on labs from held-out blocks, with 1, 2, … components.
    fn held_out_errors(&self, labs: &Table, inputs: usize, monitor: &Monitor) -> Result<Vec<f64>> {
        let (count, columns) = (labs.all().count(), labs.all().transposed(self.weight.len()));
        let folds: Vec<_> = folds(count).collect();
        let parts = parallel::map(folds.len(), self.work(count, count), |fold| {
            let mut fitter = Fitter::new(self, inputs, &columns, count);
            let mut errors = vec![0.0; self.components];
            for lab in folds[fold].clone().step_by(count.div_ceil(MOST_QUERIES)) {
                let pls = fitter.around(labs.row(lab), folds[fold].clone(), monitor)?;
                pls.add_errors(labs.row(lab), &self.weight[inputs..], &mut errors);
            }
            Ok(errors)
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        Ok((0..self.components).map(|k| parts.iter().map(|part| part[k]).sum()).collect())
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
        let columns = labs.transposed(self.weight.len());
        let piece = rows.div_ceil(4 * parallel::threads());
        let work = self.work(labs.count(), rows);
        let values = estimates.as_slice_mut().expect("C order");
        parallel::for_each_chunk(values, piece * outputs, work, |index, out| {
            let mut fitter = Fitter::new(self, inputs, &columns, labs.count());
            let mut query = vec![0.0; labs.width];
            for (row, out) in (index * piece..).zip(out.chunks_exact_mut(outputs)) {
                query.iter_mut().zip(x.row(row)).for_each(|(query, x)| *query = *x);
                let Ok(pls) = fitter.around(&query, 0..0, monitor) else { return };
                pls.estimate(&query, out);
            }
        });
        monitor.check().map(|()| estimates)
    }
}

/// The room for one thread's fits.
struct Fitter<'a> {
    settings: &'a LocalSettings,
    /// The library, with a row per column.
    columns: &'a Table,
    labs: usize,
    /// Each lab's distance, and then its weight.
    nearness: Table,
    scatter: Weighted,
    pls: Pls,
}

/// Squared distances stop here, so that their spread can be summed.
const FARTHEST: f64 = 1e280;

impl<'a> Fitter<'a> {
    fn new(settings: &'a LocalSettings, inputs: usize, columns: &'a Table, labs: usize) -> Self {
        let LocalSettings { ref weight, components, .. } = *settings;
        let (outputs, scaling) = (weight.len() - inputs, Scaling::Fixed(weight.clone()));
        let pls = Pls::new(Recipe { inputs, outputs, components, scaling });
        let (nearness, scatter) = (Table::zeros(1, labs), Weighted::new(labs, weight.len()));
        Self { settings, columns, labs, nearness, scatter, pls }
    }

    /// PLS with lab n weighted by exp(−dₙ/(φ·std(d))), d being the distance to `query`.
    fn around(
        &mut self,
        query: &[f64],
        held_out: Range<usize>,
        monitor: &Monitor,
    ) -> Result<&mut Pls> {
        monitor.check()?;
        let (all, used) = (self.nearness.row_mut(0), self.labs - held_out.len());
        all.fill(0.0);
        vectorised!(simd => {
            for (tag, &weight) in self.settings.weight[..self.pls.recipe.inputs].iter().enumerate() {
                let (readings, here) = (&self.columns.row(tag)[..all.len()], query[tag]);
                for at in lanes(all.len()) {
                    let gap = (load(simd, readings, at) - here) * weight;
                    store(gap.mul_add(gap, load(simd, all, at)), all, at);
                }
            }
            all.copy_within(held_out.end..self.labs, held_out.start);
            map(simd, &mut all[..used], #[inline(always)] |squared| squared.min(FARTHEST).sqrt());
        });
        let d = &mut all[..used];
        let (mean, std) = scale::mean_and_std(d.iter().copied());
        let rate = (scale::weight(mean, std) / self.settings.locality).min(f64::MAX);
        vectorised!(simd => {
            let nearest = d.iter().copied().fold(f64::MAX, f64::min);
            map(simd, d, #[inline(always)] |d| exp((d - nearest) * -rate));
        });
        all.copy_within(held_out.start..used, held_out.end);
        all[held_out].fill(0.0);
        all[self.labs..].fill(0.0);
        self.scatter.read(self.columns, all);
        self.pls.extract(&mut self.scatter, monitor)?;
        Ok(&mut self.pls)
    }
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
