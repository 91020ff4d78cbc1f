//! Scans of several values a thread.
//!
//! Adding a thread's exclusive prefix to its items would round them otherwise than the scan rounded its
//! last, and a float prefix could fall. So each item gets the very offsets that the last one does, in turn.

use super::{Operator, Scan, Scope};
use crate::unroll::unroll;
use crate::value::{Pair, require_size};

/// Puts `offset` before each of the prefixes but the last, which the scan itself sees to.
#[inline(always)]
pub fn offset_earlier<T, O: Operator<T>, const N: usize>(
    op: &O,
    offset: O::State,
    prefixes: &mut [O::State; N],
) {
    unroll!(N - 1, |index| prefixes[index] =
        op.combine(offset, prefixes[index]));
}

/// [`Scope::scan_items`] for a scope that does not show its offsets: a scan for each item.
#[inline(always)]
pub fn scan_item_by_item<T, O: Operator<T>, const N: usize, const INCLUSIVE: bool>(
    scope: impl Scope,
    op: &O,
    prefixes: &mut [O::State; N],
) -> Scan<O::State> {
    const { require_size::<Pair<O::State, O::State>>() };
    let (op, last) = (Beside(*op), prefixes[N - 1]);
    unroll!(N - 1, |index| {
        prefixes[index] = scope
            .scan::<T, _, true>(&op, Pair(last, prefixes[index]))
            .prefix
            .1
    });
    let Scan { prefix, total } = scope.scan::<T, _, INCLUSIVE>(&op, Pair(last, last));
    Scan {
        prefix: prefix.0,
        total: total.0,
    }
}

/// Takes one of a thread's earlier prefixes along beside its last.
#[derive(Clone, Copy)]
struct Beside<O>(O);

impl<T, O: Operator<T>> Operator<T> for Beside<O> {
    type State = Pair<O::State, O::State>;
    type Output = O::Output;

    #[inline(always)]
    fn lift(&self, value: T) -> Self::State {
        let state = self.0.lift(value);
        Pair(state, state)
    }

    #[inline(always)]
    fn combine(&self, Pair(offset, _): Self::State, Pair(last, item): Self::State) -> Self::State {
        Pair(self.0.combine(offset, last), self.0.combine(offset, item))
    }

    #[inline(always)]
    fn finish(&self, state: Self::State) -> O::Output {
        self.0.finish(state.1)
    }

    /// It is one only on the left, so the operator does not declare it. An exclusive scan starts with it.
    #[inline(always)]
    fn identity(&self) -> Self::State {
        Pair(self.0.identity(), self.0.identity())
    }
}
