//! A bounded number of rows that stand for all of them.

use ndarray::ArrayView2;

use crate::scale::{Scaler, mean_and_std};

/// At most `count` rows, in order: one from each cell of a k-d tree with equally full cells.
///
/// Every operating region keeps its share. Taking every k-th row can miss one that recurs, and
/// taking the rows farthest apart collects the outliers.
pub fn spread_rows(x: ArrayView2<f64>, count: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..x.nrows()).collect();
    if rows.len() <= count {
        return rows;
    }
    let mut chosen = Vec::with_capacity(count);
    choose(x, &Scaler::fit(x).weight, &mut rows, count, &mut chosen);
    chosen.sort_unstable();
    chosen
}

fn choose(
    x: ArrayView2<f64>,
    weight: &[f64],
    rows: &mut [usize],
    count: usize,
    chosen: &mut Vec<usize>,
) {
    const SAMPLE: usize = 256;
    let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE));
    let width = |input: usize| {
        let (_, std) = mean_and_std(sample.clone().map(|&row| x[[row, input]]));
        // In single precision, so that rounding cannot choose between equally wide inputs.
        (std * weight[input]) as f32
    };
    let widths = (0..x.ncols()).map(|input| (width(input), input));
    let widest = widths.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, input)| input);
    let split = if count > 1 { rows.len() * (count / 2) / count } else { rows.len() / 2 };
    rows.select_nth_unstable_by(split, |&a, &b| {
        x[[a, widest]].total_cmp(&x[[b, widest]]).then(a.cmp(&b))
    });
    if count <= 1 {
        return chosen.push(rows[split]);
    }
    let (low, high) = rows.split_at_mut(split);
    choose(x, weight, low, count / 2, chosen);
    choose(x, weight, high, count - count / 2, chosen);
}
