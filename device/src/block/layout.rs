//! Where each thread's value goes in the input zone, and which lane reads it back.

use super::scratch::{self, BANK_ROW_BYTES, CHUNK_BYTES, PLANE_BYTES, Run, Slots, slot_bytes};
use crate::hw::{self, ALL_LANES, Address, WARP_SIZE};
use crate::op::Operator;
use crate::thread;
use crate::unroll::{inlined, larger, smaller};
use crate::value::{MAX_VALUE_BYTES, Value, array_of};
use crate::warp::LaneSet;
use core::marker::PhantomData;

const LANES: usize = WARP_SIZE as usize;

/// The values of a block of `THREADS`, or of any that is no larger, as an array of slots in thread
/// order. The lanes of up to `WARPS` warps each read one batch of them, so a smaller block just has
/// fewer readers.
///
/// Where the slots would be too many, or with `BY_WARP` always, neighbouring lanes combine first
/// and share a slot.
#[derive(Clone, Copy)]
pub struct Layout<S, const THREADS: u32, const WARPS: usize, const BY_WARP: bool = false> {
    pub threads: u32,
    slot: PhantomData<S>,
}

impl<S: Value, const THREADS: u32, const WARPS: usize, const BY_WARP: bool>
    Layout<S, THREADS, WARPS, BY_WARP>
{
    const CAPACITY: usize = larger(
        super::most_threads(THREADS).next_power_of_two() as usize,
        LANES,
    );
    const SLOT_BYTES: usize = slot_bytes::<S>();
    /// The totals of several warps would cost every thread too much for a wide value.
    const MOST_WARPS: usize = if S::WORDS <= 2 { WARPS } else { 1 };
    /// The readers' batches fill a plane. Loading a slot costs a quarter of shuffling it, so the widest
    /// but one take both planes.
    const LONGEST_BATCH: usize = larger(
        PLANE_BYTES / LANES / Self::MOST_WARPS / Self::SLOT_BYTES,
        smaller(MAX_VALUE_BYTES / Self::SLOT_BYTES, 2),
    );
    const MOST_SLOTS: usize = if BY_WARP {
        LANES
    } else {
        smaller(
            Self::CAPACITY,
            Self::LONGEST_BATCH * LANES * Self::MOST_WARPS,
        )
    };

    /// The slots in a batch: as few as keep a warp busy, but at least one chunk.
    pub const BATCH: usize = smaller(
        larger(Self::MOST_SLOTS / LANES, CHUNK_BYTES / Self::SLOT_BYTES),
        Self::LONGEST_BATCH,
    );
    pub const MOST_READERS: u32 = (Self::MOST_SLOTS / Self::BATCH) as u32;
    /// Whether any block is large enough for its threads to share slots.
    pub const SHARES: bool = Self::MOST_SLOTS < Self::CAPACITY;

    #[inline(always)]
    pub fn new(threads: u32) -> Self {
        Self {
            threads,
            slot: PhantomData,
        }
    }

    #[inline(always)]
    fn sharing_shift(self) -> u32 {
        if const { BY_WARP } {
            WARP_SIZE.ilog2()
        } else if const { Self::MOST_SLOTS * 2 >= Self::CAPACITY } {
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

    /// The number of this thread's slot.
    #[inline(always)]
    pub fn own_index(self) -> u32 {
        thread::rank() >> self.sharing_shift()
    }

    #[inline(always)]
    pub fn own_slot(self) -> Run {
        Self::slot(self.own_index())
    }

    #[inline(always)]
    fn slot(slot: u32) -> Run {
        Self::batch(slot / Self::BATCH as u32).skip::<S>(slot % Self::BATCH as u32)
    }

    /// The number of slots that the block's threads fill.
    #[inline(always)]
    pub fn filled(self) -> u32 {
        ((self.threads - 1) >> self.sharing_shift()) + 1
    }

    /// The number of threads whose batches hold any filled slot.
    #[inline(always)]
    pub fn readers(self) -> u32 {
        self.filled().div_ceil(Self::BATCH as u32)
    }

    /// The number of slots that the last batch lacks.
    #[inline(always)]
    pub fn missing(self) -> u32 {
        self.filled().wrapping_neg() % Self::BATCH as u32
    }

    /// Stores this thread's state, or helps to make the one in its slot. Gives what it would store.
    #[inline(always)]
    pub fn deposit<T, O: Operator<T, State = S>>(self, op: &O, mut state: S) -> S {
        let sharers = self.sharers();
        if const { BY_WARP } {
            state = sharers.fold_to_first(op, state);
        } else if const { Self::MOST_SLOTS * 2 == Self::CAPACITY } {
            // libNVVM would make a loop of this one step.
            if sharers.width > 1 {
                state = LaneSet::split(2, self.threads).tree(op, state);
            }
        } else if const { Self::SHARES } {
            state = sharers.tree(op, state);
        }
        // SAFETY: there is a slot for each group of sharers.
        unsafe { self.own_slot().store(state, sharers.position == 0) };
        state
    }

    /// Run by one or two whole reading warps: gives this thread's batch, with `filler` where it is not
    /// filled. The readers write those fillers themselves, which spares every other warp a store.
    #[inline(always)]
    pub fn read_padded_batch(self, filler: S) -> Slots {
        let rank = thread::rank();
        if THREADS == 0 || self.missing() > 0 {
            let last_warp = (self.readers() - 1) & WARP_SIZE & (Self::MOST_READERS - 1);
            let writes = rank.wrapping_sub(last_warp) < self.missing();
            // SAFETY: a batch that has begun ends within the layout.
            unsafe { Self::slot(self.filled() + thread::lane()).store(filler, writes) };
            hw::sync_warp(ALL_LANES);
        }
        let all_read = THREADS.is_power_of_two() && Self::MOST_READERS >= WARP_SIZE;
        let mut slots = Slots::repeat(filler);
        // SAFETY: as above.
        unsafe {
            Self::batch(rank).load_into::<S>(
                &mut slots,
                Self::BATCH,
                all_read || self.filled_from(rank) > 0,
            )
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

    /// The state of all the values in a batch.
    #[inline(always)]
    pub fn lift_batch<O: Operator<S>>(op: &O, slots: &Slots) -> O::State {
        macro_rules! by_length {
            ($($length:literal)*) => {
                $(if const { Self::BATCH == $length } {
                    op.lift_all::<$length>(array_of(inlined!(|slot| slots.get(slot))))
                } else)* {
                    unreachable!()
                }
            };
        }
        by_length!(1 2 4 8 16)
    }

    /// The number of filled slots from the start of a batch on, or less than one.
    #[inline(always)]
    pub fn filled_from(self, reader: u32) -> i32 {
        self.filled() as i32 - (reader * Self::BATCH as u32) as i32
    }

    /// The readers' first chunks make one row, their second chunks the next, and so on. So they
    /// load without bank conflicts, and from one register.
    #[inline(always)]
    pub fn batch(reader: u32) -> Run {
        let batch_bytes = Self::BATCH * Self::SLOT_BYTES;
        let per_plane = Self::MOST_READERS.min((PLANE_BYTES / batch_bytes) as u32);
        // A gap after each row keeps the writers of a batch in different banks too.
        let gap = if Self::BATCH > 1 && batch_bytes <= BANK_ROW_BYTES {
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
}

/// Whether this thread's warp holds any of the first `threads` threads.
#[inline(always)]
pub fn warp_is_among_first(threads: u32) -> bool {
    any_in_warp(thread::rank() < threads)
}

/// A vote tells ptxas that the branch cannot split the warp. After a plain comparison it tests for
/// divergence at each later barrier, which adds about 30 cycles to a call.
#[inline(always)]
pub fn any_in_warp(condition: bool) -> bool {
    hw::any(ALL_LANES, condition)
}
