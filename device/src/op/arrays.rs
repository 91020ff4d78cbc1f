//! Arrays, element by element.

use super::{
    And, Map, Max, Maximum, Min, Minimum, Operator, Or, Product, Scope, Sum, Then, Xor, state_of,
};
use crate::unroll::inlined;
use crate::value::{Integer, Many, Number, Real, Words, array_of};

/// Applies an operator to each element of an array, for the barriers of one call.
///
/// [`Sum`], [`Product`], the extrema and the bitwise operators take arrays without it.
///
/// ```
/// # use cuda_reduce::{ArgMax, Each, block_reduce, block_reduce_sum, sim::run_block};
/// let results = run_block(10, |t| {
///     (block_reduce_sum([t, 1]), block_reduce([(t, t), (9 - t, t)], Each(ArgMax)))
/// });
/// assert_eq!(results.unwrap()[0], ([45, 10], [(9, 9), (9, 0)]));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Each<O>(pub O);

impl<T: Copy, O: Operator<T, Output: Copy>, const N: usize> Operator<[T; N]> for Each<O> {
    type State = Many<O::State, N>;
    type Output = [O::Output; N];
    const COMMUTATIVE: bool = O::COMMUTATIVE;
    const HAS_IDENTITY: bool = O::HAS_IDENTITY;
    const SYMMETRIC: bool = O::SYMMETRIC;
    const USES_REDUX: bool = O::USES_REDUX;

    #[inline(always)]
    fn lift(&self, values: [T; N]) -> Self::State {
        Many(array_of(inlined!(|index| self.0.lift(values[index]))))
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        Many(array_of(inlined!(|index| self
            .0
            .combine(left.0[index], right.0[index]))))
    }

    #[inline(always)]
    fn finish(&self, states: Self::State) -> Self::Output {
        array_of(inlined!(|index| self.0.finish(states.0[index])))
    }

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Many([self.0.identity(); N])
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Self::State, Output = Self::State> {
        Then(
            Map(inlined!(|Many(states)| states), Each(self.0.accumulator())),
            Many,
        )
    }

    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, states: Self::State) -> Self::State {
        if const { S::IS_WARP && O::USES_REDUX } && scope.has_redux() {
            Many(array_of(inlined!(|index| self
                .0
                .reduce_across(scope, states.0[index]))))
        } else if const { N > 1 && N <= 16 && O::State::WORDS <= 2 && O::SYMMETRIC && O::HAS_IDENTITY }
        {
            scope.reduce_elementwise(&self.0, states)
        } else {
            scope.reduce::<[T; N], Self>(self, states)
        }
    }
}

macro_rules! takes_arrays {
    ($($name:ident),+ where $bound:path) => {$(
        impl<T: $bound, const N: usize> Operator<[T; N]> for $name {
            state_of!(Each<$name>, [T; N], |self| Each($name));
            type Output = [T; N];

            #[inline(always)]
            fn lift(&self, values: [T; N]) -> Self::State {
                Each($name).lift(values)
            }

            #[inline(always)]
            fn finish(&self, states: Self::State) -> [T; N] {
                Operator::<[T; N]>::finish(&Each($name), states)
            }
        }
    )+};
}

takes_arrays!(Sum, Product where Number);
takes_arrays!(Max, Min, Maximum, Minimum where Real);
takes_arrays!(And, Or, Xor where Number<Wide: Integer>);
