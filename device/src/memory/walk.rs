//! One thread's share of a row: which values it reads, and in what order it combines them.
//!
//! A row is cut into chunks of 16 bytes, and each thread takes a few chunks, a tile, at a time. The
//! values before the first chunk and after the last are its *edges*, and go one at a time. Where the
//! chunks start follows from the row's index in its input, so an address cannot change the result.

use super::tile::{Single, Streamed, Tile, Tiling, with_chunk_length};
use super::{Cursor, Loaded, Source, Span};
use crate::hw;
use crate::op::{Operator, Share};
use crate::unroll::{inlined, pairwise, unroll};
use crate::value::Words;

/// The tiles of computed values that are folded as one tree.
const COMPUTED_TILES: usize = 4;

/// A thread's chunks and edges, in any source of one length.
///
/// As much as can be is the same for all of a matrix's threads, and so takes none of their registers.
#[derive(Clone, Copy)]
pub struct Walk {
    length: u64,
    /// The values before the first chunk, if the row is that long.
    head: u32,
    /// The chunks start at the column `first`, `gap` apart, and before `end`.
    first: u64,
    gap: u32,
    end: u64,
    /// How far the longest of the row's walks goes. All take as many steps, so that their loop
    /// does not split the warp.
    pub(super) extent: u64,
    /// Whether every chunk of every tile is known to exist.
    even: bool,
    /// Which of the edges it takes, counting from the row's start.
    edges: Share,
}

impl Walk {
    /// Neighbouring threads get neighbouring chunks, so that loads coalesce. `index` is that of the
    /// row's first value, and the chunks start where it would be aligned.
    #[inline(always)]
    pub fn interleaved<K: Tiling>(length: u64, index: u32, share: Share) -> Self {
        let chunk = K::CHUNK as u32;
        let head = index.wrapping_neg() % chunk;
        Self {
            length,
            head,
            first: (head + share.lane * chunk).into(),
            gap: share.lanes * chunk,
            end: length.wrapping_sub((chunk - 1).into()),
            extent: length - length % u64::from(chunk),
            even: false,
            edges: share,
        }
    }

    /// Each thread gets one run of chunks, and the last gets the edges, so that the shares are in order.
    #[inline(always)]
    fn in_runs<K: Tiling>(length: u64, share: Share) -> Self {
        let (all, chunk) = (Self::interleaved::<K>(length, 0, share), K::CHUNK as u32);
        let run = (length / u64::from(chunk)).div_ceil(share.lanes.into()) * u64::from(chunk);
        let (first, is_last) = (u64::from(share.lane) * run, share.lane == share.lanes - 1);
        Self {
            first,
            gap: chunk,
            end: all.extent.min(first + run),
            extent: run,
            edges: Share::new(if is_last { 0 } else { chunk }, 1),
            ..all
        }
    }

    /// The first tile, in 32 bits. The walk must be interleaved.
    #[inline(always)]
    pub(super) fn first_tile<K: Tiling>(&self) -> Tile {
        let end = self.length.min(i32::MAX as u64) as i32 - (K::CHUNK as i32 - 1);
        let tile = Tile {
            left: end - self.first as i32,
            head: self.first as u32,
            ..self.tile(0)
        };
        // A count of its chunks spares each pass the registers for their distances.
        let mut chunks = 0;
        unroll!(K::CHUNKS, |chunk| chunks += u32::from(tile.has(chunk)));
        Tile {
            left: hw::opaque(chunks) as i32,
            unit: 1,
            ..tile
        }
    }

    /// The distance from one tile to the next.
    #[inline(always)]
    pub(super) fn stride<K: Tiling>(&self) -> u64 {
        (self.gap * K::CHUNKS as u32).into()
    }

    /// The tile that is `offset` columns after the first, and at most a tile past the end.
    #[inline(always)]
    pub(super) fn tile(&self, offset: u64) -> Tile {
        let column = self.first + offset;
        let left = (self.end.wrapping_sub(column) as i64).min(i32::MAX.into());
        Tile {
            column,
            gap: self.gap,
            left: left as i32,
            unit: self.gap,
            is_whole: self.even,
            head: self.head,
        }
    }

    #[inline(always)]
    pub(super) fn for_each_edge<K: Tiling>(&self, mut visit: impl FnMut(Tile)) {
        let (head, chunk) = (self.head, K::CHUNK as u64);
        let in_chunks = self.length.saturating_sub(head.into()) / chunk * chunk;
        let mut number = self.edges.lane;
        while chunk > 1 && number < (self.length - in_chunks) as u32 {
            let skipped = if number < head { 0 } else { in_chunks };
            visit(Tile::single(skipped + u64::from(number), true));
            number = hw::opaque(number + self.edges.lanes);
        }
    }

