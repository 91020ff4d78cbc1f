//! The shuffle patterns that reduce a run of neighbouring lanes.

use super::LaneSet;
use crate::hw::{self, WARP_SIZE};
use crate::op::Operator;
use crate::unroll::{inlined, unroll};
use crate::value::{Value, map_words};

impl LaneSet {
    /// Combines the states for every lane, in a loop that suits any set: for paths seldom taken.
    #[inline(always)]
    pub fn fold_compactly<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        let rolled = Self {
            width: hw::opaque(self.width),
            ..self.unhoisted()
        };
        self.value_at(0, rolled.tree(op, state))
    }

    /// The value from `distance` lanes on, which means nothing if that lane is not in the set.
    #[inline(always)]
    fn value_ahead<V: Value>(self, distance: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_down(
                self.mask,
                word,
                distance,
                self.position + distance < self.count
            )),
        )
    }

    /// Combines `left` with `right` if that came from a lane of the set, `distance` lanes on.
    #[inline(always)]
    fn join_ahead<T, O: Operator<T>>(
        self,
        op: &O,
        left: O::State,
        distance: u32,
        right: O::State,
    ) -> O::State {
        if (distance as i32) < self.count as i32 - self.position as i32 {
            op.combine(left, right)
        } else {
            left
        }
    }

    /// Combines in lane order, and never applies the operator to anything but neighbouring runs.
    #[inline(always)]
    pub fn tree<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        self.climb(
            (state, 1),
            self.eager,
            inlined!(|distance, state| self.value_ahead(distance, state)),
            // In a full set, the lanes that count have all of a round's partners, so one test does.
            inlined!(|left, [distance, reach]: [u32; 2], right| self.join_ahead(
                op,
                left,
                if self.full { reach } else { distance },
                right
            )),
        )
    }

    /// Combines among lanes that are `nearest` or more apart. It pairs the same states as
    /// [`LaneSet::tree`], so a symmetric operator gives the same bits by either.
    #[inline(always)]
    pub fn butterfly<T, O: Operator<T>>(self, op: &O, state: O::State, nearest: u32) -> O::State {
        self.climb(
            (state, nearest),
            self.eager,
            inlined!(|flip, state| self.value_across(flip, state)),
            inlined!(|left, _, right| op.combine(left, right)),
        )
    }

    /// As [`LaneSet::butterfly`], where the last lane stands in for those that are missing. It has no
    /// branch, after each of which ptxas would spend 60 cycles on checking a computed mask.
    #[inline(always)]
    pub(super) fn butterfly_with_gaps<T, O: Operator<T>>(
        self,
        op: &O,
        state: O::State,
    ) -> O::State {
        let fetch = inlined!(
            |flip: u32, state| self.value_at((self.position ^ flip).min(self.count - 1), state)
        );
        let join = inlined!(|own, [flip, _]: [u32; 2], other| {
            let others_start = (self.position ^ flip) & !(flip - 1);
            if others_start < self.count {
                op.combine(own, other)
            } else {
                own
            }
        });
        self.climb((state, 1), false, fetch, join)
    }

    /// Joins each state with what it can `fetch` from `distance` lanes away, then twice as far, and
    /// so on. Three independent shuffles take barely longer than one, and cover `two_levels`.
    /// `join` is told how far its right operand has come, and the farthest that any does in that round.
    ///
    /// LLVM would leave the loop rolled for a wide state, which is a third slower.
    #[inline(always)]
    fn climb<S: Value>(
        self,
        (mut state, mut distance): (S, u32),
        two_levels: bool,
        fetch: impl Fn(u32, S) -> S,
        join: impl Fn(S, [u32; 2], S) -> S,
    ) -> S {
        if const { S::WORDS > 8 && !cfg!(debug_assertions) } {
            unroll!(
                WARP_SIZE.ilog2() as usize,
                |level| if distance << level < self.width {
                    state = join(
                        state,
                        [distance << level; 2],
                        fetch(distance << level, state),
                    )
                }
            );
            return state;
        }
        while distance < self.width {
            // Only the last rounds are skipped often enough to repay a branch.
            if let Some(farthest) = self.farthest
                && distance >= 8
                && distance >= farthest
            {
                break;
            }
            let (own, doubles) = (state, two_levels && 2 * distance < self.width);
            let reach = if doubles { 3 * distance } else { distance };
            state = join(own, [distance, reach], fetch(distance, own));
            if doubles {
                let nearer = fetch(2 * distance, own);
                let farthest = fetch(reach, own);
                let far = join(hw::spilled(&nearer), [reach, reach], farthest);
                state = join(state, [2 * distance, reach], far);
            }
            distance *= if two_levels { 4 } else { 2 };
        }
        state
    }
}
