//! The drift model outside the event loop: frozen estimates, and what it has learned.

use ndarray::Array2;

use super::Drift;
use super::likelihood::Likelihood;
use super::process::Process;
use super::seen::Seen;
use crate::online::model::Guess;
use crate::scale::mean_and_std;
use crate::tape::Tape;
use crate::{Monitor, Result, ensure};

/// Sensitivities are averaged over about this many labs.
const PROBES: usize = 40;
const BLOCK: usize = 2048;

impl Drift {
    /// Estimates for rows of any time, with the gains and the slow bias as they stood just after
    /// the history, once its last upset was over.
    pub fn predict(mut self, tape: &Tape, monitor: &Monitor) -> Result<Vec<Guess>> {
        self.condition(monitor)?;
        // The last lab is no guide to rows of any time.
        self.blend = self.blend.map(|_| super::Blend::new(0));
        let last = self.samples.last().map_or(0.0, |last| last.time);
        let time = last + self.committees[0][0].parameters.kernel().upset_length();
        let mut guesses = Vec::new();
        for first in tape.rows().step_by(BLOCK) {
            monitor.check()?;
            let mut queries = self.queries(tape, first..tape.rows().end.min(first + BLOCK));
            queries.iter_mut().for_each(|query| query.time = time);
            guesses.extend(self.guesses(&queries).into_iter().map(|(guess, _)| guess));
        }
        Ok(guesses)
    }

    /// Band b holds the lags from `edges[b]` up to `edges[b + 1]`.
    pub fn edges(&self) -> &[usize] {
        &self.features.edges
    }

    /// How much the estimate moves with the usual swings of each tag, in each band of lags.
    /// In batches, a tag's running total counts as its last band.
    pub fn influence(&self, tags: usize, monitor: &Monitor) -> Result<Array2<f64>> {
        let samples = super::latest(&self.samples, self.settings.max_labs.div_ceil(2));
        let process = Process::new(self.leading().clone(), samples, monitor)?;
        let features = Seen::of(samples).panels;
        let (mut squares, bands) = (vec![0.0; self.features.width()], self.features.bands());
        for probe in samples.iter().step_by(samples.len().div_ceil(PROBES)) {
            let slopes = process.sensitivity(samples, &features, probe);
            squares.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope * slope);
        }
        let mut influence = Array2::zeros((tags, self.features.lag_bands()));
        for (feature, squares) in squares.iter().enumerate().take(self.features.tags.len() * bands)
        {
            let (_, swing) = mean_and_std(samples.iter().map(|sample| sample.features[feature]));
            let band = (feature % bands).min(influence.ncols() - 1);
            influence[[self.features.tags[feature / bands], band]] += squares.sqrt() * swing;
        }
        Ok(influence)
    }

    pub(super) fn leading(&self) -> &super::Parameters {
        &self.committees[0][0].parameters
    }

    /// The most probable parameters of the first kind of GP.
    pub fn theta(&self) -> &[f64] {
        &self.leading().theta
    }

    /// The log likelihood of the standardised labs at `theta`, and its gradient.
    pub fn log_likelihood(&self, theta: &[f64], monitor: &Monitor) -> Result<(f64, Vec<f64>)> {
        let (mut parameters, mut gradient) = (self.leading().clone(), vec![0.0; theta.len()]);
        let count = parameters.theta.len();
        let usable = theta.len() == count && theta.iter().all(|value| value.abs() < 50.0);
        ensure!(usable, "theta must be {count} numbers between -50 and 50.");
        parameters.theta = theta.to_vec();
        let loss = Likelihood::new(&self.samples).loss(&parameters, &mut gradient, monitor)?;
        Ok((-loss, gradient.into_iter().map(|slope| -slope).collect()))
    }
}
