//! A sum that carries its own rounding error.

use super::{Operator, Team, Tuning};
use crate::number::{Arithmetic, Float, Number};
use crate::value::Pair;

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
    const TUNING: Tuning = Tuning::SYMMETRIC;

    #[inline(always)]
    fn lift(&self, value: T) -> Pair<F, F> {
        Pair(value.widen(), F::ZERO)
    }

    /// Subtracting the larger operand first makes the error exact, and nothing can overflow that
    /// the sum itself does not.
    #[inline(always)]
    fn combine(&self, Pair(a, a_error): Pair<F, F>, Pair(b, b_error): Pair<F, F>) -> Pair<F, F> {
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
    fn lift_across<G: Team>(&self, team: G, value: T) -> Pair<F, F> {
        team.fold_values(self, value.widen())
    }

    /// Once the sum is infinite the error is meaningless.
    #[inline(always)]
    fn finish(&self, Pair(sum, error): Pair<F, F>) -> T {
        let total = if sum.magnitude() < F::GREATEST {
            sum.plus(error)
        } else {
            sum
        };
        T::narrow(Arithmetic::settled(total))
    }

    #[inline(always)]
    fn identity(&self) -> Pair<F, F> {
        Pair(F::ZERO, F::ZERO)
    }
}
