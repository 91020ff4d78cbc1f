//! The bounds of docs/numerics.md for `f32` values of one sign, which hold for any length and launch.

use super::arithmetic::precise_sum;
use crate::expect::{about, expect_close};

const SUM_BOUND: f64 = 1e-6;
const STATISTIC_BOUND: f64 = 1e-5;

/// What some values give in `f64`, which has the range for their squares.
pub struct Exact {
    count: f64,
    sum: f64,
    variance: f64,
    log_sum_exp: f64,
    length: f64,
}

impl Exact {
    pub fn of(values: &[f32]) -> Self {
        Self::repeated(values, 1)
    }

    pub fn repeated(pattern: &[f32], times: usize) -> Self {
        let total = |term: &dyn Fn(f64) -> f64| {
            times as f64 * precise_sum(pattern.iter().map(|&x| term(x.into())))
        };
        let (count, sum) = (total(&|_| 1.0), total(&|x| x));
        let peak = f64::from(pattern.iter().copied().fold(f32::NEG_INFINITY, f32::max));
        Self {
            count,
            sum,
            variance: total(&|x| (x - sum / count).powi(2)) / count,
            log_sum_exp: peak + total(&|x| if x == peak { 1.0 } else { (x - peak).exp() }).ln(),
            length: total(&|x| x * x).sqrt(),
        }
    }

    /// A sum that overflows on its way may meet an infinity of the other sign.
    pub fn expect_sum(&self, got: f32) {
        if !(self.sum.is_infinite() && got.is_nan()) {
            expect_within("the sum", got, self.sum, SUM_BOUND);
        }
    }

    pub fn expect_mean(&self, got: f32) {
        expect_within("the mean", got, self.sum / self.count, STATISTIC_BOUND);
    }

    pub fn expect_moments(&self, [count, mean, variance]: [f32; 3]) {
        expect_within("the count", count, self.count, SUM_BOUND);
        self.expect_mean(mean);
        expect_within("the variance", variance, self.variance, STATISTIC_BOUND);
    }

    /// Near 0 the bound is absolute.
    pub fn expect_log_sum_exp(&self, got: f32) {
        let bound = STATISTIC_BOUND * self.log_sum_exp.abs().max(1.0);
        about("the log-sum-exp", || {
            expect_close(got, self.log_sum_exp, bound)
        });
    }

    pub fn expect_length(&self, got: f32) {
        expect_within("the length", got, self.length, SUM_BOUND);
    }

    pub fn expect_survey(&self, [sum, count, mean, variance, log_sum_exp, length]: [f32; 6]) {
        self.expect_sum(sum);
        self.expect_moments([count, mean, variance]);
        self.expect_log_sum_exp(log_sum_exp);
        self.expect_length(length);
    }
}

/// Zero must be exact. What is too large for the type must be infinite, and what is too small may be lost.
fn expect_within(what: &str, got: f32, exact: f64, relative: f64) {
    let overflows = got.is_infinite() && exact.abs() * (1.0 + relative) > f32::MAX.into();
    let expected = if overflows {
        exact * f64::INFINITY
    } else {
        exact
    };
    let underflow = if exact == 0.0 {
        0.0
    } else {
        f32::MIN_POSITIVE.into()
    };
    about(what, || {
        expect_close(got, expected, relative * exact.abs() + underflow)
    });
}
