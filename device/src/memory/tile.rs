//! The few chunks that a thread loads at a time: where they are in a row, and in its registers.

use super::Cursor;
use crate::hw;
use crate::unroll::{inlined, larger, smaller, unroll};
use crate::value::{Words, array_of, from_words};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Enough loads in flight to cover memory latency, in few enough registers for a full chip.
const MOST_CHUNKS: usize = 4;
/// Shared memory answers sooner, and a short kernel should fit in 32 registers.
const MOST_SHARED_CHUNKS: usize = 2;
const MOST_TILE_REGISTERS: usize = 32;
const MOST_TILE_VALUES: usize = MOST_TILE_REGISTERS;

/// The size of a tile. Users cannot name this trait.
pub trait Tiling {
    /// The values in a chunk: 1, 2, 4, 8 or 16.
    const CHUNK: usize;
    const CHUNKS: usize;
    const VALUES: u32 = (Self::CHUNK * Self::CHUNKS) as u32;
}

/// For the arrays behind a cursor.
pub struct Streamed<C>(PhantomData<C>);

impl<C: Cursor> Tiling for Streamed<C> {
    const CHUNK: usize = C::CHUNK;
    const CHUNKS: usize = {
        // Even a byte takes a whole register once it is unpacked.
        let registers = C::CHUNK * larger(size_of::<C::Raw>().div_ceil(4), 1);
        let most = if C::IS_SHARED {
            MOST_SHARED_CHUNKS
        } else {
            MOST_CHUNKS
        };
        smaller(larger(MOST_TILE_REGISTERS / registers, 1), most)
    };
}

/// A row program's tile goes by the type of its plan.
impl<T: Pod> Tiling for T {
    const CHUNK: usize = Streamed::<super::Global<T>>::CHUNK;
    const CHUNKS: usize = Streamed::<super::Global<T>>::CHUNKS;
}

/// For the rest of a row, which needs registers beside those of the held tile.
pub struct Further<K, C>(PhantomData<(K, C)>);

impl<K: Tiling, C: Cursor> Tiling for Further<K, C> {
    const CHUNK: usize = K::CHUNK;
    const CHUNKS: usize = if K::CHUNK * size_of::<C::Raw>() <= 16 {
        2
    } else {
        1
    };
}

/// One chunk, which a walk takes to be one value.
pub struct Single;

impl Tiling for Single {
    const CHUNK: usize = 1;
    const CHUNKS: usize = 1;
}

/// Evaluates `$body` with a tiling's chunk length as a constant that can size an array.
macro_rules! with_chunk_length {
    ($K:ty, |$N:ident| $body:expr) => {
        with_chunk_length!($K, |$N| $body, 1 2 4 8 16)
    };
    ($K:ty, |$N:ident| $body:expr, $($length:literal)*) => {
        $(if const { <$K as $crate::memory::Tiling>::CHUNK == $length } {
            const $N: usize = $length;
            $body
        } else)* {
            unreachable!()
        }
    };
}

pub(super) use with_chunk_length;

/// Chunks that start at `column`, `gap` apart.
#[derive(Clone, Copy)]
pub struct Tile {
    pub column: u64,
    pub gap: u32,
    /// The distance to the end of the thread's chunks, as far as it matters, where each takes a `unit`.
    pub left: i32,
    pub unit: u32,
    /// Whether all its chunks are known to exist.
    pub is_whole: bool,
    /// A column that is as aligned as these. If all threads have the same, ptxas knows that they branch alike.
    pub head: u32,
}

impl Tile {
    #[inline(always)]
    pub fn single(column: u64, exists: bool) -> Self {
        Self {
            column,
            gap: 0,
            unit: 1,
            left: exists.into(),
            is_whole: false,
            head: 0,
        }
    }

    #[inline(always)]
    pub fn has(self, chunk: usize) -> bool {
        self.is_whole || ((chunk as u32 * self.unit) as i32) < self.left
    }

    #[inline(always)]
    pub fn column_of(self, chunk: usize) -> u64 {
        self.column + u64::from(chunk as u32 * self.gap)
    }
}

/// A tile of one array. Only the chunks that are used cost anything.
///
/// Values of less than a word stay packed until they are used. Unpacking them at once would take more
/// registers, and would wait for one array's loads before starting the next's.
#[derive(Clone, Copy)]
pub union Registers<T: Copy> {
    values: [T; MOST_TILE_VALUES],
    words: [u32; MOST_TILE_VALUES],
    unset: (),
}

impl<T: Pod> Registers<T> {
    const IS_PACKED: bool = size_of::<T>() <= 2;

    /// Whether the chunks exist or not, `chunk` must give some value for each.
    #[inline(always)]
    pub fn new<K: Tiling, const N: usize>(chunk: impl Fn(usize) -> [T; N]) -> Self {
        let mut registers = Self { unset: () };
        unroll!(K::CHUNKS, |index| {
            let values = chunk(index);
            if const { Self::IS_PACKED } {
                let words = <[T; N]>::WORDS;
                // SAFETY: it only writes.
                unroll!(<[T; N]>::WORDS, |word| unsafe {
                    registers.words[index * words + word] = values.word(word)
                });
            } else {
                // SAFETY: it only writes.
                unroll!(N, |offset| unsafe {
                    registers.values[index * N + offset] = values[offset]
                });
            }
        });
        registers
    }

    /// # Safety
    /// They must have been made with this `N`, and with more chunks than `index`.
    #[inline(always)]
    pub unsafe fn chunk<const N: usize>(&self, index: usize) -> [T; N] {
        if const { Self::IS_PACKED } {
            // One pass must not keep the next one's values unpacked.
            // SAFETY: passed on to the caller.
            from_words(inlined!(|word| hw::unhoisted(unsafe {
                self.words[index * <[T; N]>::WORDS + word]
            })))
        } else {
            // SAFETY: passed on to the caller.
            array_of(inlined!(|offset| unsafe {
                self.values[index * N + offset]
            }))
        }
    }
}
