//! Lag windows for a search to start from. With many tags, random ones alone never find the few
//! lags that matter.

use super::replay::Replay;
use crate::lags::Delay;
use crate::{Monitor, Result};

/// The lags that correlate best with the labs on three time scales, then no lags, then one band
/// for all tags.
pub fn likely_delays(replay: &Replay, monitor: &Monitor) -> Result<Vec<Vec<Delay>>> {
    let mut guesses = Vec::new();
    for gap in [1, 4, replay.y.nrows().div_ceil(4)] {
        guesses.push(around_peaks(&explained(replay, gap, monitor)?));
    }
    let bands = [0, replay.reach / 8, replay.reach / 2];
    guesses.extend(bands.map(|last| vec![(0, last); replay.tape.width]));
    Ok(guesses)
}

/// For each tag and lag, how much its changes explain of those between labs `gap` apart.
fn explained(replay: &Replay, gap: usize, monitor: &Monitor) -> Result<Vec<Vec<f64>>> {
    let Replay { tape, y, y_weight, .. } = replay;
    let mut explained = vec![Vec::new(); tape.width];
    for lag in 0..=replay.reach {
        monitor.check()?;
        let (mut squares, mut cross) = (vec![0.0; tape.width], vec![0.0; tape.width * y.ncols()]);
        let readings = |lab| tape.row(replay.lagged_rows(lab)[lag]);
        for lab in gap..y.nrows() {
            let moves = readings(lab).iter().zip(readings(lab - gap)).map(|(now, then)| now - then);
            squares.iter_mut().zip(moves.clone()).for_each(|(sum, dx)| *sum += dx * dx);
            for (output, cross) in cross.chunks_exact_mut(tape.width).enumerate() {
                let dy = (y[[lab, output]] - y[[lab - gap, output]]) * y_weight[output];
                cross.iter_mut().zip(moves.clone()).for_each(|(sum, dx)| *sum += dx * dy);
            }
        }
        for (tag, by_lag) in explained.iter_mut().enumerate() {
            let length = squares[tag].sqrt().max(f64::MIN_POSITIVE);
            let outputs = cross[tag..].iter().step_by(tape.width);
            by_lag.push(outputs.map(|cross| (cross / length).powi(2)).sum());
        }
    }
    Ok(explained)
}

/// Each tag's best lag, with the lags beside it that are nearly as good and not weak overall.
fn around_peaks(explained: &[Vec<f64>]) -> Vec<Delay> {
    let highest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let strongest = highest(&explained.concat());
    let window = |by_lag: &Vec<f64>| {
        let height = highest(by_lag);
        let peak = by_lag.iter().position(|&value| value == height).unwrap_or(0);
        let good = |value: &&f64| **value > (0.5 * height).max(0.25 * strongest);
        let earlier = by_lag[..peak].iter().rev().take_while(good).count();
        (peak - earlier, peak + by_lag[peak + 1..].iter().take_while(good).count())
    };
    explained.iter().map(window).collect()
}
