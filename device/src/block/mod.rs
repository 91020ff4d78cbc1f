//! Reductions and scans over a whole block.

mod array;
mod columns;
mod contest;
mod halves;
mod layout;
mod partials;
mod rake;
mod relay;
mod scan;
mod scratch;
mod tally;
mod warps;

pub use array::block_reduce_array;
pub use partials::{CommonScratch, OwnScratch};
pub(crate) use relay::broadcast_first;
pub(crate) use warps::combine_compactly;

use crate::group::{Primitives, Scan};
use crate::hw::{self, ALL_LANES, Shared, WARP_SIZE};
use crate::op::{Operator, Sum};
use crate::thread;
use crate::unroll::inlined;
use crate::warp::{LaneSet, Lanes, count_votes};
use core::cell::Cell;
use partials::Buffers;

use warps::Warps;

/// Throughout this module a constant `THREADS` of 0 means a size that is chosen at launch.
const fn most_threads(threads: u32) -> u32 {
    if threads == 0 { 1024 } else { threads }
}

/// The calling thread's block, known at compile time to have `THREADS` threads. Its methods are
/// those of [`Group`](crate::Group).
///
/// It is quicker than the plain functions, above all in small blocks, and takes less code. The two
/// can be mixed freely.
///
/// ```
/// # use cuda_reduce::{Block, Group, sim::run_block};
/// let shares = run_block(256, |t| {
///     let block = Block::<256>::new();
///     let x = t as f32;
///     x / block.max(x)
/// });
/// assert_eq!(shares.unwrap()[51], 0.2);
/// ```
///
/// A block has from 1 to 1024 threads:
///
/// ```compile_fail,E0080
/// # use cuda_reduce::{Block, sim::run_block};
/// run_block(1, |_| Block::<1025>::new());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Block<const THREADS: u32, S = CommonScratch> {
    scratch: S,
}

/// Memory for [`Block::with_scratch`], which has an example.
pub type BlockScratch = [u32; 2 * scratch::RESULT_BYTES / 4];

impl Block<0> {
    /// The block behind the plain functions, whose size is chosen at launch. It serves code that is
    /// generic over a [`Group`](crate::Group).
    ///
    /// ```
    /// # use cuda_reduce::{Block, Group, sim::run_block};
    /// assert_eq!(run_block(77, |_| Block::any_size().sum(1)).unwrap()[0], 77);
    /// ```
    #[inline(always)]
    pub fn any_size() -> Self {
        Self {
            scratch: CommonScratch,
        }
    }
}

impl<const THREADS: u32> Block<THREADS> {
    /// Traps unless the block was launched with `THREADS` threads, in any shape.
    ///
    /// ```
    /// # use cuda_reduce::{Block, sim::{ErrorKind, run_block}};
    /// assert_eq!(run_block(128, |_| Block::<256>::new()).unwrap_err().kind(), ErrorKind::Trap);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    #[expect(
        clippy::new_without_default,
        reason = "a group belongs to a running thread"
    )]
    pub fn new() -> Self {
        const {
            assert!(
                THREADS >= 1 && THREADS <= 1024,
                "a block has from 1 to 1024 threads"
            )
        };
        if thread::block_size() != THREADS {
            hw::trap("the block was not launched with the handle's number of threads");
        }
        Self {
            scratch: CommonScratch,
        }
    }

    /// A handle with scratch memory of its own, for loops. Most reductions that start with
    /// `redux.sync` then take one barrier, not two. Every thread of the block must call it.
    ///
    /// # Safety
    /// `scratch` must be the same in every thread, point into shared memory and be aligned to 16
    /// bytes. From this call on it belongs to the handle, until another handle is made from it or
    /// a barrier follows this one's last use.
    ///
    /// ```
    /// # use cuda_reduce::{Block, BlockScratch, Group, shared_array, sim::run_block};
    /// let sums = run_block(256, |t| {
    ///     let scratch = shared_array![BlockScratch; 1];
    ///     // SAFETY: nothing else uses the array.
    ///     let block = unsafe { Block::<256>::new().with_scratch(scratch.as_ptr()) };
    ///     (0..3).map(|round| block.max(t + round)).sum::<u32>()
    /// });
    /// assert_eq!(sums.unwrap()[0], 255 + 256 + 257);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub unsafe fn with_scratch(self, scratch: *mut BlockScratch) -> Block<THREADS, OwnScratch> {
        let _call = hw::enter("with_scratch");
        // An earlier handle's threads may still be reading the buffer that this one starts with.
        hw::barrier();
        Block {
            scratch: OwnScratch {
                base: Shared::from_pointer(scratch.cast()),
                offset: Cell::new(0),
            },
        }
    }
}

