//! Where each thread's state goes in the input zone, and which lane reads it back.
//!
//! Even a branch that no warp takes costs about 20 cycles, so blocks of all sizes share one layout
//! and one straight line of code: a smaller block just has fewer readers.

use super::most_threads;
use super::scratch::{self, BANK_ROW_BYTES, CHUNK_BYTES, PLANE_BYTES, Run, Slots, slot_bytes};
use crate::hw::{self, ALL_LANES, Address, WARP_SIZE};
use crate::thread;
use crate::unroll::{larger, smaller};
use crate::value::Value;
use crate::warp::LaneSet;
use core::marker::PhantomData;

const LANES: usize = WARP_SIZE as usize;

/// A block's states as an array of slots, in thread order. The lanes of up to `WARPS` warps each
/// read one batch of them.
///
/// Where the slots would be too many, or with `BY_WARP` always, neighbouring lanes combine first
/// and share a slot.
#[derive(Clone, Copy)]
pub struct Layout<S, const THREADS: u32, const WARPS: usize, const BY_WARP: bool = false> {
    threads: u32,
    state: PhantomData<S>,
}

impl<S: Value, const THREADS: u32, const WARPS: usize, const BY_WARP: bool>
    Layout<S, THREADS, WARPS, BY_WARP>
{
    const SLOT_BYTES: usize = slot_bytes::<S>();
    const LONGEST_BATCH: usize = scratch::longest_batch::<S>();
    const MOST_SLOTS: usize = if BY_WARP {
        LANES
    } else {
        let capacity = larger(most_threads(THREADS).next_power_of_two() as usize, LANES);
        smaller(capacity, Self::LONGEST_BATCH * LANES * WARPS)
    };

    /// The slots in a batch: as few as keep a warp busy, but at least one chunk.
    pub const BATCH: usize = smaller(
        larger(Self::MOST_SLOTS / LANES, CHUNK_BYTES / Self::SLOT_BYTES),
        Self::LONGEST_BATCH,
    );
    pub const MOST_READERS: u32 = (Self::MOST_SLOTS / Self::BATCH) as u32;
    /// Whether any block is large enough for its threads to share slots.
    pub const SHARES: bool = Self::MOST_SLOTS < most_threads(THREADS) as usize;
    /// Whether every lane of a reading warp is known to have a full batch.
    pub const IS_FULL: bool = THREADS.is_power_of_two() && Self::MOST_READERS >= WARP_SIZE;

    #[inline(always)]
    pub fn new(threads: u32) -> Self {
        Self {
            threads,
            state: PhantomData,
        }
    }

    #[inline(always)]
    fn sharing_shift(self) -> u32 {
        if const { BY_WARP } {
            WARP_SIZE.ilog2()
        } else if const { Self::MOST_SLOTS * 2 >= most_threads(THREADS) as usize } {
            u32::from(Self::SHARES && self.threads > Self::MOST_SLOTS as u32)
        } else {
            u32::BITS - ((self.threads - 1) / Self::MOST_SLOTS as u32).leading_zeros()
        }
    }

    /// The lanes that share this thread's slot.
    #[inline(always)]
    pub fn sharers(self) -> LaneSet {
        LaneSet::split(1 << self.sharing_shift(), self.threads)
    }

    #[inline(always)]
    pub fn own_slot(self) -> Run {
        Self::slot(thread::rank() >> self.sharing_shift())
    }

    /// The number of slots that the block's threads fill.
    #[inline(always)]
    fn filled(self) -> u32 {
        ((self.threads - 1) >> self.sharing_shift()) + 1
    }

    /// The number of threads whose batches hold any filled slot.
    #[inline(always)]
    pub fn readers(self) -> u32 {
        self.filled().div_ceil(Self::BATCH as u32)
    }

    /// The number of filled slots from the start of this thread's batch on, or less than one.
    #[inline(always)]
    pub fn left_to_read(self) -> i32 {
        if Self::IS_FULL {
            return i32::MAX;
        }
        self.filled() as i32 - (thread::rank() * Self::BATCH as u32) as i32
    }

    /// The number of slots that the last batch lacks.
    #[inline(always)]
    pub fn missing(self) -> u32 {
        self.filled().wrapping_neg() % Self::BATCH as u32
    }

    /// Run by the reading warps: gives this thread's batch, with `filler` where it is not filled.
    /// The readers write those fillers themselves, which spares every other warp a store.
    #[inline(always)]
    pub fn read_batch(self, filler: S) -> Slots {
        let rank = thread::rank();
        if if THREADS == 0 {
            Self::BATCH > 1
        } else {
            self.missing() > 0
        } {
            let last_warp = (self.readers() - 1) & WARP_SIZE & (Self::MOST_READERS - 1);
            let writes = rank.wrapping_sub(last_warp) < self.missing();
            // SAFETY: a batch that has begun ends within the layout.
            unsafe { Self::slot(self.filled() + thread::lane()).store(filler, writes) };
            hw::sync_warp(ALL_LANES);
        }
        let mut slots = Slots::repeat(filler);
        // SAFETY: as above.
        unsafe {
            Self::batch(rank).load_into::<S>(&mut slots, Self::BATCH, self.left_to_read() > 0)
        };
        slots
    }

    /// For a block whose size is a power of two: lanes that have no batch repeat those that do.
    #[inline(always)]
    pub fn read_any_batch(self) -> Slots {
        let reader = thread::rank() & (self.readers() - 1);
        // SAFETY: that reader's batch is within the layout.
        unsafe { Self::batch(reader).load_some::<S>(Self::BATCH, true) }
    }

    /// The readers' first chunks make one row, their second chunks the next, and so on. So they
    /// load without bank conflicts, and from one register.
    #[inline(always)]
    pub fn batch(reader: u32) -> Run {
        let batch_bytes = Self::BATCH * Self::SLOT_BYTES;
        let per_plane = Self::MOST_READERS.min((PLANE_BYTES / batch_bytes) as u32);
        // A gap after each row keeps the writers of a batch in different banks too.
        let gap = if Self::BATCH > 1 {
            BANK_ROW_BYTES * CHUNK_BYTES / batch_bytes
        } else {
            0
        };
        let (plane, column) = if const { Self::MOST_SLOTS * Self::SLOT_BYTES > PLANE_BYTES } {
            (scratch::plane(reader >= per_plane), reader % per_plane)
        } else {
            (scratch::first_plane(), reader)
        };
        Run {
            first: plane.plus(column as usize * CHUNK_BYTES),
            chunk_stride: per_plane as usize * CHUNK_BYTES + gap,
        }
    }

    #[inline(always)]
    fn slot(slot: u32) -> Run {
        Self::batch(slot / Self::BATCH as u32).skip::<S>(slot % Self::BATCH as u32)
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
