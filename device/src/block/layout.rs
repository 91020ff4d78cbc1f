//! Where each thread's state goes in the input zone, and which lane reads it back.

use super::scratch::{self, CHUNK_BYTES, PLANE_BYTES, Run, slot_bytes};
use crate::hw::{self, ALL_LANES, Address, WARP_SIZE};
use crate::thread;
use crate::unroll::{larger, smaller};
use crate::value::Value;

/// Shared memory's 32 banks span this many bytes.
const BANK_ROW_BYTES: usize = 128;

/// A block's states as an array of slots, which a few lanes read in runs, in thread order.
#[derive(Clone, Copy)]
pub struct Layout {
    slot_bytes: usize,
    pub slots: u32,
    /// More than 1 where the states would not fit, so neighbouring lanes must combine first.
    pub threads_per_slot: u32,
    pub readers: u32,
    pub slots_per_reader: usize,
}

impl Layout {
    /// For up to `capacity` threads, in `room` bytes but with at least a slot for each warp.
    pub const fn new<S: Value>(capacity: u32, room: usize, reading_warps: u32) -> Self {
        let slot_bytes = slot_bytes::<S>();
        let slots = smaller(
            capacity as usize,
            larger(room / slot_bytes, WARP_SIZE as usize),
        );
        let most_readers = smaller(slots, slots * slot_bytes / CHUNK_BYTES);
        let readers = smaller(most_readers, (reading_warps * WARP_SIZE) as usize);
        Self {
            slot_bytes,
            slots: slots as u32,
            threads_per_slot: capacity / slots as u32,
            readers: readers as u32,
            slots_per_reader: slots / readers,
        }
    }

    pub const fn bytes(self) -> usize {
        self.slots as usize * self.slot_bytes
    }

    /// The run that starts at `slot`.
    #[inline(always)]
    pub fn run(self, slot: u32) -> Run {
        let byte = slot * self.slot_bytes as u32;
        let run_bytes = self.slots_per_reader * self.slot_bytes;
        // Permuting each row's chunks by its number keeps readers of long runs in different banks.
        let row = if run_bytes > CHUNK_BYTES {
            byte / larger(run_bytes, BANK_ROW_BYTES) as u32
        } else {
            0
        };
        let base = if self.bytes() > PLANE_BYTES && byte >= PLANE_BYTES as u32 {
            scratch::second_plane().plus(PLANE_BYTES.wrapping_neg())
        } else {
            scratch::first_plane()
        };
        Run {
            base,
            offset: byte ^ (row % 8 * CHUNK_BYTES as u32),
        }
    }

    /// The calling lane's run. Lanes beyond the readers repeat them.
    #[inline(always)]
    pub fn own_run(self) -> Run {
        self.run(thread::rank() % self.readers * self.slots_per_reader as u32)
    }

    /// The number of slots that a block of `size` threads fills.
    #[inline(always)]
    pub fn filled(self, size: u32) -> u32 {
        size.div_ceil(self.threads_per_slot)
    }

    /// Writes `state` if this thread `holds` its slot's, and `filler` to the slots that no thread
    /// has. `place` permutes the slots. The block must have more than `slots - filled` threads.
    #[inline(always)]
    pub fn deposit<S: Value>(
        self,
        size: u32,
        state: S,
        holds: bool,
        filler: S,
        place: impl Fn(u32) -> u32,
    ) {
        let rank = thread::rank();
        let spare = self.filled(size) + rank;
        let pads = self.filled(size) < self.slots && spare < self.slots;
        // SAFETY: the block is within the layout's capacity, so both slots are below `slots`.
        unsafe {
            self.run(place(rank / self.threads_per_slot))
                .store(state, holds);
            self.run(place(spare)).store(filler, pads);
        }
    }

    /// Whether this thread's warp has readers.
    #[inline(always)]
    pub fn warp_reads(self) -> bool {
        warp_is_among_first(self.readers)
    }
}

/// Whether this thread's warp holds any of the first `threads` threads.
///
/// A vote tells ptxas that the branch cannot split the warp. After a plain comparison it tests for
/// divergence at each later barrier, which adds about 30 cycles to a call.
#[inline(always)]
pub fn warp_is_among_first(threads: u32) -> bool {
    hw::any(ALL_LANES, thread::rank() < threads)
}
