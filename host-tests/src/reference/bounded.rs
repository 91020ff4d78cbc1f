//! Running error analysis: a formula in `f64`, with a bound on how far `f32` can stray from it.
//!
//! Each step adds the error that docs/numerics.md allows it. A fused multiply-add only leaves a
//! rounding out, so the bounds hold with or without them.

use std::ops::{Add, Mul, Sub};

use cuda_reduce::Convert;

use crate::run::fail;

/// The relative error of one rounding. An ulp is at most two.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
const SMALLEST_SUBNORMAL: f64 = f32::from_bits(1) as f64;
const SUM_BOUND: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct Bounded {
    pub value: f64,
    error: f64,
}

impl Bounded {
    pub fn exact(value: impl Convert) -> Self {
        Self {
            value: value.widen().into(),
            error: 0.0,
        }
    }

    /// With a further relative error.
    pub fn within(self, relative: f64) -> Self {
        let error = self.error + relative * self.magnitude() + SMALLEST_SUBNORMAL;
        Self { error, ..self }
    }

    fn rounded(value: f64, error: f64) -> Self {
        Self { value, error }.within(ROUNDING)
    }

    fn magnitude(self) -> f64 {
        self.value.abs() + self.error
    }

    /// Applies a monotonic function, whose own error is so many ulp.
    fn through(self, function: impl Fn(f64) -> f64, ulps: f64) -> Self {
        let value = function(self.value);
        let [below, above] = self.ends().map(|end| (function(end) - value).abs());
        Self {
            value,
            error: below.max(above),
        }
        .within(2.0 * ulps * ROUNDING)
    }

    fn ends(self) -> [f64; 2] {
        [self.value - self.error, self.value + self.error]
    }

    fn plus_error(self, error: f64) -> Self {
        Self {
            error: self.error + error,
            ..self
        }
    }

    pub fn recip(self) -> Self {
        self.through(f64::recip, 1.0)
    }

    pub fn rsqrt(self) -> Self {
        self.through(|x| x.sqrt().recip(), 2.0)
    }

    pub fn exp(self) -> Self {
        if self.value == f64::NEG_INFINITY {
            return Self::exact(0.0);
        }
        self.through(f64::exp, 2.0 + 1.5 * self.magnitude())
            .plus_error(f32::MIN_POSITIVE.into())
    }

    pub fn ln(self) -> Self {
        self.through(f64::ln, 3.0).plus_error(8.0 * ROUNDING)
    }

    /// By `Sum`.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::sum_of_runs(terms, 0)
    }

    /// By `Sum`, of runs of up to `run` terms that were each added up one after another.
    pub fn sum_of_runs(terms: impl IntoIterator<Item = Self>, run: u32) -> Self {
        let (mut sum, mut magnitude, mut count) = (Self::exact(0.0), 0.0, 0_u32);
        for term in terms {
            (sum.value, sum.error) = (sum.value + term.value, sum.error + term.error);
            (magnitude, count) = (magnitude + term.magnitude(), count + 1);
        }
        let in_any_order = f64::from(count) * ROUNDING;
        sum.plus_error(magnitude * in_any_order.min(SUM_BOUND + f64::from(run) * ROUNDING))
    }

    pub fn mean(terms: impl ExactSizeIterator<Item = Self>) -> Self {
        Self::exact(terms.len() as f32).recip() * Self::sum(terms)
    }

    /// `got` is what some `f32` within the bound rounds to. So a narrow type has one choice, or two near a tie.
    fn expect<T: Convert>(self, got: T) -> Result<(), String> {
        let [least, most] = self.ends().map(|end| T::narrow(end as f32).widen());
        match got.widen() {
            got if (least..=most).contains(&got) => Ok(()),
            got => Err(format!(
                "expected {:?}, from {least:?} to {most:?}\ngot      {got:?}",
                self.value
            )),
        }
    }
}

impl Add for Bounded {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::rounded(self.value + other.value, self.error + other.error)
    }
}

impl Sub for Bounded {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::rounded(self.value - other.value, self.error + other.error)
    }
}

impl Mul for Bounded {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let error = self.error * other.magnitude() + other.error * self.value.abs();
        Self::rounded(self.value * other.value, error)
    }
}

/// Each value is within its counterpart's bound.
pub fn expect_bounded<T: Convert>(what: &str, got: &[T], expected: &[Bounded]) {
    assert_eq!(got.len(), expected.len(), "the length of {what}");
    for (index, (&got, expected)) in got.iter().zip(expected).enumerate() {
        if let Err(problem) = expected.expect(got) {
            fail(format!("{what}, at index {index}: {problem}"));
        }
    }
}
