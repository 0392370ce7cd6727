//! Running the filter through held-out history, to tune its noise and to score an order.

use super::examples::{History, Sample};
use super::filter::{Belief, Noise, Tangent};
use super::{Structure, periods_between};
use crate::gp::Gp;
use crate::online::model::Guess;
use crate::optimize::lbfgs::Descent;
use crate::order::quantile;
use crate::scale::{mean_and_std, weight};
use crate::{Monitor, Result};

/// A trial covers the latest rows: this many, or those of the latest labs if that is more.
const ROWS: usize = 3000;
const LABS: usize = 60;
const MOST_ROWS: usize = 30_000;
/// The prior std of each of [`Trial::noise`]'s parameters.
const PRIOR_STD: [f64; 10] = [1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 2.0, 0.5];

struct Row {
    /// Periods since the row before; `None` starts a segment.
    periods: Option<usize>,
    fold: usize,
    tags: Vec<f64>,
    /// The held-out static GP's guess.
    level: Guess,
}

pub struct Trial {
    rows: Vec<Row>,
    /// With rows counted from the trial's first.
    labs: Vec<Sample>,
    /// Each lab that is scored, and how many of the first labs were reported by its row.
    scored: Vec<(usize, usize)>,
    level: f64,
    spread: f64,
    /// The median periods between labs.
    spacing: f64,
}

impl Trial {
    pub fn new(
        history: &History,
        columns: &[usize],
        statics: &[Gp],
        monitor: &Monitor,
    ) -> Result<Self> {
        let (tape, all) = (history.tape, &history.labs);
        let end = all[all.len() - 1].row + 1;
        let first = all[all.len().saturating_sub(LABS)].row.min(end.saturating_sub(ROWS));
        let first = first.max(end.saturating_sub(MOST_ROWS));
        let read = |row: usize| {
            let (segment, fold) = (tape.stamp(row).segment, history.fold(row));
            let periods = (row > first.max(segment))
                .then(|| periods_between(tape, tape.stamp(segment).clock, row - 1, row));
            let tags = history.read(row, columns);
            let level = statics[fold].tangent(tags.clone(), &mut []);
            monitor.check().map(|()| Row { periods, fold, tags, level })
        };
        let moved = |lab: &Sample| {
            Some(Sample {
                row: lab.row.checked_sub(first)?,
                due: lab.due.saturating_sub(first),
                ..*lab
            })
        };
        let labs: Vec<Sample> = all.iter().filter_map(moved).collect();
        let (level, std) = mean_and_std(all.iter().map(|lab| lab.value));
        Ok(Self {
            rows: (first..end).map(read).collect::<Result<_>>()?,
            scored: scored_labs(&labs),
            labs,
            level,
            spread: if weight(level, std) > 0.0 { std } else { level.abs().max(1.0) },
            spacing: quantile(&mut history.spacings(), 0.5).unwrap_or(1.0).max(1.0),
        })
    }

    /// Tunes the noise for the held-out `dynamics`, if there are any, and gives the error at each
    /// scored lab.
    pub fn run(
        &self,
        structure: Structure,
        order: usize,
        dynamics: &[Gp],
        monitor: &Monitor,
    ) -> Result<(Noise, Vec<f64>)> {
        let tangent = |row: usize, lags: &[f64], noise: &Noise| {
            let Row { fold, tags, .. } = &self.rows[row];
            structure.tangent(dynamics.get(*fold), lags, tags, noise)
        };
        let mut noise = self.noise(&[0.0; PRIOR_STD.len()]);
        if structure == Structure::Level && order > 0 {
            (noise.step_white, noise.step_drift, noise.lab_std) = (1.0, 0.0, 0.0);
            (noise.static_white, noise.static_drift, noise.offset_std) = (f64::INFINITY, 0.0, 0.0);
        } else {
            // The search needs hundreds of runs, so it keeps the tangents of the first.
            let mut tangents = vec![Tangent::default(); self.rows.len()];
            self.guesses(order, &noise, monitor, |row, lags| {
                tangents[row] = tangent(row, lags, &noise);
                tangents[row]
            })?;
            noise = self.likeliest_noise(order, &tangents, monitor)?;
        }
        let guesses =
            self.guesses(order, &noise, monitor, |row, lags| tangent(row, lags, &noise))?;
        let error = |(&(lab, _), guess): (&(usize, _), Guess)| self.labs[lab].value - guess.mean;
        Ok((noise, self.scored.iter().zip(guesses).map(error).collect()))
    }

    /// Those of the scored labs whose `order` lags are all inside their segment, if there are any.
    pub fn settled(&self, order: usize) -> Vec<usize> {
        let is_settled = |&index: &usize| {
            let rows = &self.rows[..=self.labs[self.scored[index].0].row];
            rows.iter().rev().take(order).all(|row| row.periods.is_some())
        };
        let settled: Vec<usize> = (0..self.scored.len()).filter(is_settled).collect();
        if settled.is_empty() { (0..self.scored.len()).collect() } else { settled }
    }

