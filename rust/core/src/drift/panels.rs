//! Feature vectors, laid out so that their inner products run at the processor's peak.

use crate::gp::tile::{Column, GROUP, product};
use crate::simd::*;
use crate::vectorised;

/// Vectors in panels of eight.
#[derive(Debug, Clone, Default)]
pub struct Panels {
    panels: Vec<Vec<Column>>,
    count: usize,
}

impl Panels {
    pub fn push(&mut self, vector: &[f64]) {
        let (panel, lane) = (self.count / LANES, self.count % LANES);
        self.panels.resize_with(panel + 1, || vec![[0.0; LANES]; vector.len()]);
        self.panels[panel].iter_mut().zip(vector).for_each(|(column, &value)| column[lane] = value);
        self.count += 1;
    }

    /// Writes each of `probes` times every vector, in a padded row of `out`.
    pub fn products(&self, probes: &Self, out: &mut [f64]) {
        let (own, width) = (&self.panels, padded(self.count));
        vectorised!(simd => for first in (0..own.len()).step_by(GROUP) {
            // A short last group repeats its last panel.
            let at: [usize; GROUP] = std::array::from_fn(|v| (first + v).min(own.len() - 1));
            for (panel, out) in probes.panels.iter().zip(out.chunks_mut(LANES * width)) {
                let sums = product(simd, at.map(|at| &own[at][..]), panel);
                for (sums, out) in sums.iter().zip(out.chunks_exact_mut(width)) {
                    for (&sum, at) in sums.iter().zip(at) {
                        store(sum, out, at * LANES);
                    }
                }
            }
        });
    }
}
