use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use super::*;
use crate::simd::padded;
use crate::{Error, Monitor, linalg};

fn problem(n: usize) -> (Array2<f64>, Vec<f64>) {
    let mut random = crate::random::seeded(n as u64, 0);
    let x: Vec<f64> = (0..n).map(|_| 10.0 * random.random::<f64>()).collect();
    let entry = |(i, j): (usize, usize)| (-(x[i] - x[j]).abs()).exp() + 0.1 * f64::from(i == j);
    (Array2::from_shape_fn((n, n), entry), x.iter().map(|x| x.sin()).collect())
}

/// The lower triangle of k, with NaN wherever the engine should not look.
fn lower(k: &Array2<f64>) -> Square {
    let mut square = Square::zeros(k.nrows());
    square.fill_columns(0, |j, column| {
        column.fill(f64::NAN);
        (j..k.nrows()).for_each(|i| column[i] = k[[i, j]]);
    });
    square
}

fn posterior(k: &Array2<f64>, y: &[f64]) -> Posterior<'static> {
    Posterior::new(&lower(k), y, &Monitor::default()).unwrap()
}

fn predict(posterior: &Posterior, cross: &Array2<f64>) -> Vec<Moments> {
    posterior.predict(cross.nrows(), |queries, out| {
        for (query, row) in queries.zip(out.chunks_exact_mut(padded(cross.ncols()))) {
            row.fill(f64::NAN);
            row.iter_mut().zip(cross.row(query)).for_each(|(out, k)| *out = *k);
        }
    })
}

#[test]
fn evidence_matches_a_plain_inverse() {
    for n in (1..60).chain([200, 431]) {
        let (k, y) = problem(n);
        let mut inverse = k.clone();
        linalg::cholesky(inverse.view_mut()).unwrap();
        let log_determinant: f64 = inverse.diag().iter().map(|l| l.ln()).sum();
        linalg::inverse_from_factor(inverse.view_mut(), linalg::square(n).view_mut());
        linalg::mirror_lower(inverse.view_mut());
        let alpha = inverse.dot(&Array1::from(y.clone()));
        let misfit = alpha.dot(&Array1::from(y.clone()));
        let expected = 0.5 * (misfit + n as f64 * std::f64::consts::TAU.ln()) + log_determinant;

        let mut evidence = Evidence::new(n);
        for scale in [3.0, 1.0] {
            evidence.covariance = lower(&(&k * scale));
            let loss = evidence.evaluate(&y, &Monitor::default()).unwrap();
            assert_eq!((loss - expected).abs() < 1e-9, scale == 1.0);
        }
        for (j, i) in (0..n).flat_map(|j| (0..padded(n)).map(move |i| (j, i))) {
            let w = if (j..n).contains(&i) { inverse[[i, j]] - alpha[i] * alpha[j] } else { 0.0 };
            assert!((evidence.slope.column(j)[i] - w).abs() < 1e-10, "W[{i}, {j}] of {n}");
        }
        let moments = predict(&posterior(&k, &y), &k);
        for (lab, moments) in moments.iter().enumerate() {
            assert!((moments.mean - y[lab]).abs() + (moments.explained - 1.1).abs() < 1e-10);
        }
    }
}

#[test]
fn a_query_does_not_depend_on_its_block() {
    for n in [1, 7, 8, 33, 100] {
        let (k, y) = problem(n);
        let (posterior, cross) = (posterior(&k, &y), k.mapv(f64::sqrt));
        for (query, together) in predict(&posterior, &cross).into_iter().enumerate() {
            assert_eq!(predict(&posterior, &cross.select(Axis(0), &[query])), [together]);
        }
    }
}

#[test]
fn adding_and_dropping_labs_equals_a_fresh_fit() {
    let (k, y) = problem(400);
    let mut random = crate::random::seeded(0, 0);
    let (mut live, mut held) = (Posterior::default(), Vec::new());
    for lab in 0..400 {
        let cross: Vec<f64> = held.iter().map(|&other| k[[lab, other]]).collect();
        live.push(&cross, k[[lab, lab]], y[lab]);
        held.push(lab);
        while !held.is_empty() && random.random_bool(if held.len() > 40 { 0.7 } else { 0.4 }) {
            let index = random.random_range(0..held.len());
            live.remove(index);
            held.remove(index);
        }
        let cross = k.select(Axis(1), &held);
        let fresh = posterior(&cross.select(Axis(0), &held), live.y());
        for (live, fresh) in predict(&live, &cross).iter().zip(predict(&fresh, &cross)) {
            let gap = (live.mean - fresh.mean).abs() + (live.explained - fresh.explained).abs();
            assert!(gap < 1e-10, "after lab {lab}");
        }
    }
}

#[test]
fn jitter_mends_repeated_rows_but_not_an_indefinite_matrix() {
    let k = Array2::ones((20, 20));
    assert!((predict(&posterior(&k, &[2.0; 20]), &k)[0].mean - 2.0).abs() < 1e-6);
    let indefinite = lower(&(k - Array2::<f64>::eye(20) * 0.5));
    let outcome = Posterior::new(&indefinite, &[2.0; 20], &Monitor::default());
    assert_eq!(outcome.err(), Some(Error::NotPositiveDefinite));
}
