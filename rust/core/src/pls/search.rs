//! Choosing delays, window and components by differential evolution.

use ndarray::{ArrayView2, s};

use super::first_lowest;
use super::recipe::{Recipe, Scaling};
use super::replay::Replay;
use super::scatter::Spread;
use super::table::Table;
use crate::lags::{Delay, Lags};
use crate::optimize::{Gene, Search, in_parallel};
use crate::tape::{Labs, Tape};
use crate::{Monitor, Result};

const SHORTEST_WINDOW: usize = 3;
/// The most components that are read off a replay.
const MOST_COMPONENTS: usize = 12;
/// The most columns that a candidate has beyond one per tag.
const EXTRA_COLUMNS: usize = 512;

/// Which labs a model is fitted to.
#[derive(Debug, Clone, Copy)]
pub enum Memory {
    /// All of the history's.
    Whole,
    /// The latest `size`. With `rescale`, they also set the scale.
    Window { size: Option<usize>, rescale: bool },
}

/// What the user has fixed. `None` is searched for.
#[derive(Debug, Clone)]
pub struct Wishes {
    pub delays: Option<Vec<Delay>>,
    pub max_delay: usize,
    pub components: Option<usize>,
    pub memory: Memory,
}

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub members: usize,
    pub generations: usize,
    pub seed: u64,
}

#[derive(Debug, Clone)]
pub struct Structure {
    pub delays: Vec<Delay>,
    pub components: usize,
    /// In labs.
    pub window: usize,
}

impl Wishes {
    /// The best structure, the best RMSE after each generation, and the candidates scored.
    pub(super) fn search(
        &self,
        tape: &Tape,
        labs: Labs,
        budget: &Budget,
        monitor: &Monitor,
    ) -> Result<(Structure, Vec<f64>, usize)> {
        let (tags, count) = (tape.width, labs.row.len());
        let longest = match &self.delays {
            Some(delays) => Lags::new(delays, tags)?.reach(),
            None => self.max_delay.min(tape.rows().len() / 4),
        };
        let delay_genes = if self.delays.is_none() && longest > 0 { 2 * tags } else { 0 };
        let mut genes = vec![Gene::integer(0.0, longest as f64); delay_genes];
        let open_window = matches!(self.memory, Memory::Window { size: None, .. });
        if let (0, false, Some(_)) = (delay_genes, open_window, self.components) {
            return Ok((self.decode(&[], tags, count), Vec::new(), 0));
        }
        let columns = match self.delays {
            Some(_) => self.most_columns(tags),
            None => self.most_columns(tags).min(tags * (1 + longest / 3)),
        };
        let replay = Replay::new(tape, labs, self, longest, columns, delay_genes > 0);
        if open_window {
            let longest = replay.longest_window().max(SHORTEST_WINDOW);
            genes.push(Gene::integer(SHORTEST_WINDOW as f64, longest as f64).logarithmic());
        }
        let blank = || Table::zeros(0, 1);
        let errors = |table: &mut Table, genes: &[f64]| {
            replay.errors(&self.decode(genes, tags, count), table, monitor)
        };
        let fitness = |table: &mut Table, genes: &[f64]| {
            errors(table, genes).map(|errors| self.pick(&errors).1)
        };
        let (best, trace, evaluations) = if genes.is_empty() {
            (Vec::new(), Vec::new(), 1)
        } else {
            let search = Search {
                genes,
                members: budget.members,
                generations: budget.generations,
                patience: 25,
                tolerance: 1e-4,
                guesses: Vec::new(),
                seed: budget.seed,
                stage: "Searching delays and window",
            };
            let found =
                search.differential_evolution(in_parallel(monitor, blank, fitness), monitor)?;
            (found.x, found.trace, found.evaluations)
        };
        let (components, rmse) = self.pick(&errors(&mut blank(), &best)?);
        let trace = if trace.is_empty() { vec![rmse] } else { trace };
        Ok((Structure { components, ..self.decode(&best, tags, count) }, trace, evaluations))
    }

    /// The number of components to use and its RMSE, given that with 1, 2, … of them.
    fn pick(&self, errors: &[f64]) -> (usize, f64) {
        match self.components {
            Some(components) => (components, errors[errors.len() - 1]),
            None => (1 + first_lowest(errors), errors[first_lowest(errors)]),
        }
    }

    /// Genes are two lags per tag, then the window; each only if it is searched for.
    fn decode(&self, genes: &[f64], tags: usize, labs: usize) -> Structure {
        let delays = self.delays.clone().unwrap_or_else(|| match genes.as_chunks::<2>().0 {
            [] => vec![(0, 0); tags],
            pairs => narrowed(pairs.iter().map(|&[a, b]| (a.min(b) as usize, a.max(b) as usize))),
        });
        let window = match self.memory {
            Memory::Whole => labs,
            Memory::Window { size, .. } => size.unwrap_or_else(|| genes[genes.len() - 1] as usize),
        };
        Structure { delays, components: self.components.unwrap_or(MOST_COMPONENTS), window }
    }

    pub(super) fn most_columns(&self, tags: usize) -> usize {
        match &self.delays {
            Some(delays) => delays.iter().map(|(first, last)| 1 + last.abs_diff(*first)).sum(),
            None => tags + EXTRA_COLUMNS.min(tags * self.max_delay),
        }
    }

    /// Puts `y` beside the `inputs` lagged columns of `table`, and says how to fit its rows.
    pub(super) fn recipe(
        &self,
        table: &mut Table,
        inputs: usize,
        y: ArrayView2<f64>,
        components: usize,
    ) -> Recipe {
        let columns = inputs + y.ncols();
        table.matrix_mut(columns).slice_mut(s![.., inputs..]).assign(&y);
        let scaling = match self.memory {
            Memory::Window { rescale: false, .. } => {
                Scaling::Fixed(Spread::of(&table.all(), columns).weights())
            }
            _ => Scaling::Own,
        };
        Recipe { inputs, outputs: y.ncols(), components, scaling }
    }
}

/// Shrinks every lag window about its middle, if together they have too many columns.
fn narrowed(delays: impl Iterator<Item = Delay> + Clone) -> Vec<Delay> {
    let extra = delays.clone().map(|(first, last)| last - first).sum::<usize>().max(EXTRA_COLUMNS);
    let narrow = |(first, last): Delay| {
        let length = (last - first) * EXTRA_COLUMNS / extra;
        let first = (first + last - length) / 2;
        (first, first + length)
    };
    delays.map(narrow).collect()
}
