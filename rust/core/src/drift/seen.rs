//! The features of the labs that are held: ready for products, and with their ranges.

use super::panels::Panels;
use super::sample::Sample;

/// How far a gain is trusted beyond the labs' range of a feature, as a share of that range.
const MARGIN: f64 = 0.5;

#[derive(Debug, Clone, Default)]
pub struct Seen {
    pub panels: Panels,
    ranges: Vec<(f64, f64)>,
}

impl Seen {
    pub fn of(samples: &[Sample]) -> Self {
        let mut seen = Self::default();
        samples.iter().for_each(|sample| seen.push(sample));
        seen
    }

    pub fn push(&mut self, sample: &Sample) {
        self.panels.push(&sample.features);
        self.ranges.resize(sample.features.len(), (f64::INFINITY, f64::NEG_INFINITY));
        for ((low, high), &value) in self.ranges.iter_mut().zip(&sample.features) {
            (*low, *high) = (low.min(value), high.max(value));
        }
    }

    /// The query with each feature drawn in to near its range. In an upset, tags go far outside
    /// it, and gains that were learned on small moves would carry the estimate anywhere.
    pub fn confine(&self, query: &Sample) -> Sample {
        let mut confined = query.clone();
        for (value, (low, high)) in confined.features.iter_mut().zip(&self.ranges) {
            let margin = MARGIN * (high - low);
            *value = value.max(low - margin).min(high + margin);
        }
        confined
    }
}
