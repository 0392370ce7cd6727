//! Networks trained side by side, each on its own draw of the rows.

use ndarray::{Array2, ArrayView2, s};
use rand::RngExt;
use rand::seq::index;

use super::fusion::Fusion;
use super::layers::{Pass, Shape, inputs_of};
use super::scaled::Scaled;
use super::train::{Training, train};
use crate::random::{Random, seeded};
use crate::scale::Scaler;
use crate::{Monitor, Result, ensure, parallel};

/// The multiply-adds that one step of all members may take. Past it, each draws fewer rows.
const STEP_BUDGET: usize = 20_000_000_000;
/// A draw is never cut below this.
const FEWEST_ROWS: usize = 1_000;
/// Of all members together.
const MOST_WEIGHTS: usize = 1 << 24;
/// More rows than this tell no more about when to stop.
const MOST_WATCHED: usize = 5_000;
/// Rows that a prediction takes at a time.
const BLOCK: usize = 256;

/// How a member gets its rows. It is watched on the others.
#[derive(Debug, Clone, Copy)]
pub struct Draw {
    pub share: f64,
    pub replace: bool,
}

impl Draw {
    /// How often each row is drawn, in at most `most` draws.
    fn counts(self, rows: usize, most: usize, random: &mut Random) -> Vec<f64> {
        let draws = ((self.share * rows as f64).round() as usize).clamp(1, most);
        let mut counts = vec![0.0; rows];
        match self.replace {
            true => (0..draws).for_each(|_| counts[random.random_range(0..rows)] += 1.0),
            false => index::sample(random, rows, draws).iter().for_each(|row| counts[row] = 1.0),
        }
        counts
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub hidden: usize,
    pub members: usize,
    pub draw: Draw,
    pub training: Training,
    pub seed: u64,
}

pub struct Member {
    pub weights: Vec<f64>,
    pub steps: usize,
    /// Whether it trained on each row.
    pub drawn: Vec<bool>,
}

impl Plan {
    pub fn shape(&self, data: &Scaled) -> Shape {
        Shape { inputs: data.z.ncols(), hidden: self.hidden }
    }

    /// About how many multiply-adds it takes to train on rows of this shape.
    pub fn work(&self, (rows, inputs): (usize, usize)) -> usize {
        let size = Shape { inputs, hidden: self.hidden }.size();
        let factors = [self.members, self.training.max_iter, rows, size, size.min(rows)];
        factors.into_iter().fold(1, usize::saturating_mul)
    }

    /// The members, and their scaled outputs on every row. Each has its own random numbers, so a
    /// smaller ensemble is a prefix of a larger.
    pub fn train(&self, data: &Scaled, monitor: &Monitor) -> Result<(Vec<Member>, Array2<f64>)> {
        let shape = self.shape(data);
        let total = self.members * shape.size();
        ensure!(total <= MOST_WEIGHTS, "{total} weights are too many: lower hidden.");
        let members = parallel::map(self.members, self.work(data.z.dim()), |member| {
            self.train_one(data, &mut seeded(self.seed, member as u64), monitor)
        });
        let members: Vec<Member> = members.into_iter().collect::<Result<_>>()?;
        let networks: Vec<&[f64]> = members.iter().map(|member| &member.weights[..]).collect();
        let outputs = outputs(shape, &networks, data.z.view(), monitor)?;
        Ok((members, outputs))
    }

    fn train_one(&self, data: &Scaled, random: &mut Random, monitor: &Monitor) -> Result<Member> {
        monitor.check()?;
        let (shape, rows) = (self.shape(data), data.y.len());
        let affordable = 2 * STEP_BUDGET / (self.members * shape.size().pow(2));
        let counts = self.draw.counts(rows, affordable.max(FEWEST_ROWS), random);
        let (drawn, others): (Vec<usize>, Vec<_>) = (0..rows).partition(|&row| counts[row] > 0.0);
        let watched = match self.training.patience {
            Some(_) => others.iter().step_by(others.len() / MOST_WATCHED + 1).copied().collect(),
            None => Vec::new(),
        };
        let samples = (&data.sample(&drawn, |row| counts[row]), &data.sample(&watched, |_| 1.0));
        let start = shape.start(&data.scaler.weight, random);
        let (weights, steps) = train(shape, start, samples, self.training, monitor)?;
        Ok(Member { weights, steps, drawn: counts.iter().map(|&count| count > 0.0).collect() })
    }
}

/// Trained networks, from plant units to lab units.
pub struct Ensemble {
    pub scaler: Scaler,
    /// A row of weights per member.
    pub networks: Array2<f64>,
    pub fusion: Fusion,
    /// The most that any member took.
    pub steps: usize,
}

impl Ensemble {
    pub fn fit(data: Scaled, plan: Plan, monitor: &Monitor) -> Result<Self> {
        let (members, outputs) = plan.train(&data, monitor)?;
        let mut fusion = Fusion::new(outputs.view(), &data.y)?;
        fusion.ridges.iter_mut().for_each(|ridge| *ridge *= data.y_std.powi(2));
        let size = plan.shape(&data).size();
        let mut networks =
            Array2::from_shape_fn((plan.members, size), |(k, i)| members[k].weights[i]);
        networks.slice_mut(s![.., size - plan.hidden - 1..]).mapv_inplace(|v| v * data.y_std);
        networks.column_mut(size - 1).mapv_inplace(|bias| bias + data.y_mean);
        let steps = members.iter().map(|member| member.steps).max().unwrap_or(0);
        Ok(Self { scaler: data.scaler, networks, fusion, steps })
    }
}

/// Each member's estimate for each row of `x`, from the parts of an [`Ensemble`].
pub fn estimates(
    scaler: &Scaler,
    networks: ArrayView2<f64>,
    x: ArrayView2<f64>,
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    let shape = Shape { inputs: x.ncols(), hidden: networks.ncols() / (x.ncols() + 2) };
    let fits = shape.size() == networks.ncols() && networks.is_standard_layout();
    ensure!(fits, "The networks' weights do not fit {} tags.", x.ncols());
    let networks: Vec<&[f64]> = networks.outer_iter().filter_map(|w| w.to_slice()).collect();
    // Every unit has saturated long before this, and ∞ − ∞ would be NaN.
    let z = scaler.apply(x).mapv_into(|z| z.clamp(-1e100, 1e100));
    outputs(shape, &networks, z.view(), monitor)
}

/// Each network's output on scaled rows: a row per row, a column per network.
fn outputs(
    shape: Shape,
    networks: &[&[f64]],
    z: ArrayView2<f64>,
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    let mut out = Array2::zeros((z.nrows(), networks.len()));
    let work = out.len() * (shape.size() / 8 + 4 * shape.hidden);
    let values = out.as_slice_mut().expect("C order");
    parallel::for_each_chunk(values, BLOCK * networks.len(), work, |block, out| {
        if monitor.check().is_err() {
            return;
        }
        let rows = out.len() / networks.len();
        // Whole vectors, so that a row is rounded the same way however many follow it.
        let mut padded = Array2::zeros((crate::simd::padded(rows), z.ncols()));
        padded
            .slice_mut(s![..rows, ..])
            .assign(&z.slice(s![block * BLOCK.., ..]).slice(s![..rows, ..]));
        let (inputs, mut pass) = (inputs_of(padded.view()), Pass::new(shape, padded.nrows()));
        for (member, weights) in networks.iter().enumerate() {
            pass.run(shape, weights, &inputs);
            let column = out.iter_mut().skip(member).step_by(networks.len());
            column.zip(&pass.output).for_each(|(out, output)| *out = *output);
        }
    });
    monitor.check().map(|()| out)
}
