//! Operators: what to compute, as opposed to which threads compute it.

mod adapt;
mod arg;
mod arithmetic;
mod arrays;
mod bitwise;
mod compensated;
mod extrema;
mod log_sum_exp;
mod or_none;
mod states;
mod team;
mod tuples;
mod variance;

pub use adapt::{Commutative, Map, Then, WithIdentity};
pub use arg::{ArgMax, ArgMaximum, ArgMin, ArgMinimum};
pub use arithmetic::{Product, Sum, SumAs};
pub use arrays::Each;
pub use bitwise::{And, Or, Xor};
pub use compensated::CompensatedSum;
pub use extrema::{AbsMax, Max, Maximum, Min, MinMax, Minimum};
pub use log_sum_exp::{LogSumExp, Softmax};
pub use or_none::OrNone;
pub(crate) use states::States;
pub(crate) use team::{Atomic, Team, Tuning, is_cheap, neutral_for};
pub use variance::{MeanVariance, Moments};

use crate::unroll::{inlined, pairwise};
use crate::value::Value;

/// An associative way to reduce values of type `T`.
///
/// Each value is lifted to a state, states are combined, and the last state is finished. Values
/// are combined in thread order, or index order, unless the operator says that it is commutative.
/// An operator must not call a collective, and must be the same in every thread.
///
/// Any `Fn(T, T) -> T` closure is an operator. Implement the trait where the state differs from
/// the value:
///
/// ```
/// # use cuda_reduce::{Operator, block_reduce, sim::run_block};
/// /// Reads the threads' digits as one number.
/// #[derive(Clone, Copy)]
/// struct Digits;
///
/// impl Operator<u8> for Digits {
///     /// The number so far, and ten to the power of its length.
///     type State = [u64; 2];
///     type Output = u64;
///
///     fn lift(&self, digit: u8) -> [u64; 2] {
///         [digit.into(), 10]
///     }
///     fn combine(&self, left: [u64; 2], right: [u64; 2]) -> [u64; 2] {
///         [left[0] * right[1] + right[0], left[1] * right[1]]
///     }
///     fn finish(&self, state: [u64; 2]) -> u64 {
///         state[0]
///     }
/// }
///
/// assert_eq!(run_block(5, |t| block_reduce(t as u8 + 1, Digits)).unwrap(), [12345; 5]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator on `{T}`",
    note = "a closure must be `Fn(T, T) -> T + Copy`, and `T` must be `bytemuck::Pod`",
    note = "the arg-reductions take `(value, index)`, which `.indexed::<u32>()` makes of an input"
)]
pub trait Operator<T>: Copy {
    /// What passes between threads.
    type State: Value;
    /// What the caller gets.
    type Output;

    /// Whether the order of operands is free. If so, arrays and rows are read with coalesced loads.
    const COMMUTATIVE: bool = false;
    /// Whether [`Operator::identity`] is implemented.
    const HAS_IDENTITY: bool = false;

    /// The state of one value.
    fn lift(&self, value: T) -> Self::State;

    /// The state of `left`'s values followed by `right`'s.
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State;

    /// The result for the values in `state`.
    fn finish(&self, state: Self::State) -> Self::Output;

    /// The state of no values. Called only if [`Operator::HAS_IDENTITY`].
    fn identity(&self) -> Self::State {
        crate::hw::trap("the operator sets HAS_IDENTITY but does not implement `identity`")
    }

    // What follows lets a built-in operator bring its own fast paths.

    #[doc(hidden)]
    const TUNING: Tuning = Tuning::GENERAL;

    /// Combines the lanes in `mask` with `redux.sync`. Called only if [`Tuning::redux`].
    #[doc(hidden)]
    fn redux(&self, _mask: u32, _state: Self::State) -> Self::State {
        unreachable!()
    }

    /// As [`Operator::redux`], given the first word of the result. Called only as [`Atomic`] says.
    #[doc(hidden)]
    fn redux_given(&self, _mask: u32, _state: Self::State, _first_word: u32) -> Self::State {
        unreachable!()
    }

