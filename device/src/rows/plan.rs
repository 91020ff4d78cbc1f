//! How a row program is launched, worked out once on the host.

use super::Summing;
use super::launch::{Resources, for_program};
use super::schedule::{FRACTION_BITS, Schedule, TileSize};
use super::{RowMajor, Rows};
use crate::hw::{self, WARP_SIZE};
use crate::thread;
use bytemuck::{NoUninit, Pod};
use core::marker::PhantomData;

/// The rows of a row program, the threads that take each, and a launch for them, from [`Rows::plan`].
///
/// It is plain data: make it on the host, and pass it to the kernel by value. A thread loads 16 bytes
/// of `T` at a time, and as many values of each other operand. So `T` is the type of the matrix that
/// the program mainly reads. For 16-byte accesses to every operand, name the narrowest.
///
/// ```
/// use cuda_reduce::{Resources, RowMajor, Rows};
///
/// let plan = RowMajor::new(1000, 8192).plan::<f32>();
/// let tuned = plan.tuned_for(Resources { multiprocessors: 108, registers: 64, cluster_size: 1 });
/// assert_eq!((plan.threads, tuned.threads, tuned.blocks), (256, 512, 1000));
/// let parameter: [u64; 7] = bytemuck::cast(tuned); // for `cust`
/// ```
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowPlan<T, L = RowMajor> {
    /// The number of blocks to launch.
    pub blocks: u32,
    /// The number of threads in each.
    pub threads: u32,
    /// The number of blocks in each cluster: 1, unless the plan is tuned for more.
    pub cluster_size: u32,
    /// The schedule for blocks of `block_size`, which `threads` is unless the caller has changed it.
    block_size: u32,
    row_threads: u32,
    groups_per_block: u32,
    reciprocal: u32,
    /// For [`sum_columns`](crate::sum_columns), how many sets of rows have partial sums of their own. Else 0.
    pub(super) batches: u32,
    rows: L,
    element: PhantomData<T>,
}

// SAFETY: it is all integers, and the layouts that are `Pod` are whole `u64`s, so there is no padding.
unsafe impl<T: Pod, L: Rows + Pod> NoUninit for RowPlan<T, L> {}

impl<T: Pod, L: Rows> RowPlan<T, L> {
    pub(super) fn new(rows: L, sums_columns: bool, resources: Resources) -> Self {
        let tile = match sums_columns {
            true => TileSize::of::<Summing<T>>(),
            false => TileSize::of::<T>(),
        };
        let launch = for_program(rows.shape(), tile, sums_columns, resources);
        Self {
            blocks: launch.blocks,
            threads: launch.threads,
            cluster_size: launch.cluster_size,
            block_size: launch.threads,
            row_threads: launch.row_threads,
            groups_per_block: launch.threads / launch.row_threads,
            reciprocal: (1_u32 << FRACTION_BITS).div_ceil(launch.row_threads),
            batches: launch.batches,
            rows,
            element: PhantomData,
        }
    }

    /// What the plan says, or for another block size as near to that as can be.
    #[inline(always)]
    pub(super) fn schedule(self) -> Schedule {
        let (block_size, is_lanes) = (thread::block_size(), self.row_threads <= WARP_SIZE);
        let mut schedule = Schedule {
            threads: self.row_threads,
            is_lanes,
            is_split: !is_lanes & (self.groups_per_block > 1),
            groups_per_block: self.groups_per_block,
            blocks: 1,
            reciprocal: self.reciprocal,
            parts: 1,
        };
        // One test serves the usual launch.
        if hw::opaque((block_size ^ self.block_size) | (hw::cluster_size() ^ 1)) != 0 {
            core::hint::cold_path();
            schedule = match (block_size == self.block_size, is_lanes) {
                (true, _) => schedule,
                (false, true) => Schedule::of_lanes(self.row_threads, block_size),
                (false, false) => Schedule::of_blocks(block_size),
            }
            .in_clusters();
        }
        schedule
    }

    /// The same plan for one card and kernel. Rows of over 4,096 values are much quicker in the larger
    /// blocks that a kernel of few registers can have.
    #[must_use]
    pub fn tuned_for(self, resources: Resources) -> Self {
        Self::new(self.rows, self.batches != 0, resources)
    }

    /// The same plan for [`sum_columns`](crate::sum_columns), which has an example. It forgets
    /// [`RowPlan::tuned_for`], so call it first.
    #[must_use]
    pub fn summing_columns(self) -> Self {
        Self::new(self.rows, true, Resources::default())
    }

    /// The rows that it was made for.
    #[inline(always)]
    pub fn rows(self) -> L {
        self.rows
    }

    /// The same threads for other rows. A host cannot pass [`Ragged`](crate::Ragged) rows, so it plans
    /// for even ones of their mean length, and the kernel calls this.
    ///
    /// ```
    /// # use cuda_reduce::{Ragged, RowMajor, Rows};
    /// let plan = RowMajor::new(2, 50).plan::<f32>();
    /// assert_eq!(plan.with_rows(Ragged::new(&[0_u32, 30, 100])).threads, plan.threads);
    /// ```
    #[inline(always)]
    pub fn with_rows<M: Rows>(self, rows: M) -> RowPlan<T, M> {
        RowPlan {
            blocks: self.blocks,
            threads: self.threads,
            cluster_size: self.cluster_size,
            block_size: self.block_size,
            row_threads: self.row_threads,
            groups_per_block: self.groups_per_block,
            reciprocal: self.reciprocal,
            batches: self.batches,
            rows,
            element: PhantomData,
        }
    }
}
