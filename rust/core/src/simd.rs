//! Vector maths, with the instruction set chosen at run time.
//!
//! Write a kernel as an `#[inline(always)]` function that is generic over [`Simd`], and enter it
//! once through [`vectorised!`](crate::vectorised). Anything it calls must be inlined too,
//! closures included, or it is compiled for the baseline processor. Vectors have eight lanes on
//! every machine, so sums are taken in one order.

pub use fearless_simd::prelude::*;
#[doc(hidden)]
pub use fearless_simd::{Level, dispatch};

pub const LANES: usize = 8;
pub type Lanes<S> = fearless_simd::f64x8<S>;

/// Evaluates `simd => kernel(simd, …)` with the best instructions that this processor has.
#[macro_export]
macro_rules! vectorised {
    ($simd:pat => $kernel:expr) => {
        $crate::simd::dispatch!($crate::simd::Level::new(), $simd => $kernel)
    };
}

/// `length` rounded up to whole vectors.
pub const fn padded(length: usize) -> usize {
    length.next_multiple_of(LANES)
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// The eight values from `at`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> Lanes<S> {
    Lanes::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, values: &mut [f64], at: usize) {
    lanes.store_slice(&mut values[at..at + LANES]);
}

/// e^x, within 2 ulp. It is 0 below −708, and stays finite above 709.
#[inline(always)]
pub fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // Adding this leaves round(x) + 1023, an exponent field, in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;
    const LN_2_HIGH: f64 = 6.931_471_803_691_238e-1;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut power) = ([1.0; 13], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let capped = x.simd_gt(709.0).select(splat(x.simd, 709.0), x);
    let rounded = capped.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let twos = rounded - ROUNDER;
    let rest = twos.mul_add(-LN_2_LOW, twos.mul_add(-LN_2_HIGH, capped));
    let mut series = splat(x.simd, TAYLOR[12]);
    for power in (0..12).rev() {
        series = series.mul_add(rest, TAYLOR[power]);
    }
    let power_of_two = Lanes::from_bits(rounded.to_bits() << 52);
    x.simd_lt(-708.0).select(splat(x.simd, 0.0), series * power_of_two)
}

/// tanh x, within 3e-16.
#[inline(always)]
pub fn tanh<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let decay = exp(x.abs() * -2.0);
    ((splat(x.simd, 1.0) - decay) / (decay + 1.0)).copysign(x)
}

/// Replaces each value by `function` of it. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn map<S: Simd>(simd: S, values: &mut [f64], function: impl Fn(Lanes<S>) -> Lanes<S>) {
    let (vectors, rest) = values.as_chunks_mut::<LANES>();
    for vector in vectors {
        store(function(load(simd, vector, 0)), vector, 0);
    }
    if !rest.is_empty() {
        let mut last = [0.0; LANES];
        last[..rest.len()].copy_from_slice(rest);
        rest.copy_from_slice(&function(load(simd, &last, 0)).as_slice()[..rest.len()]);
    }
}

/// aᵀb.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (a_blocks, a_rest) = a.as_chunks::<{ 4 * LANES }>();
    let (b_blocks, b_rest) = b[..a.len()].as_chunks::<{ 4 * LANES }>();
    let mut sums = [splat(simd, 0.0); 4];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, a, k * LANES).mul_add(load(simd, b, k * LANES), *sum);
        }
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    let (a_vectors, a_rest) = a_rest.as_chunks::<LANES>();
    let (b_vectors, b_rest) = b_rest.as_chunks::<LANES>();
    for (a, b) in a_vectors.iter().zip(b_vectors) {
        sum = load(simd, a, 0).mul_add(load(simd, b, 0), sum);
    }
    a_rest.iter().zip(b_rest).fold(sum.reduce_sum(), |sum, (a, b)| sum + a * b)
}

/// y ← y + scale·x.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, y: &mut [f64], scale: f64, x: &[f64]) {
    let (x_vectors, x_rest) = x[..y.len()].as_chunks::<LANES>();
    let (y_vectors, y_rest) = y.as_chunks_mut::<LANES>();
    for (y, x) in y_vectors.iter_mut().zip(x_vectors) {
        store(load(simd, x, 0).mul_add(scale, load(simd, y, 0)), y, 0);
    }
    for (y, x) in y_rest.iter_mut().zip(x_rest) {
        *y += scale * x;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(reach: f64) -> Vec<f64> {
        (-5000..=5000).map(|step| f64::from(step) * reach / 5000.0).collect()
    }

    #[test]
    fn exp_matches_the_scalar_one() {
        let mut values = grid(700.0);
        vectorised!(simd => map(simd, &mut values, exp));
        for (x, value) in grid(700.0).into_iter().zip(values) {
            assert!((value / x.exp() - 1.0).abs() < 5e-16, "exp({x}) gave {value}");
        }
    }

    #[test]
    fn exp_is_safe_at_its_ends() {
        let mut values = [f64::NEG_INFINITY, -1e300, 0.0, 1e300, f64::NAN];
        vectorised!(simd => map(simd, &mut values, exp));
        assert_eq!(values[..3], [0.0, 0.0, 1.0]);
        assert!(values[3].is_finite() && values[4].is_nan());
    }

    #[test]
    fn tanh_matches_the_scalar_one() {
        let mut values = grid(25.0);
        vectorised!(simd => map(simd, &mut values, tanh));
        for (x, value) in grid(25.0).into_iter().zip(values) {
            assert!((value - x.tanh()).abs() < 3e-16, "tanh({x}) gave {value}");
        }
    }

    #[test]
    fn dot_and_add_scaled_cover_every_length() {
        for length in 0..80 {
            let x: Vec<f64> = (1..=length).map(f64::from).collect();
            let mut y = x.clone();
            vectorised!(simd => add_scaled(simd, &mut y, 2.0, &x));
            let squares = f64::from(length * (length + 1) * (2 * length + 1) / 6);
            assert_eq!(vectorised!(simd => dot(simd, &x, &y)), 3.0 * squares);
        }
    }
}
