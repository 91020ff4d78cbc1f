//! Lets the blocks that finish last share the work that needs all blocks' results.
//!
//! A block waits only if it sees that all have started. Those are then running, and wait for nobody until
//! they have finished. So there may be more blocks than fit on the chip.

use crate::block::Block;
use crate::group::Scoped;
use crate::hw::{self, ALL_LANES};
use crate::op::Scope;
use crate::thread;

/// The first cell has three counts: blocks that have started, that have finished, and that had finished
/// when the last one started. The second counts those that have stopped waiting.
const COUNT_BITS: u32 = 21;
const STARTED: u32 = 0;
const FINISHED: u32 = COUNT_BITS;
const EARLY: u32 = 2 * COUNT_BITS;

pub struct Finishers {
    cells: *mut u64,
    /// The first cell as the block's first thread found it.
    found: u64,
    meets: bool,
}

#[inline(always)]
fn count(cell: u64, field: u32) -> u32 {
    (cell >> field) as u32 & Finishers::MOST_BLOCKS
}

impl Finishers {
    pub const MOST_BLOCKS: u32 = (1 << COUNT_BITS) - 1;

    /// Every thread of the grid must call it, and then [`Finishers::finish`]. Unless `meets`, they do nothing.
    ///
    /// # Safety
    /// `cells` must be two zeroed cells of global memory, which nothing else uses. They end up zeroed.
    #[inline(always)]
    pub unsafe fn start(cells: *mut u64, meets: bool) -> Self {
        hw::trap_if(
            thread::grid_size() > Self::MOST_BLOCKS.into(),
            "the grid has 2^21 blocks or more",
        );
        // Given one address for all lanes, ptxas would share the result by a shuffle, and wait for it.
        let own = cells.wrapping_add(hw::unhoisted(thread::rank()) as usize);
        // SAFETY: only the first thread takes part.
        let found = unsafe { hw::atomic_add(own, 1 << STARTED, 0, meets & (thread::rank() == 0)) };
        Self {
            cells,
            found,
            meets,
        }
    }

    /// For some blocks, which of them this is and how many they are. They see all that any block wrote
    /// before this call.
    #[inline(always)]
    pub fn finish(self) -> Option<(u64, u64)> {
        if !self.meets {
            return None;
        }
        let (blocks, block) = (thread::grid_size() as u32, Block::any_size());
        let (scope, is_first) = (block.scope(), thread::rank() == 0);
        // SAFETY: there are two cells.
        let add = |cell: usize, term: u64, enabled: bool| unsafe {
            hw::atomic_add(self.cells.add(cell), term, 0, enabled)
        };
        hw::trap_if(
            is_first & (count(self.found, STARTED) >= blocks),
            "the memory of the column sums was not zeroed",
        );
        let started_last = count(self.found, STARTED) + 1 == blocks;
        let early = if started_last {
            count(self.found, FINISHED)
        } else {
            0
        };
        let term = 1 << FINISHED | u64::from(early) << EARLY;
        scope.sync();
        let mut result = [0; 2];
        if hw::any(ALL_LANES, is_first) {
            hw::fence();
            let found = add(0, term, is_first);
            let waits = is_first & (count(found, STARTED) == blocks);
            let mut cell = found + term;
            while hw::any(ALL_LANES, waits & (count(cell, FINISHED) < blocks)) {
                cell = add(0, 0, waits);
            }
            hw::fence();
            let late = blocks - count(cell, EARLY);
            let resets = waits & (add(1, 1, waits) + 1 == u64::from(late));
            // SAFETY: there are two cells, and every other block is done with them.
            unsafe {
                hw::atomic_swap(self.cells, 0, 0, resets);
                hw::atomic_swap(self.cells.add(1), 0, 0, resets);
            }
            if waits {
                result = [count(found, FINISHED) - count(cell, EARLY), late];
            }
        }
        let [place, late] = scope.broadcast(result, 0);
        (late > 0).then_some((place.into(), late.into()))
    }
}
