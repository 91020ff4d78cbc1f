//! Several passes over a row, whose first tile each thread holds in registers.
//!
//! Each pass takes that tile, and then reads any others, and the edges, again. So one kernel serves rows
//! of any length. What only those need is worked out when they are met, and takes no register until then.

use super::tile::{Further, Registers, Single, Tile, Tiling, with_chunk_length};
use super::walk::{Walk, check_length, fold_tile, items};
use super::{Cursor, Global, Loaded, Source};
use crate::hw;
use crate::op::{Operator, Share};
use crate::unroll::inlined;
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// A thread's part in the passes over one row.
pub struct Passes<K> {
    length: u64,
    /// As for [`Walk::interleaved`].
    index: u32,
    share: Share,
    tiling: PhantomData<K>,
}

impl<K> Clone for Passes<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Passes<K> {}

/// # Safety
/// For each unsafe method, the source and the output must be as long as the row, and what is held must
/// come from passes over the same columns. An output may lie over the source only value for value.
impl<K: Tiling> Passes<K> {
    #[inline(always)]
    pub fn new(length: u64, index: u32, share: Share) -> Self {
        Self {
            length,
            index,
            share,
            tiling: PhantomData,
        }
    }

    #[inline(always)]
    pub fn length(&self) -> u64 {
        self.length
    }

    #[inline(always)]
    pub fn share(&self) -> Share {
        self.share
    }

    #[inline(always)]
    fn tile(&self) -> Tile {
        Walk::interleaved::<K>(self.length, self.index, self.share).first_tile::<K>()
    }

    /// How far the held tile goes.
    #[inline(always)]
    fn held(&self) -> u64 {
        (self.share.lanes * K::VALUES).into()
    }

    /// Whether any thread of the row has more than it holds.
    #[inline(always)]
    fn has_rest(&self) -> bool {
        !(self.index | self.length as u32).is_multiple_of(K::CHUNK as u32)
            | (self.length > self.held())
    }

    #[inline(always)]
    fn rest(&self) -> Walk {
        core::hint::cold_path();
        let share = Share::new(hw::unhoisted(self.share.lane), self.share.lanes);
        Walk::interleaved::<K>(self.length, hw::unhoisted(self.index), share)
    }

    #[inline(always)]
    pub unsafe fn hold<S: Source>(&self, source: S) -> Loaded<S> {
        // SAFETY: a tile has only chunks that are within the source.
        with_chunk_length!(K, |N| unsafe { source.start().load::<K, N>(self.tile()) })
    }

    /// Of the tile that the thread would hold.
    #[inline(always)]
    pub fn prefetch(&self, source: impl Source) {
        source.start().prefetch::<K>(self.tile());
    }

    #[inline(always)]
    pub fn zeros<T: Pod>() -> Registers<T> {
        with_chunk_length!(K, |N| Registers::new::<K, N>(inlined!(|_| {
            Zeroable::zeroed()
        })))
    }

    /// The state of this thread's values, by a commutative operator.
    #[inline(always)]
    pub unsafe fn fold<S: Source, O: Operator<S::Item>>(
        &self,
        (source, held): (S, &Loaded<S>),
        op: &O,
    ) -> O::State {
        check_length(source);
        // SAFETY: passed on to the caller.
        let state = with_chunk_length!(K, |N| unsafe {
            fold_tile::<K, N, _, _>(source, op, self.tile(), held)
        });
        if !self.has_rest() {
            return state;
        }
        let (walk, offset) = (self.rest(), self.held());
        // SAFETY: passed on to the caller.
        with_chunk_length!(K, |N| unsafe {
            walk.fold_from::<Further<K, S::Cursor>, N, _, _>((source, op), Some((state, offset)))
        })
    }

    /// The source's values where the thread holds them, which also go to the `output` if there is one.
    #[inline(always)]
    pub unsafe fn evaluate<S: Source<Item: Pod>>(
        &self,
        (source, held): (S, &Loaded<S>),
        output: Option<Global<S::Item>>,
    ) -> Registers<S::Item> {
        check_length(source);
        // SAFETY: passed on to the caller.
        with_chunk_length!(K, |N| unsafe {
            evaluate_tile::<K, N, _>(source, self.tile(), held, output)
        })
    }

    /// Writes the values that the thread does not hold.
    #[inline(always)]
    pub unsafe fn store_rest<S: Source<Item: Pod>>(
        &self,
        source: S,
        output: impl Source<Cursor = Global<S::Item>>,
    ) {
        if !self.has_rest() {
            return;
        }
        let (walk, mut offset) = (self.rest(), self.held());
        while offset < walk.extent {
            // SAFETY: passed on to the caller.
            with_chunk_length!(K, |N| unsafe {
                copy_tile::<Further<K, S::Cursor>, N, _>(source, walk.tile(offset), output.start())
            });
            offset = hw::opaque_counter(offset + walk.stride::<Further<K, S::Cursor>>());
        }
        // SAFETY: passed on to the caller.
        walk.for_each_edge::<K>(inlined!(|edge| unsafe {
            copy_tile::<Single, 1, _>(source, edge, output.start())
        }));
    }
}

/// # Safety
/// The tile's chunks must be within the source and the output.
#[inline(always)]
unsafe fn copy_tile<K: Tiling, const N: usize, S: Source<Item: Pod>>(
    source: S,
    tile: Tile,
    output: Global<S::Item>,
) {
    // SAFETY: passed on to the caller.
    unsafe {
        let loaded = source.start().load::<K, N>(tile);
        evaluate_tile::<K, N, _>(source, tile, &loaded, Some(output));
    }
}

/// # Safety
/// The tile must have been loaded with this `K` and `N`, and its chunks be within the output.
#[inline(always)]
unsafe fn evaluate_tile<K: Tiling, const N: usize, S: Source<Item: Pod>>(
    source: S,
    tile: Tile,
    loaded: &Loaded<S>,
    output: Option<Global<S::Item>>,
) -> Registers<S::Item> {
    Registers::new::<K, N>(inlined!(|chunk| {
        if !tile.has(chunk) {
            return Zeroable::zeroed();
        }
        // SAFETY: passed on to the caller.
        unsafe {
            let values = items::<N, _>(source, tile, loaded, chunk);
            if let Some(output) = output {
                output.store(tile, chunk, values);
            }
            values
        }
    }))
}
