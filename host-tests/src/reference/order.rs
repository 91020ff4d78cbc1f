//! Extrema and their indices, which are exact.

use std::cmp::Ordering;

use cuda_reduce_kernels::Both;

use super::{Scalar, fold};
use crate::expect::{about, expect_all};

/// One of the crate's four orders, named after its operator.
#[derive(Clone, Copy)]
pub struct Rule {
    name: &'static str,
    largest: bool,
    nan_wins: bool,
}

pub const MAX: Rule = Rule::new("Max", true, false);
pub const MIN: Rule = Rule::new("Min", false, false);
pub const MAXIMUM: Rule = Rule::new("Maximum", true, true);
pub const MINIMUM: Rule = Rule::new("Minimum", false, true);

impl Rule {
    const fn new(name: &'static str, largest: bool, nan_wins: bool) -> Self {
        Self {
            name,
            largest,
            nan_wins,
        }
    }

    /// The winner is the lesser. NaNs tie with each other.
    fn rank<T: Scalar>(self, a: T, b: T) -> Ordering {
        match (a.is_nan(), b.is_nan()) {
            (false, false) if self.largest => b.order(a),
            (false, false) => a.order(b),
            (a_is_nan, b_is_nan) if self.nan_wins => b_is_nan.cmp(&a_is_nan),
            (a_is_nan, b_is_nan) => a_is_nan.cmp(&b_is_nan),
        }
    }

    pub fn pick<T: Scalar>(self, a: T, b: T) -> T {
        if self.rank(a, b).is_le() { a } else { b }
    }

    /// Where the first of the winners is.
    pub fn position<T: Scalar>(self, values: &[T]) -> Option<usize> {
        (0..values.len()).min_by(|&a, &b| self.rank(values[a], values[b]))
    }

    /// The float that loses to every other.
    pub fn identity(self) -> f32 {
        match (self.nan_wins, self.largest) {
            (false, _) => f32::NAN,
            (true, true) => f32::NEG_INFINITY,
            (true, false) => f32::INFINITY,
        }
    }
}

/// `got` has the winner's bits, except that any NaN stands for any other.
pub fn expect_extreme<T: Scalar>(rule: Rule, values: &[T], got: T) {
    let winner = fold(values, |a, b| rule.pick(a, b));
    if !(winner.is_nan() && got.is_nan()) {
        about(rule.name, || expect_all(&[got], winner));
    }
}

/// As [`expect_extreme`], and a tie went to the lowest index.
pub fn expect_arg<T: Scalar, I: Scalar>(rule: Rule, pairs: &[Both<T, I>], got: Both<T, I>) {
    let Both(value, index) = fold(pairs, |a, b| {
        let first_wins = rule.rank(a.0, b.0).then(a.1.order(b.1)).is_le();
        if first_wins { a } else { b }
    });
    expect_extreme(rule, &[value], got.0);
    about(format_args!("the index of {}", rule.name), || {
        expect_all(&[got.1], index)
    });
}
