//! Choosing the tags and the order, and tuning both GPs.

use ndarray::{Array2, s};

use super::examples::{History, Step};
use super::trial::Trial;
use super::{Criteria, Noise, Structure};
use crate::gp::folds::{Examples, FOLDS, cautious};
use crate::gp::selection::{STATIC_NOISE, best_columns, principal_tags};
use crate::gp::{Tuning, spread_rows};
use crate::tape::{Labs, Tape};
use crate::{Error, Monitor, Result, ensure, parallel};

/// Training rows that the dynamic GP needs for each lag.
const ROWS_PER_LAG: usize = 4;
/// The floor of v₁ where steps come from a curve, and where they come from labs.
const CURVE_NOISE: f64 = 0.05;
const MEASURED_NOISE: f64 = 1e-5;

#[derive(Debug, Clone, Copy)]
pub struct Search {
    pub structure: Structure,
    /// `None` chooses it, up to `max_order`.
    pub order: Option<usize>,
    pub max_order: usize,
    /// `None` keeps the principal tags only where they validate no worse than all.
    pub inputs: Option<usize>,
    /// The most training rows of each GP.
    pub max_rows: usize,
    /// The most L-BFGS steps of each tuning.
    pub max_steps: usize,
}

/// A GP's training rows and its theta.
#[derive(Debug, Clone)]
pub struct Tuned {
    pub x: Array2<f64>,
    pub y: Vec<f64>,
    pub theta: Vec<f64>,
}

impl Tuned {
    fn new(examples: &Examples, tuning: Tuning, monitor: &Monitor) -> Result<Self> {
        let theta = examples.training().tune(None, tuning, monitor)?;
        Ok(Self { x: examples.x.clone(), y: examples.y.clone(), theta })
    }
}

#[derive(Debug, Clone)]
pub struct Fitted {
    /// The tags that both GPs read. The number after the last tag's is the batch's age.
    pub columns: Vec<usize>,
    pub order: usize,
    pub criteria: Criteria,
    pub noise: Noise,
    pub static_gp: Tuned,
    /// `None` at order 0.
    pub dynamic_gp: Option<Tuned>,
}

impl Search {
    pub fn fit(&self, tape: &Tape, labs: Labs, monitor: &Monitor) -> Result<Fitted> {
        let history = History::new(tape, labs);
        if history.labs.is_empty() {
            return Err(Error::TooFewLabs { needed: 1, got: 0 });
        }
        let (highest, steps) = self.highest_order(&history)?;
        let every_column: Vec<usize> = (0..=tape.width).collect();
        let labs = history.static_examples(&every_column).thinned(self.max_rows);
        let (columns, statics) =
            best_columns(&labs, self.candidates(tape)?, self.max_steps, monitor)?;
        let trial = Trial::new(&history, &columns, &statics, monitor)?;

        let examples = |order| history.dynamic_examples(&steps, self.structure, order, &columns);
        // Every order trains on the same rows.
        let rows =
            if highest > 0 { spread_rows(examples(1).x.view(), self.max_rows) } else { vec![] };
        let tuning = cautious(self.least_noise(&history), self.max_steps);
        let runs = parallel::map(highest + 1, usize::MAX, |order| {
            let (mut tuned, mut held_out) = (None, Vec::new());
            if order > 0 {
                let examples = examples(order).rows(&rows);
                let theta = &tuned.insert(Tuned::new(&examples, tuning, monitor)?).theta;
                for fold in 0..FOLDS {
                    held_out.push(examples.without(fold).fit(theta, monitor)?.0);
                }
            }
            Ok((trial.run(self.structure, order, &held_out, monitor)?, tuned))
        });
        let mut runs: Vec<_> = runs.into_iter().collect::<Result<_>>()?;

        let settled = trial.settled(highest);
        let errors =
            runs.iter().map(|((_, errors), _)| settled.iter().map(|&lab| errors[lab]).collect());
        let criteria = Criteria::new(&errors.collect::<Vec<_>>());
        let order = self.order.unwrap_or(criteria.best_order());
        let ((noise, _), dynamic_gp) = runs.swap_remove(order);
        let tuning = cautious(STATIC_NOISE, self.max_steps);
        let static_gp = Tuned::new(&labs.columns(&columns), tuning, monitor)?;
        Ok(Fitted { columns, order, criteria, noise, static_gp, dynamic_gp })
    }

    /// The highest order to try, and the steps that have its lags.
    fn highest_order(&self, history: &History) -> Result<(usize, Vec<Step>)> {
        let (highest, steps) = (1..=self.order.unwrap_or(self.max_order))
            .rev()
            .map(|order| (order, history.steps(order)))
            .find(|(order, steps)| steps.len() >= ROWS_PER_LAG * order)
            .unwrap_or_default();
        ensure!(
            self.order.is_none_or(|order| order == highest),
            "These labs support an order of at most {highest}: lower the order, or give more labs \
             in each batch."
        );
        Ok((highest, steps))
    }

    /// The floor of the dynamic GP's v₁. A curve's steps are smoother than the plant's.
    fn least_noise(&self, history: &History) -> f64 {
        let spacings = history.spacings();
        let measured = spacings.iter().filter(|&&periods| periods < 1.5).count();
        let from_curve = self.structure == Structure::Step && 2 * measured < spacings.len();
        if from_curve { CURVE_NOISE } else { MEASURED_NOISE }
    }

    /// The sets of columns to choose from. In batches, each has the age.
    fn candidates(&self, tape: &Tape) -> Result<Vec<Vec<usize>>> {
        const ENOUGH_ROWS: usize = 20_000;
        let (rows, stride) = (tape.block(tape.rows()), tape.rows().len().div_ceil(ENOUGH_ROWS));
        let mut principal = principal_tags(rows.slice(s![..;stride, ..]), self.inputs)?;
        principal.sort_unstable();
        let mut candidates = vec![principal];
        candidates.extend(self.inputs.is_none().then(|| (0..tape.width).collect()));
        candidates.dedup();
        if tape.last().is_some_and(|last| last.batch != 0) {
            candidates.iter_mut().for_each(|columns| columns.push(tape.width));
        }
        Ok(candidates)
    }
}
