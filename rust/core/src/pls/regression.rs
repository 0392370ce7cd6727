//! Plain PLS regression, with the number of components given or cross-validated.

use super::components::Pls;
use super::diagnostics::Summary;
use super::recipe::{Recipe, Scaling};
use super::scatter::Spread;
use super::table::{Joined, Source, Table};
use super::{first_lowest, folds};
use crate::{Monitor, Result, vectorised};

/// The most components that cross-validation tries.
const MOST_COMPONENTS: usize = 20;

#[derive(Debug, Clone, Copy)]
pub enum Algorithm {
    Nipals,
    /// The kernel form that is faster for the shape.
    Kernel,
}

#[derive(Debug, Clone, Copy)]
pub struct Regression {
    /// `None` cross-validates.
    pub components: Option<usize>,
    pub scale: bool,
    pub algorithm: Algorithm,
}

impl Regression {
    /// About how long the fit takes, in multiply-adds.
    pub fn work(&self, data: &Joined) -> usize {
        let (recipe, rows) = (self.recipe(data), data.count());
        let fits = if self.components.is_some() { 1 } else { 1 + folds(rows).count() };
        fits * match self.algorithm {
            Algorithm::Nipals => recipe.work_by_rows(rows) * (1 + data.outputs),
            Algorithm::Kernel => recipe.work(rows),
        }
    }

    pub fn fit(&self, data: &Joined, monitor: &Monitor) -> Result<Summary> {
        let mut pls = Pls::new(self.recipe(data));
        if self.components.is_none() {
            pls.recipe.components =
                1 + first_lowest(&self.held_out_errors(&mut pls, data, monitor)?);
        }
        self.fit_into(&mut pls, data, monitor)?;
        Ok(pls.summary())
    }

    fn recipe(&self, data: &Joined) -> Recipe {
        Recipe {
            inputs: data.inputs,
            outputs: data.outputs,
            components: self.components.unwrap_or(MOST_COMPONENTS),
            scaling: if self.scale { Scaling::Own } else { Scaling::Common },
        }
    }

    fn fit_into(&self, pls: &mut Pls, data: &Joined, monitor: &Monitor) -> Result<()> {
        match self.algorithm {
            Algorithm::Nipals => pls.fit_by_nipals(data, monitor),
            Algorithm::Kernel => pls.fit(data, monitor),
        }
    }

    /// The squared error on held-out blocks, with 1, 2, … components.
    fn held_out_errors(&self, pls: &mut Pls, data: &Joined, monitor: &Monitor) -> Result<Vec<f64>> {
        let columns = pls.recipe.columns();
        pls.begin(&Spread::of(data, columns, monitor)?);
        let y_weight = pls.weight[data.inputs..columns].to_vec();
        let (mut errors, mut room) = (vec![0.0; MOST_COMPONENTS], Table::zeros(1, columns));
        let origin = room.row(0).to_vec();
        for fold in folds(data.count()) {
            self.fit_into(pls, &data.without(fold.clone()), monitor)?;
            for row in fold {
                vectorised!(simd => data.offset(simd, row, &origin, room.row_mut(0)));
                pls.add_errors(room.row(0), &y_weight, &mut errors);
            }
        }
        Ok(errors)
    }
}
