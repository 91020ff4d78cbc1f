//! One thread's share of a row: which values it reads, and in what order it combines them.
//!
//! A row is cut into chunks of 16 bytes *from its own start*, and each thread takes four chunks, a
//! tile, at a time. Alignment decides only how a chunk is loaded, so it cannot change the result.

use super::source::packs;
use super::{Position, Source};
use crate::hw::{self, Address, Generic};
use crate::op::Operator;
use crate::unroll::{inlined, unroll};
use crate::value::array_of;
use bytemuck::Pod;

/// Enough loads in flight to cover memory latency, in few enough registers for a full chip.
const TILE_CHUNKS: usize = 4;

/// The number of values in a tile.
pub const fn tile_length<S: Source>() -> u32 {
    (TILE_CHUNKS * S::CHUNK) as u32
}

/// A row, or a whole array, within an input.
#[derive(Clone, Copy)]
pub struct Span {
    pub row: u64,
    pub start: u64,
    pub length: u64,
    /// The distance between neighbouring values.
    pub step: u64,
}

impl Span {
    #[inline(always)]
    pub fn whole(source: impl Source) -> Self {
        Self {
            row: 0,
            start: 0,
            length: source.length(),
            step: 1,
        }
    }

    #[inline(always)]
    fn position(self, column: u64) -> Position {
        // Columns past the end are computed too, but never loaded.
        Position {
            index: self.start.wrapping_add(column.wrapping_mul(self.step)),
            row: self.row,
            column,
        }
    }
}

/// Which of the threads that read a span this one is.
#[derive(Clone, Copy)]
pub struct Share {
    pub lane: u32,
    pub lanes: u32,
}

impl Share {
    /// Keeps distances within a tile in 32 bits.
    pub const MOST_LANES: u32 = 1 << 24;
}

struct Walk<S: Source, const N: usize> {
    source: S,
    span: Span,
    packed: bool,
    /// This thread's chunks start at `first`, `gap` apart, and before `end`.
    first: u64,
    gap: u32,
    end: u64,
    /// The values after the last whole chunk. They all go to the last thread.
    tail_start: u64,
    tail_length: u32,
    tail: [S::Raw; N],
}

struct Tile<S: Source, const N: usize> {
    column: u64,
    chunks: [[S::Raw; N]; TILE_CHUNKS],
}

impl<S: Source, const N: usize> Walk<S, N> {
    /// Every thread of the warp must call it. `span` must lie within `source`.
    #[inline(always)]
    fn new(source: S, span: Span, share: Share, interleaved: bool) -> Self {
        if span.length > S::LONGEST_ROW {
            hw::trap("a row is too long for its index type");
        }
        let (lane, chunk) = (u64::from(share.lane), N as u64);
        let tail_start = span.length / chunk * chunk;
        let (first, gap, end) = if interleaved {
            (lane * chunk, share.lanes * N as u32, tail_start)
        } else {
            let run = (span.length / chunk).div_ceil(share.lanes.into()) * chunk;
            (lane * run, N as u32, tail_start.min(lane * run + run))
        };
        let tail_length = if share.lane == share.lanes - 1 {
            (span.length % chunk) as u32
        } else {
            0
        };
        // Loaded now, so that its latency overlaps with the tiles'.
        let tail = array_of(inlined!(|offset| {
            let exists = offset + 1 < N && (offset as u32) < tail_length;
            // SAFETY: the value is within the span if it exists.
            unsafe { source.load(span.position(tail_start + offset as u64).index, exists) }
        }));
        // A warp that mixed both kinds of load would have to wait for each in turn.
        let packed = !hw::any(
            hw::ALL_LANES,
            span.step != 1 || !source.packs_at::<N>(span.start),
        );
        Self {
            source,
            span,
            packed,
            first,
            gap,
            end,
            tail_start,
            tail_length,
            tail,
        }
    }

    #[inline(always)]
    fn tile_stride(&self) -> u64 {
        u64::from(self.gap * TILE_CHUNKS as u32)
    }

    /// The column of a tile's chunk, and whether that chunk exists.
    #[inline(always)]
    fn chunk(&self, column: u64, chunk: usize) -> (u64, bool) {
        let left = self.end.saturating_sub(column).min(u32::MAX.into()) as u32;
        let distance = chunk as u32 * self.gap;
        (column + u64::from(distance), distance < left)
    }

    #[inline(always)]
    fn load(&self, column: u64) -> Tile<S, N> {
        let chunks = if self.packed {
            array_of(inlined!(|chunk| {
                let (column, exists) = self.chunk(column, chunk);
                // SAFETY: the chunk is within the span if it exists, and is a whole number of
                // chunks from the span's start, which packs.
                unsafe { self.source.load_packed(self.span.start + column, exists) }
            }))
        } else {
            array_of(inlined!(|chunk| {
                let (column, exists) = self.chunk(column, chunk);
                // SAFETY: the chunk is within the span if it exists.
                array_of(inlined!(|offset| unsafe {
                    self.source
                        .load(self.span.position(column + offset as u64).index, exists)
                }))
            }))
        };
        Tile { column, chunks }
    }

