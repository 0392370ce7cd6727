//! Choosing delays, window and components by differential evolution.

use super::first_lowest;
use super::guesses::likely_delays;
use super::recipe::Scaling;
use super::replay::Replay;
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
        let likely = if delay_genes > 0 { likely_delays(&replay, monitor)? } else { Vec::new() };
        let as_genes = |delays: &Vec<Delay>| {
            delays.iter().flat_map(|&(first, last)| [first as f64, last as f64]).collect()
        };
        let mut guesses: Vec<Vec<f64>> = likely.iter().map(as_genes).collect();
        if open_window {
            let ends = [replay.longest_window().max(SHORTEST_WINDOW), SHORTEST_WINDOW]
                .map(|end| end as f64);
            genes.push(Gene::integer(ends[1], ends[0]).logarithmic());
            let with_windows = |delays: &Vec<f64>| ends.map(|end| [delays, &[end][..]].concat());
            guesses = guesses.iter().flat_map(with_windows).collect();
        }
        guesses.truncate(budget.members / 3);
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
                patience: 50,
                tolerance: 1e-4,
                guesses,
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

    /// How a window is scaled, given a way to find the weights of all labs.
    pub(super) fn scaling(&self, weights: impl FnOnce() -> Result<Vec<f64>>) -> Result<Scaling> {
        match self.memory {
            Memory::Window { rescale: false, .. } => weights().map(Scaling::Fixed),
            _ => Ok(Scaling::Own),
        }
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
