//! The search's fitness: the history replayed through one candidate, lab delay included.
//!
//! Its work is bounded however long or wide the history is. Only the latest labs are replayed,
//! and a candidate that is dear to refit is refitted after every few labs instead of each one.

use ndarray::{Array2, s};

use super::recipe::Recipe;
use super::scatter::Spread;
use super::search::{Memory, Structure, Wishes};
use super::table::Table;
use super::window::Window;
use crate::lags::Lags;
use crate::tape::{Labs, Tape};
use crate::{Monitor, Result, scale};

/// Multiply-adds that one candidate may take: about 10 ms.
const WORK: usize = 120_000_000;
/// How many times more a candidate may take where delays are fixed, and there are few to try.
const FEW_CANDIDATES: usize = 3;
/// The fewest refits in a replay. A model that is fitted once gets just these.
const FEWEST_REFITS: usize = 4;
/// Bounds on the labs scored, in a long history. Wide candidates get the fewest.
const FEWEST_SCORED: usize = 500;
const MOST_SCORED: usize = 3000;
/// The most labs that a replay of very wide candidates holds.
pub const MOST_REPLAYED: usize = FEWEST_SCORED + LONG_WINDOW;
/// A window may hold this many labs, however few are scored.
const LONG_WINDOW: usize = 1200;

pub struct Replay<'a> {
    pub tape: &'a Tape,
    wishes: &'a Wishes,
    pub y: Array2<f64>,
    /// For each lab, its row at lags 0 to `reach`.
    lagged_rows: Vec<usize>,
    pub reach: usize,
    /// The labs in the order that they were reported.
    arrivals: Vec<usize>,
    /// Each lab that is scored, with the number of arrivals before its row.
    scored: Vec<(usize, usize)>,
    /// The labs before those.
    lead_in: usize,
    /// The most labs in a window.
    limit: usize,
    work: usize,
    /// Errors count in each output's stds, and are then put back in units of their mean std.
    pub y_weight: Vec<f64>,
    unit: f64,
}

impl<'a> Replay<'a> {
    /// For candidates with lags up to `reach`, and about `columns` columns.
    pub fn new(
        tape: &'a Tape,
        labs: Labs,
        wishes: &'a Wishes,
        reach: usize,
        columns: usize,
        many_candidates: bool,
    ) -> Self {
        let share = if many_candidates { 1 } else { FEW_CANDIDATES };
        let limit = (WORK * share / (256 * columns)).clamp(FEWEST_SCORED, MOST_SCORED * share);
        let count = labs.row.len();
        let first_scored = count.div_ceil(3).max(count.saturating_sub(limit));
        let limit = limit.max(LONG_WINDOW);
        let first = first_scored.saturating_sub(limit);
        let (row, y, lead_in) =
            (&labs.row[first..], labs.y.slice(s![first.., ..]), first_scored - first);
        let mut schedule = timetable(row, &labs.due[first..], lead_in);
        if schedule.1.is_empty() {
            // No lab was back before the last was drawn, so all that can be judged is the fit.
            schedule = timetable(row, &row.iter().map(|row| row + 1).collect::<Vec<_>>(), lead_in);
        }
        let lags = |&row| (0..=reach).map(move |lag| tape.lagged(row, lag));
        let spreads = y.columns().into_iter().map(|y| scale::mean_and_std(y.into_iter().copied()));
        let spreads: Vec<_> = spreads.collect();
        Self {
            tape,
            wishes,
            y: y.to_owned(),
            lagged_rows: row.iter().flat_map(lags).collect(),
            reach,
            arrivals: schedule.0,
            scored: schedule.1,
            lead_in,
            limit,
            work: WORK * share,
            y_weight: spreads.iter().map(|&(mean, std)| scale::weight(mean, std)).collect(),
            unit: spreads.iter().map(|(_, std)| std).sum::<f64>() / spreads.len() as f64,
        }
    }

    /// A lab's row at each lag.
    pub fn lagged_rows(&self, lab: usize) -> &[usize] {
        &self.lagged_rows[lab * (self.reach + 1)..][..=self.reach]
    }

    pub fn longest_window(&self) -> usize {
        self.lead_in
    }

    /// The RMSE with 1, 2, … components.
    pub fn errors(
        &self,
        candidate: &Structure,
        table: &mut Table,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let lags = Lags::new(&candidate.delays, self.tape.width)?;
        let (inputs, outputs) = (lags.columns(), self.y.ncols());
        table.reset(self.y.nrows(), inputs + outputs);
        for (lab, out) in table.rows_mut().enumerate() {
            let rows = self.lagged_rows(lab);
            lags.read_from(self.tape, |lag| rows[lag], out);
        }
        table.matrix_mut(inputs + outputs).slice_mut(s![.., inputs..]).assign(&self.y);
        let weights = || Ok(Spread::of(&table.all(), inputs + outputs, monitor)?.weights());
        let scaling = self.wishes.scaling(weights)?;
        let recipe = Recipe { inputs, outputs, components: candidate.components, scaling };
        let size = candidate.window.min(self.limit);
        let rarest = self.scored.len().div_ceil(FEWEST_REFITS).max(1);
        let affordable = |&stride: &usize| {
            let refit = Window::work(&recipe, size, stride) + recipe.work_on_directions(size);
            refit * self.scored.len() <= self.work * stride
        };
        let stride = match self.wishes.memory {
            Memory::Whole => rarest,
            Memory::Window { .. } => (1..rarest).find(affordable).unwrap_or(rarest),
        };
        let mut errors = vec![0.0; recipe.possible(size).max(1)];
        let (mut window, mut arrived) = (Window::new(recipe, size, stride), 0);
        for turn in self.scored.chunks(stride) {
            let known = turn[0].1;
            for &lab in &self.arrivals[arrived..known] {
                window.insert(lab as f64, table.row(lab));
            }
            arrived = known;
            let pls = window.model(monitor)?;
            for &(lab, _) in turn {
                pls.add_errors(table.row(lab), &self.y_weight, &mut errors);
            }
        }
        let terms = (self.scored.len() * outputs).max(1) as f64;
        Ok(errors.iter().map(|sum| (sum / terms).sqrt() * self.unit).collect())
    }
}

/// The order in which labs arrive, and for each from `first` on, how many had arrived by its row.
fn timetable(row: &[usize], due: &[usize], first: usize) -> (Vec<usize>, Vec<(usize, usize)>) {
    let mut arrivals: Vec<usize> = (0..row.len()).collect();
    arrivals.sort_by_key(|&lab| due[lab]);
    let known = |lab: usize| (lab, arrivals.partition_point(|&other| due[other] <= row[lab]));
    let scored = (first..row.len()).map(known).filter(|&(_, known)| known > 0).collect();
    (arrivals, scored)
}
