//! What the population searches share: genes, the first generation, scoring and stopping.
//!
//! Members move in the unit cube, and a [`Gene`] turns each coordinate into a value.

use std::collections::HashMap;
use std::sync::Mutex;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::random::Random;
use crate::{Monitor, Result, ensure, parallel};

/// One variable of a search. Both of its bounds can be reached.
#[derive(Debug, Clone, Copy)]
pub struct Gene {
    lower: f64,
    upper: f64,
    integer: bool,
    logarithmic: bool,
}

impl Gene {
    pub fn real(lower: f64, upper: f64) -> Self {
        Self { lower, upper, integer: false, logarithmic: false }
    }

    /// The whole numbers from `lower` to `upper`, each as likely as the others.
    pub fn integer(lower: f64, upper: f64) -> Self {
        Self { integer: true, ..Self::real(lower.ceil(), upper.floor()) }
    }

    /// The same values, searched on a log scale. They must be above 0.
    pub fn logarithmic(self) -> Self {
        Self { logarithmic: true, ..self }
    }

    /// Where the scale ends: the last whole number owns a step as wide as the others do.
    fn end(self) -> f64 {
        self.upper + f64::from(self.integer)
    }

    fn value(self, unit: f64) -> f64 {
        let value = match self.logarithmic {
            true => self.lower * (self.end() / self.lower).powf(unit),
            false => self.lower * (1.0 - unit) + self.end() * unit,
        };
        (if self.integer { value.floor() } else { value }).clamp(self.lower, self.upper)
    }

    fn unit(self, value: f64) -> f64 {
        let value = value + 0.5 * f64::from(self.integer);
        let unit = match self.logarithmic {
            true => (value / self.lower).ln() / (self.end() / self.lower).ln(),
            false => (value - self.lower) / (self.end() - self.lower),
        };
        if unit.is_nan() { 0.5 } else { unit.clamp(0.0, 1.0) }
    }
}

/// Where a search looks, and for how long.
#[derive(Debug, Clone)]
pub struct Search {
    pub genes: Vec<Gene>,
    pub members: usize,
    /// Generations after the first, which is drawn at random.
    pub generations: usize,
    /// Stop after this many generations in which the best fitness has not fallen…
    pub patience: usize,
    /// …by more than this share of itself.
    pub tolerance: f64,
    /// Candidates to put in the first generation.
    pub guesses: Vec<Vec<f64>>,
    pub seed: u64,
    /// What progress reports call this search.
    pub stage: &'static str,
}

/// The best candidate of a search.
#[derive(Debug, Clone)]
pub struct Found {
    pub x: Vec<f64>,
    pub fitness: f64,
    /// Candidates that were scored, which leaves out those that the cache answered.
    pub evaluations: usize,
    /// The best fitness after each generation, the first included.
    pub trace: Vec<f64>,
}

/// Gives the fitness of each candidate of a generation. Lower is better, and NaN loses.
pub trait Objective: FnMut(&[Vec<f64>]) -> Result<Vec<f64>> {}
impl<F: FnMut(&[Vec<f64>]) -> Result<Vec<f64>>> Objective for F {}

/// An objective that calls `fitness(workspace, candidate)` on all cores.
///
/// Each thread's workspace is made once. A fitness must not depend on what it finds there.
pub fn in_parallel<W: Send>(
    monitor: &Monitor,
    new_workspace: impl Fn() -> W + Sync,
    fitness: impl Fn(&mut W, &[f64]) -> Result<f64> + Sync,
) -> impl Objective {
    let idle = Mutex::new(Vec::new());
    move |candidates: &[Vec<f64>]| {
        let idle = || idle.lock().expect("nothing panics under this lock");
        let score = |index: usize| {
            monitor.check()?;
            let spare = idle().pop();
            let mut workspace = spare.unwrap_or_else(&new_workspace);
            let fitness = fitness(&mut workspace, &candidates[index]);
            idle().push(workspace);
            fitness
        };
        parallel::map(candidates.len(), usize::MAX, score).into_iter().collect()
    }
}

#[derive(Debug, Clone)]
pub(super) struct Member {
    pub position: Vec<f64>,
    fitness: f64,
}

impl Member {
    fn beats(&self, other: &Self) -> bool {
        self.fitness < other.fitness || (other.fitness.is_nan() && !self.fitness.is_nan())
    }
}

