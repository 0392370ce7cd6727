//! PLS on the latest labs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::components::Pls;
use super::library::Library;
use super::moments::Moments;
use super::recipe::Recipe;
use crate::{Monitor, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Window {
    recipe: Recipe,
    library: Library,
    /// Labs expected between two fits.
    stride: usize,
    /// The sums over some of the library's labs. They go whenever labs change places there,
    /// which happens once per window length, so rounding errors cannot build up.
    sums: Option<(Range<usize>, Moments)>,
    #[serde(skip)]
    pls: Option<Pls>,
    #[serde(skip)]
    fitted: bool,
}

impl Window {
    pub fn new(recipe: Recipe, size: usize, stride: usize) -> Self {
        let library = Library::new(size, recipe.columns());
        Self { recipe, library, stride, sums: None, pls: None, fitted: false }
    }

    /// About how long a refit of `size` labs takes after `stride` new ones, in multiply-adds.
    pub fn work(recipe: &Recipe, size: usize, stride: usize) -> usize {
        recipe.work(size).min(recipe.work_by_moments(size, 4 * stride))
    }

    /// The numbers of inputs and outputs.
    pub fn shape(&self) -> (usize, usize) {
        (self.recipe.inputs, self.recipe.outputs)
    }

    pub fn insert(&mut self, at: f64, lab: &[f64]) {
        if !self.library.insert(at, lab) {
            self.sums = None;
        }
        self.fitted = false;
    }

    pub fn withdraw(&mut self, at: f64) {
        self.library.withdraw(at);
        (self.sums, self.fitted) = (None, false);
    }

    /// The model of the labs now in the window. It gives 0 until there is one.
    pub fn model(&mut self, monitor: &Monitor) -> Result<&mut Pls> {
        let Self { recipe, library, .. } = self;
        let pls = self.pls.get_or_insert_with(|| Pls::new(recipe.clone()));
        let now = library.current();
        if self.fitted || now.is_empty() {
            return Ok(pls);
        }
        if Self::work(recipe, now.len(), self.stride) < recipe.work(now.len()) {
            let slid = self.sums.take().and_then(|(held, sums)| slide(sums, library, held));
            let mut sums = match slid {
                Some(sums) => sums,
                None => Moments::of(&library.latest(), recipe.columns(), monitor)?,
            };
            pls.extract(&mut sums, monitor)?;
            self.sums = Some((now, sums));
        } else {
            pls.fit(&library.latest(), monitor)?;
        }
        self.fitted = true;
        Ok(pls)
    }
}

/// Moves `sums` on from the labs `held` to the current ones, unless new sums would be better.
fn slide(mut sums: Moments, library: &Library, held: Range<usize>) -> Option<Moments> {
    let now = library.current();
    if now.end - held.end > now.len() / 8 + 1 {
        return None;
    }
    (held.end..now.end).for_each(|lab| sums.update(library.labs.row(lab), 1.0));
    (held.start..now.start).for_each(|lab| sums.update(library.labs.row(lab), -1.0));
    (!sums.is_worn()).then_some(sums)
}
