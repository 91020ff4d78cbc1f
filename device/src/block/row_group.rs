//! The warps that take one row: a block or half of one, by a choice made at launch.

use super::scope::Warps;
use super::storage::{CommonScratch, MOST_INPUT_BYTES, RESULT_BYTES, Storage};
use crate::hw::{self, Address, Shared, scratch_symbol};
use crate::op::Scope;
use crate::unroll::unroll;
use crate::value::Value;

/// Each takes a barrier, and a multiprocessor has 64 for all of its blocks.
const MOST_ROW_GROUPS: u32 = 2;

/// It shares out the common scratch, so a block that is split needs a barrier before and after.
#[derive(Clone, Copy)]
pub struct RowGroup {
    pub index: u32,
    pub rank: u32,
    pub threads: u32,
    pub is_whole_block: bool,
}

impl RowGroup {
    /// A scope that leaves the registers to the row's values.
    #[inline(always)]
    pub fn scope(self) -> impl Scope {
        Warps::<_, 0, false, true>::new(self, self.threads)
    }

    #[inline(always)]
    fn part_of(self, all: Shared, bytes: usize) -> Shared {
        all.plus(self.index as usize * bytes)
    }
}

impl Storage for RowGroup {
    const INPUT_BYTES: usize = MOST_INPUT_BYTES / MOST_ROW_GROUPS as usize;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.rank
    }

    #[inline(always)]
    fn sync(self) {
        if self.is_whole_block {
            return hw::barrier();
        }
        let first = self.index * self.threads;
        unroll!(MOST_ROW_GROUPS as usize, |group| {
            hw::named_barrier(
                1 + group as u32,
                first,
                self.threads,
                self.index == group as u32,
            )
        });
    }

    #[inline(always)]
    fn inputs(self) -> Shared {
        self.part_of((&CommonScratch).inputs(), Self::INPUT_BYTES)
    }

    #[inline(always)]
    fn results<S: Value>(self) -> Shared {
        if const { S::WORDS <= 2 } {
            self.part_of((&CommonScratch).results::<S>(), 16)
        } else if const { 4 * S::WORDS <= RESULT_BYTES / 2 } {
            self.part_of((&CommonScratch).results::<S>(), RESULT_BYTES / 2)
        } else {
            self.part_of(
                scratch_symbol!("row_results", 2 * RESULT_BYTES),
                RESULT_BYTES,
            )
        }
    }

    fn counters(self) -> Shared {
        unreachable!("a compact scope uses no shared atomics")
    }
}
