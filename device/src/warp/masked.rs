//! Any set of a warp's lanes, for use inside a branch.

use super::{count_votes, next_marked_among};

use crate::group::Scoped;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, Scan, Scope, integer_op, offset_earlier};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::{Value, map_words, redux, select};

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
    let _call = hw::enter::<()>("warp_ballot");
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
}

#[derive(Clone, Copy)]
struct Mask(u32);

impl Mask {
    #[inline(always)]
    fn earlier_lanes(self) -> u32 {
        self.0 & ((1 << thread::lane()) - 1)
    }

    /// The value of the lowest of `lanes`, which must be in the mask.
    #[inline(always)]
    fn value_of<V: Value>(self, lanes: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_from(
                self.0,
                word,
                lanes.trailing_zeros(),
                WARP_SIZE,
                true
            )),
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
            let others = self.0 & (((1 << half) - 1) << ((lane ^ half) & !(half - 1)));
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
        total
    }
}

impl Scoped for MaskedLanes {
    #[inline(always)]
    fn scope(&self) -> impl Scope {
        Mask(self.mask)
    }
}

impl Scope for Mask {
    const IS_WARP: bool = true;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.earlier_lanes().count_ones()
    }

    #[inline(always)]
    fn size(self) -> u32 {
        self.0.count_ones()
    }

    #[inline(always)]
    fn sync(self) {
        hw::sync_warp(self.0);
    }

    #[inline(always)]
    fn broadcast<V: Value>(self, value: V, source: u32) -> V {
        self.value_of(hw::ballot(self.0, self.rank() == source) & self.0, value)
    }

    #[inline(always)]
    fn has_redux(self) -> bool {
        hw::has_redux()
    }

    #[inline(always)]
    fn to_first(self) -> impl Scope {
        self
    }

    #[inline(always)]
    fn to_all(self) -> impl Scope {
        self
    }

    #[inline(always)]
    fn any_in_step(self, condition: bool) -> bool {
        hw::any(self.0, condition)
    }

    #[inline(always)]
    fn reduce<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if let Some(integer_op) = const { integer_op::<T, O>() }
            && hw::has_redux()
        {
            return redux(self.0, state, integer_op);
        }
        let total = self.total(op, state, |_| {});
        if O::SYMMETRIC {
            total
        } else {
            self.value_of(self.0, total)
        }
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
        let mut inclusive = state;
        self.total(
            op,
            state,
            inlined!(|earlier| {
                offset_earlier(op, earlier, prefixes);
                inclusive = op.combine(earlier, inclusive);
            }),
        );
        let of_last =
            inlined!(|lanes: u32| self.value_of(1 << (31 - lanes.leading_zeros()), inclusive));
        let (earlier, total) = (self.earlier_lanes(), of_last(self.0));
        let prefix = if INCLUSIVE {
            inclusive
        } else {
            select(
                earlier != 0,
                of_last(if earlier != 0 { earlier } else { self.0 }),
                op.identity(),
            )
        };
        Scan {
            prefix,
            total: hw::spilled(&total),
        }
    }

    #[inline(always)]
    fn next_marked<V: Value>(self, value: V, is_marked: bool, otherwise: V) -> V {
        next_marked_among(self.0, self.0, value, is_marked, otherwise)
    }

    #[inline(always)]
    fn prefix_count(self, predicate: bool) -> Scan<u32> {
        count_votes(self.0, predicate)
    }
}
