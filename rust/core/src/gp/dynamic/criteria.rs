//! Choosing the order by AIC, BIC and FPE together, each weighted by its entropy.

use crate::scale::mean_and_std;

/// Orders whose squared errors differ by fewer standard errors than this are tied.
const TIE: f64 = 1.5;

/// A table with a row for each order, from 0.
#[derive(Debug, Clone)]
pub struct Criteria {
    /// Mean squared residuals, all on the same labs.
    pub mse: Vec<f64>,
    /// AIC, BIC and FPE.
    pub columns: [Vec<f64>; 3],
    pub weights: [f64; 3],
    /// The weighted sum of the criteria, each scaled to [0, 1].
    pub score: Vec<f64>,
    /// Whether chance could explain what the order with the least score gains on this one.
    /// Order 0 does not compete: the filter has the static GP already.
    pub tied: Vec<bool>,
}

impl Criteria {
    /// From each order's errors on the same labs.
    pub fn new(errors: &[Vec<f64>]) -> Self {
        let (n, orders) = (errors[0].len() as f64, 0..errors.len());
        let mean_square = |errors: &Vec<f64>| errors.iter().map(|e| e * e).sum::<f64>() / n;
        let mse: Vec<f64> = errors.iter().map(mean_square).collect();
        let column = |criterion: &dyn Fn(f64, f64) -> f64| -> Vec<f64> {
            let sizes = mse.iter().map(|mse| mse.max(f64::MIN_POSITIVE));
            sizes.enumerate().map(|(order, mse)| criterion(order as f64, mse)).collect()
        };
        let columns = [
            column(&|p, mse| n * mse.ln() + 2.0 * p),
            column(&|p, mse| n * mse.ln() + p * n.ln()),
            column(&|p, mse| mse * (n + p) / (n - p).max(1.0)),
        ];
        let scaled = columns.each_ref().map(|column| to_unit_range(column));
        let information = scaled.each_ref().map(|column| information(column));
        let total = information.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let weights = information.map(|information| information / total);
        let score = |order: usize| (0..3).map(|j| weights[j] * scaled[j][order]).sum();
        let score: Vec<f64> = orders.clone().map(score).collect();
        let best =
            orders.clone().skip(1).min_by(|&a, &b| score[a].total_cmp(&score[b])).unwrap_or(0);
        let tied = |order: usize| {
            let unit = mse[order].max(f64::MIN_POSITIVE);
            let gains =
                errors[order].iter().zip(&errors[best]).map(|(a, b)| (a * a - b * b) / unit);
            let (gain, std) = mean_and_std(gains);
            order == best || (order > 0 && gain <= TIE * std / n.sqrt())
        };
        Self { tied: orders.map(tied).collect(), score, mse, columns, weights }
    }

    /// The lowest order that ties for the least score.
    pub fn best_order(&self) -> usize {
        self.tied.iter().position(|&tied| tied).unwrap_or(0)
    }
}

fn to_unit_range(values: &[f64]) -> Vec<f64> {
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let range = values.iter().map(|value| value - low).fold(0.0, f64::max);
    values.iter().map(|value| if range > 0.0 { (value - low) / range } else { 0.0 }).collect()
}

/// One less the entropy of a column's shares; 0 for a flat column.
fn information(column: &[f64]) -> f64 {
    let total: f64 = column.iter().sum();
    let shares = column.iter().filter(|&&value| value > 0.0).map(|value| value / total);
    let entropy: f64 = shares.map(|share| -share * share.ln()).sum();
    if total > 0.0 { 1.0 - entropy / (column.len() as f64).ln() } else { 0.0 }
}
