//! Indices and the barrier, alike on the GPU and in the simulator.
//!
//! Ranks count x first, then y, then z, as the hardware does when it forms warps. "Thread order"
//! always means the order of [`rank`].

use crate::hw::{self, WARP_SIZE};

macro_rules! coordinates {
    ($($name:ident, $doc:literal, $expected:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// ```
        /// # use cuda_reduce::{sim::Launch, thread};
        #[doc = concat!("let all = Launch::new((2, 3), (8, 4)).run(thread::", stringify!($name), ").unwrap();")]
        #[doc = concat!("assert_eq!(all.last(), Some(&", $expected, "));")]
        /// ```
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            hw::$name()
        }
    )*};
}

coordinates! {
    thread_idx, "This thread's x, y and z in its block.", "[7, 3, 0]";
    block_idx, "This block's x, y and z in the grid.", "[1, 2, 0]";
    block_dim, "The block's extent in x, y and z.", "[8, 4, 1]";
    grid_dim, "The grid's extent in x, y and z.", "[2, 3, 1]";
}

macro_rules! ranks {
    ($($name:ident -> $type:ty, $doc:literal, $expected:literal, $body:expr;)*) => {$(
        #[doc = $doc]
        ///
        /// ```
        /// # use cuda_reduce::{sim::Launch, thread};
        #[doc = concat!("let all = Launch::new((2, 3), (8, 5)).run(thread::", stringify!($name), ").unwrap();")]
        #[doc = concat!("assert_eq!(all.last(), Some(&", $expected, "));")]
        /// ```
        #[inline(always)]
        pub fn $name() -> $type {
            $body
        }
    )*};
}

ranks! {
    rank -> u32, "This thread's number in its block.", "39", {
        let ([x, y, z], [width, height, _]) = (thread_idx(), block_dim());
        x + width * (y + height * z)
    };
    lane -> u32, "This thread's number in its warp.", "7", rank() % WARP_SIZE;
    block_size -> u32, "The number of threads in a block.", "40", hw::block_size();
    block_rank -> u64, "This block's number in the grid.", "5", hw::rank_in_grid(block_idx(), grid_dim());
    grid_size -> u64, "The number of blocks in the grid.", "6", hw::volume_of_grid(grid_dim());
    global_rank -> u64, "This thread's number in the grid.", "239",
        block_rank() * u64::from(block_size()) + u64::from(rank());
    global_size -> u64, "The number of threads in the grid.", "240", grid_size() * u64::from(block_size());
}

/// The number of blocks in a cluster: 1 in a launch without clusters, and on a chip without them.
///
/// ```
/// # use cuda_reduce::{sim::Launch, thread};
/// assert_eq!(Launch::new((4, 3), 1).cluster((2, 3)).run(thread::cluster_size).unwrap()[0], 6);
/// ```
#[inline(always)]
pub fn cluster_size() -> u32 {
    hw::cluster_size()
}

/// This block's number in its cluster.
///
/// ```
/// # use cuda_reduce::{sim::Launch, thread};
/// let ranks = Launch::new((4, 2), 1).cluster((2, 2)).run(thread::cluster_rank);
/// assert_eq!(ranks.unwrap(), [0, 1, 0, 1, 2, 3, 2, 3]);
/// ```
#[inline(always)]
pub fn cluster_rank() -> u32 {
    hw::cluster_rank()
}

/// Waits for every thread of the block, and makes their earlier writes visible to each other.
///
/// Unlike `__syncthreads`, it stays right when the compiler copies it into the arms of a branch.
///
/// ```
/// # use cuda_reduce::{shared_array, sim::run_block, thread};
/// let mirrored = run_block(64, |t| {
///     let tile = shared_array![u32; 64];
///     tile.write(t as usize, t);
///     thread::sync_block();
///     tile.read(63 - t as usize)
/// });
/// assert_eq!(mirrored.unwrap()[0], 63);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn sync_block() {
    let _call = hw::enter::<()>("sync_block");
    hw::barrier();
}
