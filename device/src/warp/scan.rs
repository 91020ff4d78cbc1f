//! Scans over a run of neighbouring lanes.

use super::LaneSet;

use crate::group::Scan;
use crate::hw;
use crate::op::Operator;
use crate::unroll::{inlined, pairwise};
use crate::value::{Value, array_of, map_words, select};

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
        select(
            self.position >= distance,
            self.value_behind(distance, state),
            op.identity(),
        )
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

    /// For up to 16 lanes that the rest of their block is waiting for: windows of 4 and then of 16
    /// lanes are two shuffles deep, in place of five.
    #[inline(always)]
    pub fn eager_exclusive_prefix<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        let behind: [_; 3] = array_of(inlined!(|index: usize| self.state_behind(
            op,
            3 - index as u32,
            state
        )));
        let far = op.combine(behind[0], behind[1]);
        let (window, before) = (
            op.combine(far, op.combine(behind[2], state)),
            op.combine(far, behind[2]),
        );
        pairwise!(
            4,
            |index| if index < 3 {
                self.state_behind(op, 12 - 4 * index as u32, window)
            } else {
                before
            },
            inlined!(|left, right, _, _| op.combine(left, right))
        )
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
            } else if let Some(exclusive) = op.uncombine(inclusive, state) {
                exclusive
            } else {
                self.state_behind(op, 1, inclusive)
            },
            total: self.value_at(self.count - 1, inclusive),
        }
    }
}
