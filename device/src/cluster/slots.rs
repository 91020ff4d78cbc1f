//! A state from each block of a cluster, in every block's own shared memory.
//!
//! Blocks only write to each other, and only between two rounds of the cluster's barrier:
//!
//! - A thread arrives at the first as its call begins. After it every block has started, and has read
//!   the last call's slots.
//! - After the second every write has landed, so a block reads on its own, and may exit.

use crate::block::{Slot, slot, slot_bytes};
use crate::hw::{self, MOST_CLUSTER_BLOCKS, Piece, Shared, scratch_symbol};
use crate::op::{Operator, Scope};
use crate::unroll::{inlined, pairwise};
use crate::value::{MOST_WORDS, Many, Value, select, zeroed};
use core::marker::PhantomData;

const SLOTS: usize = MOST_CLUSTER_BLOCKS as usize;

/// A slot in the memory of the cluster's block of some rank. It is only written.
#[derive(Clone, Copy)]
struct Remote(u32, Shared);

impl Slot for Remote {
    #[inline(always)]
    fn chunk(self, index: usize) -> Shared {
        self.1.chunk(index)
    }

    #[inline(always)]
    unsafe fn store_chunk<const BYTES: usize>(self, index: usize, piece: Piece, enabled: bool) {
        // SAFETY: passed on to the caller.
        unsafe { hw::store_to_block::<BYTES>(self.0, self.chunk(index), piece, enabled) }
    }
}

/// This block's slots, once they are filled.
#[derive(Clone, Copy)]
pub struct Slots<S> {
    blocks: u32,
    state: PhantomData<S>,
}

impl<S: Value> Slots<S> {
    /// How many are folded as one tree. Wide states would take too many registers.
    const BATCH: usize = if S::WORDS <= 8 { 4 } else { 1 };

    #[inline(always)]
    fn at(index: u32) -> Shared {
        let all = match const { slot_bytes::<S>() } {
            ..=8 => scratch_symbol!("cluster_slots_of_8", SLOTS * 8),
            9..=32 => scratch_symbol!("cluster_slots_of_32", SLOTS * 32),
            33..=128 => scratch_symbol!("cluster_slots_of_128", SLOTS * 128),
            _ => scratch_symbol!("widest_cluster_slots", SLOTS * 4 * MOST_WORDS),
        };
        slot::<S>(all, index)
    }

    /// Gives the `state` of each of the cluster's `blocks` to the first `readers` of them. Every thread
    /// has arrived at the barrier, and the block's first `readers` threads have its state.
    #[inline(always)]
    pub fn exchange(block: impl Scope, state: S, blocks: u32, readers: u32) -> Self {
        let own = Self::at(hw::unhoisted(hw::cluster_rank()));
        hw::cluster_wait();
        // All threads go round together, and more than once only in a tiny block.
        let mut first = 0;
        loop {
            let reader = first + hw::unhoisted(block.rank());
            // SAFETY: the reader exists, has a slot for each block, and waits below.
            unsafe { Remote(reader.min(readers - 1), own).write(state, reader < readers) };
            first = hw::opaque(first + block.size());
            if first >= readers {
                break;
            }
        }
        hw::cluster_arrive();
        hw::cluster_wait();
        Self {
            blocks,
            state: PhantomData,
        }
    }

    /// The state of a block, which must exist.
    #[inline(always)]
    pub fn of(self, block: u32) -> S {
        // SAFETY: there is a slot for each block.
        unsafe { Self::at(block).read() }
    }

    /// All the states, combined in order.
    #[inline(always)]
    pub fn fold<T, O: Operator<T, State = S>>(self, op: &O) -> S {
        let (mut first, mut total) = (0, zeroed());
        loop {
            let narrow: Option<Many<S, 4>> = if const { S::WORDS <= 2 } {
                // SAFETY: the slots are whole batches. Narrow ones have no gaps, and are read together.
                Some(unsafe { Self::at(first).read_uninit() })
            } else {
                None
            };
            let batch = pairwise!(
                Self::BATCH,
                |index| match narrow {
                    Some(Many(states)) => states[index],
                    None => self.of(first + index as u32),
                },
                inlined!(|left, right, _, _| op.combine(left, right)),
                if |index| first + (index as u32) < self.blocks
            );
            total = if first > 0 {
                op.combine(total, batch)
            } else {
                batch
            };
            first = hw::opaque(first + Self::BATCH as u32);
            if first >= self.blocks {
                return total;
            }
        }
    }

    /// The states before `block`, if it has any, and all of them. They are combined one by one, so that
    /// a block's offset has the bits of the last prefix of the block before.
    #[inline(always)]
    pub fn offset_and_total<T, O: Operator<T, State = S>>(self, op: &O, block: u32) -> (S, S) {
        let first = self.of(0);
        let (mut offset, mut total, mut next) = (first, first, 1);
        while next < self.blocks {
            offset = select(next == block, total, offset);
            total = op.combine(total, self.of(next));
            next = hw::opaque(next + 1);
        }
        (offset, total)
    }
}
