//! The grid over the kernel's width, the hidden units and the size of the ensemble.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::ensemble::{Member, Plan};
use super::fusion::Fusion;
use super::scaled::Scaled;
use crate::kernel::Kernel;
use crate::kpca::{Components, Keep, at_most, median_distance};
use crate::scale::Scaler;
use crate::{Monitor, Result};

/// The grid runs on at most this many rows.
const ROWS: usize = 500;
/// Members trained for each width. Smaller ensembles are their prefixes.
const MEMBERS: usize = 10;
/// Widths lie within 2 of the number of inputs, or of this where there are more.
const WIDEST_CENTRE: usize = 10;
/// The values of σ to try, in median distances.
const SIGMAS: [f64; 3] = [1.0, 2.0, 4.0];

/// What is left open. The rest comes from the [`Plan`].
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    pub hidden: bool,
    pub members: bool,
    /// Score each row by the members that did not train on it, or else by the fused ensemble.
    pub out_of_bag: bool,
}

/// What the networks read.
#[derive(Debug, Clone, Copy)]
pub enum Inputs {
    Tags { alike: bool },
    Components { kernel: Kernel, keep: Keep, tune_sigma: bool },
}

#[derive(Debug, Clone, Copy)]
pub struct Cell {
    /// 0 for networks on the tags.
    pub sigma: f64,
    pub inputs: usize,
    pub hidden: usize,
    pub members: usize,
    /// The mean relative error, or the mean absolute error where y nears zero.
    pub error: f64,
}

pub struct Searched {
    pub cells: Vec<Cell>,
    pub best: Cell,
    /// The least error so far, after each ensemble trained.
    pub trace: Vec<f64>,
}

impl Grid {
    pub fn search(
        self,
        (x, y): (ArrayView2<f64>, &[f64]),
        inputs: Inputs,
        plan: Plan,
        monitor: &Monitor,
    ) -> Result<Searched> {
        let rows = at_most(ROWS, y.len(), plan.seed);
        let y: Vec<f64> = rows.iter().map(|&row| y[row]).collect();
        let sets = inputs.candidates(x, &rows, &y, monitor)?;
        let members = plan.members.min(MEMBERS);
        let mut plans = Vec::new();
        for (sigma, data) in &sets {
            let lively = data.scaler.weight.iter().filter(|&&weight| weight > 0.0).count();
            let centre = lively.min(WIDEST_CENTRE);
            let widths = match self.hidden {
                true => centre.saturating_sub(2).max(1)..=centre + 2,
                false => plan.hidden..=plan.hidden,
            };
            plans.extend(widths.map(|hidden| (*sigma, data, Plan { hidden, members, ..plan })));
        }

        let (mut cells, mut trace, mut best) = (Vec::new(), Vec::new(), None::<Cell>);
        for &(sigma, data, plan) in &plans {
            monitor.report("Grid", trace.len(), plans.len(), best.map_or(f64::NAN, |b| b.error))?;
            let (trained, outputs) = plan.train(data, monitor)?;
            for size in members.min(2)..=members {
                let estimates = self.estimates(data, &trained, outputs.slice(s![.., ..size]))?;
                let (inputs, error) = (data.z.ncols(), mean_error(data, &estimates));
                let cell = Cell { sigma, inputs, hidden: plan.hidden, members: size, error };
                if (self.members || size == members) && best.is_none_or(|best| error < best.error) {
                    best = Some(cell);
                }
                cells.push(cell);
            }
            trace.extend(best.map(|best| best.error));
        }
        Ok(Searched { cells, best: best.expect("a grid has a cell"), trace })
    }

    /// The rows that can be scored, each with the estimate of the members in `outputs`.
    fn estimates(
        self,
        data: &Scaled,
        members: &[Member],
        outputs: ArrayView2<f64>,
    ) -> Result<Vec<(usize, f64)>> {
        let left_out = |(row, outputs): (usize, ndarray::ArrayView1<f64>)| {
            let unseen = outputs.iter().zip(members).filter(|(_, member)| !member.drawn[row]);
            let (count, sum) = unseen.fold((0.0, 0.0), |(n, sum), (o, _)| (n + 1.0, sum + o));
            (count > 0.0).then(|| (row, sum / count))
        };
        let estimates: Vec<_> = outputs.outer_iter().enumerate().filter_map(left_out).collect();
        if self.out_of_bag && !estimates.is_empty() {
            return Ok(estimates);
        }
        Ok(outputs.dot(&Fusion::new(outputs, &data.y)?.weights()).into_iter().enumerate().collect())
    }
}

impl Inputs {
    /// Each σ to try, with the chosen rows as the networks would read them.
    fn candidates(
        self,
        x: ArrayView2<f64>,
        rows: &[usize],
        y: &[f64],
        monitor: &Monitor,
    ) -> Result<Vec<(f64, Scaled)>> {
        let chosen = x.select(Axis(0), rows);
        let (kernel, keep, tune_sigma) = match self {
            Self::Tags { alike } => return Ok(vec![(0.0, Scaled::new(chosen.view(), y, alike))]),
            Self::Components { kernel, keep, tune_sigma } => (kernel, keep, tune_sigma),
        };
        let z = Scaler::fit(x).apply(chosen.view());
        let median = median_distance(z.view());
        let sigmas = match tune_sigma {
            true => SIGMAS.map(|factor| factor * median).to_vec(),
            false => vec![kernel.sigma],
        };
        let candidate = |sigma| {
            let fitted = Components::fit(z.view(), Kernel { sigma, ..kernel }, keep, monitor)?;
            let scores: Array2<f64> = fitted.weights.reversed_axes() * fitted.eigenvalues;
            Ok((sigma, Scaled::new(scores.view(), y, false)))
        };
        sigmas.into_iter().map(candidate).collect()
    }
}

fn mean_error(data: &Scaled, estimates: &[(usize, f64)]) -> f64 {
    let lab = |y: f64| data.y_mean + data.y_std * y;
    let clear_of_zero = data.y.iter().all(|&y| lab(y) / data.y_mean > 0.1);
    let error = |&(row, estimate): &(usize, f64)| {
        let size = if clear_of_zero && data.y_mean != 0.0 { lab(data.y[row]).abs() } else { 1.0 };
        data.y_std * (estimate - data.y[row]).abs() / size
    };
    estimates.iter().map(error).sum::<f64>() / estimates.len() as f64
}
