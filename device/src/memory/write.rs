//! A reduction that goes on to write something for each value of its span.

use super::cursor::Pointer;
use super::walk::{Span, Tile, Walk, with_chunk_length};
use super::{Position, Source};
use crate::hw::{self, Address};
use crate::op::{Operator, Share};
use crate::unroll::inlined;
use crate::value::array_of;
use bytemuck::Pod;

/// As [`fold_share`](super::fold_share), then turns that state into the span's with `conclude`, and
/// writes `map` of each value and the result.
///
/// `declines` is told whether all spans of the warp can be written in whole chunks. If it holds,
/// nothing is written, and the result is the span's state.
///
/// # Safety
/// `output` must be valid for writing at each of the span's indices.
#[inline(always)]
pub unsafe fn map_share<S: Source, O: Operator<S::Item, Output: Copy>, U: Pod>(
    (source, op, span, share): (S, &O, Span, Share),
    conclude: impl FnOnce(O::State) -> O::State,
    (output, declines): (*mut U, impl FnOnce(bool) -> bool),
    map: impl Fn(S::Item, O::Output, Position) -> U,
) -> Option<O::State> {
    with_chunk_length!(S, |N| {
        let walk = Walk::<S, N>::new(source, span, share, O::COMMUTATIVE);
        let (state, last) = walk.fold(op, share);
        let (state, packs) = (
            conclude(state),
            span.packs_in_whole_warp::<N>(Pointer::to(output)),
        );
        if declines(packs) {
            return Some(state);
        }
        let result = op.finish(state);
        let map = inlined!(|value, at| map(value, result, at));
        let written = if packs {
            span.length / N as u64 * N as u64
        } else {
            0
        };
        // SAFETY: passed on to the caller, and wide stores are used only where they are aligned.
        unsafe {
            if packs {
                write_chunks(&walk, last, output, &map);
            }
            write_values(source, span, share, written, output, &map);
        }
        None
    })
}

/// Starts with the tile that is still in registers. Going backwards from it reads first what the
/// caches are most likely to hold.
///
/// # Safety
/// As for [`write_tile`], with `PACKED`.
#[inline(always)]
unsafe fn write_chunks<S: Source, const N: usize, U: Pod>(
    walk: &Walk<S, N>,
    mut tile: Tile<S, N>,
    output: *mut U,
    map: &impl Fn(S::Item, Position) -> U,
) {
    loop {
        // SAFETY: passed on to the caller.
        unsafe { write_tile::<S, N, U, true>(walk, &tile, output, map) };
        if tile.column == walk.first {
            break;
        }
        tile = walk.load(hw::opaque_counter(
            tile.column - u64::from(walk.tile_stride()),
        ));
    }
}

/// Reads the columns from `first` on again, from the caches, with neighbouring values in
/// neighbouring lanes. Storing a chunk value by value would touch each sector several times.
///
/// # Safety
/// As for [`write_tile`].
#[inline(always)]
unsafe fn write_values<S: Source, U: Pod>(
    source: S,
    span: Span,
    share: Share,
    first: u64,
    output: *mut U,
    map: &impl Fn(S::Item, Position) -> U,
) {
    let walk = Walk::<S, 1> {
        source,
        span,
        packed: false,
        first: first + u64::from(share.lane),
        gap: share.lanes,
        end: span.length,
        extent: span.length - first,
        even: false,
    };
    let mut offset = 0;
    while offset < walk.extent {
        // SAFETY: passed on to the caller.
        unsafe {
            write_tile::<S, 1, U, false>(&walk, &walk.load(walk.first + offset), output, map)
        };
        offset = hw::opaque_counter(offset + u64::from(walk.tile_stride()));
    }
}

/// # Safety
/// `output` must be valid for writing at each of the span's indices. If `PACKED`, the span must
/// pack in it.
#[inline(always)]
unsafe fn write_tile<S: Source, const N: usize, U: Pod, const PACKED: bool>(
    walk: &Walk<S, N>,
    tile: &Tile<S, N>,
    output: *mut U,
    map: &impl Fn(S::Item, Position) -> U,
) {
    let cursors = walk.cursors(Pointer::to(output), tile.column);
    walk.for_each_chunk(
        tile,
        inlined!(|values: [S::Item; N], chunk: usize| {
            let column = tile.column + u64::from(chunk as u32 * walk.gap);
            let mapped: [U; N] = array_of(inlined!(|offset| map(
                values[offset],
                walk.span.position(column + offset as u64)
            )));
            // SAFETY: the chunk is within the span, and a whole number of chunks from its start.
            unsafe { cursors[chunk].address.store::<_, PACKED>(mapped, true) };
        }),
    );
}
