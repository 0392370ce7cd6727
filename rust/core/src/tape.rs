//! Tag rows in time, and what "k periods ago" means among them.

use std::ops::Range;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::{Result, ensure};

/// Rows as the user gave them. Batch and grade are ids, with 0 for none.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    pub x: ArrayView2<'a, f64>,
    pub time: &'a [f64],
    pub batch: &'a [u64],
    pub grade: &'a [u64],
}

impl Rows<'_> {
    /// The same rows with other readings.
    pub fn with_readings<'a>(&'a self, x: ArrayView2<'a, f64>) -> Rows<'a> {
        Rows { x, time: self.time, batch: self.batch, grade: self.grade }
    }
}

/// Where a row stands.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Stamp {
    /// The user's time, which may restart with a batch.
    pub time: f64,
    /// The time, moved on past each restart so that it always increases.
    pub clock: f64,
    /// Periods since the batch began; 0 outside batches.
    pub age: f64,
    /// The first row of the segment. A new batch or a gap starts one.
    pub segment: usize,
    pub batch: u64,
    pub grade: u64,
}

/// Rows are numbered from the first ever added, and keep their numbers when old ones are dropped.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tape {
    pub width: usize,
    pub period: f64,
    /// A step of more than this many periods starts a segment.
    pub max_gap: f64,
    first: usize,
    readings: Vec<f64>,
    stamps: Vec<Stamp>,
}

impl Tape {
    pub fn new(width: usize, period: f64, max_gap: f64) -> Self {
        Self { width, period, max_gap, first: 0, readings: Vec::new(), stamps: Vec::new() }
    }

    /// The rows still held.
    pub fn rows(&self) -> Range<usize> {
        self.first..self.first + self.stamps.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.readings[(row - self.first) * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn stamp(&self, row: usize) -> &Stamp {
        &self.stamps[row - self.first]
    }

    pub fn last(&self) -> Option<&Stamp> {
        self.stamps.last()
    }

    /// The readings of a range of rows.
    pub fn block(&self, rows: Range<usize>) -> ArrayView2<'_, f64> {
        let values = &self.readings[(rows.start - self.first) * self.width..];
        ArrayView2::from_shape((rows.len(), self.width), &values[..rows.len() * self.width])
            .expect("whole rows")
    }

    /// Fails unless `rows` can follow those held.
    pub fn admit(&self, rows: Rows) -> Result<()> {
        let (count, width) = rows.x.dim();
        ensure!(width == self.width, "Expected {} tags, but got {width}.", self.width);
        let lengths = [rows.time.len(), rows.batch.len(), rows.grade.len()];
        ensure!(lengths == [count; 3], "Each row needs one time, batch and grade.");
        let mut before = self.last().map(|last| (last.time, last.batch));
        for (&time, &batch) in rows.time.iter().zip(rows.batch) {
            let follows = before.is_none_or(|before| time > before.0 || batch != before.1);
            ensure!(time.is_finite() && follows, "Time must increase within a batch.");
            before = Some((time, batch));
        }
        Ok(())
    }

    /// For `rows` that would follow those held: the periods since the row before each, or `None`
    /// where a segment starts.
    pub fn steps(&self, rows: Rows) -> Vec<Option<f64>> {
        let mut before = self.last().map(|last| (last.time, last.batch));
        let step = |(&time, &batch)| {
            let (since, same) =
                before.replace((time, batch)).map(|b| (time - b.0, batch == b.1))?;
            (same && since <= self.longest_step()).then(|| since / self.period)
        };
        rows.time.iter().zip(rows.batch).map(step).collect()
    }

    /// Whether a tape that was read from a file holds rows, and as many readings as they need.
    pub fn is_whole(&self) -> bool {
        let readings = self.stamps.len().checked_mul(self.width);
        !self.stamps.is_empty() && readings == Some(self.readings.len()) && self.period > 0.0
    }

    /// Adds all of `rows`, or none.
    pub fn extend(&mut self, rows: Rows) -> Result<()> {
        self.admit(rows)?;
        self.readings.extend_from_slice(rows.x.as_standard_layout().as_slice().expect("C order"));
        for (row, continues) in self.steps(rows).iter().map(Option::is_some).enumerate() {
            let (time, batch, grade) = (rows.time[row], rows.batch[row], rows.grade[row]);
            let segment = self.rows().end;
            let mut stamp = Stamp { time, clock: time, age: 0.0, segment, batch, grade };
            if let Some(last) = self.last() {
                let restart = (self.max_gap + 1.0) * self.period;
                let step = if time > last.time { time - last.time } else { restart };
                if last.clock != last.time || time <= last.time {
                    stamp.clock = last.clock + step;
                }
                if batch == last.batch && batch != 0 {
                    stamp.age = last.age + step / self.period;
                }
                if continues {
                    stamp.segment = last.segment;
                }
            }
            self.stamps.push(stamp);
        }
        Ok(())
    }

    /// The time since the row before `row`; 0 at the start of a segment.
    pub fn step_to(&self, row: usize) -> f64 {
        let now = self.stamp(row);
        now.clock - self.stamp(row.saturating_sub(1).max(now.segment).max(self.first)).clock
    }

    /// The longest step that is not a gap, with room for rounding in the times.
    pub fn longest_step(&self) -> f64 {
        self.max_gap * self.period * (1.0 + 1e-9)
    }

    /// The row nearest to `lag` periods before `row`, the later of two equally near.
    /// No lag reaches out of its segment: the first row stands in.
    #[inline]
    pub fn lagged(&self, row: usize, lag: usize) -> usize {
        let now = self.stamp(row);
        let (start, wanted) = (now.segment.max(self.first), now.clock - lag as f64 * self.period);
        let (even, rounding) = (row.saturating_sub(lag).max(start), 1e-6 * self.period);
        if (self.stamp(even).clock - wanted).abs() <= rounding {
            return even;
        }
        let earlier = &self.stamps[start - self.first..row - self.first];
        let after = start + earlier.partition_point(|stamp| stamp.clock < wanted);
        let miss = |row| (self.stamp(row).clock - wanted).abs();
        if after > start && miss(after - 1) + rounding < miss(after) { after - 1 } else { after }
    }

    /// The last row at or before `time`: in `batch` if one is named, else in the latest batch
    /// that had begun by then.
    pub fn row_at(&self, time: f64, batch: u64, end: usize) -> Option<usize> {
        let mut end = end;
        while end > self.first {
            let last = self.stamp(end - 1);
            let start = last.segment.max(self.first);
            if (batch == 0 || batch == last.batch) && self.stamp(start).time <= time {
                let segment = &self.stamps[start - self.first..end - self.first];
                return Some(start + segment.partition_point(|stamp| stamp.time <= time) - 1);
            }
            end = start;
        }
        None
    }

    /// The first row held whose clock is at least `clock`.
    pub fn first_since(&self, clock: f64) -> usize {
        self.first + self.stamps.partition_point(|stamp| stamp.clock < clock)
    }

    /// Drops the rows before `row`.
    pub fn drop_before(&mut self, row: usize) {
        let count = row - self.first;
        self.readings = self.readings.split_off(count * self.width);
        self.stamps = self.stamps.split_off(count);
        self.first = row;
    }
}

/// Labs to train on, in the order sampled.
#[derive(Debug, Clone, Copy)]
pub struct Labs<'a> {
    /// The row of each sample.
    pub row: &'a [usize],
    /// The first row that may use each result.
    pub due: &'a [usize],
    /// One row per lab, one column per output.
    pub y: ArrayView2<'a, f64>,
}
