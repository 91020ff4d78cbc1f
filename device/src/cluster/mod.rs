//! Reductions and scans over the blocks of a cluster.

mod scope;
mod slots;

pub(crate) use scope::Clustered;

use crate::block::Block;
use crate::group::Scoped;
use crate::hw::{self, MOST_CLUSTER_BLOCKS};
use crate::op::Scope;

/// The chip that is compiled for.
pub struct Chip;

/// Holds unless the chip is known to be too old.
#[diagnostic::on_unimplemented(
    message = "`Cluster` needs sm_90 or newer",
    label = "this chip has no clusters"
)]
pub trait HasClusters {}

#[cfg(not(any(
    all(target_feature = "sm_70", not(target_feature = "sm_90")),
    all(target_feature = "compute_70", not(target_feature = "compute_90")),
)))]
impl HasClusters for Chip {}

/// All the threads of the calling thread's cluster, on sm_90 and newer. Its methods are those of
/// [`Group`](crate::Group).
///
/// Threads are in the order of their blocks' [`cluster_rank`](crate::thread::cluster_rank). Blocks may
/// have any size, and in a launch without clusters each is a cluster of its own. Calls mix freely with
/// those of a block, and a block may exit straight after one.
///
/// Beside a block's scratch it takes 128 bytes of shared memory for states of up to 8 bytes, 512 for
/// those of up to 32, and 2 or 4.25 KiB for wider ones.
///
/// ```
/// # use cuda_reduce::{Cluster, Group, sim::Launch, thread};
/// let sums = Launch::new(8, 100).cluster(4).run(|| Cluster::new().sum(thread::block_rank()));
/// assert_eq!(sums.unwrap()[399..401], [600, 2200]);
/// ```
///
/// [`reduce_slice`](crate::Group::reduce_slice) shares one input out among the blocks, so that input
/// must be the same in all of them. A [`SharedArray`](crate::SharedArray) is not, and does not compile.
/// Do not read one in a closure either. Reduce each block's array first:
///
/// ```
/// # use cuda_reduce::{*, sim::Launch};
/// let sums = Launch::new(2, 8).cluster(2).run(|| {
///     let tile = shared_array![u32; 8];
///     tile.write(thread::rank() as usize, 1);
///     let own = block_reduce_slice(tile, Sum);
///     Cluster::new().reduce_some((thread::rank() == 0).then_some(own), Sum)
/// });
/// assert_eq!(sums.unwrap()[0], Some(16));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    block: Block<0>,
}

impl Cluster {
    /// It does not compile for a chip before sm_90, or traps where the compiler does not say which chip
    /// it is (sm_88).
    ///
    /// ```
    /// # use cuda_reduce::{Cluster, Group, sim::Launch};
    /// assert_eq!(Launch::new(6, 10).cluster(3).run(|| Cluster::new().size()).unwrap()[0], 30);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    #[allow(
        clippy::new_without_default,
        reason = "a group belongs to a running thread"
    )]
    pub fn new() -> Self
    where
        // The lifetime leaves the check to the caller's line.
        for<'call> Chip: HasClusters,
    {
        hw::trap_if(!hw::has_clusters(), "`Cluster` needs sm_90 or newer");
        hw::trap_if(
            hw::cluster_size() > MOST_CLUSTER_BLOCKS,
            "a cluster has at most 16 blocks",
        );
        Self {
            block: Block::any_size(),
        }
    }
}

impl Scoped for Cluster {
    const SPANS_BLOCKS: bool = true;

    #[inline(always)]
    fn scope(&self) -> impl Scope {
        Clustered::new(self.block.scope(), hw::cluster_size())
    }
}