    /// Visits the chunks of a tile that exist, with their columns.
    #[inline(always)]
    fn for_each_chunk(&self, tile: &Tile<S, N>, mut visit: impl FnMut([S::Item; N], u64)) {
        unroll!(TILE_CHUNKS, |chunk| {
            let (column, exists) = self.chunk(tile.column, chunk);
            if exists {
                let raw = tile.chunks[chunk];
                visit(
                    array_of(inlined!(|offset| self
                        .source
                        .item(raw[offset], self.span.position(column + offset as u64)))),
                    column,
                );
            }
        });
    }

    #[inline(always)]
    fn for_each_in_tail(&self, mut visit: impl FnMut(S::Item, Position)) {
        if self.tail_length > 0 {
            unroll!(N - 1, |offset| if (offset as u32) < self.tail_length {
                let at = self.span.position(self.tail_start + offset as u64);
                visit(self.source.item(self.tail[offset], at), at);
            });
        }
    }

    /// The state of this thread's values, and its last tile.
    #[inline(always)]
    fn fold<O: Operator<S::Item>>(&self, op: &O) -> (O::State, Tile<S, N>) {
        let (mut state, mut column) = (op.identity(), self.first);
        let last = loop {
            let tile = self.load(column);
            self.for_each_chunk(
                &tile,
                inlined!(|values, _| state = op.combine(state, op.lift_all(values))),
            );
            column += self.tile_stride();
            if column >= self.end {
                break tile;
            }
        };
        self.for_each_in_tail(inlined!(
            |value, _| state = op.combine(state, op.lift(value))
        ));
        (state, last)
    }

    /// Writes `map` of each value. The last tile is still in registers, and going backwards from it
    /// reads first what the caches are most likely to hold.
    ///
    /// # Safety
    /// `output` must be valid for writing at each of the span's indices.
    #[inline(always)]
    unsafe fn write<U: Pod>(
        &self,
        mut tile: Tile<S, N>,
        output: *mut U,
        map: impl Fn(S::Item, Position) -> U,
    ) {
        let address =
            inlined!(|at: Position| Generic(output.wrapping_add(at.index as usize).cast()));
        // SAFETY: the caller vouches for the span's indices.
        let write_one = inlined!(|value, at| unsafe { address(at).store::<U, false>(value, true) });
        let packed =
            self.span.step == 1 && packs::<U, N>(output.wrapping_add(self.span.start as usize));
        loop {
            self.for_each_chunk(
                &tile,
                inlined!(|values: [S::Item; N], column: u64| {
                    let at = inlined!(|offset| self.span.position(column + offset as u64));
                    let mapped: [U; N] =
                        array_of(inlined!(|offset| map(values[offset], at(offset))));
                    if packed {
                        // SAFETY: as above, and the chunk is aligned because the span's start is.
                        unsafe { address(at(0)).store::<_, true>(mapped, true) };
                    } else {
                        unroll!(N, |offset| write_one(mapped[offset], at(offset)));
                    }
                }),
            );
            if tile.column == self.first {
                break;
            }
            tile = self.load(tile.column - self.tile_stride());
        }
        self.for_each_in_tail(inlined!(|value, at| write_one(map(value, at), at)));
    }
}

/// Evaluates `$body` with the source's chunk length as a constant that can size an array.
macro_rules! with_chunk_length {
    ($S:ident, |$N:ident| $body:expr) => {
        with_chunk_length!($S, |$N| $body, 1 2 4 8 16)
    };
    ($S:ident, |$N:ident| $body:expr, $($length:literal)*) => {
        $(if const { $S::CHUNK == $length } {
            const $N: usize = $length;
            $body
        } else)* {
            unreachable!()
        }
    };
}

/// The state of this thread's share of a span, such that combining the shares in lane order gives
/// the span's. Every thread of the warp must call it, and the span must lie within the source.
///
/// Shares interleave, so that loads coalesce, only if the operator is commutative.
#[inline(always)]
pub fn fold_share<S: Source, O: Operator<S::Item>>(
    source: S,
    op: &O,
    span: Span,
    share: Share,
) -> O::State {
    with_chunk_length!(S, |N| Walk::<S, N>::new(
        source,
        span,
        share,
        O::COMMUTATIVE
    )
    .fold(op)
    .0)
}

/// As [`fold_share`], then turns that state into the span's result with `conclude`, and writes
/// `map` of each value and the result.
///
/// # Safety
/// `output` must be valid for writing at each of the span's indices.
#[inline(always)]
pub unsafe fn map_share<S: Source, O: Operator<S::Item, Output: Copy>, U: Pod>(
    (source, op, span, share): (S, &O, Span, Share),
    conclude: impl FnOnce(O::State) -> O::Output,
    output: *mut U,
    map: impl Fn(S::Item, O::Output, Position) -> U,
) {
    with_chunk_length!(S, |N| {
        let walk = Walk::<S, N>::new(source, span, share, O::COMMUTATIVE);
        let (state, last) = walk.fold(op);
        let result = conclude(state);
        // SAFETY: passed on to the caller.
        unsafe { walk.write(last, output, inlined!(|value, at| map(value, result, at))) }
    })
}
