//! Finds suspect readings, and fills them in from the other tags.

use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView1, ArrayViewMut1, Axis};
use serde::{Deserialize, Serialize};

pub use super::gauge::Fault;
use super::gauge::Gauge;
use crate::tape::{Rows, Tape};
use crate::{Result, linalg, parallel};

/// Added to the correlations' diagonal, so that near copies do not amplify each other's noise.
const RIDGE: f64 = 0.05;
/// Correlations come from at most this many rows, evenly spread.
const CORRELATED_ROWS: usize = 20_000;

/// Readings that a model can use, and the [`Fault`] of each.
#[derive(Debug, Clone)]
pub struct Screened {
    pub filled: Array2<f64>,
    pub faults: Array2<u8>,
}

/// What changes from row to row. It is apart from the rest so that it is cheap to roll back.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Watch {
    gauges: Vec<Gauge>,
    /// The last filled row, standardised.
    previous: Vec<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TagHealth {
    pub watch: Watch,
    precision: Array2<f64>,
}

impl TagHealth {
    /// Learns the tags' habits from a history that would follow the empty `tape`.
    pub fn fit(tape: &Tape, history: Rows) -> Result<Self> {
        let (steps, (rows, width)) = (tape.steps(history), history.x.dim());
        let stride = rows.div_ceil(CORRELATED_ROWS).max(1);
        let columns = parallel::map(width, 100 * history.x.len(), |tag| {
            let readings = history.x.column(tag).to_vec();
            let gauge = Gauge::fit(&readings, &steps);
            let mut judge = gauge.clone();
            let standard = |(&x, &step)| match judge.judge(x, step).is_filled() {
                true => 0.0,
                false => standardise(&gauge, x),
            };
            let z: Vec<f64> = readings.iter().zip(&steps).map(standard).collect();
            (gauge, z.into_iter().step_by(stride).collect::<Vec<_>>())
        });
        let (gauges, z): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let z = Array2::from_shape_vec((width, rows.div_ceil(stride)), z.concat()).expect("even");
        let mut precision = linalg::square(width);
        linalg::gram(precision.view_mut(), z.view());
        precision /= z.ncols() as f64;
        precision.diag_mut().map_inplace(|variance| *variance += RIDGE);
        linalg::cholesky(precision.view_mut())?;
        linalg::inverse_from_factor(precision.view_mut(), linalg::square(width).view_mut());
        linalg::mirror_lower(precision.view_mut());
        Ok(Self { watch: Watch { gauges, previous: vec![0.0; width] }, precision })
    }

    /// How many tags moved in the history.
    pub fn usable(&self) -> usize {
        self.watch.gauges.iter().filter(|gauge| gauge.std > 0.0).count()
    }

    /// Screens rows that would follow `tape`. Keep the watch once they are on it.
    pub fn screen(&self, tape: &Tape, rows: Rows) -> (Screened, Watch) {
        let mut filler = Filler { watch: self.watch.clone(), health: self, gains: None };
        let mut filled = rows.x.as_standard_layout().into_owned();
        let mut faults = Array2::zeros(filled.dim());
        let pairs = filled.rows_mut().into_iter().zip(faults.rows_mut());
        for ((row, faults), step) in pairs.zip(tape.steps(rows)) {
            filler.screen_row(row, faults, step);
        }
        (Screened { filled, faults }, filler.watch)
    }

    /// −P_mm⁻¹ P_m·: how each missing tag moves with each other tag.
    fn gains(&self, missing: &[usize]) -> Array2<f64> {
        let (count, rows) = (missing.len(), self.precision.select(Axis(0), missing));
        let among = DMatrix::from_fn(count, count, |i, j| rows[[i, missing[j]]]);
        let across = DMatrix::from_fn(count, rows.ncols(), |i, j| -rows[[i, j]]);
        let solved = among.cholesky().map_or(&across * 0.0, |factor| factor.solve(&across));
        Array2::from_shape_fn(rows.dim(), |at| solved[at])
    }
}

struct Filler<'a> {
    health: &'a TagHealth,
    watch: Watch,
    /// The last set of missing tags and its gains: an outage repeats them for many rows.
    gains: Option<(Vec<usize>, Array2<f64>)>,
}

impl Filler<'_> {
    fn screen_row(
        &mut self,
        mut row: ArrayViewMut1<f64>,
        mut faults: ArrayViewMut1<u8>,
        step: Option<f64>,
    ) {
        let Watch { gauges, previous } = &mut self.watch;
        if step.is_none() {
            previous.fill(0.0);
        }
        let (mut missing, mut moves) = (Vec::new(), vec![0.0; row.len()]);
        for (tag, gauge) in gauges.iter_mut().enumerate() {
            if gauge.std == 0.0 {
                row[tag] = gauge.mean;
                continue;
            }
            let fault = gauge.judge(row[tag], step);
            faults[tag] = fault as u8;
            if fault.is_filled() {
                missing.push(tag);
            } else {
                let z = standardise(gauge, row[tag]);
                (moves[tag], previous[tag]) = (z - previous[tag], z);
            }
        }
        if missing.is_empty() {
            return;
        }
        self.gains.take_if(|(cached, _)| *cached != missing);
        let (_, gains) =
            self.gains.get_or_insert_with(|| (missing.clone(), self.health.gains(&missing)));
        for (&tag, gains) in missing.iter().zip(gains.rows()) {
            let gauge = &mut gauges[tag];
            let z = previous[tag] + gains.dot(&ArrayView1::from(&moves));
            let implied = gauge.confine(gauge.mean + z * gauge.std);
            let doubted = [Fault::Jump as u8, Fault::Zero as u8].contains(&faults[tag]);
            if doubted && gauge.overrule(row[tag], implied) {
                faults[tag] = Fault::None as u8;
            } else {
                row[tag] = implied;
            }
            previous[tag] = standardise(gauge, row[tag]);
        }
    }
}

fn standardise(gauge: &Gauge, x: f64) -> f64 {
    if gauge.std > 0.0 { (x - gauge.mean) / gauge.std } else { 0.0 }
}
