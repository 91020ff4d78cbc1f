//! Reductions and scans over a whole block.

mod array;
mod class;
mod layout;
mod partials;
mod rake;
mod scan;
mod scratch;

pub use array::block_reduce_array;
pub(crate) use class::combine_compactly;
pub use partials::{CommonScratch, OwnScratch};

use crate::group::{Primitives, Scan};
use crate::hw::{self, ALL_LANES, Shared, WARP_SIZE};
use crate::op::{Operator, Sum, Team, is_cheap};
use crate::thread;
use crate::unroll::inlined;
use crate::warp::{LaneSet, Lanes, count_votes};
use class::{Class, by_size_class};
use core::cell::Cell;
use partials::Buffers;
use rake::{BOTH_PLANES, Rake};

/// The calling thread's block, known at compile time to have `THREADS` threads. Its methods are
/// those of [`Group`](crate::Group).
///
/// It gives the same bits as the plain functions, a little sooner and in less code. Handles and
/// plain functions can be mixed freely.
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

/// The block behind the plain functions. A size of 0 means that it is chosen at launch.
#[inline(always)]
pub(crate) fn launched_block() -> Block<0> {
    Block {
        scratch: CommonScratch,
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

    /// A handle with scratch memory of its own, for loops. Reductions that start with `redux.sync`
    /// then take one barrier, not two. Every thread of the block must call it.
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

    /// As [`block_reduce_to_first`].
    ///
    /// ```
    /// # use cuda_reduce::{Block, Sum, sim::run_block};
    /// assert_eq!(run_block(2, |_| Block::<2>::new().reduce_to_first(1, Sum)).unwrap(), [Some(2), None]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn reduce_to_first<T, O: Operator<T>>(&self, value: T, op: O) -> Option<O::Output> {
        let _call = hw::enter("reduce_to_first");
        // Other operators' own paths gain more than leaving out the broadcast would.
        let state = if const { is_cheap::<T, O>() } {
            let state = op.lift(value);
            by_size_class!(
                THREADS,
                self.size(),
                self.warp().fold_to_first(&op, state),
                |CAPACITY| {
                    let class = self.class::<CAPACITY>();
                    if class.starts_with_redux::<T, O>() {
                        op.combine_across(class, state)
                    } else {
                        Rake::<T, O, CAPACITY, BOTH_PLANES, 1>::new(&op, self.size())
                            .fold_to_first(state)
                    }
                }
            )
        } else {
            self.lift_across(&op, value)
        };
        (thread::rank() == 0).then(|| op.finish(state))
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
    fn class<const CAPACITY: u32>(&self) -> Class<'_, S, CAPACITY> {
        Class {
            size: self.size(),
            buffers: &self.scratch,
        }
    }
}

/// Reduces one value from each thread, and gives the result to thread 0 alone. For sums of floats
/// that is quicker than [`block_reduce`](crate::block_reduce). Every thread must call it.
///
/// ```
/// # use cuda_reduce::{Sum, block_reduce_to_first, sim::run_block};
/// assert_eq!(run_block(3, |t| block_reduce_to_first(t, Sum)).unwrap(), [Some(3), None, None]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn block_reduce_to_first<T, O: Operator<T>>(value: T, op: O) -> Option<O::Output> {
    launched_block().reduce_to_first(value, op)
}

impl<const THREADS: u32, S: Buffers> Primitives for Block<THREADS, S> {
    #[inline(always)]
    fn lift_across<T, O: Operator<T>>(&self, op: &O, value: T) -> O::State {
        by_size_class!(
            THREADS,
            self.size(),
            op.lift_across(self.warp(), value),
            |CAPACITY| op.lift_across(self.class::<CAPACITY>(), value)
        )
    }

    #[inline(always)]
    fn combine_across<T, O: Operator<T>>(&self, op: &O, state: O::State) -> O::State {
        by_size_class!(
            THREADS,
            self.size(),
            op.combine_across(self.warp(), state),
            |CAPACITY| op.combine_across(self.class::<CAPACITY>(), state)
        )
    }

    #[inline(always)]
    fn scan_across<T, O: Operator<T>, const INCLUSIVE: bool>(
        &self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        by_size_class!(
            THREADS,
            self.size(),
            self.warp().scan::<T, O, INCLUSIVE>(op, state),
            |CAPACITY| { scan::scan::<T, O, CAPACITY, INCLUSIVE>(op, self.size(), state) }
        )
    }

    #[inline(always)]
    fn count_across(&self, predicate: bool) -> u32 {
        hw::barrier_count(predicate)
    }

    #[inline(always)]
    fn prefix_count_across(&self, predicate: bool) -> Scan<u32> {
        let within = count_votes(ALL_LANES, predicate);
        let own_warp = thread::rank() / WARP_SIZE;
        // One sum gives both counts: of all warps in its low half, and of earlier ones in its high.
        let view = inlined!(|count: u32, warp| count * if warp < own_warp { 0x1_0001 } else { 1 });
        let both = by_size_class!(THREADS, self.size(), within.total, |CAPACITY| {
            partials::combine::<u32, _, CAPACITY>(
                &Sum,
                self.size(),
                &self.scratch,
                within.total,
                view,
            )
        });
        Scan {
            prefix: within.prefix + (both >> 16),
            total: both & 0xffff,
        }
    }
}
