//! The shared memory and the barrier of some warps, and the rule that keeps calls free of races.
//!
//! A call that uses the memory has a first and a last barrier, and there are two zones:
//!
//! - *Inputs* may be written before the first barrier, and are not touched after the last.
//! - *Results* are not touched before the first barrier, and may be read after the last.
//!
//! So what one call does after its last barrier never meets what the next does before its first,
//! whatever their types. The [shared atomics](super::shared_atomic) have counters of their own.

use crate::hw::{self, Address, Piece, Shared, WARP_SIZE, scratch_symbol};
use crate::thread;
use crate::unroll::{inlined, larger, power_of_two_for, smaller, unroll};
use crate::value::{Value, array_of, from_words, zeroed};
use core::cell::Cell;

/// The most that one instruction moves.
pub const CHUNK_BYTES: usize = 16;
pub const MOST_INPUT_BYTES: usize = 4096;
/// Room for any state, and for 32 of up to four words.
pub const RESULT_BYTES: usize = 512;
pub const COUNTER_BYTES: usize = 4 * (WARP_SIZE as usize + 1);

pub trait Storage: Copy {
    /// A multiple of 128, with at least 4 for each thread.
    const INPUT_BYTES: usize;
    /// Whether [`Storage::partials`] needs no barrier.
    const IS_DOUBLE_BUFFERED: bool = false;

    fn rank(self) -> u32;
    fn sync(self);
    fn inputs(self) -> Shared;
    fn results<S: Value>(self) -> Shared;
    fn counters(self) -> Shared;

    /// Inputs that follow the rule of the results, if there is room for any. Their barrier comes first,
    /// where a kernel is waiting for its loads anyway.
    #[inline(always)]
    fn late_inputs(self) -> Option<Shared> {
        None
    }

    /// A slot for each warp, which no thread is still reading. A barrier must follow before the next.
    #[inline(always)]
    fn partials<S: Value>(self) -> Shared {
        self.sync();
        self.results::<S>()
    }
}

/// What a handle for the whole block holds.
pub trait Scratch {
    const IS_OWN: bool;
    /// The buffer whose turn it is, if the handle has its own.
    fn next_buffer(&self) -> Option<Shared>;
}

/// The scratch memory that the plain functions use.
#[derive(Clone, Copy, Debug)]
pub struct CommonScratch;

impl Scratch for CommonScratch {
    const IS_OWN: bool = false;

    #[inline(always)]
    fn next_buffer(&self) -> Option<Shared> {
        None
    }
}

/// Two buffers that one handle has to itself, and uses in turn.
pub struct OwnScratch {
    pub(super) base: Shared,
    pub(super) offset: Cell<u32>,
}

impl Scratch for OwnScratch {
    const IS_OWN: bool = true;

    #[inline(always)]
    fn next_buffer(&self) -> Option<Shared> {
        let offset = self.offset.replace(self.offset.get() ^ RESULT_BYTES as u32);
        Some(self.base.plus(offset as usize))
    }
}

impl<C: Scratch> Storage for &C {
    const INPUT_BYTES: usize = MOST_INPUT_BYTES;
    const IS_DOUBLE_BUFFERED: bool = C::IS_OWN;

    #[inline(always)]
    fn rank(self) -> u32 {
        thread::rank()
    }

    #[inline(always)]
    fn sync(self) {
        hw::barrier();
    }

    #[inline(always)]
    fn inputs(self) -> Shared {
        scratch_symbol!("inputs", MOST_INPUT_BYTES)
    }

    #[inline(always)]
    fn results<S: Value>(self) -> Shared {
        // The larger symbol would take a kernel on 32-bit values past 4.5 KiB.
        if const { S::WORDS <= 2 } {
            scratch_symbol!("narrow_results", RESULT_BYTES / 2)
        } else {
            scratch_symbol!("wide_results", RESULT_BYTES)
        }
    }

    #[inline(always)]
    fn late_inputs(self) -> Option<Shared> {
        self.sync();
        Some(scratch_symbol!("late_inputs", MOST_INPUT_BYTES))
    }

    #[inline(always)]
    fn counters(self) -> Shared {
        scratch_symbol!("counters", COUNTER_BYTES)
    }

    #[inline(always)]
    fn partials<S: Value>(self) -> Shared {
        self.next_buffer().unwrap_or_else(inlined!(|| {
            self.sync();
            self.results::<S>()
        }))
    }
}

/// The room that one state takes: a power of two, or beyond 128 bytes whole chunks.
pub const fn slot_bytes<S: Value>() -> usize {
    if S::WORDS <= 32 {
        4 * power_of_two_for(S::WORDS)
    } else {
        (4 * S::WORDS).next_multiple_of(CHUNK_BYTES)
    }
}

/// How many slots so many bytes hold, or 1.
pub const fn slots_in<S: Value>(bytes: usize) -> usize {
    larger(bytes / slot_bytes::<S>(), 1)
}

/// The place of a state, as the address of each of its chunks.
pub trait Slot: Copy {
    fn chunk(self, index: usize) -> Shared;

    /// # Safety
    /// As for [`Slot::write`].
    #[inline(always)]
    unsafe fn store_chunk<const BYTES: usize>(self, index: usize, piece: Piece, enabled: bool) {
        // SAFETY: passed on to the caller.
        unsafe { self.chunk(index).store_piece::<BYTES>(piece, enabled) }
    }

