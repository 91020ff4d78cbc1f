//! Several operators in one call: a tuple of operators reduces a tuple of values.

use super::{Map, Operator, Scope, Then, state_of, with_common_operator};
use crate::unroll::inlined;
use crate::value::Pair;

/// ```
/// # use cuda_reduce::{Max, Sum, block_reduce, sim::run_block};
/// let both = run_block(10, |t| block_reduce((t as f32, t), (Max, Sum)));
/// assert_eq!(both.unwrap()[0], (9.0, 45));
/// ```
impl<X, Y, A: Operator<X>, B: Operator<Y>> Operator<(X, Y)> for (A, B) {
    type State = Pair<A::State, B::State>;
    type Output = (A::Output, B::Output);
    const COMMUTATIVE: bool = A::COMMUTATIVE && B::COMMUTATIVE;
    const HAS_IDENTITY: bool = A::HAS_IDENTITY && B::HAS_IDENTITY;
    const SYMMETRIC: bool = A::SYMMETRIC && B::SYMMETRIC;
    const USES_REDUX: bool = A::USES_REDUX && B::USES_REDUX;

    #[inline(always)]
    fn lift(&self, (x, y): (X, Y)) -> Self::State {
        Pair(self.0.lift(x), self.1.lift(y))
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        Pair(
            self.0.combine(left.0, right.0),
            self.1.combine(left.1, right.1),
        )
    }

    #[inline(always)]
    fn finish(&self, state: Self::State) -> Self::Output {
        (self.0.finish(state.0), self.1.finish(state.1))
    }

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Pair(self.0.identity(), self.1.identity())
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Self::State, Output = Self::State> {
        let both = (self.0.accumulator(), self.1.accumulator());
        Then(
            Map(inlined!(|Pair(a, b)| (a, b)), both),
            inlined!(|(a, b)| Pair(a, b)),
        )
    }

    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, state: Self::State) -> Self::State {
        if const { S::IS_WARP && A::USES_REDUX && B::USES_REDUX } && scope.has_redux() {
            Pair(
                self.0.reduce_across(scope, state.0),
                self.1.reduce_across(scope, state.1),
            )
        } else {
            with_common_operator::<(X, Y), _, _>(
                self,
                state,
                inlined!(|| scope.reduce::<(X, Y), _>(self, state)),
            )
        }
    }
}

/// A longer tuple is a pair of its first element and the rest.
macro_rules! longer_tuple {
    ($($X:ident $O:ident $field:tt $part:ident),+) => {
        impl<X, A: Operator<X>, $($X, $O: Operator<$X>),+> Operator<(X, $($X),+)> for (A, $($O),+) {
            state_of!((A, ($($O),+)), (X, ($($X),+)), |self| (self.0, ($(self.$field),+)));
            type Output = (A::Output, $($O::Output),+);

            #[inline(always)]
            fn lift(&self, values: (X, $($X),+)) -> Self::State {
                Pair(self.0.lift(values.0), ($(self.$field),+).lift(($(values.$field),+)))
            }

            #[inline(always)]
            fn finish(&self, Pair(first, rest): Self::State) -> Self::Output {
                let ($($part),+) = Operator::<($($X),+)>::finish(&($(self.$field),+), rest);
                (self.0.finish(first), $($part),+)
            }
        }
    };
}

longer_tuple!(Y B 1 second, Z C 2 third);
longer_tuple!(Y B 1 second, Z C 2 third, W D 3 fourth);
