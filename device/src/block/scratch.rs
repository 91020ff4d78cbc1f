//! The shared memory that all block collectives use, and the rule that keeps it free of races.
//!
//! A call that uses it has a first and a last barrier, and there are two zones:
//!
//! - *Inputs* may be written before the first barrier, and are not touched after the last.
//! - *Results* are not touched before the first barrier, and may be read after the last.
//!
//! So what one call does after its last barrier never meets what the next does before its first,
//! whatever their types, and no state is carried from call to call. The [tally](super::tally) has
//! cells of its own.

use crate::hw::{self, Address, Shared};
use crate::unroll::{inlined, power_of_two_for, unroll};
use crate::value::{MAX_VALUE_BYTES, Value};

/// The inputs are two planes of this many bytes, so that a kernel on 32-bit values pays for one.
pub const PLANE_BYTES: usize = 4096;

/// The first has room for gaps that keep its rows in different banks.
const PADDED_PLANE_BYTES: usize = PLANE_BYTES + BANK_ROW_BYTES - CHUNK_BYTES;
/// Shared memory's 32 banks span this many bytes.
pub const BANK_ROW_BYTES: usize = 128;
pub const RESULT_BYTES: usize = 2 * MAX_VALUE_BYTES;
pub const CHUNK_BYTES: usize = 16;
/// The most that a [`Run`] of narrower slots than this holds.
const RUN_BYTES: usize = 128;

/// The most that a lane loads at a time. For narrow states that leaves a kernel within the 32
/// registers that a full chip allows.
pub const fn longest_batch<S: Value>() -> usize {
    (if S::WORDS <= 2 { 64 } else { RUN_BYTES }).div_ceil(slot_bytes::<S>())
}

#[inline(always)]
pub fn first_plane() -> Shared {
    crate::__shared_symbol!("first_plane", PADDED_PLANE_BYTES)
}

/// A kernel that calls this pays for both planes.
#[inline(always)]
pub fn plane(second: bool) -> Shared {
    if second {
        crate::__shared_symbol!("second_plane", PLANE_BYTES)
    } else {
        first_plane()
    }
}

/// The place of a result. There is room for a batch of any state, and for 32 of up to four words.
#[inline(always)]
pub fn result<S: Value>(index: u32) -> Run {
    // With the padded plane, the larger symbol would take a kernel on 32-bit values past 4.5 KiB.
    let results = if const { S::WORDS <= 2 } {
        crate::__shared_symbol!("narrow_results", RESULT_BYTES / 2)
    } else {
        crate::__shared_symbol!("wide_results", RESULT_BYTES)
    };
    Run::at::<S>(results, index)
}

/// The room that one state takes. A power of two, so that none straddles a chunk needlessly.
pub const fn slot_bytes<S: Value>() -> usize {
    const { 4 * power_of_two_for(S::WORDS) }
}

/// One slot or a few neighbours, whose chunks are evenly spaced.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: Shared,
    pub chunk_stride: usize,
}

/// The contents of a [`Run`], in registers.
pub struct Slots([u32; MAX_VALUE_BYTES / 4]);

impl Slots {
    /// `state` in each slot of a batch.
    #[inline(always)]
    pub fn repeat<S: Value>(state: S) -> Self {
        let mut slots = Self([0; _]);
        unroll!(longest_batch::<S>(), |slot| slots.set(slot, state));
        slots
    }

    #[inline(always)]
    fn of<S: Value>(first: S) -> Self {
        let mut slots = Self([0; _]);
        slots.set(0, first);
        slots
    }

    #[inline(always)]
    fn piece(&self, word: usize) -> [u32; 4] {
        [
            self.0[word],
            self.0[word + 1],
            self.0[word + 2],
            self.0[word + 3],
        ]
    }

    #[inline(always)]
    pub fn get<S: Value>(&self, slot: usize) -> S {
        S::from_words_at(
            slot * slot_bytes::<S>() / 4,
            &inlined!(|index: usize| self.0[index]),
        )
    }

    #[inline(always)]
    pub fn set<S: Value>(&mut self, slot: usize, state: S) {
        unroll!(S::WORDS, |index| self.0
            [slot * slot_bytes::<S>() / 4 + index] =
            state.word(index));
    }
}

impl Run {
    /// The run that starts at slot `index` of a plain array.
    #[inline(always)]
    pub fn at<S: Value>(base: Shared, index: u32) -> Self {
        Self {
            first: base.plus(index as usize * slot_bytes::<S>()),
            chunk_stride: CHUNK_BYTES,
        }
    }

