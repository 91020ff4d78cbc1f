//! An input that every row reads, and that therefore stays in L1.

use super::tile::{Single, Tile, Tiling};
use super::{Cursor, Raw, Source, Span};

/// Only a tile's first chunk is loaded at once, and each of the others where it is used. That saves
/// their registers, and a thread with one chunk still does not wait for it.
#[derive(Clone, Copy)]
pub struct Cached<S>(pub S);

impl<S: Source> Source for Cached<S> {
    type Item = S::Item;
    type Cursor = Cached<S::Cursor>;
    const LONGEST_ROW: u64 = S::LONGEST_ROW;

    #[inline(always)]
    fn length(&self) -> u64 {
        self.0.length()
    }

    #[inline(always)]
    fn start(&self) -> Self::Cursor {
        Cached(self.0.start())
    }

    #[inline(always)]
    fn items<const N: usize>(&self, raw: [Raw<S>; N], span: Span, column: u64) -> [S::Item; N] {
        self.0.items(raw, span, column)
    }
}

impl<C: Cursor> Cursor for Cached<C> {
    type Raw = C::Raw;
    type Registers = (C::Registers, C, Tile);
    const CHUNK: usize = C::CHUNK;
    const IS_SHARED: bool = C::IS_SHARED;

    #[inline(always)]
    fn within(self, span: Span) -> Self {
        Self(self.0.within(span))
    }

    #[inline(always)]
    unsafe fn load<K: Tiling, const N: usize>(self, tile: Tile) -> Self::Registers {
        // SAFETY: passed on to the caller.
        (unsafe { self.0.load::<Single, N>(tile) }, self.0, tile)
    }

    #[inline(always)]
    unsafe fn chunk<const N: usize>(
        &(first, cursor, tile): &Self::Registers,
        index: usize,
    ) -> [C::Raw; N] {
        let own = Tile {
            column: tile.column + index as u64 * u64::from(tile.gap),
            is_whole: true,
            ..tile
        };
        // SAFETY: the tile has the chunk.
        unsafe {
            match index {
                0 => C::chunk(&first, 0),
                _ => C::chunk(&cursor.load::<Single, N>(own), 0),
            }
        }
    }
}
