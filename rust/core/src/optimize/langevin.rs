//! Draws from a posterior by Langevin dynamics with momentum.

use rand::RngExt;

use crate::random::Random;
use crate::{Error, Result};

/// A step, in each direction's own posterior stds.
const STEP: f64 = 0.35;
/// The share of the velocity, and of the stiffness, that lasts from one step to the next.
const MEMORY: f64 = 0.8;
/// The stiffness that every direction is taken to have at first, which makes the first steps short.
const FIRST_STIFFNESS: f64 = 20.0;

/// A walk on a loss whose prior is standard normal. It has no accept-or-reject step, so its draws
/// are approximate, but they change smoothly with the data.
pub struct Walk {
    x: Vec<f64>,
    bound: f64,
    velocity: Vec<f64>,
    /// The mean squared gradient, which estimates each direction's curvature.
    stiffness: Vec<f64>,
    random: Random,
}

impl Walk {
    /// It stays within ±`bound`.
    pub fn new(x: Vec<f64>, bound: f64, mut random: Random) -> Self {
        let velocity = x.iter().map(|_| kick(&mut random)).collect();
        Self { velocity, stiffness: vec![FIRST_STIFFNESS; x.len()], x, bound, random }
    }

    pub fn position(&self) -> &[f64] {
        &self.x
    }

    /// Takes `steps` steps, each of which calls `loss(x, gradient)` once.
    pub fn advance(
        &mut self,
        steps: usize,
        mut loss: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
    ) -> Result<()> {
        let mut gradient = vec![0.0; self.x.len()];
        for _ in 0..steps {
            match loss(&self.x, &mut gradient) {
                Ok(loss) if loss.is_finite() && gradient.iter().all(|g| g.is_finite()) => {}
                // The prior alone leads back to safe ground.
                Ok(_) | Err(Error::NotPositiveDefinite) => gradient.copy_from_slice(&self.x),
                Err(error) => return Err(error),
            }
            for (k, slope) in gradient.iter().enumerate() {
                self.stiffness[k] = MEMORY * self.stiffness[k] + (1.0 - MEMORY) * slope * slope;
                let scale = self.stiffness[k].max(1.0).sqrt().recip();
                let pushed = self.velocity[k] - STEP * scale * slope;
                self.velocity[k] =
                    MEMORY * pushed + (1.0 - MEMORY * MEMORY).sqrt() * kick(&mut self.random);
                self.x[k] += STEP * scale * 0.5 * (pushed + self.velocity[k]);
                self.x[k] = self.x[k].clamp(-self.bound, self.bound);
            }
        }
        Ok(())
    }
}

/// Zero mean and unit variance; many kicks add up to a normal one.
fn kick(random: &mut Random) -> f64 {
    (random.random::<f64>() - 0.5) * 12f64.sqrt()
}
