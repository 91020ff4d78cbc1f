//! Mean and variance.

use super::moments::{Accumulator, Packed, Summary};
use super::{Map, Operator, Scope, Sum};
use crate::hw;
use crate::unroll::{inlined, pairwise};
use crate::value::{Float, Number, Pair, select};
use core::marker::PhantomData;

/// The mean and the variance, from one read of the values. Each is finite if it fits the type, and
/// equal values have a variance of 0. `f16` and `bf16` give results in `f32`.
///
/// ```
/// # use cuda_reduce::{MeanVariance, block_reduce, sim::run_block};
/// let moments = run_block(4, |t| block_reduce(1e6 + t as f32, MeanVariance)).unwrap()[0];
/// assert_eq!((moments.count, moments.mean, moments.variance), (4.0, 1e6 + 1.5, 1.25));
/// assert_eq!(moments.sample_variance(), 5.0 / 3.0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanVariance;

/// The result of [`MeanVariance`], which has an example. With no values, the count is 0 and the rest
/// is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments<F> {
    /// The number of values, rounded where the type cannot hold it.
    pub count: F,
    /// The mean. An infinite value makes it infinite; NaN, or infinities of both signs, make it NaN.
    pub mean: F,
    /// The population variance: the mean squared distance from the mean. It is NaN unless all values
    /// are finite.
    pub variance: F,
}

impl<F: Float> Moments<F> {
    /// The variance with `count - 1` as its divisor.
    #[inline(always)]
    pub fn sample_variance(&self) -> F {
        self.variance + self.variance / (self.count - F::ONE)
    }
}

impl<F: Float, T: Number<Wide = F>> Operator<T> for MeanVariance {
    type State = Packed<F>;
    type Output = Moments<F>;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> Packed<F> {
        Summary::of_one(value.to_wide()).pack()
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Packed<F> {
        if const { N > 1 && N <= 16 } {
            Summary::of_few::<N>(inlined!(|index: usize| values[index].to_wide())).pack()
        } else {
            let join = inlined!(|a, b, _, _| Operator::<T>::combine(self, a, b));
            pairwise!(N, |index| self.lift(values[index]), join)
        }
    }

    #[inline(always)]
    fn combine(&self, left: Packed<F>, right: Packed<F>) -> Packed<F> {
        Summary::unpack(left).merge(Summary::unpack(right)).pack()
    }

    #[inline(always)]
    fn finish(&self, state: Packed<F>) -> Moments<F> {
        let summary @ Summary {
            count,
            mean,
            squares,
            ..
        } = Summary::unpack(state);
        let variance = squares.times(count.quick_reciprocal());
        let variance = if summary.is_scaled() {
            variance.times(-F::HUGE).times(F::HUGE)
        } else {
            variance
        };
        Moments {
            count,
            mean: if count == F::ZERO {
                F::NOT_A_NUMBER
            } else {
                mean.settled()
            },
            // A lone value that is not finite has met no other.
            variance: mean.fma(F::ZERO, variance).magnitude().settled(),
        }
    }

    #[inline(always)]
    fn identity(&self) -> Packed<F> {
        Pair(Pair(F::ZERO, F::ZERO), Pair(F::ZERO, F::ZERO))
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Packed<F>, Output = Packed<F>> {
        Accumulator(PhantomData)
    }

    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, state: Packed<F>) -> Packed<F> {
        let scope = scope.to_all();
        let sums = inlined!(|is_scaled: bool, centre: F| {
            let own = Summary::unpack(state);
            let Summary {
                count,
                mean,
                residual,
                squares,
            } = if is_scaled { own.scaled_down() } else { own };
            let distance = mean.minus(centre).plus(residual);
            let weighted = distance.times(count);
            let squares = if squares < F::ZERO {
                F::GREATEST
            } else {
                squares
            };
            let terms = Pair(count, Pair(weighted, weighted.fma(distance, squares)));
            let Pair(count, Pair(sum, squares)) =
                scope.reduce::<(F, F, F), _>(&(Sum, Sum, Sum), terms);
            [count, sum, squares]
        });
        about_the_mean(scope, sums).pack()
    }

    #[inline(always)]
    fn reduce_values_across<S: Scope>(&self, scope: S, value: T) -> Packed<F> {
        let (scope, value) = (scope.to_all(), value.to_wide());
        let powers = Map(
            inlined!(|distance: F| (distance, distance.times(distance))),
            (Sum, Sum),
        );
        let sums = inlined!(|is_scaled: bool, centre: F| {
            let distance = value.fma(if is_scaled { F::TINY } else { F::ONE }, -centre);
            let Pair(sum, squares) = scope.reduce_values(&powers, distance);
            [F::from_count(scope.size()), sum, squares]
        });
        about_the_mean(scope, sums).pack()
    }
}

/// The summary of a scope, from plain sums, which are much quicker than merging.
///
/// `sums` gives the count, and the sums of the distances from a centre and of their squares, for
/// values that may first be scaled down. Those are accurate if the centre is within about two
/// deviations of the mean. It starts at 0, and otherwise moves to the mean that was found. That
/// takes at most two more rounds, as no value is nearer to the mean than its own rounding.
#[inline(always)]
fn about_the_mean<F: Float>(scope: impl Scope, sums: impl Fn(bool, F) -> [F; 3]) -> Summary<F> {
    let (mut is_scaled, mut centre) = (false, F::ZERO);
    loop {
        let [count, sum, squares] = sums(is_scaled, centre);
        let step = sum.times(count.quick_reciprocal());
        let step = if count == F::ZERO { F::ZERO } else { step };
        let excess = step.times(sum);
        let mut summary = Summary::new(count, centre, step, squares.minus(excess).magnitude());
        let is_centred = excess.times(F::from_count(5)) <= squares.times(F::from_count(4));
        let is_small = squares < F::HUGE;
        if !scope.any_in_step(is_scaled | !is_small | !is_centred) {
            return summary;
        }

        // The last two also end the search where the values are not finite.
        let has_arrived = is_centred | (summary.mean == centre) | !step.is_bounded();
        let is_done = has_arrived & (is_scaled | is_small);
        let centre_if_scaled = summary.mean;
        if is_scaled {
            summary = summary.scaled_up(sum);
        }
        if !scope.any_in_step(!is_done) {
            return summary;
        }
        // Only the mean's rounding may have overflowed.
        let overflows = if is_scaled {
            !summary.mean.is_bounded()
        } else {
            !is_small
        };
        let scaled = select(is_scaled, centre_if_scaled, centre.times(F::TINY));
        let next = select(overflows, scaled, summary.mean);
        // A branch here would be a second way round the loop, and ptxas would take the warp for split.
        is_scaled = hw::opaque(u32::from(is_done & is_scaled | !is_done & overflows)) != 0;
        centre = select(is_done, centre, next);
    }
}
