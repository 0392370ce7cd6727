//! Forward selection by leave-one-out error, with modified Gram–Schmidt.
//!
//! Every vector here is padded with zeros to whole SIMD vectors.

use crate::simd::{self, *};
use crate::{Monitor, Result, parallel, vectorised};

/// A candidate has vanished once its wᵀw is this share of its column's sum of squares.
const VANISHED: f64 = 1e-13;
/// λ is at least this share of wᵀw, so that a term fitted to one row alone does not score 0/0.
const LEAST_RIDGE: f64 = 1e-11;
/// A fall in the leave-one-out error by less than this share is rounding.
const ROUNDING: f64 = 1e-10;

/// A column that may join the model.
pub struct Candidate<'a> {
    pub id: usize,
    /// λ.
    pub ridge: f64,
    /// What is left of the column, orthogonal to the constant and to the terms chosen so far.
    w: &'a mut [f64],
    /// wᵀw.
    norm: f64,
    vanished: f64,
    /// How much of each chosen term was taken out: a column of A in Φ = WA.
    shares: Vec<f64>,
    mean: f64,
    /// The weight of w, and the sum of squared leave-one-out errors, if it joined now.
    g: f64,
    press: f64,
}

impl<'a> Candidate<'a> {
    /// `column` holds `rows` values, and then padding.
    pub fn new(id: usize, ridge: f64, column: &'a mut [f64], rows: usize) -> Self {
        let (shares, w) = (Vec::with_capacity(32), column);
        w[rows..].fill(0.0);
        let (mean, squares) = vectorised!(simd => {
            let sum = (0..w.len()).step_by(LANES).fold(splat(simd, 0.0), #[inline(always)] |sum, at| sum + load(simd, w, at));
            let (mean, squares) = (sum.reduce_sum() / rows as f64, simd::dot(simd, w, w));
            w[..rows].iter_mut().for_each(|value| *value -= mean);
            (mean, squares)
        });
        let vanished = VANISHED * squares;
        Self {
            id,
            ridge,
            w,
            norm: f64::INFINITY,
            vanished,
            shares,
            mean,
            g: 0.0,
            press: f64::INFINITY,
        }
    }

    /// wᵀw + λ.
    #[inline(always)]
    fn denominator(&self) -> f64 {
        self.norm + self.ridge.max(LEAST_RIDGE * self.norm)
    }

    /// w ← w − share·q. Also sets g, and puts a floor under `press`: since η′ ≤ η, Σ(e′/η)² is
    /// one, and it needs no division.
    #[inline(always)]
    fn subtract<S: Simd>(&mut self, simd: S, share: f64, q: &[f64], fit: &Fit) {
        let [mut ww, mut we, mut vww, mut vwe] = [splat(simd, 0.0); 4];
        let (stored, q) = (self.w.as_chunks_mut::<LANES>().0, q.as_chunks::<LANES>().0);
        for ((stored, q), rows) in stored.iter_mut().zip(q).zip(&fit.rows) {
            let w = load(simd, q, 0).mul_add(-share, load(simd, stored, 0));
            let (e, vw) = (load(simd, &rows.e, 0), load(simd, &rows.v, 0) * w);
            store(w, stored, 0);
            (ww, we) = (w.mul_add(w, ww), w.mul_add(e, we));
            (vww, vwe) = (vw.mul_add(w, vww), vw.mul_add(e, vwe));
        }
        self.norm = ww.reduce_sum();
        self.g = we.reduce_sum() / self.denominator();
        self.press = fit.press + self.g * (vww * self.g - vwe * 2.0).reduce_sum();
    }

    /// Σ(e′/η′)², with e′ = e − g·w and η′ = η − w²/(wᵀw + λ).
    #[inline(always)]
    fn press_if_joined<S: Simd>(&self, simd: S, fit: &Fit) -> f64 {
        let (mut sum, shrink) = (splat(simd, 0.0), -1.0 / self.denominator());
        for (w, rows) in self.w.as_chunks::<LANES>().0.iter().zip(&fit.rows) {
            let (w, e, eta) = (load(simd, w, 0), load(simd, &rows.e, 0), load(simd, &rows.eta, 0));
            let error = w.mul_add(-self.g, e) / (w * shrink).mul_add(w, eta);
            sum = error.mul_add(error, sum);
        }
        sum.reduce_sum()
    }
}

/// Takes the `newest` term out of each candidate, and scores those that might be the best.
#[inline(always)]
fn sweep<S: Simd>(simd: S, candidates: &mut [Candidate], newest: Option<&Candidate>, fit: &Fit) {
    let mut to_beat = fit.press;
    // A few at a time: they stay in cache, and one's sums are finished while the next's begin.
    for group in candidates.chunks_mut(4) {
        if let Some(newest) = newest {
            for candidate in &mut *group {
                candidate.shares.push(simd::dot(simd, candidate.w, newest.w) / newest.norm);
            }
        }
        for candidate in &mut *group {
            let share = candidate.shares.last().copied().unwrap_or(0.0);
            candidate.subtract(simd, share, newest.map_or(&fit.y, |term| term.w), fit);
        }
        for candidate in group {
            let may_win = candidate.press < to_beat + ROUNDING * fit.press;
            candidate.press = match may_win && candidate.norm > candidate.vanished {
                true => candidate.press_if_joined(simd, fit),
                false => f64::INFINITY,
            };
            to_beat = to_beat.min(candidate.press);
        }
    }
}

/// How the terms chosen so far fit a vector's worth of rows.
#[repr(align(64))]
struct Rows {
    /// The residual.
    e: [f64; LANES],
    /// 1 − leverage.
    eta: [f64; LANES],
    /// 1/η².
    v: [f64; LANES],
}

struct Fit {
    /// Centred.
    y: Vec<f64>,
    rows: Vec<Rows>,
    /// Σ(e/η)².
    press: f64,
}

impl Fit {
    fn of_constant(y: &[f64], mean: f64) -> Self {
        let eta = (1.0 - 1.0 / y.len() as f64).max(f64::EPSILON);
        let mut y: Vec<f64> = y.iter().map(|y| y - mean).collect();
        y.resize(padded(y.len()), 0.0);
        let rows = |&e| Rows { e, eta: [eta; LANES], v: [eta.powi(-2); LANES] };
        let press = y.iter().map(|e| (e / eta).powi(2)).sum();
        Self { rows: y.as_chunks().0.iter().map(rows).collect(), y, press }
    }

