//! A lab, or a row to estimate, with all that the kernel reads of it.

use serde::{Deserialize, Serialize};

use super::features::Features;
use super::kernel::Place;
use super::warp::Warp;
use crate::online::model::Lab;
use crate::order::quantile;
use crate::parallel;
use crate::tape::{Labs, Tape};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    pub lab: Lab,
    pub features: Vec<f64>,
    /// In lab spacings.
    pub time: f64,
    pub batch: u64,
    grade: u64,
    /// The summed variance of the steps in the target so far, in lab units.
    pub steps: f64,
}

impl Sample {
    /// `spacing` is the usual time between labs. The steps are left at 0.
    pub fn each(labs: &[Lab], features: &Features, spacing: f64, tape: &Tape) -> Vec<Self> {
        parallel::map(labs.len(), labs.len() * features.work(tape), |lab| {
            let (lab, stamp) = (labs[lab], tape.stamp(labs[lab].row));
            let (features, time) = (features.of(tape, lab.row), lab.at / spacing);
            Self { lab, features, time, batch: stamp.batch, grade: stamp.grade, steps: 0.0 }
        })
    }

    /// The variance of the steps among `labs` that came by this one's time, in its batch.
    pub fn steps_among(&self, labs: &[Sample]) -> f64 {
        let counts = |other: &&Sample| other.batch == self.batch && other.time <= self.time;
        let stepped = labs.iter().filter(|other| other.lab.step != 0.0);
        stepped.filter(counts).map(|other| other.lab.step.powi(2)).sum()
    }

    /// `norm` is its z·z.
    pub fn place(&self, warp: &Warp, norm: f64) -> Place {
        // Ids are compared as floats, in vectors.
        let [batch, grade] = [self.batch, self.grade].map(|id| (id & ((1 << 52) - 1)) as f64);
        Place { time: self.time, batch, grade, steps: warp.variance(self.steps), norm }
    }
}

/// A history's labs, as drawn at their rows' times.
pub fn labs_of(tape: &Tape, labs: Labs) -> Vec<Lab> {
    let lab = |(&row, &value)| Lab::sampled(tape, row, tape.stamp(row).time, value);
    labs.row.iter().zip(labs.y.column(0)).map(lab).collect()
}

/// The median time between labs, in clock units.
pub fn spacing(tape: &Tape, labs: &[Lab]) -> f64 {
    let mut gaps: Vec<f64> = labs.windows(2).map(|pair| pair[1].at - pair[0].at).collect();
    quantile(&mut gaps, 0.5).unwrap_or(0.0).max(tape.period)
}
