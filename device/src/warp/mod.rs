//! Reductions and scans among the lanes of a warp. Nothing here uses shared memory.

mod fold;
mod lane_set;
mod marks;
mod masked;
mod scan;
mod scatter;
mod scope;

pub(crate) use lane_set::LaneSet;
use marks::next_marked_among;
pub use masked::{MaskedLanes, warp_ballot};
pub(crate) use scatter::scatter;

use crate::group::Scoped;
use crate::hw::{self, WARP_SIZE};
use crate::op::{Scan, Scope};
use crate::thread;

/// The calling thread's group of `WIDTH` neighbouring lanes. Its methods are those of
/// [`Group`](crate::Group).
///
/// Each group reduces on its own, whatever the rest of its warp is doing. The last group of a block
/// may be partly filled.
///
/// ```
/// # use cuda_reduce::{Group, Lanes, sim::run_block};
/// let sums = run_block(6, |t| Lanes::<4>::new().sum(t));
/// assert_eq!(sums.unwrap(), [6, 6, 6, 6, 9, 9]);
/// ```
///
/// The width is 1, 2, 4, 8, 16 or 32:
///
/// ```compile_fail,E0080
/// # use cuda_reduce::{Group, Lanes, sim::run_block};
/// run_block(28, |_| Lanes::<7>::new().sum(1));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Lanes<const WIDTH: u32> {
    block_size: u32,
}

impl<const WIDTH: u32> Lanes<WIDTH> {
    /// The calling thread's group. [`Block::lanes`](crate::Block::lanes) gives one that need not
    /// test whether it is full.
    #[inline(always)]
    #[expect(
        clippy::new_without_default,
        reason = "a group belongs to a running thread"
    )]
    pub fn new() -> Self {
        Self::in_block_of(thread::block_size())
    }

    #[inline(always)]
    pub(crate) fn in_block_of(block_size: u32) -> Self {
        const {
            assert!(
                WIDTH.is_power_of_two() && WIDTH <= WARP_SIZE,
                "a lane group is 1, 2, 4, 8, 16 or 32 wide"
            )
        };
        Self { block_size }
    }
}

impl<const WIDTH: u32> Scoped for Lanes<WIDTH> {
    #[inline(always)]
    fn scope(&self) -> impl Scope {
        let set = LaneSet::split(WIDTH, self.block_size);
        set.on_its_own(set.own_lanes())
    }
}

/// How many lanes of `mask` vote yes, before this one and in all.
#[inline(always)]
pub(crate) fn count_votes(mask: u32, predicate: bool) -> Scan<u32> {
    count_among(hw::ballot(mask, predicate) & mask)
}

#[inline(always)]
fn count_among(votes: u32) -> Scan<u32> {
    let earlier = (1 << thread::lane()) - 1;
    Scan {
        prefix: (votes & earlier).count_ones(),
        total: votes.count_ones(),
    }
}
