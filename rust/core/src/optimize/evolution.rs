//! Differential evolution (Storn and Price), in its best/1/bin form.

use rand::RngExt;

use super::search::{Found, Objective, Search, best};
use crate::{Monitor, Result, ensure};

/// The chance that a trial takes a gene from the mutant.
const CROSSOVER: f64 = 0.7;

impl Search {
    /// Minimises `objective`. A mutant is best + F·(a − b), for two other members a and b, with F
    /// drawn from [0.5, 1] each generation. A gene that leaves its bounds is drawn afresh.
    pub fn differential_evolution(
        &self,
        objective: impl Objective,
        monitor: &Monitor,
    ) -> Result<Found> {
        let (count, genes) = (self.members, self.genes.len());
        ensure!(count >= 3, "Differential evolution needs at least 3 members; got {count}.");
        self.run(objective, monitor, |members, random| {
            let (best, step) = (&best(members).position, random.random_range(0.5..1.0));
            let trial = |own: usize| {
                let others = rand::seq::index::sample_array::<_, 2>(random, count - 1);
                let others = others.expect("there are two other members");
                let [a, b] = others.map(|other| &members[(own + 1 + other) % count].position);
                let forced = random.random_range(0..genes);
                let mut trial = members[own].position.clone();
                for (gene, unit) in trial.iter_mut().enumerate() {
                    if gene == forced || random.random_bool(CROSSOVER) {
                        let mutant = best[gene] + step * (a[gene] - b[gene]);
                        *unit =
                            if (0.0..=1.0).contains(&mutant) { mutant } else { random.random() };
                    }
                }
                trial
            };
            (0..count).map(trial).collect()
        })
    }
}
