//! A curve through a segment's labs that never overshoots them: Fritsch and Butland's PCHIP.

pub struct Curve {
    times: Vec<f64>,
    values: Vec<f64>,
    slopes: Vec<f64>,
}

impl Curve {
    /// There must be two or more `times`, and they must increase.
    pub fn new(times: Vec<f64>, values: Vec<f64>) -> Self {
        let last = times.len() - 1;
        let width = |piece: usize| times[piece + 1] - times[piece];
        let chord = |piece: usize| (values[piece + 1] - values[piece]) / width(piece);
        let end = |near: usize, far: usize| {
            let share = width(near) / (width(near) + width(far));
            let (slope, limit) =
                (chord(near) + share * (chord(near) - chord(far)), 3.0 * chord(near));
            slope.max(limit.min(0.0)).min(limit.max(0.0))
        };
        let slope = |knot: usize| match knot {
            0 => end(0, 1.min(last - 1)),
            _ if knot == last => end(last - 1, last.saturating_sub(2)),
            _ if chord(knot - 1) * chord(knot) <= 0.0 => 0.0,
            _ => {
                let (before, after) = (width(knot - 1), width(knot));
                let (left, right) = (2.0 * after + before, after + 2.0 * before);
                (left + right) / (left / chord(knot - 1) + right / chord(knot))
            }
        };
        Self { slopes: (0..=last).map(slope).collect(), times, values }
    }

    pub fn at(&self, time: f64) -> f64 {
        let end = self.times.partition_point(|&knot| knot < time).clamp(1, self.times.len() - 1);
        let width = self.times[end] - self.times[end - 1];
        let t = ((time - self.times[end - 1]) / width).clamp(0.0, 1.0);
        let rise = self.values[end] - self.values[end - 1];
        let bend = (1.0 - t) * self.slopes[end - 1] - t * self.slopes[end];
        self.values[end - 1] + t * t * (3.0 - 2.0 * t) * rise + t * (1.0 - t) * width * bend
    }
}