/// A handle for one warp needs no shared memory. Only the arms that a handle can take are compiled.
macro_rules! by_warp_count {
    ($one:expr, $several:expr) => {
        if const { most_threads(THREADS) > WARP_SIZE } {
            $several
        } else {
            $one
        }
    };
}

impl<const THREADS: u32, S: Buffers> Block<THREADS, S> {
    /// The calling thread's group of `WIDTH` lanes: with 32, its warp.
    ///
    /// ```
    /// # use cuda_reduce::{Block, Group, sim::run_block};
    /// assert_eq!(run_block(64, |_| Block::<64>::new().lanes::<32>().sum(1)).unwrap()[0], 32);
    /// ```
    #[inline(always)]
    pub fn lanes<const WIDTH: u32>(&self) -> Lanes<WIDTH> {
        Lanes::in_block_of(self.size())
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        if THREADS == 0 {
            thread::block_size()
        } else {
            THREADS
        }
    }

    #[inline(always)]
    fn warp(&self) -> LaneSet {
        LaneSet::split(WARP_SIZE, self.size())
    }

    #[inline(always)]
    fn warps(&self) -> Warps<'_, S, THREADS> {
        Warps {
            threads: self.size(),
            buffers: &self.scratch,
        }
    }
}

impl<const THREADS: u32, S: Buffers> Primitives for Block<THREADS, S> {
    #[inline(always)]
    fn lift_across<T, O: Operator<T>>(&self, op: &O, value: T) -> O::State {
        by_warp_count!(
            op.lift_across(self.warp(), value),
            op.lift_across(self.warps(), value)
        )
    }

    #[inline(always)]
    fn combine_across<T, O: Operator<T>>(&self, op: &O, state: O::State) -> O::State {
        by_warp_count!(
            op.combine_across(self.warp(), state),
            op.combine_across(self.warps(), state)
        )
    }

    #[inline(always)]
    fn scan_across<T, O: Operator<T>, const INCLUSIVE: bool>(
        &self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        by_warp_count!(
            self.warp().scan::<T, O, INCLUSIVE>(op, state),
            scan::scan::<T, O, THREADS, INCLUSIVE>(op, self.size(), state)
        )
    }

    #[inline(always)]
    fn count_across(&self, predicate: bool) -> u32 {
        by_warp_count!(
            count_votes(ALL_LANES, predicate).total,
            tally::count(predicate)
        )
    }

    #[inline(always)]
    fn prefix_count_across(&self, predicate: bool) -> Scan<u32> {
        let within = count_votes(ALL_LANES, predicate);
        let own_warp = thread::rank() / WARP_SIZE;
        // One sum gives both counts: of all warps in its low half, and of earlier ones in its high.
        let view = inlined!(|count: u32, warp| count * if warp < own_warp { 0x1_0001 } else { 1 });
        let capacity = most_threads(THREADS).next_power_of_two();
        let both = by_warp_count!(
            within.total,
            partials::combine::<u32, _>(
                &Sum,
                self.size(),
                capacity,
                &self.scratch,
                within.total,
                view
            )
        );
        Scan {
            prefix: within.prefix + (both >> 16),
            total: both & 0xffff,
        }
    }
}
