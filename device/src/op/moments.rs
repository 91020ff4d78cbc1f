//! The count, mean and spread of some values, and how two such merge.
//!
//! Only distances from a value or a mean are squared, so little cancels. The mean is kept in two
//! parts, since its rounding would otherwise enter every such distance. Where the squares overflow,
//! the same arithmetic is done again on values times [`Float::TINY`].

use super::Operator;
use crate::unroll::{inlined, pairwise};
use crate::value::{Extreme, Float, Pair, Total};
use core::marker::PhantomData;

/// A [`Summary`] as it passes between threads.
pub type Packed<F, S = F> = Pair<Pair<F, F>, Pair<S, S>>;

/// `S` is the type of the sums.
#[derive(Clone, Copy)]
pub struct Summary<F, S = F> {
    pub count: S,
    pub mean: F,
    /// What the mean lost in rounding.
    pub residual: F,
    /// The sum of squared distances from the mean. If it is negative, those were scaled down.
    pub squares: S,
}

impl<F: Float, S: Total<F>> Summary<F, S> {
    #[inline(always)]
    pub fn unpack(Pair(Pair(mean, residual), Pair(count, squares)): Packed<F, S>) -> Self {
        Self {
            count,
            mean,
            residual,
            squares,
        }
    }

    #[inline(always)]
    pub fn pack(self) -> Packed<F, S> {
        Pair(
            Pair(self.mean, self.residual),
            Pair(self.count, self.squares),
        )
    }

    /// With a mean of `base + step`.
    #[inline(always)]
    pub fn new(count: S, base: F, step: F, squares: S) -> Self {
        let mean = base.plus(step);
        let residual = step.minus(mean.minus(base));
        Self {
            count,
            mean,
            residual,
            squares,
        }
    }

    #[inline(always)]
    pub fn is_scaled(self) -> bool {
        self.squares.rounded() < F::ZERO
    }

    /// That of the values times [`Float::TINY`].
    #[inline(always)]
    pub fn scaled_down(self) -> Self {
        let [first, second] = if self.is_scaled() {
            [-F::ONE, F::ONE]
        } else {
            [F::TINY; 2]
        };
        Self {
            mean: self.mean.times(F::TINY),
            residual: self.residual.times(F::TINY),
            squares: self.squares.scaled(first).scaled(second),
            ..self
        }
    }

    /// Undoes [`Summary::scaled_down`]. `total` is any weighted sum of the scaled values, which says
    /// what the mean is if they are not all finite.
    #[inline(always)]
    pub fn scaled_up(self, total: F) -> Self {
        let (mean, residual, sign) = if total.is_bounded() {
            (
                self.mean.times(F::HUGE),
                self.residual.times(F::HUGE),
                -F::ONE,
            )
        } else {
            (total, F::ZERO, F::NOT_A_NUMBER)
        };
        Self {
            mean,
            residual,
            squares: self.squares.scaled(sign),
            ..self
        }
    }

    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        let merged = self.merge_in_range(other);
        let least = self
            .squares
            .rounded()
            .pick(other.squares.rounded(), Extreme::SMALLEST);
        if (least >= F::ZERO) & merged.squares.rounded().is_bounded() {
            return merged;
        }
        let (left, right) = (self.scaled_down(), other.scaled_down());
        left.merge_in_range(right)
            .scaled_up(left.mean.plus(right.mean))
    }

    /// The mean moves from that of the larger side, so that a few outliers cannot swamp it.
    #[inline(always)]
    fn merge_in_range(self, other: Self) -> Self {
        let (own_count, other_count) = (self.count.rounded(), other.count.rounded());
        let distance = other
            .mean
            .minus(self.mean)
            .plus(other.residual.minus(self.residual));
        let (base, residual, toward, many, few) = if own_count >= other_count {
            (self.mean, self.residual, distance, own_count, other_count)
        } else {
            (
                other.mean,
                other.residual,
                -distance,
                other_count,
                own_count,
            )
        };
        let share = few.times(
            many.plus(few)
                .pick(F::ONE, Extreme::LARGEST)
                .quick_reciprocal(),
        );
        let step = toward.times(share);
        let squares = self
            .squares
            .and(other.squares)
            .and(S::of(step.times(many).times(toward)));
        Self::new(
            self.count.and(other.count),
            base,
            step.plus(residual),
            squares,
        )
    }
}

impl<F: Float> Summary<F> {
    #[inline(always)]
    pub fn of_one(value: F) -> Self {
        Self {
            count: F::ONE,
            mean: value,
            residual: F::ZERO,
            squares: F::ZERO,
        }
    }

    /// Distances from the first value will do for up to 16: the squares can then be at most that
    /// many times too large.
    #[inline(always)]
    pub fn of_few<const N: usize>(value: impl Fn(usize) -> F) -> Self {
        let summary = Self::of_few_in_range::<N>(&value);
        if summary.squares.is_bounded() {
            return summary;
        }
        let scaled = inlined!(|index| value(index).times(F::TINY));
        let total = pairwise!(
            N,
            |index| scaled(index),
            inlined!(|a: F, b, _, _| a.plus(b))
        );
        Self::of_few_in_range::<N>(&scaled).scaled_up(total)
    }

    #[inline(always)]
    fn of_few_in_range<const N: usize>(value: &impl Fn(usize) -> F) -> Self {
        let (first, count) = (value(0), F::from_count(N as u32));
        let powers = inlined!(|index| {
            let distance = value(index).minus(first);
            (distance, distance.times(distance))
        });
        let add = inlined!(|a: (F, F), b: (F, F), _, _| (a.0.plus(b.0), a.1.plus(b.1)));
        let (sum, squares) = pairwise!(N - 1, |index| powers((index + 1) % N), add);
        let step = sum.times(F::ONE / count);
        // Underflow could leave it below zero, which has another meaning.
        Self::new(count, first, step, (-step).fma(sum, squares).magnitude())
    }
}

/// Keeps the count and the squares in more precision.
#[derive(Clone, Copy)]
pub struct Accumulator<F>(pub PhantomData<F>);

impl<F: Float> Operator<Packed<F>> for Accumulator<F> {
    type State = Packed<F, F::Total>;
    type Output = Packed<F>;

    #[inline(always)]
    fn lift(&self, Pair(mean, Pair(count, squares)): Packed<F>) -> Self::State {
        Pair(mean, Pair(Total::of(count), Total::of(squares)))
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        Summary::unpack(left).merge(Summary::unpack(right)).pack()
    }

    #[inline(always)]
    fn finish(&self, Pair(mean, Pair(count, squares)): Self::State) -> Packed<F> {
        Pair(mean, Pair(count.rounded(), squares.rounded()))
    }
}
