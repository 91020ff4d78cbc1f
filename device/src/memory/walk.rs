//! One thread's share of a row: which values it reads, and in what order it combines them.
//!
//! A row is cut into chunks of 16 bytes *from its own start*, and each thread takes a few chunks, a
//! tile, at a time. Alignment decides only how a chunk is loaded, so it cannot change the result.

use super::{Cursor, Position, Raw, Source};
use crate::hw;
use crate::op::{Operator, Share};
use crate::unroll::{inlined, larger, pairwise, smaller, unroll};
use crate::value::{Words, array_of};

/// Enough loads in flight to cover memory latency, in few enough registers for a full chip.
const MOST_CHUNKS: usize = 4;
/// Shared memory answers sooner, and a short kernel should fit in 32 registers.
const MOST_SHARED_CHUNKS: usize = 2;
const MOST_TILE_REGISTERS: usize = 32;
/// The tiles of computed values that are folded as one tree.
const COMPUTED_TILES: usize = 4;

/// The number of chunks in a tile. Even a byte takes a whole register.
const fn tile_chunks<C: Cursor>() -> usize {
    let registers = C::CHUNK * larger(size_of::<C::Raw>().div_ceil(4), 1);
    let most = if C::IS_SHARED {
        MOST_SHARED_CHUNKS
    } else {
        MOST_CHUNKS
    };
    smaller(larger(MOST_TILE_REGISTERS / registers, 1), most)
}

/// The number of values in a tile.
pub const fn tile_length<S: Source>() -> u32 {
    (tile_chunks::<S::Cursor>() * S::Cursor::CHUNK) as u32
}

/// A row, or a whole array, within an input.
#[derive(Clone, Copy)]
pub struct Span {
    pub row: u64,
    pub start: u64,
    pub length: u64,
    /// The distance between neighbouring values.
    pub step: u64,
    /// Whether the lanes of a warp may have different spans.
    pub varies: bool,
}

impl Span {
    #[inline(always)]
    pub fn whole(source: impl Source) -> Self {
        Self {
            row: 0,
            start: 0,
            length: source.length(),
            step: 1,
            varies: false,
        }
    }

    /// Whether chunks of `N` are contiguous and aligned in the memory at `start`, for every span of
    /// this warp. A warp that mixed both kinds of access would have to wait for each in turn.
    #[inline(always)]
    pub(super) fn packs_in_whole_warp<const N: usize>(self, start: impl Cursor) -> bool {
        let packs = self.step == 1 && start.plus(self.start).packs::<N>();
        if self.varies {
            !hw::any(hw::ALL_LANES, !packs)
        } else {
            packs
        }
    }

    #[inline(always)]
    pub fn position(self, column: u64) -> Position {
        // Columns past the end are computed too, but never loaded.
        Position {
            index: self.start.wrapping_add(column.wrapping_mul(self.step)),
            row: self.row,
            column,
        }
    }
}

/// A thread's chunks of `N` values.
pub(super) struct Walk<S: Source, const N: usize> {
    pub source: S,
    pub span: Span,
    /// Whether chunks are contiguous and aligned.
    pub packed: bool,
    /// The chunks start at the column `first`, `gap` apart, and before `end`.
    pub first: u64,
    pub gap: u32,
    pub end: u64,
    /// How far the longest of the span's walks goes. All take as many steps, so that their loop
    /// does not split the warp.
    pub extent: u64,
    /// Whether every chunk of every tile is known to exist.
    pub even: bool,
}

pub(super) struct Tile<S: Source, const N: usize> {
    pub column: u64,
    /// The distance to the walk's end, as far as it matters.
    left: i32,
    /// Whether all its chunks are known to exist.
    whole: bool,
    chunks: [[Raw<S>; N]; MOST_CHUNKS],
}

impl<S: Source, const N: usize> Walk<S, N> {
    const CHUNKS: usize = tile_chunks::<S::Cursor>();
    const IS_COMPUTED: bool = size_of::<Raw<S>>() == 0;

