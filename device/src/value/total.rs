//! Sums that are kept in more precision than their terms.

use super::{Arithmetic, Float, Pair, Value};

/// A sum of terms `A`. Adding is commutative bit for bit.
pub trait Total<A>: Value {
    fn of(term: A) -> Self;
    fn and(self, other: Self) -> Self;
    /// It may round as a product of two `A`s does, unless the factor is a power of two.
    fn scaled(self, factor: A) -> Self;
    fn rounded(self) -> A;
}

/// No more precision, which is all that integers and short sums need.
impl<A: Arithmetic> Total<A> for A {
    #[inline(always)]
    fn of(term: A) -> A {
        term
    }

    #[inline(always)]
    fn and(self, other: A) -> A {
        self.plus(other)
    }

    #[inline(always)]
    fn scaled(self, factor: A) -> A {
        self.times(factor)
    }

    #[inline(always)]
    fn rounded(self) -> A {
        self
    }
}

impl Total<f32> for f64 {
    #[inline(always)]
    fn of(term: f32) -> f64 {
        term.into()
    }

    #[inline(always)]
    fn and(self, other: f64) -> f64 {
        self.plus(other)
    }

    #[inline(always)]
    fn scaled(self, factor: f32) -> f64 {
        self.times(factor.into())
    }

    #[inline(always)]
    fn rounded(self) -> f32 {
        self as f32
    }
}

/// The rounded sum, and the sum of the rounding errors.
impl<F: Float> Total<F> for Pair<F, F> {
    #[inline(always)]
    fn of(term: F) -> Self {
        Pair(term, F::ZERO)
    }

    /// Subtracting the larger operand first makes the error exact, and nothing can overflow that
    /// the sum itself does not.
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        let (Pair(a, a_error), Pair(b, b_error)) = (self, other);
        let sum = a.plus(b);
        let (large, small) = if a.magnitude() >= b.magnitude() {
            (a, b)
        } else {
            (b, a)
        };
        let error = small.plus(large.minus(sum));
        Pair(sum, a_error.plus(b_error).plus(error))
    }

    #[inline(always)]
    fn scaled(self, factor: F) -> Self {
        Pair(self.0.times(factor), self.1.times(factor))
    }

    /// Once the sum is infinite the error is meaningless.
    #[inline(always)]
    fn rounded(self) -> F {
        let Pair(sum, error) = self;
        if sum.is_bounded() {
            sum.plus(error)
        } else {
            sum
        }
    }
}
