//! The shared memory that all block collectives use, and the rule that keeps it free of races.
//!
//! A call that uses it has a first and a last barrier, and there are two zones:
//!
//! - *Inputs* may be written before the first barrier, and are not touched after the last.
//! - *Results* are not touched before the first barrier, and may be read after the last.
//!
//! So what one call does after its last barrier never meets what the next does before its first,
//! whatever their types, and no state is carried from call to call.

use crate::hw::{Address, Shared};
use crate::unroll::{inlined, unroll};
use crate::value::{MAX_VALUE_BYTES, Value};

/// The inputs are two symbols, so that a kernel on 32-bit values pays for one.
pub const PLANE_BYTES: usize = 4096;
pub const RESULT_BYTES: usize = 2 * MAX_VALUE_BYTES;
pub const CHUNK_BYTES: usize = 16;

#[inline(always)]
pub fn first_plane() -> Shared {
    crate::__shared_symbol!("first_plane", PLANE_BYTES)
}

#[inline(always)]
pub fn second_plane() -> Shared {
    crate::__shared_symbol!("second_plane", PLANE_BYTES)
}

#[inline(always)]
pub fn results() -> Shared {
    crate::__shared_symbol!("results", RESULT_BYTES)
}

/// The room that one state takes. A power of two, so that none straddles a chunk needlessly.
pub const fn slot_bytes<S: Value>() -> usize {
    4 * S::WORDS.next_power_of_two()
}

/// Neighbouring slots: a power of two of them, aligned to their total size of at most 256 bytes.
#[derive(Clone, Copy)]
pub struct Run {
    pub base: Shared,
    /// The low bits may be set, to permute the chunks of the run.
    pub offset: u32,
}

/// The contents of a [`Run`], in registers.
pub struct Slots([u32; MAX_VALUE_BYTES / 4]);

impl Slots {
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
            base,
            offset: index * slot_bytes::<S>() as u32,
        }
    }

    /// The part of this run from `slot` on, which is a multiple of that part's length.
    #[inline(always)]
    pub fn skip<S: Value>(self, slot: usize) -> Self {
        Self {
            offset: self.offset ^ (slot * slot_bytes::<S>()) as u32,
            ..self
        }
    }

    /// Visits the chunks of `count` slots that are not all padding, with the index of each one's
    /// first word and first slot.
    #[inline(always)]
    fn for_each_chunk<S: Value>(self, count: usize, mut visit: impl FnMut(Shared, usize, usize)) {
        for chunk in 0..(count * slot_bytes::<S>()).div_ceil(CHUNK_BYTES) {
            let byte = chunk * CHUNK_BYTES;
            if byte % slot_bytes::<S>() < 4 * S::WORDS {
                visit(
                    self.base.plus((self.offset ^ byte as u32) as usize),
                    byte / 4,
                    byte / slot_bytes::<S>(),
                );
            }
        }
    }

    /// Reads those chunks of `count` slots whose first slot is `wanted`, and gives zeros for the rest.
    ///
    /// # Safety
    /// Those chunks must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load_some<S: Value>(self, count: usize, wanted: impl Fn(usize) -> bool) -> Slots {
        let mut slots = Slots([0; _]);
        self.for_each_chunk::<S>(
            count,
            inlined!(|address: Shared, word: usize, slot| {
                // SAFETY: the caller vouches for the chunk, and a run is aligned to its size.
                let piece = unsafe {
                    match count * slot_bytes::<S>() {
                        4 => address.load_piece::<4>(wanted(slot)),
                        8 => address.load_piece::<8>(wanted(slot)),
                        _ => address.load_piece::<16>(wanted(slot)),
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

    /// Writes those chunks of `count` slots whose first slot is `wanted`.
    ///
    /// # Safety
    /// Those chunks must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn store_some<S: Value>(
        self,
        count: usize,
        slots: &Slots,
        wanted: impl Fn(usize) -> bool,
    ) {
        self.for_each_chunk::<S>(
            count,
            inlined!(|address: Shared, word: usize, slot| {
                let piece = [
                    slots.0[word],
                    slots.0[word + 1],
                    slots.0[word + 2],
                    slots.0[word + 3],
                ];
                // SAFETY: the caller vouches for the chunk, and a run is aligned to its size.
                unsafe {
                    match count * slot_bytes::<S>() {
                        4 => address.store_piece::<4>(piece, wanted(slot)),
                        8 => address.store_piece::<8>(piece, wanted(slot)),
                        _ => address.store_piece::<16>(piece, wanted(slot)),
                    }
                }
            }),
        );
    }

    /// # Safety
    /// The run of `count` slots must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load_all<S: Value>(self, count: usize) -> Slots {
        // SAFETY: passed on to the caller.
        unsafe { self.load_some::<S>(count, |_| true) }
    }

    /// Reads one slot, or gives zeros unless `enabled`.
    ///
    /// # Safety
    /// If `enabled`, the slot must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn load<S: Value>(self, enabled: bool) -> S {
        // SAFETY: passed on to the caller.
        unsafe { self.load_some::<S>(1, |_| enabled) }.get(0)
    }

    /// # Safety
    /// If `enabled`, the slot must lie in scratch memory.
    #[inline(always)]
    pub unsafe fn store<S: Value>(self, state: S, enabled: bool) {
        let mut slots = Slots([0; _]);
        slots.set(0, state);
        // SAFETY: passed on to the caller.
        unsafe { self.store_some::<S>(1, &slots, |_| enabled) }
    }
}
