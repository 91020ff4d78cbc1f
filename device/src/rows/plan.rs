//! How a row program is launched, worked out once on the host.

use super::Summing;
use super::launch::{Resources, largest, to_map};
use super::schedule::{FRACTION_BITS, Schedule, Shape, TileSize, narrow};
use super::{RowMajor, Rows};
use crate::grid::Finishers;
use crate::hw::{self, MOST_CLUSTER_BLOCKS, WARP_SIZE};
use crate::thread;
use bytemuck::{NoUninit, Pod};
use core::marker::PhantomData;

/// A batch's column sums are added up one row after another, in `f32`.
const MOST_BATCH_ROWS: u64 = 128;
/// Of each block in a cluster. Any kernel can launch with it.
const CLUSTERED_THREADS: u32 = 256;

/// The rows of a row program, the threads that take each, and a launch for them, from [`Rows::plan`].
///
/// It is plain data: make it on the host, and pass it to the kernel by value. A thread loads 16 bytes
/// of `T` at a time, and as many values of each other operand. So `T` is as a rule the type of the
/// widest matrix that the program loads. A narrower one gives every operand 16-byte accesses.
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
        let shape = rows.shape();
        // A batch-invariant row gets the threads that it would in a large batch.
        let batch = Shape {
            rows: if shape.invariant {
                u64::MAX
            } else {
                shape.rows
            },
            invariant: shape.invariant && (shape.ragged || shape.interleaved),
            ..shape
        };
        let (_, threads) = to_map(batch, tile, resources);
        let schedule = Schedule::to_map(batch, largest(threads, tile, resources));
        let cluster_size = match schedule.is_lanes {
            true => 1,
            false => cluster_size(batch, tile, sums_columns, resources),
        };
        let mut row_threads = if cluster_size > 1 {
            CLUSTERED_THREADS
        } else {
            schedule.threads
        };
        if cluster_size == 1 && batch.rows <= resources.multiprocessors.into() && !shape.interleaved
        {
            // With multiprocessors to spare, up to 256 threads of a chunk each are soonest done.
            let chunks = (shape.length / u64::from(tile.chunk)).min(256) as u32;
            row_threads = row_threads.max(match chunks {
                ..=WARP_SIZE => chunks.next_power_of_two(),
                _ => chunks
                    .next_multiple_of(WARP_SIZE)
                    .min(resources.most_threads()),
            });
        }
        let threads = match row_threads {
            ..=WARP_SIZE => 128,
            // A multiprocessor holds only 21 blocks of such a kernel.
            ..128 if cluster_size == 1 && batch.rows > resources.multiprocessors.into() => {
                2 * row_threads
            }
            _ => row_threads,
        };
        let groups_per_block = u64::from(threads / row_threads);

        let mut batches = shape.rows.max(1);
        let mut blocks = batches.div_ceil(groups_per_block);
        if sums_columns {
            let resident =
                u64::from(resources.resident_blocks(threads) / cluster_size) * groups_per_block;
            let wave = (resident - resident % u64::from(tile.chunk)).max(tile.chunk.into());
            batches = batches.min(batches.div_ceil(MOST_BATCH_ROWS).next_multiple_of(wave));
            // Any further blocks help to add up the batches.
            let merging = shape.length.div_ceil((threads * cluster_size / 2).into());
            blocks = batches
                .div_ceil(groups_per_block)
                .max(merging.min((resources.multiprocessors / cluster_size).into()));
        }
        Self {
            blocks: blocks.min((Finishers::MOST_BLOCKS / cluster_size).into()) as u32
                * cluster_size,
            threads,
            cluster_size,
            block_size: threads,
            row_threads,
            groups_per_block: threads / row_threads,
            reciprocal: (1_u32 << FRACTION_BITS).div_ceil(row_threads),
            batches: if sums_columns { narrow(batches) } else { 0 },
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

/// Each reduction across a cluster costs about as much as reading a row again from L2. So clusters are
/// for rows too few to fill the chip, and for those too long for L2.
fn cluster_size(shape: Shape, tile: TileSize, sums_columns: bool, resources: Resources) -> u32 {
    let lanes = tile.lanes_to_hold(shape.length);
    let most = resources.cluster_size.clamp(1, MOST_CLUSTER_BLOCKS);
    let blocks = lanes.div_ceil(CLUSTERED_THREADS).clamp(1, most);
    let are_few = shape.rows <= 3 * u64::from(resources.multiprocessors) / u64::from(2 * blocks);
    if are_few && lanes > resources.most_threads() || lanes > 4096 && !sums_columns {
        blocks
    } else {
        1
    }
}