    /// The part of this run from `slot` on.
    #[inline(always)]
    pub fn skip<S: Value>(self, slot: u32) -> Self {
        let byte = slot as usize * slot_bytes::<S>();
        Self {
            first: self
                .first
                .plus(byte / CHUNK_BYTES * self.chunk_stride + byte % CHUNK_BYTES),
            ..self
        }
    }

    /// Visits the chunks of `count` slots that are not all padding, with the index of each one's
    /// first word.
    #[inline(always)]
    fn for_each_chunk<S: Value>(self, count: usize, mut visit: impl FnMut(Shared, usize)) {
        unroll!(
            (if slot_bytes::<S>() < RUN_BYTES {
                RUN_BYTES
            } else {
                MAX_VALUE_BYTES
            }) / CHUNK_BYTES,
            |chunk| {
                let byte = chunk * CHUNK_BYTES;
                if byte < count * slot_bytes::<S>() && byte % slot_bytes::<S>() < 4 * S::WORDS {
                    visit(self.first.plus(chunk * self.chunk_stride), byte / 4);
                }
            }
        );
    }

    /// Reads `count` slots into `slots`, if `enabled`.
    ///
    /// # Safety
    /// If `enabled`, they must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load_into<S: Value>(self, slots: &mut Slots, count: usize, enabled: bool) {
        self.for_each_chunk::<S>(
            count,
            inlined!(|address: Shared, word: usize| {
                let old = slots.piece(word);
                // SAFETY: the caller vouches for the chunk, and a run is aligned to its size.
                let piece = unsafe {
                    match count * slot_bytes::<S>() {
                        4 => address.load_piece::<4>(old, enabled),
                        8 => address.load_piece::<8>(old, enabled),
                        _ => address.load_piece::<16>(old, enabled),
                    }
                };
                [
                    slots.0[word],
                    slots.0[word + 1],
                    slots.0[word + 2],
                    slots.0[word + 3],
                ] = piece;
            }),
        );
    }

    /// Reads `count` slots, or gives zeros unless `enabled`.
    ///
    /// # Safety
    /// If `enabled`, they must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load_some<S: Value>(self, count: usize, enabled: bool) -> Slots {
        let mut slots = Slots([0; _]);
        // SAFETY: passed on to the caller.
        unsafe { self.load_into::<S>(&mut slots, count, enabled) };
        slots
    }

    /// Reads `count` slots, of which some may never have been written. That spares the load a
    /// predicate, which would hold it up for 13 cycles.
    ///
    /// # Safety
    /// They must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load_leftovers<S: Value>(self, count: usize) -> Slots {
        let mut slots = Slots([0; _]);
        self.for_each_chunk::<S>(
            count,
            inlined!(|address: Shared, word: usize| {
                // SAFETY: the caller vouches for the chunk, and a run is aligned to its size.
                let piece = unsafe {
                    match count * slot_bytes::<S>() {
                        4 => hw::load_leftover::<4>(address),
                        8 => hw::load_leftover::<8>(address),
                        _ => hw::load_leftover::<16>(address),
                    }
                };
                [
                    slots.0[word],
                    slots.0[word + 1],
                    slots.0[word + 2],
                    slots.0[word + 3],
                ] = piece;
            }),
        );
        slots
    }

    /// Reads one slot, or gives `otherwise` unless `enabled`.
    ///
    /// # Safety
    /// If `enabled`, the slot must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load_or<S: Value>(self, otherwise: S, enabled: bool) -> S {
        let mut slots = Slots::of(otherwise);
        // SAFETY: passed on to the caller.
        unsafe { self.load_into::<S>(&mut slots, 1, enabled) };
        slots.get(0)
    }

    /// # Safety
    /// The slot must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load<S: Value>(self) -> S {
        // SAFETY: passed on to the caller.
        unsafe { self.load_some::<S>(1, true) }.get(0)
    }

    /// Writes `count` slots, if `enabled`.
    ///
    /// # Safety
    /// If `enabled`, they must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn store_some<S: Value>(self, count: usize, slots: &Slots, enabled: bool) {
        self.for_each_chunk::<S>(
            count,
            inlined!(|address: Shared, word: usize| {
                // SAFETY: the caller vouches for the chunk, and a run is aligned to its size.
                unsafe {
                    match count * slot_bytes::<S>() {
                        4 => address.store_piece::<4>(slots.piece(word), enabled),
                        8 => address.store_piece::<8>(slots.piece(word), enabled),
                        _ => address.store_piece::<16>(slots.piece(word), enabled),
                    }
                }
            }),
        );
    }

    /// # Safety
    /// If `enabled`, the slot must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn store<S: Value>(self, state: S, enabled: bool) {
        // SAFETY: passed on to the caller.
        unsafe { self.store_some::<S>(1, &Slots::of(state), enabled) }
    }
}
