//! The shuffle patterns, over a run of neighbouring lanes.

use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, Team, is_cheap};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::{Many, Value, map_words};

/// Distances between lanes double this many times within a warp.
pub(super) const LEVELS: usize = WARP_SIZE.ilog2() as usize;

/// An aligned run of `width` lanes, of which the first `count` have a value.
///
/// Most fields are constants at most call sites, and the branches on them fold away.
#[derive(Clone, Copy)]
pub struct LaneSet {
    /// The lanes that execute the shuffles together, which may be several sets.
    pub(super) mask: u32,
    pub position: u32,
    pub(super) width: u32,
    pub count: u32,
    /// Whether all sets in the block are full. Being the same in every thread, it makes a branch
    /// that ptxas knows cannot split a warp.
    pub(super) full: bool,
    /// Whether to spend extra shuffles on a shorter chain.
    eager: bool,
}

impl LaneSet {
    /// The calling thread's set, where all sets are full and whole warps call together.
    #[inline(always)]
    pub fn full(width: u32) -> Self {
        Self {
            mask: ALL_LANES,
            position: thread::rank() & (width - 1),
            width,
            count: width,
            full: true,
            eager: false,
        }
    }

    /// The calling thread's set in a block of any size, where whole warps call together.
    #[inline(always)]
    pub fn split(width: u32, block_size: u32) -> Self {
        let set = Self::full(width);
        let full = block_size & (width - 1) == 0;
        let count = if full {
            width
        } else {
            width.min(block_size - (thread::rank() - set.position))
        };
        Self { count, full, ..set }
    }

    /// Leaves out all but the first `count` lanes. They still execute the shuffles.
    #[inline(always)]
    pub fn first(self, count: u32) -> Self {
        Self {
            count,
            full: false,
            ..self
        }
    }

    /// For a set that does not wait for the rest of its warp.
    #[inline(always)]
    pub fn on_its_own(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// For a warp that the rest of its block is waiting for.
    #[inline(always)]
    pub fn eager(self) -> Self {
        Self {
            eager: true,
            ..self
        }
    }

    /// The value of the lane at `position`.
    #[inline(always)]
    pub fn value_at<V: Value>(self, position: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_from(self.mask, word, position, self.width)),
        )
    }

    #[inline(always)]
    pub(super) fn value_across<V: Value>(self, flip: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_xor(self.mask, word, flip)),
        )
    }

    /// Narrower sets would run `redux` one after another, which is slower than shuffling.
    #[inline(always)]
    pub(super) fn uses_redux<T, O: Operator<T>>(self) -> bool {
        O::TUNING.redux && self.width == WARP_SIZE && hw::has_redux()
    }

    /// Combines the states, with a result that is right at least in the first lane.
    #[inline(always)]
    pub fn fold_to_first<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { O::TUNING.symmetric } {
            op.combine_across(self, state)
        } else {
            self.tree(op, state)
        }
    }

    /// Combines in lane order, and never applies the operator to anything but neighbouring runs.
    #[inline(always)]
    pub fn tree<T, O: Operator<T>>(self, op: &O, mut state: O::State) -> O::State {
        unroll!(LEVELS, |level| {
            let distance = 1 << level;
            if distance < self.width {
                let next = map_words(
                    state,
                    inlined!(|word| hw::shuffle_down(
                        self.mask, word, distance, self.width, self.count
                    )),
                );
                if (distance as i32) < self.count as i32 - self.position as i32 {
                    state = op.combine(state, next);
                }
            }
        });
        state
    }

    /// Combines among lanes that are `nearest` or more apart. It pairs the same states as
    /// [`LaneSet::tree`], so a symmetric operator gives the same bits by either.
    #[inline(always)]
    pub(super) fn butterfly<T, O: Operator<T>>(
        self,
        op: &O,
        mut state: O::State,
        nearest: u32,
    ) -> O::State {
        let eager = self.eager && is_cheap::<T, O>() && nearest == 1;
        unroll!(LEVELS, |level| {
            let flip = 1 << level;
            let done_already = flip < nearest || (eager && level % 2 == 1);
            if flip < self.width && !done_already {
                let own = state;
                state = op.combine(own, self.value_across(flip, own));
                // Three independent shuffles take barely longer than one, and cover two levels.
                if eager && 2 * flip < self.width {
                    let far = op.combine(
                        self.value_across(2 * flip, own),
                        self.value_across(3 * flip, own),
                    );
                    state = op.combine(state, far);
                }
            }
        });
        state
    }
}

impl Team for LaneSet {
    const CAPACITY: u32 = WARP_SIZE;

    #[inline(always)]
    fn size(self) -> u32 {
        self.count
    }

    #[inline(always)]
    fn balanced(self) -> Option<Self> {
        self.full.then_some(Self {
            count: self.width,
            full: true,
            ..self
        })
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { O::TUNING.redux } && self.uses_redux::<T, O>() {
            op.redux(self.mask, state)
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
