//! An identity for any operator.

use super::{Operator, Scope};
use crate::value::{Flag, Pair, select, zeroed};

/// Makes an operator's result `None` when it has no input.
///
/// Arrays, rows and exclusive scans need an identity, and this gives one to any operator.
///
/// ```
/// # use cuda_reduce::{Max, OrNone, block_reduce_slice, sim::run_block};
/// let nothing: &[i32] = &[];
/// assert_eq!(run_block(8, |_| block_reduce_slice(nothing, OrNone(Max))).unwrap()[0], None);
/// ```
///
/// Without either, the call does not compile:
///
/// ```compile_fail,E0080
/// # use cuda_reduce::{block_exclusive_scan, sim::run_block};
/// run_block(8, |t| block_exclusive_scan(t, |a: u32, b: u32| a + b));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct OrNone<O>(pub O);

impl<T, O: Operator<T>> Operator<T> for OrNone<O> {
    type State = Pair<O::State, Flag>;
    type Output = Option<O::Output>;
    const COMMUTATIVE: bool = O::COMMUTATIVE;
    const HAS_IDENTITY: bool = true;
    const SYMMETRIC: bool = O::SYMMETRIC && O::HAS_IDENTITY;
    const USES_REDUX: bool = O::USES_REDUX && O::HAS_IDENTITY;

    #[inline(always)]
    fn lift(&self, value: T) -> Self::State {
        Pair(self.0.lift(value), Flag(1))
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Self::State
    where
        T: Copy,
    {
        Pair(self.0.lift_all(values), Flag(1))
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        let (Flag(has_left), Flag(has_right)) = (left.1, right.1);
        let state = if O::HAS_IDENTITY || has_left & has_right != 0 {
            self.0.combine(left.0, right.0)
        } else {
            select(has_left != 0, left.0, right.0)
        };
        Pair(state, Flag(has_left | has_right))
    }

    #[inline(always)]
    fn finish(&self, Pair(state, Flag(present)): Self::State) -> Self::Output {
        if present != 0 {
            Some(self.0.finish(state))
        } else {
            None
        }
    }

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Pair(
            if O::HAS_IDENTITY {
                self.0.identity()
            } else {
                zeroed()
            },
            Flag(0),
        )
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Self::State, Output = Self::State> {
        Accumulator(
            OrNone(self.0.accumulator()),
            Operator::<T>::identity(&self).0,
        )
    }

    /// In a warp the flag is one vote, and the operator keeps its own ways.
    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, state: Self::State) -> Self::State {
        if const { S::IS_WARP && O::HAS_IDENTITY } {
            let present = scope.count(state.1.0 != 0) != 0;
            Pair(self.0.reduce_across(scope, state.0), Flag(present.into()))
        } else {
            scope.reduce::<T, _>(self, state)
        }
    }

    #[inline(always)]
    fn reduce_values_across<S: Scope>(&self, scope: S, value: T) -> Self::State {
        Pair(self.0.reduce_values_across(scope, value), Flag(1))
    }
}

/// The inner operator's accumulator, and the inner state that stands for no values.
#[derive(Clone, Copy)]
struct Accumulator<A, S>(OrNone<A>, S);

impl<S: Copy, A: Operator<S, Output = S>> Operator<Pair<S, Flag>> for Accumulator<A, S> {
    super::state_of!(OrNone<A>, S, |self| self.0);
    type Output = Pair<S, Flag>;

    #[inline(always)]
    fn lift(&self, Pair(state, flag): Pair<S, Flag>) -> Self::State {
        Pair(self.0.0.lift(state), flag)
    }

    #[inline(always)]
    fn finish(&self, state: Self::State) -> Pair<S, Flag> {
        Pair(self.0.finish(state).unwrap_or(self.1), state.1)
    }
}
