//! Where each thread's state goes in the input zone, and which lane reads it back.

use super::scratch::{self, CHUNK_BYTES, PLANE_BYTES, Run, slot_bytes};
use super::size::{Size, most_threads};
use crate::hw::{self, ALL_LANES, Address, WARP_SIZE};
use crate::thread;
use crate::unroll::{larger, smaller};
use crate::value::Value;
use core::marker::PhantomData;

/// Shared memory's 32 banks span this many bytes.
const BANK_ROW_BYTES: u32 = 128;

/// The counts that make a layout, as their logarithms.
#[derive(Clone, Copy)]
struct Shifts {
    slots: u32,
    threads_per_slot: u32,
    readers: u32,
    slots_per_reader: u32,
}

/// A block's states as an array of slots, which a few lanes read in runs, in thread order.
///
/// The slots take at most `ROOM` bytes, but each warp gets
/// at least one. Where they would not fit, neighbouring lanes combine first and share a slot.
#[derive(Clone, Copy)]
pub struct Layout<S, const THREADS: u32, const ROOM: usize> {
    size: Size,
    shifts: Shifts,
    state: PhantomData<S>,
}

impl<S: Value, const THREADS: u32, const ROOM: usize> Layout<S, THREADS, ROOM> {
    /// Constants are evaluated for handles of one warp too, though those never use a layout.
    const MOST_CAPACITY: u32 =
        larger(most_threads(THREADS).next_power_of_two() as usize, 64) as u32;
    const SLOT_BYTES: u32 = slot_bytes::<S>() as u32;
    const MOST_SLOTS: usize = smaller(
        Self::MOST_CAPACITY as usize,
        larger(ROOM / slot_bytes::<S>(), WARP_SIZE as usize),
    );
    /// Whether any block is large enough for its threads to share slots.
    pub const SHARES: bool = Self::MOST_SLOTS < most_threads(THREADS) as usize;

    /// A second reading warp, if allowed, joins in from this many slots on.
    const MANY_SLOTS: usize = PLANE_BYTES / slot_bytes::<S>();

    pub const fn longest_run(two_warps: bool) -> usize {
        1 << Self::shifts(Self::MOST_CAPACITY.ilog2(), two_warps).slots_per_reader
    }

    #[inline(always)]
    const fn shifts(capacity: u32, two_warps: bool) -> Shifts {
        let slots = smaller(capacity as usize, Self::MOST_SLOTS.ilog2() as usize);
        let lanes = WARP_SIZE.ilog2() as usize
            + (two_warps && slots >= Self::MANY_SLOTS.ilog2() as usize) as usize;
        // Each reader loads at least one whole chunk.
        let slots_per_chunk = CHUNK_BYTES.div_ceil(slot_bytes::<S>()).ilog2() as usize;
        let (slots, readers) = (slots as u32, smaller(slots - slots_per_chunk, lanes) as u32);
        Shifts {
            slots,
            threads_per_slot: capacity - slots,
            readers,
            slots_per_reader: slots - readers,
        }
    }

    #[inline(always)]
    pub fn new(size: Size, two_warps: bool) -> Self {
        let [least, actual, most] = size.capacity_shifts();
        let (least, actual, most) = (
            Self::shifts(least, two_warps),
            Self::shifts(actual, two_warps),
            Self::shifts(most, two_warps),
        );
        // A count that is the same for all sizes in question becomes a constant. For the others,
        // the lower bound lets the compiler drop tests.
        macro_rules! settle {
            ($($count:ident),*) => {
                Shifts { $($count: if least.$count == most.$count { most.$count } else { actual.$count.max(least.$count) }),* }
            };
        }
        Self {
            size,
            shifts: settle!(slots, threads_per_slot, readers, slots_per_reader),
            state: PhantomData,
        }
    }

    #[inline(always)]
    pub fn slots(self) -> u32 {
        1 << self.shifts.slots
    }

    #[inline(always)]
    pub fn threads_per_slot(self) -> u32 {
        1 << self.shifts.threads_per_slot
    }

    #[inline(always)]
    pub fn readers(self) -> u32 {
        1 << self.shifts.readers
    }

    #[inline(always)]
    pub fn slots_per_reader(self) -> u32 {
        1 << self.shifts.slots_per_reader
    }

    /// The number of slots that the block's threads fill.
    #[inline(always)]
    pub fn filled(self) -> u32 {
        if self.size.fills_capacity {
            self.slots()
        } else {
            ((self.size.threads - 1) >> self.shifts.threads_per_slot) + 1
        }
    }

    /// The number of readers whose runs hold any of the first `slots` slots.
    #[inline(always)]
    pub fn readers_of(self, slots: u32) -> u32 {
        ((slots - 1) >> self.shifts.slots_per_reader) + 1
    }

    /// The slot that this thread's state goes to.
    #[inline(always)]
    pub fn own_slot(self) -> u32 {
        thread::rank() >> self.shifts.threads_per_slot
    }

    /// The first slot that this lane reads. Lanes beyond the readers repeat them.
    #[inline(always)]
    pub fn first_to_read(self) -> u32 {
        (thread::rank() & (self.readers() - 1)) << self.shifts.slots_per_reader
    }

    /// The run that starts at `slot`.
    #[inline(always)]
    pub fn run(self, slot: u32) -> Run {
        let byte = slot * Self::SLOT_BYTES;
        // Permuting each row's chunks by its number keeps readers of long runs in different banks.
        let run_shift = self.shifts.slots_per_reader + Self::SLOT_BYTES.ilog2();
        let row = if const { Self::longest_run(false) * slot_bytes::<S>() > BANK_ROW_BYTES as usize }
        {
            byte >> run_shift.max(BANK_ROW_BYTES.ilog2())
        } else if const { Self::longest_run(false) * slot_bytes::<S>() > CHUNK_BYTES } {
            byte / BANK_ROW_BYTES
        } else {
            0
        };
        let mut base = scratch::first_plane();
        if const { Self::MOST_SLOTS * slot_bytes::<S>() > PLANE_BYTES }
            && byte >= PLANE_BYTES as u32
        {
            base = scratch::second_plane().plus(PLANE_BYTES.wrapping_neg());
        }
        Run {
            base,
            offset: byte ^ (row % 8 * CHUNK_BYTES as u32),
        }
    }

    /// Writes `state` if this thread `holds` its slot's, and `filler` to the slots that no thread
    /// has. `place` permutes the slots.
    #[inline(always)]
    pub fn deposit(self, state: S, holds: bool, filler: S, place: impl Fn(u32) -> u32) {
        // There are fewer spare slots than threads: fewer than half, or fewer than 32.
        let spare = self.filled() + thread::rank();
        // SAFETY: the block is within the layout's capacity, so both slots are below `slots`.
        unsafe {
            self.run(place(self.own_slot())).store(state, holds);
            if !self.size.fills_capacity {
                self.run(place(spare)).store(filler, spare < self.slots());
            }
        }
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