    /// Every thread of the warp must call it. `span` must lie within `source`.
    #[inline(always)]
    pub fn new(source: S, span: Span, share: Share, interleaved: bool) -> Self {
        if const { S::LONGEST_ROW < u64::MAX } {
            hw::trap_if(
                span.length > S::LONGEST_ROW,
                "a row is too long for its index type",
            );
        }
        let chunks = span.length / N as u64;
        let (first, gap, end, extent) = if interleaved {
            (u64::from(share.lane), share.lanes, chunks, chunks)
        } else {
            let run = chunks.div_ceil(share.lanes.into());
            let first = u64::from(share.lane) * run;
            (first, 1, chunks.min(first + run), run)
        };
        Self {
            source,
            span,
            packed: span.packs_in_whole_warp::<N>(source.start()),
            first: first * N as u64,
            gap: gap * N as u32,
            end: end * N as u64,
            extent: extent * N as u64,
            // This follows from the rest, but libNVVM cannot tell, even where all are constants.
            even: !span.varies
                && interleaved
                && share.lanes.is_power_of_two()
                && chunks != 0
                && chunks & (u64::from(share.lanes) * Self::CHUNKS as u64 - 1) == 0
                && const { (Self::CHUNKS as u32).is_power_of_two() && !Self::IS_COMPUTED },
        }
    }

    #[inline(always)]
    pub fn tile_stride(&self) -> u32 {
        self.gap * Self::CHUNKS as u32
    }

    #[inline(always)]
    fn has_chunk(&self, left: i32, chunk: usize) -> bool {
        chunk < Self::CHUNKS && ((chunk as u32 * self.gap) as i32) < left
    }

    /// Where the chunks of the tile at `column` are, in the memory at `start`.
    #[inline(always)]
    pub fn cursors<C: Cursor>(&self, start: C, column: u64) -> [C; MOST_CHUNKS] {
        let mut cursors = [start.plus(self.span.position(column).index).opaque(); _];
        let gap = self.span.step.wrapping_mul(self.gap.into());
        unroll!(MOST_CHUNKS - 1, |chunk| cursors[chunk + 1] =
            cursors[chunk].plus(gap).opaque());
        cursors
    }

    /// The tile at `column`, which is at most a tile past the end.
    #[inline(always)]
    pub fn load(&self, column: u64) -> Tile<S, N> {
        let left = (self.end.wrapping_sub(column) as i64).min(i32::MAX.into());
        let left = if self.even { i32::MAX } else { left as i32 };
        let (cursors, step) = (self.cursors(self.source.start(), column), self.span.step);
        let exists = inlined!(|chunk| self.has_chunk(left, chunk));
        // SAFETY: a chunk is within the span if it exists, and is a whole number of chunks from the
        // span's start.
        let chunks = unsafe {
            if self.packed {
                array_of(inlined!(
                    |chunk: usize| cursors[chunk].load_packed(exists(chunk))
                ))
            } else {
                array_of(inlined!(|chunk: usize| array_of(inlined!(|offset| {
                    cursors[chunk]
                        .plus(step.wrapping_mul(offset as u64))
                        .load(exists(chunk))
                }))))
            }
        };
        Tile {
            column,
            left,
            whole: false,
            chunks,
        }
    }

    #[inline(always)]
    fn tile_has(&self, tile: &Tile<S, N>, chunk: usize) -> bool {
        tile.whole || self.has_chunk(tile.left, chunk)
    }

    #[inline(always)]
    fn items(&self, tile: &Tile<S, N>, chunk: usize) -> [S::Item; N] {
        let column = tile.column + u64::from(chunk as u32 * self.gap);
        array_of(inlined!(|offset: usize| {
            let at = self.span.position(column + offset as u64);
            self.source.item(tile.chunks[chunk][offset], at)
        }))
    }

    /// Visits the chunks of a tile that exist, with their numbers.
    #[inline(always)]
    pub fn for_each_chunk(&self, tile: &Tile<S, N>, mut visit: impl FnMut([S::Item; N], usize)) {
        unroll!(Self::CHUNKS, |chunk| if self.tile_has(tile, chunk) {
            visit(self.items(tile, chunk), chunk);
        });
    }

    #[inline(always)]
    fn fold_tile<O: Operator<S::Item>>(&self, op: &O, tile: &Tile<S, N>) -> O::State {
        if !self.tile_has(tile, 0) {
            return op.identity();
        }
        // A tree of wide states would hold one more in registers.
        if const { O::State::WORDS > 2 } {
            let mut state = op.lift_all(self.items(tile, 0));
            unroll!(
                Self::CHUNKS - 1,
                |previous| if self.tile_has(tile, previous + 1) {
                    state = op.combine(state, op.lift_all(self.items(tile, previous + 1)));
                }
            );
            return state;
        }
        pairwise!(
            Self::CHUNKS,
            |chunk| op.lift_all(self.items(tile, chunk)),
            inlined!(|left, right, _, _| op.combine(left, right)),
            if |chunk| self.tile_has(tile, chunk)
        )
    }