pub(super) fn best(members: &[Member]) -> &Member {
    members.iter().fold(&members[0], |best, member| if member.beats(best) { member } else { best })
}

impl Search {
    /// Each generation, `propose` gives every member a trial position from the best ones that
    /// the members have had. A member keeps its trial unless that is worse.
    pub(super) fn run(
        &self,
        objective: impl Objective,
        monitor: &Monitor,
        mut propose: impl FnMut(&[Member], &mut Random) -> Vec<Vec<f64>>,
    ) -> Result<Found> {
        ensure!(self.members > 0 && !self.genes.is_empty(), "A search needs members and bounds.");
        for (index, Gene { lower, upper, .. }) in self.genes.iter().enumerate() {
            ensure!(
                lower <= upper && lower.is_finite() && upper.is_finite(),
                "The bounds of variable {index} hold no value: give a finite (lower, upper), \
                 with a whole number between them if the variable is an integer."
            );
        }
        let mut random = crate::random::seeded(self.seed, 0);
        let mut judge = Judge { search: self, objective, known: HashMap::new(), evaluations: 0 };
        let mut members = judge.score(self.first_generation(&mut random))?;
        let mut trace = Vec::new();
        loop {
            // `min` turns NaN into infinity.
            let fitness = best(&members).fitness.min(f64::INFINITY);
            monitor.report(self.stage, trace.len(), self.generations, fitness)?;
            trace.push(fitness);
            if trace.len() > self.generations || self.has_settled(&trace) {
                break;
            }
            let trials = judge.score(propose(&members, &mut random))?;
            for (member, trial) in members.iter_mut().zip(trials) {
                if !member.beats(&trial) {
                    *member = trial;
                }
            }
        }
        let Member { position, fitness } = best(&members);
        ensure!(
            !fitness.is_nan(),
            "Every candidate scored NaN: check the objective and its bounds."
        );
        Ok(Found {
            x: self.values(position),
            fitness: *fitness,
            evaluations: judge.evaluations,
            trace,
        })
    }

    /// A Latin hypercube, which spreads the members evenly along every gene, and the guesses.
    fn first_generation(&self, random: &mut Random) -> Vec<Vec<f64>> {
        let mut positions = vec![Vec::new(); self.members];
        let mut strata: Vec<usize> = (0..self.members).collect();
        for _ in &self.genes {
            strata.shuffle(random);
            for (position, &stratum) in positions.iter_mut().zip(&strata) {
                position.push((stratum as f64 + random.random::<f64>()) / self.members as f64);
            }
        }
        for (position, guess) in positions.iter_mut().zip(&self.guesses) {
            *position = self.genes.iter().zip(guess).map(|(gene, &x)| gene.unit(x)).collect();
        }
        positions
    }

    fn values(&self, position: &[f64]) -> Vec<f64> {
        self.genes.iter().zip(position).map(|(gene, &unit)| gene.value(unit)).collect()
    }

    fn has_settled(&self, trace: &[f64]) -> bool {
        let mut latest_first = trace.iter().rev();
        let (now, before) = (latest_first.next(), latest_first.nth(self.patience.max(1) - 1));
        now.zip(before).is_some_and(|(now, before)| before - now <= self.tolerance * now.abs())
    }
}

/// Scores positions, and asks the objective only about candidates that are new to it.
struct Judge<'a, F> {
    search: &'a Search,
    objective: F,
    known: HashMap<Vec<u64>, f64>,
    evaluations: usize,
}

impl<F: Objective> Judge<'_, F> {
    fn score(&mut self, positions: Vec<Vec<f64>>) -> Result<Vec<Member>> {
        let key = |x: &Vec<f64>| x.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
        if !self.search.genes.iter().all(|gene| gene.integer) {
            self.known.clear(); // real candidates seldom come back
        }
        let mut candidates: Vec<_> = positions.iter().map(|p| self.search.values(p)).collect();
        let keys: Vec<_> = candidates.iter().map(key).collect();
        candidates.retain(|x| {
            let seen = self.known.len();
            self.known.entry(key(x)).or_insert(f64::NAN);
            self.known.len() > seen
        });
        self.evaluations += candidates.len();
        self.known.extend(candidates.iter().map(key).zip((self.objective)(&candidates)?));
        let member = |(position, key)| Member { position, fitness: self.known[key] };
        Ok(positions.into_iter().zip(&keys).map(member).collect())
    }
}
