//! What the two GPs train on.

use ndarray::Array2;

use super::curve::Curve;
use super::{Structure, read_columns};
use crate::gp::folds::{Examples, FOLDS};
use crate::tape::{Labs, Tape};

/// A history's labs, with those of one row averaged.
pub struct History<'a> {
    pub tape: &'a Tape,
    pub labs: Vec<Sample>,
    /// The first row of each stretch, and its fold.
    stretches: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub row: usize,
    /// The first row that may use it.
    pub due: usize,
    pub value: f64,
}

/// A row between a segment's labs, with the curve through them there and at each lag.
pub struct Step {
    row: usize,
    curve: Vec<f64>,
}

impl<'a> History<'a> {
    pub fn new(tape: &'a Tape, labs: Labs) -> Self {
        let sample =
            |lab| Sample { row: labs.row[lab], due: labs.due[lab], value: labs.y[[lab, 0]] };
        let mut all: Vec<Sample> = (0..labs.row.len()).map(sample).collect();
        all.sort_by_key(|lab| lab.row);
        let merged = |same: &[Sample]| Sample {
            value: same.iter().map(|lab| lab.value).sum::<f64>() / same.len() as f64,
            ..same[same.len() - 1]
        };
        let labs: Vec<Sample> = all.chunk_by(|a, b| a.row == b.row).map(merged).collect();
        let batches: Vec<_> =
            labs.chunk_by(|a, b| tape.stamp(a.row).batch == tape.stamp(b.row).batch).collect();
        // Whole batches are held out in turn. With none to spare, stretches of time are.
        let stretches = match batches.len() {
            0 | 1 => {
                (0..FOLDS.min(labs.len())).map(|fold| labs[fold * labs.len() / FOLDS].row).collect()
            }
            _ => batches.iter().map(|labs| tape.stamp(labs[0].row).segment).collect::<Vec<_>>(),
        };
        Self { tape, labs, stretches: stretches.into_iter().zip((0..FOLDS).cycle()).collect() }
    }

    pub fn fold(&self, row: usize) -> usize {
        self.stretches[self.stretches.partition_point(|&(first, _)| first <= row).max(1) - 1].1
    }

    pub fn read(&self, row: usize, columns: &[usize]) -> Vec<f64> {
        read_columns(self.tape, row, self.tape.stamp(row).age, columns)
    }

    /// The labs of each segment.
    fn segments(&self) -> impl Iterator<Item = &[Sample]> {
        self.labs.chunk_by(|a, b| self.tape.stamp(a.row).segment == self.tape.stamp(b.row).segment)
    }

    /// Periods from each lab to the next of its segment.
    pub fn spacings(&self) -> Vec<f64> {
        let clock = |lab: &Sample| self.tape.stamp(lab.row).clock / self.tape.period;
        let pairs = self.segments().flat_map(|labs| labs.windows(2));
        pairs.map(|pair| clock(&pair[1]) - clock(&pair[0])).collect()
    }

    pub fn static_examples(&self, columns: &[usize]) -> Examples {
        self.examples(self.labs.iter().map(|lab| (lab.row, self.read(lab.row, columns), lab.value)))
    }

    /// Rows whose `order` lags all lie between their segment's first and last lab.
    ///
    /// Only a few are taken between two labs: more would repeat the same two results, and pass
    /// for independent evidence.
    pub fn steps(&self, order: usize) -> Vec<Step> {
        const PER_LAB: usize = 2;
        // Moves the rows about from lab to lab, so that they do not keep time with a recipe.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let (clock, period) = (|row| self.tape.stamp(row).clock, self.tape.period);
        let (mut steps, mut phase) = (Vec::new(), 0.0);
        for labs in self.segments().filter(|labs| labs.len() > 1) {
            let (times, values) = labs.iter().map(|lab| (clock(lab.row), lab.value)).unzip();
            let curve = Curve::new(times, values);
            let earliest = clock(labs[0].row) + (order as f64 - 0.5) * period;
            for pair in labs.windows(2) {
                let first = (pair[0].row + 1).max(self.tape.first_since(earliest));
                let rows = (pair[1].row + 1).saturating_sub(first);
                let count = rows.min(PER_LAB);
                phase = (phase + GOLDEN) % 1.0;
                for index in 0..count {
                    let row = first + ((index as f64 + phase) * rows as f64) as usize / count;
                    let lagged = (0..=order).map(|lag| curve.at(clock(row) - lag as f64 * period));
                    steps.push(Step { row, curve: lagged.collect() });
                }
            }
        }
        steps
    }

    pub fn dynamic_examples(
        &self,
        steps: &[Step],
        structure: Structure,
        order: usize,
        columns: &[usize],
    ) -> Examples {
        self.examples(steps.iter().map(|Step { row, curve }| {
            let inputs = structure.inputs(&curve[1..=order], &self.read(*row, columns));
            (*row, inputs, curve[0] - structure.carried() * curve[1])
        }))
    }

    fn examples(&self, rows: impl Iterator<Item = (usize, Vec<f64>, f64)>) -> Examples {
        let (mut x, mut y, mut fold) = (Vec::new(), Vec::new(), Vec::new());
        for (row, inputs, target) in rows {
            x.extend(inputs);
            y.push(target);
            fold.push(self.fold(row));
        }
        let x = Array2::from_shape_vec((y.len(), x.len() / y.len()), x).expect("equal rows");
        Examples { x, y, fold }
    }
}