    /// The state of this thread's values, and its last tile. The values after the span's last whole
    /// chunk all go to the last thread.
    ///
    /// Each tile is folded as a tree, and a run of tiles by the operator's accumulator. So the error
    /// of a float sum does not grow with the length.
    #[inline(always)]
    pub fn fold<O: Operator<S::Item>>(&self, op: &O, share: Share) -> (O::State, Tile<S, N>) {
        let tail_start = self.span.length / N as u64 * N as u64;
        let tail_length = if share.lane == share.lanes - 1 {
            (self.span.length - tail_start) as u32
        } else {
            0
        };
        let cursor = self
            .source
            .start()
            .plus(self.span.position(tail_start).index);
        let load_tail = inlined!(|| array_of::<_, N>(inlined!(|offset| {
            let exists = offset + 1 < N && (offset as u32) < tail_length;
            // SAFETY: the value is within the span if it exists.
            unsafe {
                cursor
                    .plus((offset as u64).wrapping_mul(self.span.step))
                    .load(exists)
            }
        })));
        // Loaded first where that hides a long wait behind the tiles'.
        let early_tail = if const { S::Cursor::IS_SHARED } {
            None
        } else {
            Some(load_tail())
        };

        let (accumulator, stride) = (op.accumulator(), u64::from(self.tile_stride()));
        let (mut total, mut offset) = (accumulator.lift(op.identity()), 0);
        let add = inlined!(|total, state| accumulator.combine(total, accumulator.lift(state)));
        let join = inlined!(|left, right, _, _| op.combine(left, right));
        // Computed values wait for no memory, so a test for each would be much of their cost, and so
        // would accumulating every few.
        if const { Self::IS_COMPUTED } {
            while self.first + offset + COMPUTED_TILES as u64 * stride - u64::from(self.gap)
                < self.end
            {
                let tile = inlined!(|index: usize| Tile {
                    whole: true,
                    ..self.load(self.first + offset + index as u64 * stride)
                });
                total = add(
                    total,
                    pairwise!(
                        COMPUTED_TILES,
                        |index| self.fold_tile(op, &tile(index)),
                        join
                    ),
                );
                offset += COMPUTED_TILES as u64 * stride;
            }
        }
        let last = loop {
            let tile = self.load(self.first + offset);
            total = add(total, self.fold_tile(op, &tile));
            offset += stride;
            // A shared array's length is often a constant, and its loop is then best unrolled.
            if const { !S::Cursor::IS_SHARED } {
                offset = hw::opaque_counter(offset);
            }
            if offset >= self.extent {
                break tile;
            }
        };
        if tail_length > 0 {
            let tail = match early_tail {
                Some(tail) => tail,
                None => load_tail(),
            };
            let item = inlined!(|offset: usize| self
                .source
                .item(tail[offset], self.span.position(tail_start + offset as u64)));
            total = add(
                total,
                pairwise!(N - 1, |offset| op.lift(item(offset)), join, if |offset| (offset as u32) < tail_length),
            );
        }
        (accumulator.finish(total), last)
    }
}

/// Evaluates `$body` with the source's chunk length as a constant that can size an array.
macro_rules! with_chunk_length {
    ($S:ident, |$N:ident| $body:expr) => {
        with_chunk_length!($S, |$N| $body, 1 2 4 8 16)
    };
    ($S:ident, |$N:ident| $body:expr, $($length:literal)*) => {
        $(if const { <$S::Cursor as $crate::memory::Cursor>::CHUNK == $length } {
            const $N: usize = $length;
            $body
        } else)* {
            unreachable!()
        }
    };
}

pub(super) use with_chunk_length;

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
    .fold(op, share)
    .0)
}

/// The state of the value at `index`, or past the end the identity.
#[inline(always)]
pub fn lift_one<S: Source, O: Operator<S::Item>>(source: S, op: &O, index: u32) -> O::State {
    let (at, exists) = (
        Span::whole(source).position(index.into()),
        u64::from(index) < source.length(),
    );
    // SAFETY: the value is within the source if it exists.
    let raw = unsafe { source.start().plus(at.index).load(exists) };
    if exists {
        op.lift(source.item(raw, at))
    } else {
        op.identity()
    }
}
