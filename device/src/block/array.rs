//! Reductions over an array that is already in memory.

use super::layout::warp_is_among_first;
use super::partials::Buffers;
use super::scratch;
use super::{Block, combine_compactly};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, require_identity};
use crate::sequence::{RawSlice, Share, Span, fold_share, tile_length};
use crate::thread;
use crate::unroll::{inlined, pairwise, smaller, unroll};
use crate::warp::LaneSet;
use bytemuck::Pod;

/// Beyond this many bytes the whole block reads, to have more loads in flight.
const SHORT_BYTES: usize = 32 << 10;

/// Four warps' 16-byte loads use all of shared memory's bandwidth. Every thread combines their
/// results, so wide states get fewer.
const fn most_warps<T, O: Operator<T>>() -> usize {
    smaller(4, scratch::longest_batch::<O::State>())
}

/// Reduces `len` values in shared or global memory, in index order. Every thread of the block must
/// call it with the same arguments, and every thread gets the same bits.
///
/// It first waits for the block's earlier writes. It leaves the array unchanged, and the array may
/// be overwritten straight after. An empty array gives the identity: see [`OrNone`](crate::OrNone).
///
/// # Safety
/// `array` must be aligned, and valid for reading `len` values once the block's writes are done.
///
/// ```
/// # use cuda_reduce::{Sum, block_reduce_array, shared_array, sim::run_block};
/// let sums = run_block(64, |t| {
///     let table = shared_array![u32; 10];
///     if t < 10 {
///         table.write(t as usize, t);
///     }
///     // SAFETY: all ten elements have been written.
///     unsafe { block_reduce_array(table.as_ptr(), table.len(), Sum) }
/// });
/// assert_eq!(sums.unwrap(), [45; 64]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub unsafe fn block_reduce_array<T: Pod, O: Operator<T>>(
    array: *const T,
    len: usize,
    op: O,
) -> O::Output {
    // SAFETY: passed on to the caller.
    unsafe { Block::any_size().reduce_array(array, len, op) }
}

impl<const THREADS: u32, S: Buffers> Block<THREADS, S> {
    /// As [`block_reduce_array`].
    ///
    /// # Safety
    /// As for [`block_reduce_array`].
    ///
    /// ```
    /// # use cuda_reduce::{Block, Min, sim::run_block};
    /// let table = [3, 9, 4];
    /// // SAFETY: the pointer and length are an array's.
    /// let least = run_block(64, |_| unsafe { Block::<64>::new().reduce_array(table.as_ptr(), 3, Min) });
    /// assert_eq!(least.unwrap()[0], 3);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub unsafe fn reduce_array<T: Pod, O: Operator<T>>(
        &self,
        array: *const T,
        len: usize,
        op: O,
    ) -> O::Output {
        let _call = hw::enter("block_reduce_array");
        require_identity::<T, O>();
        // SAFETY: passed on to the caller.
        let input = unsafe { RawSlice::new(array, len) };
        let (rank, size) = (thread::rank(), self.size());

        // For a short array, a few warps read it all, and the writers' barrier guards the results too.
        let short = len <= SHORT_BYTES / size_of::<T>();
        let wanted = (len as u32).div_ceil(WARP_SIZE * tile_length::<RawSlice<T>>());
        let most_readers = WARP_SIZE * most_warps::<T, O>() as u32;
        let readers = if short {
            // Three warps would seldom divide the array evenly.
            let available = if size < most_readers {
                size.min(2 * WARP_SIZE)
            } else {
                most_readers
            };
            available.min(WARP_SIZE * wanted.max(1))
        } else {
            size
        };
        let reads = warp_is_among_first(readers);
        hw::barrier();
        let mut state = op.identity();
        let mut read = inlined!(|readers: u32| {
            // The mask changes nothing, but lets the compiler drop tests.
            let share = Share {
                lane: rank & (readers.next_power_of_two() - 1),
                lanes: readers,
            };
            state = fold_share(input, &op, Span::whole(input), share);
            if short {
                publish(&op, readers, state);
            }
        });
        if reads {
            // The usual numbers of readers are worth a copy of the code in which they are constants.
            if const { THREADS == 0 } && readers == most_readers {
                read(most_readers);
            } else if const { THREADS == 0 && most_warps::<T, O>() > 2 } && readers == 2 * WARP_SIZE
            {
                read(2 * WARP_SIZE);
            } else {
                read(readers);
            }
        }
        if !short {
            return op.finish(combine_compactly(&op, size, state));
        }
        hw::barrier();
        // SAFETY: `publish` has stored that many results.
        let partials = unsafe {
            scratch::result::<O::State>(0).load_some::<O::State>(most_warps::<T, O>(), true)
        };
        op.finish(pairwise!(
            most_warps::<T, O>(),
            |warp| partials.get(warp),
            inlined!(|left, right, _, _| op.combine(left, right))
        ))
    }
}

/// Stores each reading warp's state as a result, and the identity for the warps that do not read.
#[inline(always)]
fn publish<T, O: Operator<T>>(op: &O, readers: u32, state: O::State) {
    let (rank, warp) = (thread::rank(), LaneSet::split(WARP_SIZE, readers).eager());
    // SAFETY: the results have a slot for each of `most_warps`.
    unsafe {
        unroll!(most_warps::<T, O>() - 1, |previous| {
            let absent = previous as u32 + 1;
            if absent * WARP_SIZE >= readers {
                scratch::result::<O::State>(absent).store(op.identity(), rank == 0);
            }
        });
        scratch::result::<O::State>(rank / WARP_SIZE)
            .store(warp.fold_to_first(op, state), warp.position == 0);
    }
}
