//! Mean and variance. Only differences from a mean are squared, so nothing cancels.

use super::{Operator, Sum, Team, Tuning};
use crate::hw::WARP_SIZE;
use crate::number::{Extreme, Float, Number};
use crate::unroll::{inlined, pairwise};
use crate::value::{Many, Pair, array_of};

/// The mean and the variance, in one pass. `f16` and `bf16` give results in `f32`.
///
/// ```
/// # use cuda_reduce::{MeanVariance, block_reduce, sim::run_block};
/// let moments = run_block(4, |t| block_reduce(1e6 + t as f32, MeanVariance)).unwrap()[0];
/// assert_eq!((moments.count, moments.mean, moments.variance), (4.0, 1e6 + 1.5, 1.25));
/// assert_eq!(moments.sample_variance(), 5.0 / 3.0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanVariance;

/// The result of [`MeanVariance`], which has an example. With no values, all three fields are 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments<F> {
    /// The number of values, rounded where the type cannot hold it.
    pub count: F,
    /// The mean. It is not finite if any value is not.
    pub mean: F,
    /// The population variance: the mean squared distance from the mean.
    pub variance: F,
}

impl<F: Float> Moments<F> {
    /// The variance with `count - 1` as its divisor.
    #[inline(always)]
    pub fn sample_variance(&self) -> F {
        self.variance * self.count / (self.count - F::ONE)
    }
}

/// Merges the `[mean, variance]` of two sets of the same size, which needs no count or division.
#[derive(Clone, Copy)]
struct EqualHalves;

impl<F: Float> Operator<F> for EqualHalves {
    type State = [F; 2];
    type Output = [F; 2];
    const TUNING: Tuning = Tuning {
        repeatable: true,
        ..Tuning::SYMMETRIC
    };

    #[inline(always)]
    fn lift(&self, value: F) -> [F; 2] {
        [value, F::ZERO]
    }

    #[inline(always)]
    fn combine(&self, [a, a_variance]: [F; 2], [b, b_variance]: [F; 2]) -> [F; 2] {
        let (a, b) = (a.times(F::HALF), b.times(F::HALF));
        let distance = a.minus(b);
        [
            a.plus(b),
            distance.fma(distance, a_variance.plus(b_variance).times(F::HALF)),
        ]
    }

    #[inline(always)]
    fn finish(&self, state: [F; 2]) -> [F; 2] {
        state
    }
}

#[inline(always)]
fn state<F: Float>(count: F, [mean, variance]: [F; 2]) -> Pair<F, [F; 2]> {
    Pair(count, [mean, variance.times(count)])
}

impl<F: Float, T: Number<Wide = F>> Operator<T> for MeanVariance {
    /// The count, and the mean and the sum of squared distances from it.
    type State = Pair<F, [F; 2]>;
    type Output = Moments<F>;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> Self::State {
        Pair(F::ONE, [value.widen(), F::ZERO])
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        let (Pair(a_count, [a, a_squares]), Pair(b_count, [b, b_squares])) = (left, right);
        let count = a_count.plus(b_count);
        // The share of a side that holds everything must be exactly 1, or its mean would move.
        let b_share = b_count.times(count.quick_reciprocal());
        let b_share = if a_count == F::ZERO { F::ONE } else { b_share };
        let distance = b.minus(a);
        let step = distance.times(b_share);
        Pair(
            count,
            [
                a.plus(step),
                step.times(a_count).fma(distance, a_squares.plus(b_squares)),
            ],
        )
    }

    #[inline(always)]
    fn finish(&self, Pair(count, [mean, squares]): Self::State) -> Moments<F> {
        let variance = squares.times(count.pick(F::ONE, Extreme::LARGEST).quick_reciprocal());
        Moments {
            count,
            mean: mean.settled(),
            variance: variance.settled(),
        }
    }

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Pair(F::ZERO, [F::ZERO; 2])
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Self::State {
        if const { !(N as u32).is_power_of_two() } {
            let join = inlined!(|a, b, _: usize, _: usize| Operator::<T>::combine(self, a, b));
            return pairwise!(N, |index| Operator::<T>::lift(self, values[index]), join);
        }
        let wide: [F; N] = array_of(inlined!(|index: usize| values[index].widen()));
        state(F::from_count(N as u32), EqualHalves.lift_all(wide))
    }

    /// With one value a thread the counts are known. A warp can afford to reduce twice, and a block cannot.
    #[inline(always)]
    fn lift_across<G: Team>(&self, team: G, value: T) -> Self::State {
        let (value, count) = (value.widen(), F::from_count(team.size()));
        if team.is_balanced() {
            return state(count, team.fold_values(&EqualHalves, value));
        }
        if const { G::CAPACITY > WARP_SIZE } {
            return team.seldom().fold_values(&MeanVariance, value);
        }
        let share = count.quick_reciprocal();
        let rough_mean = team.fold::<F, _>(&Sum, value.times(share));
        let distance = value.minus(rough_mean);
        let weighted = distance.times(share);
        let sums = Many([weighted, weighted.times(distance)]);
        let Many([error, spread]) = Operator::<[F; 2]>::combine_across(&Sum, team, sums);
        let variance = (-error).fma(error, spread);
        state(
            count,
            [
                rough_mean.plus(error),
                if variance < F::ZERO {
                    F::ZERO
                } else {
                    variance
                },
            ],
        )
    }
}