    /// The noise at `offsets` from the prior's centre, which are logs but for the tilt.
    fn noise(&self, offsets: &[f64]) -> Noise {
        let times = |index: usize, centre: f64| centre * offsets[index].exp();
        let memory = |index: usize, labs: f64| (-1.0 / times(index, labs * self.spacing)).exp();
        Noise {
            step_white: times(0, 0.7 * self.spacing.sqrt()),
            step_drift: times(1, 0.3),
            step_memory: memory(2, 3.0),
            static_white: times(3, 0.7),
            static_drift: times(4, 0.7),
            static_memory: memory(5, 1.0),
            offset_std: times(6, 0.03 * self.spread),
            offset_memory: memory(7, 20.0),
            lab_std: times(8, 0.02 * self.spread),
            lab_tilt: offsets[9],
            level: self.level,
            spread: self.spread,
        }
    }

    fn likeliest_noise(
        &self,
        order: usize,
        tangents: &[Tangent],
        monitor: &Monitor,
    ) -> Result<Noise> {
        const NUDGE: f64 = 1e-4;
        // Errors follow Student's t, so that one upset batch does not set the noise of all.
        const FREEDOM: f64 = 4.0;
        let loss = |offsets: &[f64]| {
            let guesses =
                self.guesses(order, &self.noise(offsets), monitor, |row, _| tangents[row])?;
            let misfit = self.scored.iter().zip(guesses).map(|(&(lab, _), guess)| {
                let miss = (self.labs[lab].value - guess.mean) / guess.std;
                (guess.std / self.spread).ln()
                    + 0.5 * (FREEDOM + 1.0) * (miss * miss / FREEDOM).ln_1p()
            });
            let prior =
                offsets.iter().zip(PRIOR_STD).map(|(offset, std)| 0.5 * (offset / std).powi(2));
            Ok(misfit.chain(prior).sum::<f64>() / self.scored.len() as f64)
        };
        let bounds = |side: f64| PRIOR_STD.map(|std| 4.0 * side * std).to_vec();
        let descent =
            Descent { lower: bounds(-1.0), upper: bounds(1.0), max_steps: 20, tolerance: 1e-4 };
        let lowest = descent.minimise(&[0.0; PRIOR_STD.len()], |offsets, gradient| {
            let here = loss(offsets)?;
            for (index, slope) in gradient.iter_mut().enumerate() {
                let mut nudged = offsets.to_vec();
                nudged[index] += NUDGE;
                *slope = (loss(&nudged)? - here) / NUDGE;
            }
            Ok(here)
        });
        Ok(self.noise(&lowest?.x))
    }

    /// The guess for each scored lab, from the labs that were reported by then.
    fn guesses(
        &self,
        order: usize,
        noise: &Noise,
        monitor: &Monitor,
        mut tangent: impl FnMut(usize, &[f64]) -> Tangent,
    ) -> Result<Vec<Guess>> {
        let mut run_on = |(next, belief): &mut (usize, Belief), until: usize| {
            for (row, &Row { periods, level, .. }) in
                self.rows[..=until].iter().enumerate().skip(*next)
            {
                match periods {
                    Some(periods) => {
                        belief.advance(periods, &tangent(row, belief.lags()), level, noise)
                    }
                    None => *belief = Belief::start(order, level, noise),
                }
                monitor.check()?;
            }
            *next = until + 1;
            Ok(belief.guess(noise))
        };
        let (mut informed, mut taken) = ((0, Belief::start(order, Guess::default(), noise)), 0);
        let mut guesses = Vec::with_capacity(self.scored.len());
        for &(lab, reported) in &self.scored {
            for lab in &self.labs[taken..reported] {
                run_on(&mut informed, lab.row)?;
                informed.1.learn(lab.value, 0.0, noise);
            }
            taken = reported;
            guesses.push(match reported == lab {
                true => run_on(&mut informed, self.labs[lab].row)?,
                false => run_on(&mut informed.clone(), self.labs[lab].row)?,
            });
        }
        Ok(guesses)
    }
}

/// Where many labs are awaited at once, scoring each would run the same rows many times over.
fn scored_labs(labs: &[Sample]) -> Vec<(usize, usize)> {
    const MOST_RUNS: usize = 3;
    let (mut scored, mut reported) = (Vec::<(usize, usize)>::new(), 0);
    for (lab, sample) in labs.iter().enumerate() {
        reported += labs[reported..lab].iter().take_while(|lab| lab.due <= sample.row).count();
        if scored.last().is_none_or(|last| (lab - last.0) * MOST_RUNS > lab - reported) {
            scored.push((lab, reported));
        }
    }
    scored
}
