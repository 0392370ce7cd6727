//! PLS on lag windows: fitted once, or again whenever a lab arrives.

use std::ops::Range;

use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use super::components::Pls;
use super::linear::Linear;
use super::recipe::{Recipe, Scaling};
use super::replay::MOST_REPLAYED;
use super::scatter::Spread;
use super::search::{Budget, Memory, Structure, Wishes};
use super::table::{Source, lanes};
use super::window::Window;
use crate::lags::{Delay, Lags};
use crate::online::model::{Guess, Lab, Model};
use crate::simd::*;
use crate::tape::{Labs, Tape};
use crate::{Error, Monitor, Result, ensure};

/// The most numbers that a fit will hold at once: 2 GB.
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
    // A fit holds either its rows or their scatter matrix, and a search holds some of the rows.
    let values = columns * count.min(columns.max(MOST_REPLAYED));
    ensure!(
        values <= MOST_VALUES,
        "{count} labs with {columns} lagged inputs each need {:.1} GB, and the limit is 2: \
         narrow the delays.",
        values as f64 * 8e-9
    );
    let (mut structure, trace, evaluations) = wishes.search(tape, labs, budget, monitor)?;
    let lags = Lags::new(&structure.delays, tape.width)?;
    let inputs = lags.columns();
    let (outputs, components) = (labs.y.ncols(), structure.components);
    let latest = |labs_used: usize| {
        let first = count.saturating_sub(labs_used);
        let (row, y) = (&labs.row[first..], labs.y.slice(s![first.., ..]).to_owned());
        LaggedLabs { tape, lags: &lags, inputs, row, y }
    };
    let weight = Spread::of(&latest(count), inputs + outputs, monitor)?.weights();
    let recipe =
        Recipe { inputs, outputs, components, scaling: wishes.scaling(|| Ok(weight.clone()))? };
    structure.components = recipe.possible(structure.window).max(1);
    let mut pls = Pls::new(recipe);
    pls.fit(&latest(structure.window), monitor)?;
    if let Memory::Whole = wishes.memory {
        structure.components = pls.components();
    }
    Ok(LaggedFit {
        structure,
        linear: pls.linear(),
        weight: weight[..inputs].to_vec(),
        trace,
        evaluations,
    })
}

/// Labs beside their lagged readings, which are read from the tape as they are needed.
struct LaggedLabs<'a> {
    tape: &'a Tape,
    lags: &'a Lags,
    inputs: usize,
    row: &'a [usize],
    y: Array2<f64>,
}

impl Source for LaggedLabs<'_> {
    fn count(&self) -> usize {
        self.row.len()
    }

    #[inline(always)]
    fn offset<S: Simd>(&self, simd: S, lab: usize, origin: &[f64], out: &mut [f64]) {
        self.lags.read(self.tape, self.row[lab], out);
        out[self.inputs..].iter_mut().zip(self.y.row(lab)).for_each(|(out, y)| *out = *y);
        for at in lanes(out.len()) {
            store(load(simd, out, at) - load(simd, origin, at), out, at);
        }
    }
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
    fn is_whole(&mut self, _: &Tape) -> bool {
        self.inputs == self.lags.columns() && self.window.shape() == (self.inputs, 1)
    }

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
