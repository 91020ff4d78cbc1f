//! Some of a block's warps, with a barrier and scratch of their own.

use super::Block;
use super::scope::Warps;
use super::storage::{COUNTER_BYTES, MOST_INPUT_BYTES, Storage};
use crate::group::Scoped;
use crate::hw::{self, Address, Shared, WARP_SIZE, scratch_symbol};
use crate::op::Scope;
use crate::thread;
use crate::unroll::{smaller, unroll};
use crate::value::{MOST_WORDS, Value};

/// A group has the scratch of its warps, which are at least two.
const INPUT_BYTES_PER_WARP: usize = 256;
const RESULT_BYTES_PER_WARP: usize = 160;
const BYTES_PER_WARP: usize = 512;
const _: () = assert!(2 * RESULT_BYTES_PER_WARP >= 4 * MOST_WORDS);
const _: () =
    assert!(2 * (BYTES_PER_WARP - INPUT_BYTES_PER_WARP - RESULT_BYTES_PER_WARP) >= COUNTER_BYTES);

/// Each two warps have a barrier, and the block has the 16th.
const THREADS_PER_BARRIER: u32 = 2 * WARP_SIZE;
const BARRIERS: u32 = 15;

/// `THREADS` neighbouring threads of a block of `BLOCK`, from [`Block::split`] or [`Block::part`],
/// which have examples. Its methods are those of [`Group`](crate::Group).
///
/// It reduces on its own, whatever the rest of the block is doing. Groups that are in use at one time
/// must not overlap, though each may overlap the block. A kernel that has any takes 16 more bytes of
/// shared memory for each thread of `BLOCK`, rounded up to a power of two: 16 KiB for
/// [`Block::any_size`].
#[derive(Clone, Copy, Debug)]
pub struct WarpGroup<const THREADS: u32, const BLOCK: u32> {
    first_thread: u32,
}

impl<const BLOCK: u32, S> Block<BLOCK, S> {
    /// Splits the block into groups of `THREADS`, a whole number of warps, and gives the calling
    /// thread's. Every thread of the block must call it, and it is a barrier.
    ///
    /// It traps unless the groups fill the block. There are barriers for 15 groups of two warps, not 16.
    ///
    /// ```
    /// # use cuda_reduce::{Block, Group, sim::run_block};
    /// let sums = run_block(192, |t| Block::<192>::new().split::<64>().sum(t / 64)).unwrap();
    /// assert_eq!([sums[0], sums[64], sums[191]], [0, 64, 128]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn split<const THREADS: u32>(&self) -> WarpGroup<THREADS, BLOCK> {
        const {
            require_whole_warps(THREADS, BLOCK);
            assert!(
                BLOCK.is_multiple_of(THREADS),
                "the groups must fill the block"
            );
            assert!(
                has_barrier(THREADS, BLOCK.saturating_sub(THREADS)),
                "a block has barriers for 15 groups"
            );
        }
        let _call = hw::enter::<WarpGroup<THREADS, BLOCK>>("split");
        let size = self.threads();
        hw::trap_if(
            !size.is_multiple_of(THREADS),
            "the groups do not fill the block",
        );
        hw::trap_if(
            !has_barrier(THREADS, size.saturating_sub(THREADS)),
            "a block has barriers for 15 groups",
        );
        // An earlier group's threads may still be using what are now another's barrier and scratch.
        hw::barrier();
        WarpGroup {
            first_thread: thread::rank() / THREADS * THREADS,
        }
    }

    /// The `THREADS` threads from `first_thread` on, for those that are among them: for kernels whose
    /// warps have different jobs. Every thread of the block must call it, and it is a barrier.
    ///
    /// It traps unless they are whole warps of the block, and two warps start before thread 960.
    ///
    /// ```
    /// # use cuda_reduce::{Block, Group, sim::run_block};
    /// let counts = run_block(160, |_| match Block::<160>::new().part::<128>(32) {
    ///     Some(consumers) => consumers.count(true),
    ///     None => 0, // the producer
    /// });
    /// assert_eq!(counts.unwrap()[31..33], [0, 128]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn part<const THREADS: u32>(&self, first_thread: u32) -> Option<WarpGroup<THREADS, BLOCK>> {
        const { require_whole_warps(THREADS, BLOCK) };
        let _call = hw::enter::<WarpGroup<THREADS, BLOCK>>("part");
        let is_inside = first_thread.saturating_add(THREADS) <= self.threads();
        hw::trap_if(
            !(is_inside & first_thread.is_multiple_of(WARP_SIZE)),
            "a part must be whole warps of its block",
        );
        hw::trap_if(
            !has_barrier(THREADS, first_thread),
            "a block has no barrier for a group from thread 960 on",
        );
        // As in `split`.
        hw::barrier();
        hw::any(
            hw::ALL_LANES,
            thread::rank().wrapping_sub(first_thread) < THREADS,
        )
        .then_some(WarpGroup { first_thread })
    }
}

