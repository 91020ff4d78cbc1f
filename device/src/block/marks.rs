//! Passes values back from marked threads to the threads before them.

use super::scope::Warps;
use super::storage::{Slot, Storage, slot};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::Scope;
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Flag, Pair, Value, select};

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// Each warp offers its first marked value, for the lanes that have none later in their own.
    #[inline(always)]
    pub(super) fn next_marked_by_warps<V: Value>(
        self,
        value: V,
        is_marked: bool,
        otherwise: V,
    ) -> V {
        let (marks, own_warp) = (hw::ballot(ALL_LANES, is_marked), self.rank() / WARP_SIZE);
        let (mut next, mut is_found) = (otherwise, false);
        // A warp with no mark says so by its first lane.
        self.for_each_round(
            Pair(value, Flag(is_marked.into())),
            thread::lane() == marks.trailing_zeros() % WARP_SIZE,
            inlined!(|first, end, inputs| {
                for warp in first..end {
                    // SAFETY: the round's slots are within the inputs.
                    let Pair(offer, Flag(has_mark)) =
                        unsafe { slot::<Pair<V, Flag>>(inputs, warp - first).read() };
                    let takes = (warp > own_warp) & (has_mark != 0) & !is_found;
                    next = select(takes, offer, next);
                    is_found |= takes;
                }
            }),
        );
        self.sync();
        self.own_warp().next_marked(value, is_marked, next)
    }
}
