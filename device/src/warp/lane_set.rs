//! A run of neighbouring lanes that make a call together.

use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Value, map_words};

/// An aligned run of `width` lanes, of which the first `count` have a value.
///
/// Most fields are constants at most call sites, and the branches on them fold away.
#[derive(Clone, Copy)]
pub struct LaneSet {
    /// The lanes that execute the shuffles together, which may be several sets.
    pub(super) mask: u32,
    pub position: u32,
    pub width: u32,
    pub count: u32,
    /// Whether all sets in the block are full. Being the same in every thread, it makes a branch
    /// that ptxas knows cannot split a warp.
    pub(super) full: bool,
    /// Whether to spend extra shuffles on a shorter chain.
    pub(super) eager: bool,
    /// Whether it is a part of a warp that does not wait for the rest.
    pub(super) is_apart: bool,
    /// Whether a reduction need be right only in the first lane.
    pub(super) to_first: bool,
    /// No set has more lanes with a value. It is the same in every thread.
    pub(super) farthest: Option<u32>,
}

impl LaneSet {
    /// The calling thread's set, where all sets are full and whole warps call together.
    #[inline(always)]
    pub fn full(width: u32) -> Self {
        Self {
            mask: ALL_LANES,
            position: thread::rank() & (width - 1),
            width,
            count: width,
            full: true,
            eager: false,
            is_apart: false,
            to_first: false,
            farthest: None,
        }
    }

    /// The calling thread's set in a block of any size, where whole warps call together. A
    /// `block_size` that is a whole number of warps may be that of a part of the block.
    #[inline(always)]
    pub fn split(width: u32, block_size: u32) -> Self {
        let set = Self::full(width);
        let full = block_size & (width - 1) == 0;
        let count = if full {
            width
        } else {
            width.min(block_size - (thread::rank() - set.position))
        };
        Self { count, full, ..set }
    }

    /// For the full sets of one warp: leaves out all but its first `lanes` lanes. The others still
    /// execute the shuffles.
    #[inline(always)]
    pub fn among_first(self, lanes: u32) -> Self {
        let left = lanes as i32 - (thread::lane() - self.position) as i32;
        Self {
            count: left.clamp(0, self.width as i32) as u32,
            full: false,
            farthest: Some(lanes),
            ..self.unhoisted()
        }
    }

    /// The mask of this set alone.
    #[inline(always)]
    pub(super) fn own_lanes(self) -> u32 {
        (ALL_LANES >> (WARP_SIZE - self.width)) << (thread::lane() & !(self.width - 1))
    }

    /// For a set that does not wait for the rest of its warp.
    #[inline(always)]
    pub fn on_its_own(self, mask: u32) -> Self {
        Self {
            mask,
            is_apart: self.width < WARP_SIZE,
            ..self
        }
    }

    /// As [`LaneSet::on_its_own`], for a set that is known to be full.
    #[inline(always)]
    pub fn with_own_mask(self) -> Self {
        Self {
            mask: self.own_lanes(),
            ..self
        }
    }

    /// For a warp that the rest of its block is waiting for.
    #[inline(always)]
    pub fn eager_if(self, eager: bool) -> Self {
        Self { eager, ..self }
    }

    /// Keeps the tests on a lane's position from being made once for the caller's whole loop. They
    /// would use up the predicate registers, and ptxas would then run the shuffles one at a time.
    #[inline(always)]
    pub fn unhoisted(self) -> Self {
        Self {
            position: hw::unhoisted(self.position),
            ..self
        }
    }

    /// The value of the lane at `position`.
    #[inline(always)]
    pub fn value_at<V: Value>(self, position: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_from(self.mask, word, position, self.width, true)),
        )
    }

    #[inline(always)]
    pub(super) fn value_across<V: Value>(self, flip: u32, value: V) -> V {
        map_words(
            value,
            inlined!(|word| hw::shuffle_xor(self.mask, word, flip)),
        )
    }
}
