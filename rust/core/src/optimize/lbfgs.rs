//! L-BFGS-B, by way of basin.

use std::cell::RefCell;

use basin::{BoxBounds, ConstraintSet, ConstraintSolveError, Executor, FirstOrderState, Lbfgsb};

use crate::{Error, Result};

/// Where a descent may go, and when it stops.
#[derive(Debug, Clone)]
pub struct Descent {
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub max_steps: usize,
    /// Stop when a step gains less than this share of the loss.
    pub tolerance: f64,
}

/// The lowest point that a descent visited.
#[derive(Debug, Clone)]
pub struct Lowest {
    pub x: Vec<f64>,
    pub loss: f64,
}

impl Descent {
    /// Minimises `loss(x, gradient)`, which also fills in the gradient, from `start`.
    ///
    /// A point where the loss is not finite, or its matrix not positive definite, is backed
    /// away from.
    pub fn minimise(
        &self,
        start: &[f64],
        loss: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
    ) -> Result<Lowest> {
        let lowest = RefCell::new(Lowest { x: start.to_vec(), loss: f64::INFINITY });
        let problem = Problem { descent: self, loss: RefCell::new(loss), lowest: &lowest };
        let solver = Lbfgsb::new()
            .with_absolute_projected_gradient_tolerance(1e-5)
            .with_relative_cost_reduction_tolerance(self.tolerance);
        Executor::new(problem, solver, FirstOrderState::new(start.to_vec()))
            .max_iter(self.max_steps as u64)
            .run()
            .map_err(|error| match error {
                ConstraintSolveError::Evaluation(error) => error,
                other => Error::Input(format!("The search cannot start: {other}.")),
            })?;
        Ok(lowest.into_inner())
    }
}

struct Problem<'a, F> {
    descent: &'a Descent,
    loss: RefCell<F>,
    lowest: &'a RefCell<Lowest>,
}

impl<F> basin::Constraints for Problem<'_, F> {
    type Set = ConstraintSet<BoxBounds<Vec<f64>>>;

    fn constraints(&self) -> <Self::Set as basin::ConstraintDescription>::Borrowed<'_> {
        let Descent { lower, upper, .. } = self.descent;
        ConstraintSet::new().with_bounds(BoxBounds::new(Some(lower), Some(upper)))
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> Result<f64>> basin::CostFunction for Problem<'_, F> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Error;

    fn cost(&self, x: &Vec<f64>) -> Result<f64> {
        Ok(basin::Gradient::cost_and_gradient(self, x)?.0)
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> Result<f64>> basin::Gradient for Problem<'_, F> {
    type Gradient = Vec<f64>;

    fn gradient(&self, x: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.cost_and_gradient(x)?.1)
    }

    fn cost_and_gradient(&self, x: &Vec<f64>) -> Result<(f64, Vec<f64>)> {
        const WALL: f64 = 1e10;
        let mut gradient = vec![0.0; x.len()];
        match self.loss.borrow_mut()(x, &mut gradient) {
            Ok(loss) if loss.is_finite() && gradient.iter().all(|g| g.is_finite()) => {
                if loss < self.lowest.borrow().loss {
                    self.lowest.replace(Lowest { x: x.clone(), loss });
                }
                Ok((loss, gradient))
            }
            Ok(_) | Err(Error::NotPositiveDefinite) => Ok((WALL, vec![0.0; x.len()])),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_minimum_on_a_bound() {
        let descent =
            Descent { lower: vec![-1.0; 2], upper: vec![1.0; 2], max_steps: 50, tolerance: 1e-12 };
        let lowest = descent.minimise(&[0.0, 0.0], |x, gradient| {
            gradient.copy_from_slice(&[2.0 * (x[0] - 3.0), 2.0 * (x[1] + 0.5)]);
            Ok((x[0] - 3.0).powi(2) + (x[1] + 0.5).powi(2))
        });
        let x = lowest.unwrap().x;
        assert!((x[0] - 1.0).abs() < 1e-8 && (x[1] + 0.5).abs() < 1e-6);
    }
}
