//! What to fit, and what each form of the fit costs.

use serde::{Deserialize, Serialize};

use crate::simd::padded;

/// How columns are weighted. One that is flat in the rows fitted always gets weight 0.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Scaling {
    /// By 1/std in the rows fitted.
    Own,
    /// All inputs alike and all outputs alike, by their largest std: as good as no scaling, but
    /// safe from overflow.
    Common,
    /// The leading columns by these weights, and any others by their own.
    Fixed(Vec<f64>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub inputs: usize,
    pub outputs: usize,
    /// The most components to extract.
    pub components: usize,
    pub scaling: Scaling,
}

impl Recipe {
    pub(super) fn columns(&self) -> usize {
        self.inputs + self.outputs
    }

    /// The components that `rows` rows can hold.
    pub(super) fn possible(&self, rows: usize) -> usize {
        self.components.min(self.inputs).min(rows.saturating_sub(1))
    }

    /// About how long a fit takes from the rows themselves, in multiply-adds.
    pub(super) fn work_by_rows(&self, rows: usize) -> usize {
        2 * (self.possible(rows) + self.outputs + 2) * rows * padded(self.columns())
    }

    /// The same from their scatter matrix, after `passes` trips through it to bring it up to date.
    pub(super) fn work_by_moments(&self, rows: usize, passes: usize) -> usize {
        (self.possible(rows) + self.outputs + passes) * self.columns() * padded(self.columns())
    }

    /// What either form adds with several outputs, when each component needs an eigenvector.
    pub(super) fn work_on_directions(&self, rows: usize) -> usize {
        let each = 20_000 + self.outputs.pow(2) * (self.inputs + 50 * self.outputs);
        if self.outputs > 1 { self.possible(rows) * each } else { 0 }
    }

    /// Whether the scatter matrix is the faster form, or spares a large copy of the rows.
    pub(super) fn suits_moments(&self, rows: usize) -> bool {
        let large_and_tall = rows * self.columns() > 1 << 25 && rows > self.columns();
        large_and_tall || self.work(rows) < self.work_by_rows(rows)
    }

    /// The work of the faster form.
    pub fn work(&self, rows: usize) -> usize {
        self.work_by_rows(rows).min(self.work_by_moments(rows, rows / 8 + 32))
    }
}
