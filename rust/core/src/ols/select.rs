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

    /// Takes `newest` out of w, and scores what is left, unless that is sure to lose to `to_beat`.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, newest: Option<&Candidate>, fit: &Fit, to_beat: f64) {
        let (mut share, mut q) = (0.0, &fit.residual[..]);
        if let Some(newest) = newest {
            (share, q) = (simd::dot(simd, self.w, newest.w) / newest.norm, &*newest.w);
            self.shares.push(share);
        }
        let [mut ww, mut we, mut uu, mut ur] = [splat(simd, 0.0); 4];
        let known =
            vectors(simd, q).zip(vectors(simd, &fit.residual)).zip(vectors(simd, &fit.inflation));
        for (stored, ((q, e), inflation)) in self.w.as_chunks_mut::<LANES>().0.iter_mut().zip(known)
        {
            let w = q.mul_add(-share, load(simd, stored, 0));
            store(w, stored, 0);
            let u = w * inflation;
            (ww, we, uu, ur) =
                (w.mul_add(w, ww), w.mul_add(e, we), u.mul_add(w, uu), u.mul_add(e, ur));
        }
        self.norm = ww.reduce_sum();
        self.g = we.reduce_sum() / self.denominator();
        // η′ ≤ η, so Σ(e′/η)² is a floor under Σ(e′/η′)², and one that needs no division.
        let floor = fit.press + self.g * (self.g * uu.reduce_sum() - 2.0 * ur.reduce_sum());
        self.press = match self.norm > self.vanished && floor < to_beat + ROUNDING * fit.press {
            true => self.press_if_joined(simd, fit),
            false => f64::INFINITY,
        };
    }

    /// Σ(e′/η′)², with e′ = e − g·w and η′ = η − w²/(wᵀw + λ).
    #[inline(always)]
    fn press_if_joined<S: Simd>(&self, simd: S, fit: &Fit) -> f64 {
        let (mut sum, shrink) = (splat(simd, 0.0), -1.0 / self.denominator());
        for ((w, e), eta) in
            vectors(simd, self.w).zip(vectors(simd, &fit.residual)).zip(vectors(simd, &fit.eta))
        {
            let error = w.mul_add(-self.g, e) / (w * shrink).mul_add(w, eta);
            sum = error.mul_add(error, sum);
        }
        sum.reduce_sum()
    }
}

#[inline(always)]
fn vectors<S: Simd>(simd: S, values: &[f64]) -> impl Iterator<Item = Lanes<S>> {
    values.as_chunks::<LANES>().0.iter().map(
        #[inline(always)]
        move |vector| load(simd, vector, 0),
    )
}

/// How the terms chosen so far fit each row.
struct Fit {
    /// e.
    residual: Vec<f64>,
    /// η, which is 1 − leverage.
    eta: Vec<f64>,
    /// 1/η².
    inflation: Vec<f64>,
    /// Σ(e/η)².
    press: f64,
}

impl Fit {
    fn of_constant(y: &[f64], mean: f64) -> Self {
        let mut residual: Vec<f64> = y.iter().map(|y| y - mean).collect();
        residual.resize(padded(y.len()), 0.0);
        let eta = (1.0 - 1.0 / y.len() as f64).max(f64::EPSILON);
        let press = residual.iter().map(|e| (e / eta).powi(2)).sum();
        Self {
            eta: vec![eta; residual.len()],
            inflation: vec![eta.powi(-2); residual.len()],
            residual,
            press,
        }
    }

    fn add(&mut self, term: &Candidate) {
        let shrink = 1.0 / term.denominator();
        let rows = self.residual.iter_mut().zip(&mut self.eta).zip(&mut self.inflation);
        vectorised!(_ => for (((e, eta), inflation), w) in rows.zip(&*term.w) {
            *e -= term.g * w;
            *eta -= w * w * shrink;
            *inflation = 1.0 / (*eta * *eta);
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
        let (work, to_beat) = (2 * candidates.len() * y.len(), fit.press * (1.0 - ROUNDING));
        parallel::for_each_chunk(&mut candidates, PIECE, work, |_, piece| {
            let mut to_beat = to_beat;
            vectorised!(simd => for candidate in piece {
                candidate.update(simd, terms.last(), &fit, to_beat);
                to_beat = to_beat.min(candidate.press);
            });
        });
        let gainers = candidates.iter().enumerate().filter(|(_, c)| c.press < to_beat);
        let Some((best, _)) = gainers.min_by(|(_, a), (_, b)| a.press.total_cmp(&b.press)) else {
            break;
        };
        let term = candidates.remove(best);
        fit.add(&term);
        terms.push(term);
        candidates.retain(|candidate| candidate.norm > candidate.vanished);
    }
    let weights = original_weights(&terms);
    let squares = fit.residual.iter().map(|e| e * e).sum::<f64>();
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
