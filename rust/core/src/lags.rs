//! Lag windows: which earlier readings of each tag a model reads.

use serde::{Deserialize, Serialize};

use crate::tape::Tape;
use crate::{Result, ensure};

/// A tag's first and last lag, in periods.
pub type Delay = (usize, usize);

/// Columns run tag by tag, and within a tag from its first lag to its last.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lags {
    /// Each lag in use, with the (tag, column) of every reading taken there.
    reads: Vec<(usize, Vec<(usize, usize)>)>,
}

impl Lags {
    pub fn new(delays: &[Delay], tags: usize) -> Result<Self> {
        ensure!(
            delays.len() == tags && delays.iter().all(|(first, last)| first <= last),
            "delays needs one (first, last) for each of the {tags} tags, with first <= last."
        );
        let reach = delays.iter().map(|delay| delay.1).max().unwrap_or(0);
        let mut reads: Vec<_> = (0..=reach).map(|lag| (lag, Vec::new())).collect();
        let windows = delays.iter().enumerate();
        let columns =
            windows.flat_map(|(tag, delay)| (delay.0..=delay.1).map(move |lag| (tag, lag)));
        for (column, (tag, lag)) in columns.enumerate() {
            reads[lag].1.push((tag, column));
        }
        reads.retain(|(_, readings)| !readings.is_empty());
        Ok(Self { reads })
    }

    pub fn columns(&self) -> usize {
        self.reads.iter().map(|(_, readings)| readings.len()).sum()
    }

    /// The longest lag.
    pub fn reach(&self) -> usize {
        self.reads.last().map_or(0, |(lag, _)| *lag)
    }

    /// Writes the columns of `row` into the start of `out`.
    pub fn read(&self, tape: &Tape, row: usize, out: &mut [f64]) {
        self.read_from(tape, |lag| tape.lagged(row, lag), out);
    }

    /// The same, for a caller that already knows the row at each lag.
    pub fn read_from(&self, tape: &Tape, row_at: impl Fn(usize) -> usize, out: &mut [f64]) {
        for (lag, readings) in &self.reads {
            let row = tape.row(row_at(*lag));
            for &(tag, column) in readings {
                out[column] = row[tag];
            }
        }
    }
}
