//! Choosing tags by principal components: Jolliffe's B4, as King and Jackson recommend it.

use ndarray::ArrayView2;

use super::folds::{Examples, cautious};
use super::gaussian::Gp;
use crate::scale::Scaler;
use crate::{Monitor, Result, linalg};

/// Jolliffe's cut: components with a smaller eigenvalue choose no tag.
const LEAST_EIGENVALUE: f64 = 0.7;
/// The floor of v₁ in a GP from tags to labs.
pub const STATIC_NOISE: f64 = 0.001;

/// For each of `count` leading components, the tag not yet kept with the largest absolute loading.
/// With no count, for each component that passes Jolliffe's cut. Flat tags come last.
pub fn principal_tags(x: ArrayView2<f64>, count: Option<usize>) -> Result<Vec<usize>> {
    let scaler = Scaler::fit(x);
    let mut correlation = linalg::square(x.ncols());
    linalg::gram(correlation.view_mut(), scaler.apply(x).t());
    let (values, vectors) = linalg::symmetric_eigen((correlation / x.nrows() as f64).view())?;
    let leading = || values.iter().filter(|&&value| value > LEAST_EIGENVALUE).count().max(1);
    let mut kept = Vec::new();
    for loadings in vectors.columns().into_iter().take(count.unwrap_or_else(leading)) {
        // Single precision makes ties of loadings that differ by rounding, and the first tag wins.
        let rank =
            |&tag: &usize| (scaler.weight[tag] > 0.0, (loadings[tag].abs() as f32).to_bits());
        kept.extend((0..x.ncols()).rev().filter(|tag| !kept.contains(tag)).max_by_key(rank));
    }
    Ok(kept)
}

/// The first set of columns on which a GP's held-out error is least, with those GPs.
pub fn best_columns(
    labs: &Examples,
    candidates: Vec<Vec<usize>>,
    max_steps: usize,
    monitor: &Monitor,
) -> Result<(Vec<usize>, Vec<Gp<'static>>)> {
    let mut tried = Vec::new();
    for columns in candidates {
        let labs = labs.columns(&columns);
        let held_out = labs.held_out(cautious(STATIC_NOISE, max_steps), monitor)?;
        tried.push((labs.squared_error(&held_out), (columns, held_out)));
    }
    Ok(tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("a candidate").1)
}

/// The principal tags if they validate no worse than all tags, and otherwise all.
pub fn validated_tags(x: ArrayView2<f64>, y: &[f64], monitor: &Monitor) -> Result<Vec<usize>> {
    const ROWS: usize = 400;
    const STEPS: usize = 40;
    let candidates = vec![principal_tags(x, None)?, (0..x.ncols()).collect()];
    Ok(best_columns(&Examples::in_stretches(x, y).thinned(ROWS), candidates, STEPS, monitor)?.0)
}
