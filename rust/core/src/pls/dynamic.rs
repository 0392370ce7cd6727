//! PLS on lag windows: fitted once, or again whenever a lab arrives.

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::components::Pls;
use super::linear::Linear;
use super::recipe::{Recipe, Scaling};
use super::scatter::Spread;
use super::search::{Budget, Memory, Structure, Wishes};
use super::table::Table;
use super::window::Window;
use crate::lags::{Delay, Lags};
use crate::online::model::{Guess, Lab, Model};
use crate::simd::padded;
use crate::tape::{Labs, Tape};
use crate::{Error, Monitor, Result, ensure};

/// The most lagged readings that a fit will hold at once: 2 GB.
const MOST_VALUES: usize = 250_000_000;

#[derive(Debug, Clone)]
pub struct LaggedFit {
    pub structure: Structure,
    /// The model of the last window.
    pub linear: Linear,
    /// Each input column's 1/std over all labs.
    pub weight: Vec<f64>,
    /// The best RMSE after each generation, and the candidates scored.
    pub trace: Vec<f64>,
    pub evaluations: usize,
}

/// Searches for whatever `wishes` leaves open, then fits.
pub fn fit_lagged(
    tape: &Tape,
    labs: Labs,
    wishes: &Wishes,
    budget: &Budget,
    monitor: &Monitor,
) -> Result<LaggedFit> {
    let count = labs.row.len();
    if count == 0 {
        return Err(Error::TooFewLabs { needed: 1, got: 0 });
    }
    let columns = wishes.most_columns(tape.width);
    ensure!(
        count * columns <= MOST_VALUES,
        "{count} labs with {columns} lagged inputs each need {:.1} GB, and the limit is 2: \
         narrow the delays, or use a shorter history.",
        (count * columns) as f64 * 8e-9
    );
    let (mut structure, trace, evaluations) = wishes.search(tape, labs, budget, monitor)?;
    let lags = Lags::new(&structure.delays, tape.width)?;
    let inputs = lags.columns();
    let mut table = Table::zeros(count, inputs + labs.y.ncols());
    for (out, &row) in table.rows_mut().zip(labs.row) {
        monitor.check()?;
        lags.read(tape, row, out);
    }
    let recipe = wishes.recipe(&mut table, inputs, labs.y, structure.components);
    let weight = Spread::of(&table.all(), recipe.columns()).weights()[..inputs].to_vec();
    structure.components = recipe.possible(structure.window).max(1);
    let mut pls = Pls::new(recipe);
    pls.fit(&table.block(count.saturating_sub(structure.window)..count), monitor)?;
    if let Memory::Whole = wishes.memory {
        structure.components = pls.components();
    }
    Ok(LaggedFit { structure, linear: pls.linear(), weight, trace, evaluations })
}

/// A fixed linear model of lagged tags.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dynamic {
    lags: Lags,
    linear: Linear,
}

impl Dynamic {
    pub fn new(delays: &[Delay], tags: usize, linear: Linear) -> Result<Self> {
        let lags = Lags::new(delays, tags)?;
        linear.check(lags.columns())?;
        Ok(Self { lags, linear })
    }

    pub fn predict(&self, tape: &Tape, rows: Range<usize>) -> Array2<f64> {
        self.linear.fill(rows.len(), |first, out| {
            let mut x = vec![0.0; self.linear.coef.ncols()];
            for (row, out) in (rows.start + first..).zip(out) {
                self.lags.read(tape, row, &mut x);
                self.linear.estimate(&x, out);
            }
        })
    }
}

impl Model for Dynamic {
    fn reach(&self) -> usize {
        self.lags.reach()
    }

    fn learns(&self) -> bool {
        false
    }

    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]) {
        for (out, &mean) in out.iter_mut().zip(self.predict(tape, rows).column(0)) {
            *out = Guess { mean, std: 1.0 };
        }
    }

    fn learn(&mut self, _: &Tape, _: &Lab, _: &Monitor) -> Result<()> {
        Ok(())
    }

    fn forget(&mut self, _: &Tape, _: &Lab) {}
}

/// PLS of the latest labs, on lagged tags.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MovingWindow {
    lags: Lags,
    inputs: usize,
    window: Window,
}

impl MovingWindow {
    /// Without `weight`, each window is scaled by its own spread.
    pub fn new(structure: &Structure, weight: Option<Vec<f64>>) -> Result<Self> {
        let lags = Lags::new(&structure.delays, structure.delays.len())?;
        let (inputs, scaling) = (lags.columns(), weight.map_or(Scaling::Own, Scaling::Fixed));
        let recipe = Recipe { inputs, outputs: 1, components: structure.components, scaling };
        Ok(Self { lags, inputs, window: Window::new(recipe, structure.window, 1) })
    }

    fn blank_row(&self) -> Vec<f64> {
        vec![0.0; padded(self.inputs + 1)]
    }
}

impl Model for MovingWindow {
    fn reach(&self) -> usize {
        self.lags.reach()
    }

    fn learns(&self) -> bool {
        true
    }

    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]) {
        let (mut x, mut mean) = (self.blank_row(), [0.0]);
        let pls = self.window.model(&Monitor::default()).expect("one output, and no one to cancel");
        for (row, out) in rows.zip(out) {
            self.lags.read(tape, row, &mut x);
            pls.estimate(&x, &mut mean);
            *out = Guess { mean: mean[0], std: 1.0 };
        }
    }

    fn learn(&mut self, tape: &Tape, lab: &Lab, monitor: &Monitor) -> Result<()> {
        let mut row = self.blank_row();
        self.lags.read(tape, lab.row, &mut row);
        row[self.inputs] = lab.value;
        self.window.insert(lab.at, &row);
        monitor.check()
    }

    fn forget(&mut self, _: &Tape, lab: &Lab) {
        self.window.withdraw(lab.at);
    }
}
