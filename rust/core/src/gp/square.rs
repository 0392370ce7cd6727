use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::pages;
use crate::parallel;
use crate::simd::{LANES, padded};

/// An n×n matrix whose columns are contiguous, and padded to whole vectors.
#[derive(Debug, Clone)]
pub struct Square {
    order: usize,
    stride: usize,
    values: Vec<f64>,
}

impl Square {
    pub fn zeros(order: usize) -> Self {
        // An odd number of cache lines, so that a row does not fall into one cache set.
        let stride = padded(order) | LANES;
        Self { order, stride, values: pages::zeros(0.0, stride * padded(order)) }
    }

    pub fn order(&self) -> usize {
        self.order
    }

    /// The rows of the whole vectors that hold a column's share of the lower triangle.
    #[inline(always)]
    pub fn lower_rows(&self, column: usize) -> Range<usize> {
        column / LANES * LANES..padded(self.order)
    }

    /// A whole column, with its padding.
    #[inline(always)]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.stride..][..padded(self.order)]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.values[column * self.stride..][..padded(self.order)]
    }

    /// Calls `fill(index, column)` on each column, on threads if `work` multiply-adds pay for them.
    pub fn fill_columns(&mut self, work: usize, fill: impl Fn(usize, &mut [f64]) + Sync) {
        let columns = &mut self.values[..self.order * self.stride];
        parallel::for_each_chunk(columns, self.stride, work, |index, column| {
            fill(index, &mut column[..padded(self.order)]);
        });
    }

    /// Every column, those of the padding too.
    pub(super) fn padded_columns(&mut self) -> Vec<&mut [f64]> {
        self.values.chunks_exact_mut(self.stride).collect()
    }

    pub fn view(&self) -> ArrayView2<'_, f64> {
        let shape = (self.order, self.order).strides((1, self.stride));
        ArrayView2::from_shape(shape, &self.values).expect("whole columns")
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f64> {
        let shape = (self.order, self.order).strides((1, self.stride));
        ArrayViewMut2::from_shape(shape, &mut self.values).expect("whole columns")
    }
}
