//! Operators: what to compute, as opposed to which threads compute it.

mod adapt;
mod arg;
mod arithmetic;
mod arrays;
mod bitwise;
mod compensated;
mod exact;
mod extrema;
mod items;
mod log_sum_exp;
mod moments;
mod norm;
mod or_none;
mod partial;
mod scope;
mod segmented;
mod states;
mod tuples;
mod variance;

pub use adapt::{Commutative, Map, Then, WithIdentity};
pub use arg::{ArgMax, ArgMaximum, ArgMin, ArgMinimum};
pub use arithmetic::{Product, Sum, SumAs};
pub use arrays::Each;
pub use bitwise::{And, Or, Xor};
pub use compensated::CompensatedSum;
pub use exact::ExactSum;
pub use extrema::{AbsMax, Max, Maximum, Min, MinMax, Minimum};
pub(crate) use items::offset_earlier;
pub use log_sum_exp::{LogSumExp, Softmax};
pub use norm::Norm;
pub use or_none::OrNone;
pub use partial::{Merge, Partial, Unfinished};
pub use scope::Scan;
pub(crate) use scope::{Scope, Share};
pub(crate) use segmented::Segmented;
pub(crate) use states::States;
pub use variance::{MeanVariance, Moments};

use crate::hw::{self, IntegerOp};
use crate::unroll::{inlined, pairwise};
use crate::value::{Value, Words, from_words};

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
    /// Whether `combine(a, b)` has the very bits of `combine(b, a)`, even if the compiler fuses the
    /// caller's multiplication into it. If so, a warp needs no broadcast after it has reduced.
    const SYMMETRIC: bool = Self::INTEGER_OP.is_some();
    /// The integer operation that `combine` is, if the state is read as one integer of whole 32-bit
    /// words, the lowest first. With an identity too, it brings `redux.sync` and shared atomics.
    ///
    /// ```
    /// # use cuda_reduce::{IntegerOp, Operator, block_reduce, sim::run_block};
    /// /// The most frequent letter, with its count above it in one word.
    /// #[derive(Clone, Copy)]
    /// struct Commonest;
    ///
    /// impl Operator<(u8, u16)> for Commonest {
    ///     type State = u32;
    ///     type Output = char;
    ///     const COMMUTATIVE: bool = true;
    ///     const HAS_IDENTITY: bool = true;
    ///     const INTEGER_OP: Option<IntegerOp> = Some(IntegerOp::MaxUnsigned);
    ///
    ///     fn lift(&self, (letter, count): (u8, u16)) -> u32 { u32::from(count) << 8 | u32::from(letter) }
    ///     fn combine(&self, left: u32, right: u32) -> u32 { left.max(right) }
    ///     fn finish(&self, state: u32) -> char { (state as u8).into() }
    ///     fn identity(&self) -> u32 { 0 }
    /// }
    ///
    /// let letters = run_block(3, |t| block_reduce((b'a' + t as u8, [4, 9, 2][t as usize]), Commonest));
    /// assert_eq!(letters.unwrap()[0], 'b');
    /// ```
    const INTEGER_OP: Option<IntegerOp> = None;

    /// The state of one value.
    fn lift(&self, value: T) -> Self::State;

    /// The state of `left`'s values followed by `right`'s.
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State;

    /// The result for the values in `state`.
    fn finish(&self, state: Self::State) -> Self::Output;

    /// The state of no values. Called only if [`Operator::HAS_IDENTITY`].
    fn identity(&self) -> Self::State {
        hw::trap("the operator sets HAS_IDENTITY but does not implement `identity`")
    }

    /// The state of from 1 to 64 values that one thread holds. Override it where they are quicker to
    /// take together than by `lift` and `combine`.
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

    /// The operator with which a thread combines a long run of states, one after another. Override it
    /// where rounding errors would pile up: that of [`Sum`] adds `f32` states in `f64`.
    #[inline(always)]
    fn accumulator(self) -> impl Operator<Self::State, Output = Self::State> {
        States::of(&self)
    }

    /// Whether [`Operator::reduce_across`] needs no shuffle in a warp that has `redux.sync`.
    #[doc(hidden)]
    const USES_REDUX: bool = Self::INTEGER_OP.is_some() && Self::HAS_IDENTITY;

    /// Combines one state from each thread. An operator may do that by way of other reductions.
    #[doc(hidden)]
    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, state: Self::State) -> Self::State {
        with_common_operator(self, state, inlined!(|| scope.reduce(self, state)))
    }

    /// The same of one value from each thread.
    #[doc(hidden)]
    #[inline(always)]
    fn reduce_values_across<S: Scope>(&self, scope: S, value: T) -> Self::State {
        self.reduce_across(scope, self.lift(value))
    }
}

