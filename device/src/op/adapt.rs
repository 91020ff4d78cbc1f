//! Closures as operators, and wrappers that tell more about an operator or change its input.

use super::{Operator, Scope, state_of, with_common_operator};
use crate::unroll::inlined;
use crate::value::{Value, array_of};

#[diagnostic::do_not_recommend]
impl<T: Value, F: Fn(T, T) -> T + Copy> Operator<T> for F {
    type State = T;
    type Output = T;

    #[inline(always)]
    fn lift(&self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        self(left, right)
    }

    #[inline(always)]
    fn finish(&self, state: T) -> T {
        state
    }
}

/// Inside an `impl Operator<T>`, lifts values as the operator in a field does.
macro_rules! lifts_like {
    ($O:ident, $T:ident, $field:tt) => {
        #[inline(always)]
        fn lift(&self, value: $T) -> $O::State {
            self.$field.lift(value)
        }

        #[inline(always)]
        fn lift_all<const N: usize>(&self, values: [$T; N]) -> $O::State
        where
            $T: Copy,
        {
            self.$field.lift_all(values)
        }

        #[inline(always)]
        fn reduce_values_across<S: Scope>(&self, scope: S, value: $T) -> $O::State {
            self.$field.reduce_values_across(scope, value)
        }
    };
}

pub(super) use lifts_like;

/// Likewise for results.
macro_rules! finishes_like {
    ($O:ident, $field:tt) => {
        type Output = $O::Output;

        #[inline(always)]
        fn finish(&self, state: $O::State) -> $O::Output {
            self.$field.finish(state)
        }
    };
}

/// Declares that the order of an operator's operands does not matter, which lets arrays and rows
/// be read with coalesced loads.
///
/// ```
/// # use cuda_reduce::{Commutative, block_reduce, sim::run_block};
/// let saturating = Commutative(|a: u8, b: u8| a.saturating_add(b));
/// assert_eq!(run_block(100, |_| block_reduce(3, saturating)).unwrap()[0], 255);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Commutative<O>(pub O);

impl<T, O: Operator<T>> Operator<T> for Commutative<O> {
    state_of!(O, T, |self| self.0, except COMMUTATIVE);
    lifts_like!(O, T, 0);
    finishes_like!(O, 0);
    const COMMUTATIVE: bool = true;
}

/// Gives an operator an identity: a value that changes nothing, on either side.
///
/// ```
/// # use cuda_reduce::{WithIdentity, block_exclusive_scan, sim::run_block};
/// let latest = WithIdentity(0, |old: u32, new: u32| if new == 0 { old } else { new });
/// let before = run_block(4, |t| block_exclusive_scan([7, 0, 9, 0][t as usize], latest).prefix);
/// assert_eq!(before.unwrap(), [0, 7, 7, 9]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WithIdentity<T, O>(pub T, pub O);

impl<T: Copy, O: Operator<T>> Operator<T> for WithIdentity<T, O> {
    state_of!(O, T, |self| self.1, only combining);
    finishes_like!(O, 1);
    const COMMUTATIVE: bool = O::COMMUTATIVE;
    const HAS_IDENTITY: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> O::State {
        self.1.lift(value)
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> O::State {
        self.1.lift_all(values)
    }

    #[inline(always)]
    fn identity(&self) -> O::State {
        self.1.lift(self.0)
    }

    /// An operator that has an identity of its own loses nothing by being asked.
    #[inline(always)]
    fn reduce_across<S: Scope>(&self, scope: S, state: O::State) -> O::State {
        if const { O::HAS_IDENTITY } {
            self.1.reduce_across(scope, state)
        } else {
            with_common_operator(self, state, inlined!(|| scope.reduce(self, state)))
        }
    }

    #[inline(always)]
    fn reduce_values_across<S: Scope>(&self, scope: S, value: T) -> O::State {
        if const { O::HAS_IDENTITY } {
            self.1.reduce_values_across(scope, value)
        } else {
            self.reduce_across(scope, self.lift(value))
        }
    }
}

/// Applies a function to each value before an operator. An epilogue still sees the value itself.
///
/// ```
/// # use cuda_reduce::{Map, Sum, block_reduce, sim::run_block};
/// let sum_of_squares = Map(|x: f32| x * x, Sum);
/// assert_eq!(run_block(4, |t| block_reduce(t as f32, sum_of_squares)).unwrap()[0], 14.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Map<F, O>(pub F, pub O);

impl<T, U: Copy, F: Fn(T) -> U + Copy, O: Operator<U>> Operator<T> for Map<F, O> {
    state_of!(O, U, |self| self.1);
    finishes_like!(O, 1);

    #[inline(always)]
    fn lift(&self, value: T) -> O::State {
        self.1.lift(self.0(value))
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> O::State
    where
        T: Copy,
    {
        self.1
            .lift_all::<N>(array_of(inlined!(|index| self.0(values[index]))))
    }

    #[inline(always)]
    fn reduce_values_across<S: Scope>(&self, scope: S, value: T) -> O::State {
        self.1.reduce_values_across(scope, self.0(value))
    }
}

/// Applies a function to an operator's result. In [`map_rows`](crate::map_rows) that happens once
/// for the row, where the epilogue would repeat it for each value.
///
/// ```
/// # use cuda_reduce::{Float, Map, Sum, Then, block_reduce, sim::run_block};
/// let norm = Then(Map(|x: f32| x * x, Sum), Float::sqrt);
/// assert_eq!(run_block(2, |t| block_reduce(3.0 + t as f32, norm)).unwrap()[0], 5.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Then<O, F>(pub O, pub F);

impl<T, U, O: Operator<T>, F: Fn(O::Output) -> U + Copy> Operator<T> for Then<O, F> {
    state_of!(O, T, |self| self.0);
    lifts_like!(O, T, 0);
    type Output = U;

    #[inline(always)]
    fn finish(&self, state: O::State) -> U {
        self.1(self.0.finish(state))
    }
}
