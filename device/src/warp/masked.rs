//! Any set of a warp's lanes, for use inside a branch.

use super::count_votes;

use crate::group::{Primitives, Scan};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, Team};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::{Value, map_words, select};

/// The mask of the lanes whose predicate holds, for [`MaskedLanes`]. Every thread of the warp must
/// call it.
///
/// ```
/// # use cuda_reduce::{sim::run_block, warp_ballot};
/// assert_eq!(run_block(4, |t| warp_ballot(t != 1)).unwrap(), [0b1101; 4]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_ballot(predicate: bool) -> u32 {
    let _call = hw::enter("warp_ballot");
    hw::ballot(ALL_LANES, predicate)
}

/// The lanes of this warp that a mask names. Its methods are those of [`Group`](crate::Group).
///
/// Those lanes, and only those, must make each call, all with the same mask.
///
/// ```
/// # use cuda_reduce::{Group, MaskedLanes, sim::run_block, warp_ballot};
/// let sums = run_block(6, |t| {
///     let odd = warp_ballot(t % 2 == 1);
///     if t % 2 == 1 { MaskedLanes::new(odd).sum(t) } else { 0 }
/// });
/// assert_eq!(sums.unwrap(), [0, 9, 0, 9, 0, 9]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MaskedLanes {
    mask: u32,
}

impl MaskedLanes {
    /// Traps unless `mask` names the calling lane. Lanes past the end of the block are ignored.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn new(mask: u32) -> Self {
        let lane = thread::lane();
        hw::trap_if(mask >> lane & 1 == 0, "the calling lane is not in its mask");
        let present = WARP_SIZE.min(thread::block_size() - (thread::rank() - lane));
        Self {
            mask: mask & (ALL_LANES >> (WARP_SIZE - present)),
        }
    }

    /// The value of the lowest of `lanes`, which must be in the mask.
    #[inline(always)]
    fn value_of<V: Value>(self, lanes: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_from(self.mask, word, lanes.trailing_zeros(), WARP_SIZE)),
        )
    }

    /// A butterfly with holes: at each level a lane takes the total of the other half of its run
    /// from any member there. `absorb` sees the totals of the runs before this lane, nearest first.
    #[inline(always)]
    fn total<T, O: Operator<T>>(
        self,
        op: &O,
        mut total: O::State,
        mut absorb: impl FnMut(O::State),
    ) -> O::State {
        let lane = thread::lane();
        unroll!(WARP_SIZE.ilog2() as usize, |level| {
            let half = 1 << level;
            let others = self.mask & (((1 << half) - 1) << ((lane ^ half) & !(half - 1)));
            let other = self.value_of(if others != 0 { others } else { 1 << lane }, total);
            if others != 0 {
                let comes_after = lane & half != 0;
                if comes_after {
                    absorb(other);
                }
                total = op.combine(
                    select(comes_after, other, total),
                    select(comes_after, total, other),
                );
            }
        });
        if O::TUNING.symmetric {
            total
        } else {
            self.value_of(self.mask, total)
        }
    }
}

impl Team for MaskedLanes {
    const CAPACITY: u32 = WARP_SIZE;

    #[inline(always)]
    fn size(self) -> u32 {
        self.mask.count_ones()
    }

    #[inline(always)]
    fn is_balanced(self) -> bool {
        false
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { O::TUNING.redux } && hw::has_redux() {
            op.redux(self.mask, state)
        } else {
            self.total(op, state, |_| {})
        }
    }
}

impl Primitives for MaskedLanes {
    #[inline(always)]
    fn lift_across<T, O: Operator<T>>(&self, op: &O, value: T) -> O::State {
        op.lift_across(*self, value)
    }

    #[inline(always)]
    fn combine_across<T, O: Operator<T>>(&self, op: &O, state: O::State) -> O::State {
        op.combine_across(*self, state)
    }

    #[inline(always)]
    fn scan_across<T, O: Operator<T>, const INCLUSIVE: bool>(
        &self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        let mut prefix = if INCLUSIVE { state } else { op.identity() };
        let total = self.total(
            op,
            state,
            inlined!(|earlier| prefix = op.combine(earlier, prefix)),
        );
        Scan { prefix, total }
    }

    #[inline(always)]
    fn count_across(&self, predicate: bool) -> u32 {
        self.prefix_count_across(predicate).total
    }

    #[inline(always)]
    fn prefix_count_across(&self, predicate: bool) -> Scan<u32> {
        count_votes(self.mask, predicate)
    }
}