const fn require_whole_warps(threads: u32, block: u32) {
    assert!(
        threads > 0
            && threads.is_multiple_of(WARP_SIZE)
            && threads <= if block == 0 { 1024 } else { block },
        "a group is a whole number of the block's warps"
    );
}

#[inline(always)]
const fn has_barrier(threads: u32, first_thread: u32) -> bool {
    threads == WARP_SIZE || first_thread < BARRIERS * THREADS_PER_BARRIER
}

impl<const THREADS: u32, const BLOCK: u32> WarpGroup<THREADS, BLOCK> {
    /// The rank in the block of the group's first thread.
    ///
    /// ```
    /// # use cuda_reduce::{Block, sim::run_block};
    /// let firsts = run_block(256, |_| Block::any_size().split::<128>().first_thread());
    /// assert_eq!(firsts.unwrap()[200], 128);
    /// ```
    #[inline(always)]
    pub fn first_thread(&self) -> u32 {
        self.first_thread
    }

    /// The part of the scratch that comes after so many bytes for each of the group's warps.
    #[inline(always)]
    fn scratch(self, bytes_per_warp: usize) -> Shared {
        let all = match const { BLOCK.div_ceil(WARP_SIZE) } {
            1..=4 => scratch_symbol!("groups_of_4_warps", 4 * BYTES_PER_WARP),
            5..=8 => scratch_symbol!("groups_of_8_warps", 8 * BYTES_PER_WARP),
            9..=16 => scratch_symbol!("groups_of_16_warps", 16 * BYTES_PER_WARP),
            _ => scratch_symbol!("groups_of_32_warps", 32 * BYTES_PER_WARP),
        };
        let [first_warp, warps] = [self.first_thread / WARP_SIZE, THREADS / WARP_SIZE];
        all.plus(first_warp as usize * BYTES_PER_WARP + warps as usize * bytes_per_warp)
    }
}

impl<const THREADS: u32, const BLOCK: u32> Storage for WarpGroup<THREADS, BLOCK> {
    const INPUT_BYTES: usize = smaller(
        (THREADS / WARP_SIZE) as usize * INPUT_BYTES_PER_WARP,
        MOST_INPUT_BYTES,
    );

    #[inline(always)]
    fn rank(self) -> u32 {
        thread::rank() - self.first_thread
    }

    /// A kernel that names its barrier in a register is given all 16, and a multiprocessor then holds
    /// only four of its blocks. So small blocks choose among constants.
    #[inline(always)]
    fn sync(self) {
        let (first, index) = (self.first_thread, self.first_thread / THREADS_PER_BARRIER);
        if const { BLOCK == 0 || BLOCK >= 512 } {
            hw::named_barrier(1 + index, first, THREADS, true);
        } else {
            unroll!(
                (BLOCK.saturating_sub(THREADS) / THREADS_PER_BARRIER) as usize + 1,
                |candidate| {
                    hw::named_barrier(
                        1 + candidate as u32,
                        first,
                        THREADS,
                        index == candidate as u32,
                    )
                }
            );
        }
    }

    #[inline(always)]
    fn inputs(self) -> Shared {
        self.scratch(0)
    }

    #[inline(always)]
    fn results<S: Value>(self) -> Shared {
        self.scratch(INPUT_BYTES_PER_WARP)
    }

    #[inline(always)]
    fn counters(self) -> Shared {
        self.scratch(INPUT_BYTES_PER_WARP + RESULT_BYTES_PER_WARP)
    }
}

impl<const THREADS: u32, const BLOCK: u32> Scoped for WarpGroup<THREADS, BLOCK> {
    #[inline(always)]
    fn scope(&self) -> impl Scope {
        Warps::<_, THREADS>::new(*self, THREADS)
    }
}
