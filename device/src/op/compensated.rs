//! A sum that carries its own rounding error.

use super::arithmetic::LongSum;
use super::{Operator, Scope, state_of};
use crate::value::{Float, Number, Pair, Total};

/// A float sum as accurate as if it were done in twice the precision and rounded at the end.
///
/// ```
/// # use cuda_reduce::{CompensatedSum, block_reduce, sim::run_block};
/// let values = [1e8_f32, 1.0, -1e8];
/// assert_eq!(run_block(3, |t| block_reduce(values[t as usize], CompensatedSum)).unwrap()[0], 1.0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CompensatedSum;

impl<F: Float, T: Number<Wide = F>> Operator<T> for CompensatedSum {
    /// The rounded sum, and the sum of the errors.
    type State = Pair<F, F>;
    type Output = T;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;
    const SYMMETRIC: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> Pair<F, F> {
        Total::of(value.to_wide())
    }

    #[inline(always)]
    fn combine(&self, left: Pair<F, F>, right: Pair<F, F>) -> Pair<F, F> {
        Total::<F>::and(left, right)
    }

    #[inline(always)]
    fn finish(&self, state: Pair<F, F>) -> T {
        T::from_wide(Total::<F>::rounded(state).settled())
    }

    #[inline(always)]
    fn identity(&self) -> Pair<F, F> {
        Total::of(F::ZERO)
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Pair<F, F>, Output = Pair<F, F>> {
        Accumulator
    }

    #[inline(always)]
    fn reduce_values_across<S: Scope>(&self, scope: S, value: T) -> Pair<F, F> {
        scope.reduce_values(self, value.to_wide())
    }
}

/// In a long run, the sum of the errors would itself stall.
#[derive(Clone, Copy)]
struct Accumulator;

impl<F: Float> Operator<Pair<F, F>> for Accumulator {
    state_of!(LongSum, F, |self| LongSum);
    type Output = Pair<F, F>;

    #[inline(always)]
    fn lift(&self, Pair(sum, error): Pair<F, F>) -> F::Total {
        F::Total::of(sum).and(Total::of(if sum.is_bounded() { error } else { F::ZERO }))
    }

    #[inline(always)]
    fn finish(&self, total: F::Total) -> Pair<F, F> {
        let sum = total.rounded();
        Pair(sum, total.and(Total::of(-sum)).rounded())
    }
}