    fn add(&mut self, term: &Candidate) {
        let shrink = -1.0 / term.denominator();
        vectorised!(simd => for (rows, w) in self.rows.iter_mut().zip(term.w.as_chunks::<LANES>().0) {
            let w = load(simd, w, 0);
            let eta = (w * shrink).mul_add(w, load(simd, &rows.eta, 0));
            store(w.mul_add(-term.g, load(simd, &rows.e, 0)), &mut rows.e, 0);
            store(eta, &mut rows.eta, 0);
            store(splat(simd, 1.0) / (eta * eta), &mut rows.v, 0);
        });
        self.press = term.press;
    }
}

/// The model that one pass of selection ends with.
#[derive(Debug, Clone)]
pub struct Selection {
    /// The candidates that were chosen, in order.
    pub ids: Vec<usize>,
    /// β, the weights of their original columns.
    pub weights: Vec<f64>,
    pub intercept: f64,
    /// J, the mean squared leave-one-out error.
    pub loo_error: f64,
    /// eᵀe/N.
    pub training_error: f64,
    /// Each term's λ for another pass, from the evidence of this one.
    pub next_ridges: Vec<f64>,
}

/// Adds the candidate with the least leave-one-out error until that no longer falls.
pub fn select(
    mut candidates: Vec<Candidate>,
    y: &[f64],
    max_terms: usize,
    monitor: &Monitor,
) -> Result<Selection> {
    const PIECE: usize = 128;
    let (rows, mean) = (y.len() as f64, y.iter().sum::<f64>() / y.len() as f64);
    let (mut fit, mut terms) = (Fit::of_constant(y, mean), Vec::<Candidate>::new());
    let exact = fit.press * 1e-24;
    while terms.len() < max_terms && fit.press > exact {
        monitor.check()?;
        let work = 2 * candidates.len() * y.len();
        parallel::for_each_chunk(&mut candidates, PIECE, work, |_, piece| {
            vectorised!(simd => sweep(simd, piece, terms.last(), &fit));
        });
        let gainers =
            candidates.iter().enumerate().filter(|(_, c)| c.press < fit.press * (1.0 - ROUNDING));
        let best = gainers.min_by_key(|(_, candidate)| (candidate.press.to_bits(), candidate.id));
        let Some((best, _)) = best else { break };
        let term = candidates.swap_remove(best);
        fit.add(&term);
        terms.push(term);
        candidates.retain(|candidate| candidate.norm > candidate.vanished);
        if work >= parallel::WORTH_THREADS {
            candidates.reverse(); // the columns that were swept last are the ones still in cache
        }
    }
    let weights = original_weights(&terms);
    let squares = fit.rows.iter().flat_map(|rows| rows.e).map(|e| e * e).sum::<f64>();
    Ok(Selection {
        ids: terms.iter().map(|term| term.id).collect(),
        intercept: mean
            - terms.iter().zip(&weights).map(|(term, weight)| term.mean * weight).sum::<f64>(),
        weights,
        loo_error: fit.press / rows,
        training_error: squares / rows,
        next_ridges: next_ridges(&terms, squares, rows),
    })
}

/// Solves Aβ = g.
fn original_weights(terms: &[Candidate]) -> Vec<f64> {
    let mut weights: Vec<f64> = terms.iter().map(|term| term.g).collect();
    for (index, term) in terms.iter().enumerate().rev() {
        let weight = weights[index];
        weights
            .iter_mut()
            .zip(&term.shares)
            .for_each(|(earlier, share)| *earlier -= share * weight);
    }
    weights
}

/// λᵢ = γᵢ/(N − Σγ) · eᵀe/gᵢ², with γᵢ = wᵢᵀwᵢ/(λᵢ + wᵢᵀwᵢ).
fn next_ridges(terms: &[Candidate], squares: f64, rows: f64) -> Vec<f64> {
    let gamma = |term: &Candidate| term.norm / term.denominator();
    let noise = squares / (rows - terms.iter().map(gamma).sum::<f64>());
    terms.iter().map(|term| gamma(term) * noise / (term.g * term.g)).collect()
}
