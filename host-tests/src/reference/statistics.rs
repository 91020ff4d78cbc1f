//! Moments and log-sum-exp. Their bounds grow with `depth`: the most merges that a value passes.

use super::arithmetic::precise_sum;
use super::{Floating, MAX, MIN, expect_extreme, fold};
use crate::expect::{about, expect_close};

/// The depth of a balanced tree over a block of any size, with up to four values a thread.
pub const TREE_DEPTH: usize = 12;

/// A merge moves the mean by a rounding of itself and up to six of the distance between two means.
/// That drift enters each squared distance, so the variance errs in proportion to the standard
/// deviation. A sum of squares would err in proportion to the squared mean, and fail this.
pub fn expect_moments<T: Floating>(values: &[T], depth: usize, [count, mean, variance]: [T; 3]) {
    let values = Vec::<f64>::from_iter(values.iter().map(|&value| value.into()));
    let len = values.len() as f64;
    about("the count", || expect_close(count, len, 0.0));
    if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
        about("the mean", || {
            expect_close(mean, values.iter().sum::<f64>() / len, 0.0)
        });
        return about("the variance", || expect_close(variance, f64::NAN, 0.0));
    }
    let true_mean = precise_sum(values.iter().copied()) / len;
    let true_variance = precise_sum(values.iter().map(|x| (x - true_mean).powi(2))) / len;
    let [low, high] = [MIN, MAX].map(|rule| fold(&values, |a, b| rule.pick(a, b)));
    let roundoff = (depth + 2) as f64 * T::ROUNDOFF;
    let drift = roundoff * (high.max(-low) + 6.0 * (high - low));
    let bound = 4.0 * drift * (true_variance.sqrt() + drift) + 8.0 * roundoff * true_variance;
    about("the mean", || expect_close(mean, true_mean, drift));
    about("the variance", || {
        expect_close(variance, true_variance, bound)
    });
}

/// Checks the log-sum-exp, the maximum, and the probability of one less than the maximum.
///
/// A merge costs an `exp(d)`, good to `(4 + 4 |d|) u`, and an addition. Weighted by `exp(d)`, the
/// distances average at most `ln n`, so the sum is good to `10 u` a level. As much again covers the
/// last `ln`, or the reciprocal and the last `exp`.
pub fn expect_softmax<T: Floating>(values: &[T], depth: usize, [log, max, probability]: [T; 3]) {
    let mut candidates = vec![T::rounded(f64::NEG_INFINITY)];
    candidates.extend(values);
    if !values.iter().all(|value| value.is_nan()) {
        expect_extreme(MAX, &candidates, max);
    }
    let peak: f64 = fold(&candidates, |a, b| MAX.pick(a, b)).into();
    let weight = |x: f64| if x == peak { 1.0 } else { (x - peak).exp() };
    let sum = precise_sum(values.iter().map(|&value| weight(value.into())));
    let relative = 20.0 * (depth + 2) as f64 * T::ROUNDOFF;
    let true_log = peak + sum.ln();
    let bound = relative + 2.0 * T::ROUNDOFF * true_log.abs();
    about("the log-sum-exp", || expect_close(log, true_log, bound));
    if true_log.is_finite() {
        let expected = weight(T::rounded(peak - 1.0).into()) / sum;
        about("the probability", || {
            expect_close(probability, expected, relative * expected)
        });
    }
}
