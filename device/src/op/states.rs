//! An operator on another's states.

use super::{Operator, state_of};
use core::marker::PhantomData;

/// Reduces the states that `O` makes of values `T`, to a state.
pub struct States<T, O>(O, PhantomData<fn(T)>);

impl<T, O: Copy> States<T, O> {
    #[inline(always)]
    pub fn of(op: &O) -> Self {
        Self(*op, PhantomData)
    }
}

impl<T, O: Copy> Clone for States<T, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, O: Copy> Copy for States<T, O> {}

// The trait's default accumulator is this type, so asking for its own ends at the inner operator.
impl<T, O: Operator<T>> Operator<O::State> for States<T, O> {
    state_of!(O, T, |self| self.0);
    type Output = O::State;

    #[inline(always)]
    fn lift(&self, state: O::State) -> O::State {
        state
    }

    #[inline(always)]
    fn finish(&self, state: O::State) -> O::State {
        state
    }
}
