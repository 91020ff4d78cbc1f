//! Scans over a run of neighbouring lanes.

use super::LaneSet;

use crate::group::Scan;
use crate::hw;
use crate::op::{Operator, is_cheap};
use crate::unroll::{inlined, pairwise};
use crate::value::{Value, map_words, select};

impl LaneSet {
    #[inline(always)]
    fn value_behind<V: Value>(self, distance: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_up(self.mask, word, distance, self.width)),
        )
    }

    /// The state from `distance` lanes back, or the identity if there is none.
    #[inline(always)]
    pub fn state_behind<T, O: Operator<T>>(
        self,
        op: &O,
        distance: u32,
        state: O::State,
    ) -> O::State {
        if distance == 0 {
            state
        } else {
            select(
                self.position >= distance,
                self.value_behind(distance, state),
                op.identity(),
            )
        }
    }

    #[inline(always)]
    pub fn inclusive_prefix<T, O: Operator<T>>(self, op: &O, mut state: O::State) -> O::State {
        let mut distance = 1;
        while distance < self.width {
            let earlier = self.value_behind(distance, state);
            if self.position >= distance {
                state = op.combine(earlier, state);
            }
            distance *= 2;
        }
        state
    }

    /// For a warp that the rest of its block is waiting for: a cheap operator takes windows of 4,
    /// 16 and 32 lanes, which is three shuffles deep in place of six.
    #[inline(always)]
    pub fn eager_exclusive_prefix<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { !is_cheap::<T, O>() } {
            return self.state_behind(op, 1, self.inclusive_prefix(op, state));
        }
        let join = inlined!(|left, right, _, _| op.combine(left, right));
        let fours = pairwise!(
            4,
            |index| self.state_behind(op, 4 - index as u32, state),
            join
        );
        let sixteens = pairwise!(
            4,
            |index| self.state_behind(op, 12 - 4 * index as u32, fours),
            join
        );
        op.combine(self.state_behind(op, 16, sixteens), sixteens)
    }

    #[inline(always)]
    pub fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        let inclusive = self.inclusive_prefix(op, state);
        Scan {
            prefix: if INCLUSIVE {
                inclusive
            } else {
                self.state_behind(op, 1, inclusive)
            },
            total: self.value_at(self.count - 1, inclusive),
        }
    }
}