/// The operator's [`Operator::INTEGER_OP`], where it can be used.
pub(crate) const fn integer_op<T, O: Operator<T>>() -> Option<IntegerOp> {
    if O::HAS_IDENTITY && size_of::<O::State>().is_multiple_of(4) {
        O::INTEGER_OP
    } else {
        None
    }
}

/// Only public functions call it, so that the one error is at the user's line.
pub(crate) const fn require_identity<T, O: Operator<T>>() {
    crate::value::require_size::<O::State>();
    assert!(
        O::HAS_IDENTITY,
        "this call can have no input, so the operator needs an identity: use `OrNone(op)` or `WithIdentity(identity, op)`"
    );
}

/// Runs `collective`. The simulator checks that the threads' operators act alike, where their type
/// alone does not say so.
#[inline(always)]
pub(crate) fn with_common_operator<T, O: Operator<T>, R>(
    op: &O,
    state: O::State,
    collective: impl FnOnce() -> R,
) -> R {
    if const { hw::IS_SIMULATED && size_of::<O>() > 0 } {
        let words = |state: O::State| (0..O::State::WORDS).map(move |index| state.word(index));
        let apply = |left: &[u32], right: &[u32], answer: &mut dyn FnMut(u32)| {
            let [left, right] = [left, right].map(|words| from_words(|index| words[index]));
            let identity = O::HAS_IDENTITY.then(|| op.identity());
            identity
                .into_iter()
                .chain([op.combine(left, right)])
                .flat_map(words)
                .for_each(answer);
        };
        hw::with_common_operator(words(state), apply, collective)
    } else {
        collective()
    }
}

/// Inside an `impl Operator`, takes the state and all that concerns it from another operator.
macro_rules! state_of {
    ($Base:ty, $Item:ty, |$this:ident| $base:expr) => {
        const COMMUTATIVE: bool = <$Base as Operator<$Item>>::COMMUTATIVE;
        $crate::op::state_of!($Base, $Item, |$this| $base, except COMMUTATIVE);
    };
    ($Base:ty, $Item:ty, |$this:ident| $base:expr, except COMMUTATIVE) => {
        const HAS_IDENTITY: bool = <$Base as Operator<$Item>>::HAS_IDENTITY;
        $crate::op::state_of!($Base, $Item, |$this| $base, only combining);

        #[inline(always)]
        fn identity(&$this) -> Self::State {
            <$Base as Operator<$Item>>::identity(&$base)
        }

        #[inline(always)]
        fn reduce_across<G: $crate::op::Scope>(&$this, scope: G, state: Self::State) -> Self::State {
            <$Base as Operator<$Item>>::reduce_across(&$base, scope, state)
        }
    };
    ($Base:ty, $Item:ty, |$this:ident| $base:expr, only combining) => {
        type State = <$Base as Operator<$Item>>::State;
        const SYMMETRIC: bool = <$Base as Operator<$Item>>::SYMMETRIC;
        const INTEGER_OP: Option<$crate::hw::IntegerOp> = <$Base as Operator<$Item>>::INTEGER_OP;
        const USES_REDUX: bool = <$Base as Operator<$Item>>::USES_REDUX;

        #[inline(always)]
        fn combine(&$this, left: Self::State, right: Self::State) -> Self::State {
            <$Base as Operator<$Item>>::combine(&$base, left, right)
        }

        #[inline(always)]
        fn accumulator($this) -> impl Operator<Self::State, Output = Self::State> {
            <$Base as Operator<$Item>>::accumulator($base)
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
        const SYMMETRIC: bool = true;

        #[inline(always)]
        fn lift(&self, value: $T) -> $T::Wide {
            value.to_wide()
        }

        #[inline(always)]
        fn finish(&self, state: $T::Wide) -> $T {
            $T::from_wide($crate::value::Arithmetic::settled(state))
        }
    };
}

pub(crate) use state_of;
use wide_state;