    /// The state of the thread's values. With `done`, it starts from that state, and from that offset.
    ///
    /// Each tile is folded as a tree, and a run of tiles by the operator's accumulator. So the error
    /// of a float sum does not grow with the length.
    ///
    /// # Safety
    /// The walk must be for the source's length, and for chunks of `N`.
    #[inline(always)]
    pub(super) unsafe fn fold_from<K: Tiling, const N: usize, S: Source, O: Operator<S::Item>>(
        &self,
        (source, op): (S, &O),
        done: Option<(O::State, u64)>,
    ) -> O::State {
        let (start, mut offset) = done.unwrap_or((op.identity(), 0));
        let (accumulator, stride) = (op.accumulator(), self.stride::<K>());
        let mut total = accumulator.lift(start);
        let add = inlined!(|total, state| accumulator.combine(total, accumulator.lift(state)));
        // SAFETY: a tile has only chunks that are within the source.
        let fold = inlined!(|tile| unsafe {
            fold_tile::<K, N, _, _>(source, op, tile, &source.start().load::<K, N>(tile))
        });
        // Computed values wait for no memory, so a test for each would be much of their cost, and so
        // would accumulating every few.
        if const { size_of::<Loaded<S>>() == 0 } {
            while self.first + offset + COMPUTED_TILES as u64 * stride - u64::from(self.gap)
                < self.end
            {
                let whole = inlined!(|index: usize| Tile {
                    is_whole: true,
                    ..self.tile(offset + index as u64 * stride)
                });
                let join = inlined!(|left, right, _, _| op.combine(left, right));
                total = add(
                    total,
                    pairwise!(COMPUTED_TILES, |index| fold(whole(index)), join),
                );
                offset += COMPUTED_TILES as u64 * stride;
            }
        }
        let mut has_more = done.is_none() || offset < self.extent;
        while has_more {
            total = add(total, fold(self.tile(offset)));
            offset += stride;
            // A shared array's length is often a constant, and its loop is then best unrolled.
            if const { !S::Cursor::IS_SHARED } {
                offset = hw::opaque_counter(offset);
            }
            has_more = offset < self.extent;
        }
        // An edge shares its sector with a chunk, which has brought it into the caches.
        self.for_each_edge::<K>(inlined!(|edge| {
            // SAFETY: an edge is within the source.
            total = add(total, unsafe { lift_at(source, op, edge) });
        }));
        accumulator.finish(total)
    }
}

/// # Safety
/// The tile must have been loaded with this `N`, and must have the chunk.
#[inline(always)]
pub(super) unsafe fn items<const N: usize, S: Source>(
    source: S,
    tile: Tile,
    loaded: &Loaded<S>,
    chunk: usize,
) -> [S::Item; N] {
    // SAFETY: passed on to the caller.
    let raw = unsafe { S::Cursor::chunk::<N>(loaded, chunk) };
    source.items(raw, Span::whole(source), tile.column_of(chunk))
}

/// # Safety
/// The tile must have been loaded with this `K` and `N`.
#[inline(always)]
pub(super) unsafe fn fold_tile<K: Tiling, const N: usize, S: Source, O: Operator<S::Item>>(
    source: S,
    op: &O,
    tile: Tile,
    loaded: &Loaded<S>,
) -> O::State {
    if !tile.has(0) {
        return op.identity();
    }
    // SAFETY: it is called only for chunks that the tile has.
    let lift = inlined!(|chunk| op.lift_all(unsafe { items::<N, _>(source, tile, loaded, chunk) }));
    // A tree of wide states would hold one more in registers.
    if const { O::State::WORDS > 2 } {
        let mut state = lift(0);
        unroll!(K::CHUNKS - 1, |previous| if tile.has(previous + 1) {
            state = op.combine(state, lift(previous + 1));
        });
        return state;
    }
    pairwise!(
        K::CHUNKS,
        |chunk| lift(chunk),
        inlined!(|left, right, _, _| op.combine(left, right)),
        if |chunk| tile.has(chunk)
    )
}

#[inline(always)]
pub(super) fn check_length<S: Source>(source: S) {
    if const { S::LONGEST_ROW < u64::MAX } {
        hw::trap_if(
            source.length() > S::LONGEST_ROW,
            "a row is too long for its index type",
        );
    }
}

/// The state of this thread's share of a source, such that combining the shares in lane order gives
/// the source's. For a row, `index` is as in [`Walk::interleaved`].
#[inline(always)]
pub fn fold_share<S: Source, O: Operator<S::Item>>(
    source: S,
    op: &O,
    index: Option<u32>,
    share: Share,
) -> O::State {
    type K<S> = Streamed<<S as Source>::Cursor>;
    check_length(source);
    let (length, tile) = (source.length(), u64::from(K::<S>::VALUES));
    let walk = if const { O::COMMUTATIVE } {
        let walk = Walk::interleaved::<K<S>>(length, index.unwrap_or(0), share);
        // This follows from the rest, but libNVVM cannot tell, even where all are constants.
        let even = index.is_none()
            && share.lanes.is_power_of_two()
            && walk.extent != 0
            && walk.extent & (u64::from(share.lanes) * tile - 1) == 0
            && const { K::<S>::VALUES.is_power_of_two() && size_of::<Loaded<S>>() > 0 };
        Walk { even, ..walk }
    } else {
        Walk::in_runs::<K<S>>(length, share)
    };
    // SAFETY: the walk is for this source.
    with_chunk_length!(K<S>, |N| unsafe {
        walk.fold_from::<K<S>, N, _, _>((source, op), None)
    })
}

/// The value at `index`.
///
/// # Safety
/// It must exist.
#[inline(always)]
pub unsafe fn item_at<S: Source>(source: S, index: u64) -> S::Item {
    check_length(source);
    let tile = Tile::single(index, true);
    // SAFETY: passed on to the caller.
    unsafe { items::<1, _>(source, tile, &source.start().load::<Single, 1>(tile), 0)[0] }
}

/// The state of the value at `index`, or past the end the identity.
#[inline(always)]
pub fn lift_one<S: Source, O: Operator<S::Item>>(source: S, op: &O, index: u32) -> O::State {
    let tile = Tile::single(index.into(), u64::from(index) < source.length());
    // SAFETY: the value is within the source if it exists.
    unsafe { lift_at(source, op, tile) }
}

/// # Safety
/// If the tile has its single value, that must be within the source.
#[inline(always)]
unsafe fn lift_at<S: Source, O: Operator<S::Item>>(source: S, op: &O, tile: Tile) -> O::State {
    // SAFETY: passed on to the caller.
    unsafe {
        fold_tile::<Single, 1, _, _>(source, op, tile, &source.start().load::<Single, 1>(tile))
    }
}
