//! Reductions and scans over several warps: a block, or a group within one.

mod elementwise;
mod marks;
mod memory;
mod raking;
mod row_group;
mod scan;
mod scope;
mod select;
mod shared_atomic;
mod storage;
mod warp_group;
mod warp_reductions;

pub(crate) use row_group::RowGroup;
pub use storage::{CommonScratch, OwnScratch};
pub(crate) use storage::{Slot, slot, slot_bytes};
pub use warp_group::WarpGroup;

use crate::group::{Calls, Scoped};
use crate::hw::{self, Shared};
use crate::memory::RawSlice;
use crate::op::{Operator, Scope, require_identity};
use crate::thread;
use crate::warp::Lanes;
use bytemuck::Pod;
use core::cell::Cell;
use scope::Warps;
use storage::Scratch;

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
pub type BlockScratch = [u32; 2 * storage::RESULT_BYTES / 4];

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
        hw::trap_if(
            thread::block_size() != THREADS,
            "the block was not launched with the handle's number of threads",
        );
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
        let _call = hw::enter::<()>("with_scratch");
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

impl<const THREADS: u32, S: Scratch> Block<THREADS, S> {
    /// The calling thread's group of `WIDTH` lanes: with 32, its warp.
    ///
    /// ```
    /// # use cuda_reduce::{Block, Group, sim::run_block};
    /// assert_eq!(run_block(64, |_| Block::<64>::new().lanes::<32>().sum(1)).unwrap()[0], 32);
    /// ```
    #[inline(always)]
    pub fn lanes<const WIDTH: u32>(&self) -> Lanes<WIDTH> {
        Lanes::in_block_of(self.threads())
    }

    /// [`Group::reduce_slice`](crate::Group::reduce_slice) of a pointer and a length.
    ///
    /// # Safety
    /// As for [`block_reduce_array`](crate::block_reduce_array), which has an example.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub unsafe fn reduce_array<T: Pod, O: Operator<T>>(
        &self,
        array: *const T,
        len: usize,
        op: O,
    ) -> O::Output {
        const { require_identity::<T, O>() };
        // SAFETY: passed on to the caller.
        Calls(self).reduce_slice(unsafe { RawSlice::new(array, len) }, op)
    }
}

impl<const THREADS: u32, S> Block<THREADS, S> {
    #[inline(always)]
    fn threads(&self) -> u32 {
        if THREADS == 0 {
            thread::block_size()
        } else {
            THREADS
        }
    }
}

impl<const THREADS: u32, S: Scratch> Scoped for Block<THREADS, S> {
    #[inline(always)]
    fn scope(&self) -> impl Scope {
        Warps::<_, THREADS>::new(&self.scratch, self.threads())
    }
}
