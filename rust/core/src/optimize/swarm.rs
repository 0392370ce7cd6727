//! Particle swarm optimisation with constriction (Clerc and Kennedy).

use rand::RngExt;

use super::search::{Found, Objective, Search, best};
use crate::{Monitor, Result};

/// χ.
const CONSTRICTION: f64 = 0.7298;
/// c₁ and c₂.
const PULL: f64 = 2.05;

impl Search {
    /// Minimises `objective` by v ← χ[v + c₁r₁(own best − x) + c₂r₂(swarm's best − x)]. Speed is
    /// limited to each gene's range, and positions are clamped.
    pub fn particle_swarm(&self, objective: impl Objective, monitor: &Monitor) -> Result<Found> {
        let mut positions: Vec<Vec<f64>> = Vec::new();
        let mut velocities: Vec<Vec<f64>> = Vec::new();
        self.run(objective, monitor, |members, random| {
            if positions.is_empty() {
                positions = members.iter().map(|member| member.position.clone()).collect();
                let mut halfway_to_anywhere = |x: &f64| (random.random::<f64>() - x) / 2.0;
                velocities = positions
                    .iter()
                    .map(|x| x.iter().map(&mut halfway_to_anywhere).collect())
                    .collect();
            }
            let leader = &best(members).position;
            for ((position, velocity), own) in
                positions.iter_mut().zip(&mut velocities).zip(members)
            {
                for (gene, (x, v)) in position.iter_mut().zip(velocity).enumerate() {
                    let (r1, r2): (f64, f64) = random.random();
                    let pull = PULL * (r1 * (own.position[gene] - *x) + r2 * (leader[gene] - *x));
                    let moved = (*x + CONSTRICTION * (*v + pull)).clamp(0.0, 1.0);
                    // Only the step that was made counts as speed, so a particle can leave a wall.
                    (*x, *v) = (moved, moved - *x);
                }
            }
            positions.clone()
        })
    }
}
