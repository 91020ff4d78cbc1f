//! The shuffle patterns that reduce a run of neighbouring lanes.

use super::LaneSet;
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, Team, neutral_for};
use crate::unroll::{inlined, unroll};
use crate::value::{Many, Value, array_of, map_words};

impl LaneSet {
    /// Narrower sets would run `redux` one after another, which is slower than shuffling.
    #[inline(always)]
    pub(super) fn uses_redux<T, O: Operator<T>>(self) -> bool {
        O::TUNING.redux && self.width == WARP_SIZE && hw::has_redux()
    }

    /// Combines the states, with a result that is right at least in the first lane.
    #[inline(always)]
    pub fn fold_to_first<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { O::TUNING.symmetric && O::HAS_IDENTITY } {
            op.combine_across(self, state)
        } else {
            self.tree(op, state)
        }
    }

    /// Combines the states for every lane, in a loop that suits any set: for paths seldom taken.
    #[inline(always)]
    pub fn fold_compactly<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { O::TUNING.redux } && self.uses_redux::<T, O>() {
            return op.redux(self.mask, state);
        }
        let rolled = Self {
            width: hw::opaque(self.width),
            ..self
        };
        // The bounds that `tree` uses would hold registers throughout the caller's loop.
        let fetch = inlined!(|distance, state| {
            let ahead = self.position + distance;
            self.value_at(
                if ahead < self.count {
                    ahead
                } else {
                    self.position
                },
                state,
            )
        });
        let join = inlined!(
            |left, [distance, _]: [u32; 2], right| if self.position + distance < self.count {
                op.combine(left, right)
            } else {
                left
            }
        );
        self.value_at(0, rolled.climb::<_, true>((state, 1), false, fetch, join))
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
        self.climb::<_, false>(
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
        self.climb::<_, false>(
            (state, nearest),
            self.eager,
            inlined!(|flip, state| self.value_across(flip, state)),
            inlined!(|left, _, right| op.combine(left, right)),
        )
    }

    /// As [`LaneSet::butterfly`], where the last lane stands in for those that are missing. It has no
    /// branch, after each of which ptxas would spend 60 cycles on checking a computed mask.
    #[inline(always)]
    fn butterfly_with_gaps<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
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
        self.climb::<_, false>((state, 1), false, fetch, join)
    }

    /// Joins each state with what it can `fetch` from `distance` lanes away, then twice as far, and
    /// so on. Three independent shuffles take barely longer than one, and cover `two_levels`.
    /// `join` is told how far its right operand has come, and the farthest that any does in that round.
    ///
    /// LLVM would leave the loop rolled for a wide state, which is a third slower. `ROLLED` allows that.
    #[inline(always)]
    fn climb<S: Value, const ROLLED: bool>(
        self,
        (mut state, mut distance): (S, u32),
        two_levels: bool,
        fetch: impl Fn(u32, S) -> S,
        join: impl Fn(S, [u32; 2], S) -> S,
    ) -> S {
        if const { !ROLLED && S::WORDS > 8 && !cfg!(debug_assertions) } {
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
                let far = join(hw::kept(&nearer), [reach, reach], farthest);
                state = join(state, [2 * distance, reach], far);
            }
            distance *= if two_levels { 4 } else { 2 };
        }
        state
    }

    /// An eager butterfly in a whole warp, over sets of at least `lanes` lanes, whose width it also gives.
    /// `lanes` need not be a constant: each branch is taken while shuffles are in flight.
    #[inline(always)]
    pub fn fold_at_least<T, O: Operator<T>>(
        op: &O,
        lanes: u32,
        mut state: O::State,
    ) -> (u32, O::State) {
        let warp = Self::full(WARP_SIZE);
        let fetch = inlined!(|flip: u32, state| array_of(inlined!(
            |index| warp.value_across(flip * (index as u32 + 1), state)
        )));
        let join = inlined!(|own, [a, b, c]: [O::State; 3]| {
            let near = op.combine(own, a);
            let far = op.combine(b, c);
            op.combine(hw::kept(&near), far)
        });
        // Chosen in the branches below, the width would be known only after the last shuffle.
        let width = hw::opaque(if lanes > 16 {
            WARP_SIZE
        } else if lanes > 4 {
            16
        } else {
            4
        });
        let mut others = fetch(1, state);
        if width > 4 {
            state = join(state, others);
            others = fetch(4, state);
            if width > 16 {
                state = join(state, others);
                let far = warp.value_across(16, state);
                others = [far, neutral_for(op, state), neutral_for(op, far)];
            }
        }
        (width, join(state, others))
    }
}

impl Team for LaneSet {
    const CAPACITY: u32 = WARP_SIZE;

    #[inline(always)]
    fn size(self) -> u32 {
        self.count
    }

    #[inline(always)]
    fn is_balanced(self) -> bool {
        self.full
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { O::TUNING.redux } && self.uses_redux::<T, O>() {
            op.redux(self.mask, state)
        } else if const { O::TUNING.symmetric } && self.is_apart {
            self.butterfly_with_gaps(op, state)
        } else if const { O::TUNING.symmetric } && self.full {
            self.butterfly(op, state, 1)
        } else if self.width > 1 {
            self.value_at(0, self.tree(op, state))
        } else {
            state
        }
    }

    #[inline(always)]
    fn fold_scattered<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Option<Many<O::State, N>> {
        super::scatter::fold(self, op, states)
    }
}
