//! A run of lanes as a scope, and the choice between its shuffle patterns.

use super::{LaneSet, count_among, next_marked_among, scatter};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, Scan, Scope, Share, integer_op};
use crate::value::{Many, Value, redux};

impl Scope for LaneSet {
    const IS_WARP: bool = true;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.position
    }

    #[inline(always)]
    fn size(self) -> u32 {
        self.count
    }

    #[inline(always)]
    fn sync(self) {
        hw::sync_warp(self.mask);
    }

    #[inline(always)]
    fn broadcast<V: Value>(self, value: V, source: u32) -> V {
        self.value_at(source, value)
    }

    /// Narrower sets would run it one after another, which is slower than shuffling.
    #[inline(always)]
    fn has_redux(self) -> bool {
        self.width == WARP_SIZE && hw::has_redux()
    }

    #[inline(always)]
    fn to_first(self) -> impl Scope {
        Self {
            to_first: true,
            ..self
        }
    }

    #[inline(always)]
    fn to_all(self) -> impl Scope {
        Self {
            to_first: false,
            ..self
        }
    }

    #[inline(always)]
    fn any_in_step(self, condition: bool) -> bool {
        hw::any(self.mask, condition)
    }

    #[inline(always)]
    fn reduce<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { integer_op::<T, O>().is_some() }
            && let Some(integer_op) = O::INTEGER_OP
            && self.has_redux()
        {
            redux(self.mask, state, integer_op)
        } else if const { O::SYMMETRIC } && self.is_apart {
            self.butterfly_with_gaps(op, state)
        } else if const { O::SYMMETRIC } && self.full {
            self.butterfly(op, state, 1)
        } else {
            let total = self.tree(op, state);
            if self.to_first || self.width == 1 {
                total
            } else {
                self.value_at(0, total)
            }
        }
    }

    #[inline(always)]
    fn reduce_elementwise<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Many<O::State, N> {
        scatter::fold(self, op, states)
    }

    /// Full sets are worth a copy of the code in which their size is a constant.
    #[inline(always)]
    fn reduce_memory<T, O: Operator<T>>(
        self,
        op: &O,
        _bytes: u64,
        read: impl Fn(Share) -> O::State,
    ) -> O::State {
        self.sync();
        let state = if self.full {
            read(Share::new(self.position, self.width))
        } else {
            read(Share::new(self.position, self.count))
        };
        self.sync();
        op.reduce_across(self, state)
    }

    #[inline(always)]
    fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        self.scan_items::<T, O, 1, INCLUSIVE>(op, &mut [state])
    }

    #[inline(always)]
    fn scan_items<T, O: Operator<T>, const N: usize, const INCLUSIVE: bool>(
        self,
        op: &O,
        prefixes: &mut [O::State; N],
    ) -> Scan<O::State> {
        let state = prefixes[N - 1];
        let inclusive = self.inclusive_prefixes(op, prefixes);
        Scan {
            prefix: if INCLUSIVE {
                inclusive
            } else {
                self.exclusive_prefix::<T, O>(state, inclusive, op.identity())
            },
            total: self.value_at(self.count - 1, inclusive),
        }
    }

    #[inline(always)]
    fn next_marked<V: Value>(self, value: V, is_marked: bool, otherwise: V) -> V {
        next_marked_among(self.mask, self.own_lanes(), value, is_marked, otherwise)
    }

    #[inline(always)]
    fn prefix_count(self, predicate: bool) -> Scan<u32> {
        count_among(hw::ballot(self.mask, predicate) & self.own_lanes())
    }
}
