//! Reductions and scans over a whole block.

mod array;

mod layout;
mod partials;
mod rake;
mod scan;
mod scratch;
mod size;
mod warps;

pub use array::block_reduce_array;
pub use partials::{CommonScratch, OwnScratch};
pub(crate) use warps::combine_compactly;

use crate::group::{Primitives, Scan};
use crate::hw::{self, ALL_LANES, Shared, WARP_SIZE};
use crate::op::{Operator, Sum, Team, is_cheap};
use crate::thread;
use crate::unroll::inlined;
use crate::warp::{LaneSet, Lanes, count_votes};
use core::cell::Cell;
use partials::Buffers;
use rake::{BOTH_PLANES, Rake};
use size::{Size, most_threads};
use warps::Warps;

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
        let rakes = self.has_several_warps() && self.warps().starts_with_redux::<T, O>().is_none();
        let state = if const { is_cheap::<T, O>() && most_threads(THREADS) > WARP_SIZE } && rakes {
            Rake::<T, O, THREADS, BOTH_PLANES, 1>::new(&op, self.warps().size_to_rake::<T, O>())
                .fold_to_first(op.lift(value))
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
    fn has_several_warps(&self) -> bool {
        self.size() > WARP_SIZE
    }

    #[inline(always)]
    fn warps(&self) -> Warps<'_, S, THREADS> {
        let size = if THREADS == 0 {
            Size::launched(self.size())
        } else {
            Size::known(THREADS)
        };
        Warps {
            size,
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
    Block::any_size().reduce_to_first(value, op)
}

/// A block of one warp needs no shared memory. Only the arms that a handle can take are compiled.
macro_rules! by_warp_count {
    ($block:ident, $one:expr, $several:expr) => {
        if const { most_threads(THREADS) > WARP_SIZE } && $block.has_several_warps() {
            inlined!(|| $several)()
        } else if const { THREADS <= WARP_SIZE } {
            inlined!(|| $one)()
        } else {
            unreachable!()
        }
    };
}

impl<const THREADS: u32, S: Buffers> Primitives for Block<THREADS, S> {
    #[inline(always)]
    fn lift_across<T, O: Operator<T>>(&self, op: &O, value: T) -> O::State {
        by_warp_count!(
            self,
            op.lift_across(self.warp(), value),
            op.lift_across(self.warps(), value)
        )
    }

    #[inline(always)]
    fn combine_across<T, O: Operator<T>>(&self, op: &O, state: O::State) -> O::State {
        by_warp_count!(
            self,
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
            self,
            self.warp().scan::<T, O, INCLUSIVE>(op, state),
            scan::scan::<T, O, THREADS, INCLUSIVE>(op, self.warps().size, state)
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
        let capacity = most_threads(THREADS).next_power_of_two();
        let both = by_warp_count!(
            self,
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