    /// # Safety
    /// If `enabled`, the slot must lie in shared memory and be aligned.
    #[inline(always)]
    unsafe fn write<S: Value>(self, state: S, enabled: bool) {
        unroll!(S::WORDS.div_ceil(4), |chunk| {
            let word = inlined!(|index| state.word(4 * chunk + index));
            let piece = [word(0), word(1), word(2), word(3)];
            // SAFETY: passed on to the caller.
            unsafe {
                match const { smaller(slot_bytes::<S>(), CHUNK_BYTES) } {
                    4 => self.store_chunk::<4>(chunk, piece, enabled),
                    8 => self.store_chunk::<8>(chunk, piece, enabled),
                    _ => self.store_chunk::<16>(chunk, piece, enabled),
                }
            }
        });
    }

    /// Gives `otherwise` unless `enabled`.
    ///
    /// # Safety
    /// As for [`Slot::write`].
    #[inline(always)]
    unsafe fn read_or<S: Value>(self, otherwise: S, enabled: bool) -> S {
        from_chunks(inlined!(|chunk| {
            let word = inlined!(|index| otherwise.word(4 * chunk + index));
            let (address, piece) = (self.chunk(chunk), [word(0), word(1), word(2), word(3)]);
            // SAFETY: passed on to the caller.
            unsafe {
                match const { smaller(slot_bytes::<S>(), CHUNK_BYTES) } {
                    4 => address.load_piece::<4>(piece, enabled),
                    8 => address.load_piece::<8>(piece, enabled),
                    _ => address.load_piece::<16>(piece, enabled),
                }
            }
        }))
    }

    /// # Safety
    /// As for [`Slot::write`].
    #[inline(always)]
    unsafe fn read<S: Value>(self) -> S {
        // SAFETY: passed on to the caller.
        unsafe { self.read_or(zeroed(), true) }
    }

    /// Reads what may never have been written. That spares the load a predicate, which would hold it
    /// up for 13 cycles.
    ///
    /// # Safety
    /// As for [`Slot::write`].
    #[inline(always)]
    unsafe fn read_uninit<S: Value>(self) -> S {
        // SAFETY: passed on to the caller.
        from_chunks(inlined!(|chunk| unsafe {
            match const { smaller(slot_bytes::<S>(), CHUNK_BYTES) } {
                4 => hw::load_uninit::<4>(self.chunk(chunk)),
                8 => hw::load_uninit::<8>(self.chunk(chunk)),
                _ => hw::load_uninit::<16>(self.chunk(chunk)),
            }
        }))
    }

    /// As [`Slot::read_uninit`] of all the slots in a chunk, or of one that is wider. They repeat to
    /// make four.
    ///
    /// # Safety
    /// As for [`Slot::write`], of a whole chunk.
    #[inline(always)]
    unsafe fn read_chunk<S: Value>(self) -> [S; 4] {
        if const { S::WORDS > 2 } {
            // SAFETY: passed on to the caller.
            return [unsafe { self.read_uninit() }; 4];
        }
        // SAFETY: passed on to the caller.
        let piece = unsafe { hw::load_uninit::<16>(self.chunk(0)) };
        array_of(inlined!(|index| S::from_words_at(
            index * S::WORDS,
            &inlined!(|word: usize| piece[word % 4])
        )))
    }
}

impl Slot for Shared {
    #[inline(always)]
    fn chunk(self, index: usize) -> Shared {
        self.plus(index * CHUNK_BYTES)
    }
}

/// Slot `index` of a plain array.
#[inline(always)]
pub fn slot<S: Value>(array: Shared, index: u32) -> Shared {
    array.plus(index as usize * slot_bytes::<S>())
}

#[inline(always)]
fn from_chunks<S: Value>(load: impl Fn(usize) -> Piece) -> S {
    let piece = Cell::new([0; 4]);
    from_words(inlined!(|index: usize| {
        if index.is_multiple_of(4) {
            piece.set(load(index / 4));
        }
        piece.get()[index % 4]
    }))
}

/// A place in the inputs, where each row of 128 bytes has its chunks in another order. Lanes can then
/// each read a run of up to that length, without bank conflicts.
#[derive(Clone, Copy)]
pub struct Swizzled {
    inputs: Shared,
    offset: u32,
}

impl Swizzled {
    /// For a slot or a run of slots that starts at `byte`, and is aligned to its length.
    #[inline(always)]
    pub fn at(inputs: Shared, byte: u32) -> Self {
        Self {
            inputs,
            offset: byte ^ (byte >> 3 & 0x70),
        }
    }

    #[inline(always)]
    pub fn unhoisted(self) -> Self {
        Self {
            offset: hw::unhoisted(self.offset),
            ..self
        }
    }

    /// The part of such a run from `bytes` on.
    #[inline(always)]
    pub fn skip(self, bytes: usize) -> Self {
        Self {
            offset: self.offset ^ bytes as u32,
            ..self
        }
    }
}

impl Slot for Swizzled {
    #[inline(always)]
    fn chunk(self, index: usize) -> Shared {
        self.inputs
            .plus(self.skip(index * CHUNK_BYTES).offset as usize)
    }
}
