//! One tag's habits, and whether a reading breaks them.

use serde::{Deserialize, Serialize};

use crate::order::quantile;
use crate::scale::{mean_and_std, weight};

/// A move of this many 95th-percentile moves must be confirmed by the next reading.
const JUMP: f64 = 10.0;
/// A reading this many stds from the mean, and outside all that the history saw, is not used.
pub const FAR: f64 = 12.0;
/// A reading this many stds beyond the history's range is named in the status.
const UNFAMILIAR: f64 = 3.0;
/// A lively tag is frozen after this many repeats.
const REPEATS: f64 = 5.0;
/// What historians and transmitters write in place of a reading.
const SENTINELS: [f64; 9] =
    [999.0, 999.9, 9999.0, 9999.9, 99999.0, 999_999.0, 32767.0, 32768.0, 65535.0];
const OVERFLOW: f64 = 1e30;

/// The numbers are those that Python turns into reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    None = 0,
    Missing = 1,
    Jump = 2,
    Frozen = 3,
    Zero = 4,
    OutOfRange = 5,
    /// Stuck at an end of its range, as a valve that is fully open is. The reading is used.
    Saturated = 6,
    /// Well outside the history's range, though not absurdly. The reading is used.
    Unfamiliar = 7,
}

impl Fault {
    pub fn is_filled(self) -> bool {
        Self::is_filled_code(self as u8)
    }

    pub fn is_filled_code(code: u8) -> bool {
        ![Self::None, Self::Saturated, Self::Unfamiliar].map(|fault| fault as u8).contains(&code)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gauge {
    pub mean: f64,
    /// 0 for a tag that the history never saw move. Such a tag is ignored, and has no faults.
    pub std: f64,
    lowest: f64,
    highest: f64,
    jump: f64,
    /// Periods without a change after which the tag is frozen.
    patience: f64,
    /// Whether it mostly stands still, as a setpoint does.
    steady: bool,
    never_zero: bool,
    trail: Trail,
}

/// What a gauge remembers of its segment so far.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Trail {
    good: Option<f64>,
    previous: Option<f64>,
    repeats: f64,
    still_for: f64,
}

impl Gauge {
    /// `steps` are the periods since each row's predecessor; `None` starts a segment.
    pub fn fit(readings: &[f64], steps: &[Option<f64>]) -> Self {
        let mut seen: Vec<f64> = readings.iter().copied().filter(|x| x.abs() < OVERFLOW).collect();
        let (lowest, highest) = range(seen.iter().copied().filter(|&x| !is_sentinel(x)));
        let (lowest, highest) = if lowest <= highest { (lowest, highest) } else { (0.0, 0.0) };
        seen.retain(|x| (lowest..=highest).contains(x));
        let mut moves: Vec<f64> = seen.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let longest_still = moves.split(|&size| size > 0.0).map(<[f64]>::len).max().unwrap_or(0);
        let count = moves.len() as f64;
        moves.retain(|&size| size > 0.0);
        let moving = moves.len() as f64 / count;
        let zeros = seen.iter().filter(|&&x| x == 0.0).count() as f64 / count;
        let mut gauge = Self {
            mean: 0.0,
            std: f64::INFINITY,
            lowest,
            highest,
            jump: JUMP * quantile(&mut moves, 0.95).unwrap_or(0.0),
            patience: match moves.len() {
                _ if moving > 0.9 => REPEATS,
                50.. => 4.0 * (longest_still as f64 + 1.0),
                _ => f64::INFINITY,
            },
            steady: moving < 0.5,
            // Zero is an ordinary value for a tag that takes both signs.
            never_zero: moving >= 0.5 && zeros < 0.01 && lowest * highest >= 0.0,
            trail: Trail::default(),
        };
        // The range comes from the readings that pass the other checks.
        let mut judge = gauge.clone();
        let passed = |(&x, &step)| (!judge.judge(x, step).is_filled()).then_some(x);
        let good: Vec<f64> = readings.iter().zip(steps).filter_map(passed).collect();
        let (mean, std) = mean_and_std(good.iter().copied());
        (gauge.mean, gauge.std) = (mean, if weight(mean, std) > 0.0 { std } else { 0.0 });
        (gauge.lowest, gauge.highest) = range(good.into_iter());
        gauge
    }

    /// Judges the next reading, `step` periods after the last or first in its segment.
    #[inline]
    pub fn judge(&mut self, x: f64, step: Option<f64>) -> Fault {
        if step.is_none() {
            self.trail = Trail::default();
        }
        if !x.is_finite() {
            return Fault::Missing;
        }
        let Trail { good, previous, .. } = self.trail;
        let repeated = previous == Some(x);
        self.trail.previous = Some(x);
        (self.trail.repeats, self.trail.still_for) = match repeated {
            true => (self.trail.repeats + 1.0, self.trail.still_for + step.unwrap_or(0.0)),
            false => (0.0, 0.0),
        };
        let outside = x < self.lowest || x > self.highest;
        let near = |other: f64| (x - other).abs() <= self.jump;
        let confirmed = previous.is_some_and(near) && (self.steady || !repeated);
        let fault = if outside && (is_sentinel(x) || (x - self.mean).abs() > FAR * self.std) {
            Fault::OutOfRange
        } else if x == 0.0 && self.never_zero && self.is_leap(good) {
            Fault::Zero
        } else if self.trail.repeats.min(self.trail.still_for + 1e-6) >= self.patience {
            let at_an_end = x <= self.lowest || x >= self.highest;
            if at_an_end && good == Some(x) { Fault::Saturated } else { Fault::Frozen }
        } else if good.is_none_or(near) || confirmed {
            Fault::None
        } else {
            Fault::Jump
        };
        if fault != Fault::None {
            return fault;
        }
        self.trail.good = Some(x);
        let beyond = (x - self.highest).max(self.lowest - x);
        if beyond > UNFAMILIAR * self.std { Fault::Unfamiliar } else { Fault::None }
    }

    /// Whether going from `good` to zero is more than the tag moves by itself.
    fn is_leap(&self, good: Option<f64>) -> bool {
        // A batch's age and its totals start from zero, or next to it.
        good.map_or(self.lowest.abs().min(self.highest.abs()), f64::abs) > self.jump / JUMP
    }

    /// Takes a doubted reading after all if the other tags imply half of its move or more, as
    /// they do when a pump really stops.
    pub fn overrule(&mut self, x: f64, implied: f64) -> bool {
        let believed = self.trail.good.is_some_and(|good| (implied - good) / (x - good) >= 0.5);
        if believed {
            self.trail.good = Some(x);
        }
        believed
    }

    /// Keeps a filled value among those that a model may be shown.
    pub fn confine(&self, x: f64) -> f64 {
        let reach = FAR * self.std;
        x.clamp(self.lowest.min(self.mean - reach), self.highest.max(self.mean + reach))
    }
}

fn is_sentinel(x: f64) -> bool {
    x.abs() >= OVERFLOW || SENTINELS.contains(&x.abs())
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}
