//! The normaliser of a softmax, in one pass.

use super::{Max, Operator, Scope, Sum};
use crate::unroll::{inlined, pairwise};
use crate::value::{Extreme, Float, Number, Pair, Total, array_of};

/// The sum of `exp(x)`, kept relative to the largest `x` so that it cannot overflow.
///
/// Values of -inf add nothing, and NaN propagates. `f16` and `bf16` give results in `f32`.
///
/// ```
/// # use cuda_reduce::{LogSumExp, block_reduce, sim::run_block};
/// let results = run_block(2, |_| {
///     let softmax = block_reduce(1000.0_f32, LogSumExp);
///     (softmax.probability(1000.0), softmax.log_sum_exp(), softmax.max())
/// });
/// assert_eq!(results.unwrap()[0], (0.5, 1000.0 + core::f32::consts::LN_2, 1000.0));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct LogSumExp;

/// The result of [`LogSumExp`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Softmax<F> {
    max: F,
    sum: F,
    scale: F,
}

impl<F: Float> Softmax<F> {
    /// The logarithm of the sum of `exp(x)`. It is -inf if all values are, or if there are none.
    #[inline(always)]
    pub fn log_sum_exp(&self) -> F {
        self.max.plus(self.sum.ln()).settled()
    }

    /// `exp(x)` over the sum. It is NaN if all values are -inf.
    #[inline(always)]
    pub fn probability(&self, x: F) -> F {
        (x - self.max).exp() * self.scale
    }

    /// The logarithm of [`Softmax::probability`]. Unlike `x - log_sum_exp()`, it loses nothing where
    /// the values are large.
    ///
    /// ```
    /// # use cuda_reduce::{LogSumExp, block_reduce, sim::run_block};
    /// let results = run_block(4, |_| block_reduce(-1e9_f32, LogSumExp).log_probability(-1e9));
    /// assert_eq!(results.unwrap()[0], -1.3862944);
    /// ```
    #[inline(always)]
    pub fn log_probability(&self, x: F) -> F {
        x.minus(self.max).minus(self.sum.ln())
    }

    /// The largest value that is not NaN.
    #[inline(always)]
    pub fn max(&self) -> F {
        self.max
    }
}

/// `exp(x - max)`, which is 1 also where both are the same infinity.
#[inline(always)]
fn weight<F: Float>(x: F, max: F) -> F {
    let weight = x.minus(max).exp();
    if x == max { F::ONE } else { weight }
}

impl<F: Float, T: Number<Wide = F>> Operator<T> for LogSumExp {
    /// The largest value, and the sum of the weights under it.
    type State = Pair<F, F>;
    type Output = Softmax<F>;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;
    const SYMMETRIC: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> Pair<F, F> {
        Pair(value.to_wide(), F::ONE)
    }

    /// One side has weight 1, so one `exp` is enough.
    #[inline(always)]
    fn combine(&self, Pair(a, a_sum): Pair<F, F>, Pair(b, b_sum): Pair<F, F>) -> Pair<F, F> {
        let (high_sum, low_sum) = if a > b {
            (a_sum, b_sum)
        } else {
            (b_sum, a_sum)
        };
        let decay = (-a.minus(b).magnitude()).exp();
        let decay = if a == b { F::ONE } else { decay };
        Pair(a.pick(b, Extreme::LARGEST), low_sum.fma(decay, high_sum))
    }

    #[inline(always)]
    fn finish(&self, Pair(max, sum): Pair<F, F>) -> Softmax<F> {
        let sum = sum.settled();
        Softmax {
            max: max.settled(),
            sum,
            scale: sum.quick_reciprocal(),
        }
    }

    #[inline(always)]
    fn identity(&self) -> Pair<F, F> {
        Pair(F::LEAST, F::ZERO)
    }

    /// With the maximum known first, the `exp`s do not wait for each other.
    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Pair<F, F> {
        let max = Max.lift_all::<N>(array_of(inlined!(|index: usize| values[index].to_wide())));
        Pair(
            max,
            pairwise!(
                N,
                |index| weight(values[index].to_wide(), max),
                inlined!(|a: F, b, _, _| a.plus(b))
            ),
        )
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Pair<F, F>, Output = Pair<F, F>> {
        Accumulator
    }

    /// The maximum comes first within a warp too, where a second reduction costs no barrier.
    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, state: Pair<F, F>) -> Pair<F, F> {
        if const { S::IS_WARP } {
            let max = Operator::<F>::reduce_across(&Max, scope.to_all(), state.0);
            Pair(
                max,
                scope.reduce::<F, _>(&Sum, state.1.times(weight(state.0, max))),
            )
        } else {
            scope.reduce::<T, _>(self, state)
        }
    }
}

/// Keeps the sum relative to a base that lags behind the maximum. Rescaling at each new maximum would
/// pile up the errors of `exp` where the values rise slowly.
#[derive(Clone, Copy)]
struct Accumulator;

const MOST_LAG: u32 = 4;

impl<F: Float> Operator<Pair<F, F>> for Accumulator {
    /// The maximum and the base, and the sum.
    type State = Pair<Pair<F, F>, F::Total>;
    type Output = Pair<F, F>;

    #[inline(always)]
    fn lift(&self, Pair(max, sum): Pair<F, F>) -> Self::State {
        Pair(Pair(max, max), Total::of(sum))
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        let (Pair(Pair(a_max, a), a_sum), Pair(Pair(b_max, b), b_sum)) = (left, right);
        let (base, sum, other, other_sum) = if b.minus(a) > F::from_count(MOST_LAG) {
            (b, b_sum, a, a_sum)
        } else {
            (a, a_sum, b, b_sum)
        };
        Pair(
            Pair(a_max.pick(b_max, Extreme::LARGEST), base),
            sum.and(other_sum.scaled(weight(other, base))),
        )
    }

    #[inline(always)]
    fn finish(&self, Pair(Pair(max, base), sum): Self::State) -> Pair<F, F> {
        Pair(max, sum.rounded().times(weight(base, max)))
    }
}