    /// The `left` that [`Operator::combine`] would join with `right` to make `both`, where that is exact.
    #[doc(hidden)]
    #[inline(always)]
    fn uncombine(&self, _both: Self::State, _right: Self::State) -> Option<Self::State> {
        None
    }

    /// The state of several values that one thread holds.
    #[doc(hidden)]
    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Self::State
    where
        T: Copy,
    {
        pairwise!(
            N,
            |index| self.lift(values[index]),
            inlined!(|left, right, _, _| self.combine(left, right))
        )
    }

    /// As [`Operator::lift_all`], for pairs whose second parts ascend.
    #[doc(hidden)]
    #[inline(always)]
    fn lift_indexed<const N: usize>(&self, pairs: [T; N]) -> Self::State
    where
        T: Copy,
    {
        self.lift_all(pairs)
    }

    /// Combines one state from each thread of a team.
    #[doc(hidden)]
    #[inline(always)]
    fn combine_across<G: Team>(&self, team: G, state: Self::State) -> Self::State {
        team.fold(self, state)
    }

    /// Combines one value from each thread of a team.
    #[doc(hidden)]
    #[inline(always)]
    fn lift_across<G: Team>(&self, team: G, value: T) -> Self::State {
        self.combine_across(team, self.lift(value))
    }
}

/// Stops the build where an operator must be able to stand for no values, and cannot.
#[inline(always)]
pub(crate) fn require_identity<T, O: Operator<T>>() {
    const {
        assert!(
            O::HAS_IDENTITY,
            "this call can have no input, so the operator needs an identity: use `OrNone(op)` or `WithIdentity(identity, op)`"
        );
    }
}

/// Inside an `impl Operator`, takes the state and all that concerns it from another operator.
macro_rules! state_of {
    ($Base:ty, $Item:ty, |$this:ident| $base:expr) => {
        const COMMUTATIVE: bool = <$Base as Operator<$Item>>::COMMUTATIVE;
        $crate::op::state_of!($Base, $Item, |$this| $base, except COMMUTATIVE);
    };
    ($Base:ty, $Item:ty, |$this:ident| $base:expr, except COMMUTATIVE) => {
        type State = <$Base as Operator<$Item>>::State;
        const HAS_IDENTITY: bool = <$Base as Operator<$Item>>::HAS_IDENTITY;
        const TUNING: $crate::op::Tuning = <$Base as Operator<$Item>>::TUNING;

        #[inline(always)]
        fn combine(&$this, left: Self::State, right: Self::State) -> Self::State {
            <$Base as Operator<$Item>>::combine(&$base, left, right)
        }

        #[inline(always)]
        fn identity(&$this) -> Self::State {
            <$Base as Operator<$Item>>::identity(&$base)
        }

        #[inline(always)]
        fn redux(&$this, mask: u32, state: Self::State) -> Self::State {
            <$Base as Operator<$Item>>::redux(&$base, mask, state)
        }

        #[inline(always)]
        fn redux_given(&$this, mask: u32, state: Self::State, first_word: u32) -> Self::State {
            <$Base as Operator<$Item>>::redux_given(&$base, mask, state, first_word)
        }

        #[inline(always)]
        fn uncombine(&$this, both: Self::State, right: Self::State) -> Option<Self::State> {
            <$Base as Operator<$Item>>::uncombine(&$base, both, right)
        }

        #[inline(always)]
        fn combine_across<G: $crate::op::Team>(&$this, team: G, state: Self::State) -> Self::State {
            <$Base as Operator<$Item>>::combine_across(&$base, team, state)
        }
    };
}

/// Inside an `impl Operator<T>` for a [`Number`](crate::Number), makes the state its wide form.
macro_rules! wide_state {
    ($T:ident) => {
        type State = $T::Wide;
        type Output = $T;
        const COMMUTATIVE: bool = true;
        const HAS_IDENTITY: bool = true;

        #[inline(always)]
        fn lift(&self, value: $T) -> $T::Wide {
            value.widen()
        }

        #[inline(always)]
        fn finish(&self, state: $T::Wide) -> $T {
            $T::narrow($crate::number::Arithmetic::settled(state))
        }
    };
}

pub(crate) use state_of;
use wide_state;
