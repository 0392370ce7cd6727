//! The fitted model in the event loop.
//!
//! The belief at a row depends only on the rows and on the labs held, never on the order in which
//! those came. A late lab drops the beliefs saved since its row, and the filter runs forward again.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::filter::{Belief, MAX_ORDER, Noise};
use super::{Structure, periods_between, read_columns};
use crate::gp::Gp;
use crate::online::model::{Guess, Lab, Model};
use crate::tape::Tape;
use crate::{Monitor, Result, ensure};

/// Periods after which a belief is saved, if no lab has caused that sooner.
const SAVE_EVERY: usize = 16;

/// The belief at a row, before the row's own labs.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Point {
    row: usize,
    clock: f64,
    /// The clock at the start of the segment.
    origin: f64,
    belief: Belief,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DynamicGpr {
    structure: Structure,
    columns: Vec<usize>,
    order: usize,
    noise: Noise,
    static_gp: Gp<'static>,
    dynamic_gp: Option<Gp<'static>>,
    /// In the order sampled.
    labs: VecDeque<Lab>,
    saved: VecDeque<Point>,
    /// The furthest point reached, which need not be saved.
    head: Option<Point>,
}

impl DynamicGpr {
    pub fn new(
        structure: Structure,
        columns: Vec<usize>,
        noise: Noise,
        static_gp: Gp<'static>,
        dynamic_gp: Option<Gp<'static>>,
    ) -> Result<Self> {
        let width = |gp: &Gp| gp.scales.inputs.weight.len();
        let order = dynamic_gp.as_ref().map_or(0, |gp| width(gp).wrapping_sub(columns.len()));
        let fits = width(&static_gp) == columns.len() && order <= MAX_ORDER;
        ensure!(fits, "The model's two GPs do not read the same tags: fit it again.");
        let (labs, saved, head) = <_>::default();
        Ok(Self { structure, columns, order, noise, static_gp, dynamic_gp, labs, saved, head })
    }

    /// The estimates of every row, with the labs held.
    pub fn run(&mut self, tape: &Tape, monitor: &Monitor) -> Result<Vec<Guess>> {
        tape.rows().map(|row| monitor.check().map(|()| self.review(tape, row))).collect()
    }

    /// The belief at `row`, before its own labs.
    fn point_at(&mut self, tape: &Tape, row: usize) -> Point {
        let first = tape.stamp(row).segment.max(tape.rows().start);
        let saved = self.saved.range(..self.saved.partition_point(|point| point.row <= row)).last();
        let known =
            self.head.iter().chain(saved).filter(|point| (first..=row).contains(&point.row));
        let mut point = match known.max_by_key(|point| point.row) {
            Some(point) => point.clone(),
            None => self.start(tape, first),
        };
        self.save(tape, &point);
        while point.row < row {
            self.take_labs(&mut point);
            self.advance(tape, &mut point);
            self.save(tape, &point);
        }
        if self.head.as_ref().is_none_or(|head| head.row < row) {
            self.head = Some(point.clone());
        }
        point
    }

    fn start(&self, tape: &Tape, row: usize) -> Point {
        let clock = tape.stamp(row).clock;
        let level = self.static_gp.tangent(self.tags(tape, row, clock), &mut []);
        Point { row, clock, origin: clock, belief: Belief::start(self.order, level, &self.noise) }
    }

    fn advance(&self, tape: &Tape, point: &mut Point) {
        let periods = periods_between(tape, point.origin, point.row, point.row + 1);
        point.row += 1;
        point.clock = tape.stamp(point.row).clock;
        if periods > 0 {
            let (tags, lags) = (self.tags(tape, point.row, point.origin), point.belief.lags());
            let tangent =
                self.structure.tangent(self.dynamic_gp.as_ref(), lags, &tags, &self.noise);
            let level = self.static_gp.tangent(tags, &mut []);
            point.belief.advance(periods, &tangent, level, &self.noise);
        }
    }

    /// Rows that name no batch are as old as their segment.
    fn tags(&self, tape: &Tape, row: usize, origin: f64) -> Vec<f64> {
        let stamp = tape.stamp(row);
        let age = if stamp.batch == 0 { (stamp.clock - origin) / tape.period } else { stamp.age };
        read_columns(tape, row, age, &self.columns)
    }

    fn labs_at(&self, row: usize) -> impl Iterator<Item = &Lab> {
        let first = self.labs.partition_point(|lab| lab.row < row);
        self.labs.range(first..).take_while(move |lab| lab.row == row)
    }

    fn take_labs(&self, point: &mut Point) {
        for lab in self.labs_at(point.row) {
            point.belief.learn(lab.value, lab.step, &self.noise);
        }
    }

    fn save(&mut self, tape: &Tape, point: &Point) {
        let index = self.saved.partition_point(|saved| saved.row <= point.row);
        let due = index.checked_sub(1).map(|before| &self.saved[before]).is_none_or(|before| {
            let stale = point.clock - before.clock >= SAVE_EVERY as f64 * tape.period;
            let notable = point.origin != before.origin || self.labs_at(point.row).next().is_some();
            before.row < point.row && (stale || notable)
        });
        if due {
            self.saved.insert(index, point.clone());
        }
    }

    /// Mends the beliefs after a change of the labs at `row`. It cannot wait until they are asked
    /// for, since the tape may have dropped their rows by then.
    fn rerun(&mut self, tape: &Tape, row: usize) {
        let segment = tape.stamp(row).segment;
        let wrong = |point: &Point| point.row > row && tape.stamp(point.row).segment == segment;
        let first = self.saved.partition_point(|point| point.row <= row);
        let count = self.saved.range(first..).take_while(|point| wrong(point)).count();
        let dropped =
            self.saved.drain(first..first + count).chain(self.head.take_if(|head| wrong(head)));
        if let Some(furthest) = dropped.map(|point| point.row).max() {
            self.point_at(tape, furthest);
        }
    }

    fn drop_old(&mut self, tape: &Tape) {
        let first = tape.rows().start;
        self.labs.drain(..self.labs.partition_point(|lab| lab.row < first));
        self.saved.drain(..self.saved.partition_point(|point| point.row < first));
    }
}

impl Model for DynamicGpr {
    fn is_whole(&mut self, tape: &Tape) -> bool {
        let mut gps = self.dynamic_gp.iter().chain([&self.static_gp]);
        let mut points = self.saved.iter().chain(&self.head);
        self.order <= MAX_ORDER
            && gps.all(Gp::is_whole)
            && points.all(|point| point.row < tape.rows().end)
    }

    fn reach(&self) -> usize {
        SAVE_EVERY
    }

    fn learns(&self) -> bool {
        true
    }

    fn estimate(&mut self, tape: &Tape, rows: Range<usize>, out: &mut [Guess]) {
        self.drop_old(tape);
        for (row, out) in rows.zip(out) {
            let mut point = self.point_at(tape, row);
            self.take_labs(&mut point);
            *out = point.belief.guess(&self.noise);
        }
    }

    fn learn(&mut self, tape: &Tape, lab: &Lab, _: &Monitor) -> Result<()> {
        self.labs.insert(self.labs.partition_point(|held| held.at < lab.at), *lab);
        self.rerun(tape, lab.row);
        Ok(())
    }

    fn forget(&mut self, tape: &Tape, lab: &Lab) {
        self.labs.retain(|held| held.at != lab.at);
        self.rerun(tape, lab.row);
    }

    fn prime(&mut self, tape: &Tape, labs: &[Lab], monitor: &Monitor) -> Result<()> {
        self.labs.extend(labs);
        self.run(tape, monitor).map(drop)
    }
}
