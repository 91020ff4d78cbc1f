//! The threads that read one row, or one part of it, together.

use crate::block::{Block, broadcast_first, combine_compactly};
use crate::group::Primitives;

use crate::op::Operator;
use crate::thread;
use crate::warp::LaneSet;

/// A block, or a run of lanes whose width is a power of two that divides the block's size. All
/// crews of a warp make each call together.
#[derive(Clone, Copy)]
pub struct Crew {
    pub size: u32,
    pub is_block: bool,
    /// Whether a block spends registers on a shorter wait.
    hurries: bool,
}

impl Crew {
    #[inline(always)]
    pub fn block(size: u32) -> Self {
        Self {
            size,
            is_block: true,
            hurries: false,
        }
    }

    /// For a block that combines once, and not in a loop.
    #[inline(always)]
    pub fn hurrying_block(size: u32) -> Self {
        Self {
            hurries: true,
            ..Self::block(size)
        }
    }

    #[inline(always)]
    pub fn lanes(size: u32) -> Self {
        Self {
            size,
            is_block: false,
            hurries: false,
        }
    }

    /// This thread's place in its crew.
    #[inline(always)]
    pub fn position(self) -> u32 {
        if self.is_block {
            thread::rank()
        } else {
            thread::rank() & (self.size - 1)
        }
    }

    /// Combines the crew's states for all its threads or, if not `FOR_ALL`, at least for the first.
    #[inline(always)]
    pub fn combine<T, O: Operator<T>, const FOR_ALL: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> O::State {
        if self.hurries {
            Block::any_size().combine_across(op, state)
        } else if self.is_block {
            combine_compactly(op, self.size, state)
        } else if FOR_ALL {
            op.combine_across(LaneSet::full(self.size), state)
        } else {
            LaneSet::full(self.size).fold_to_first(op, state)
        }
    }

    /// Gives the crew its first thread's flag.
    #[inline(always)]
    pub fn hear_first(self, flag: bool) -> bool {
        if self.is_block {
            return broadcast_first(flag.into()) != 0;
        }

        LaneSet::full(self.size).value_at(0, u32::from(flag)) != 0
    }
}
