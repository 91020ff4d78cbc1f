//! A warp's reduction over an array that is already in memory.

use super::LaneSet;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, require_identity};
use crate::sequence::{RawSlice, Share, Span, fold_share};
use crate::thread;
use crate::unroll::inlined;
use bytemuck::Pod;

/// As [`block_reduce_array`](crate::block_reduce_array), by one warp. Every thread of the warp must call it, and it waits only
/// for that warp's writes.
///
/// # Safety
/// `array` must be aligned, and valid for reading `len` values once the warp's writes are done.
///
/// ```
/// # use cuda_reduce::{Max, sim::run_block, warp_reduce_array};
/// let table = [3, 9, 4];
/// // SAFETY: the pointer and length are an array's.
/// assert_eq!(run_block(32, |_| unsafe { warp_reduce_array(table.as_ptr(), 3, Max) }).unwrap()[0], 9);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub unsafe fn warp_reduce_array<T: Pod, O: Operator<T>>(
    array: *const T,
    len: usize,
    op: O,
) -> O::Output {
    let _call = hw::enter("warp_reduce_array");
    require_identity::<T, O>();
    // SAFETY: passed on to the caller.
    let input = unsafe { RawSlice::new(array, len) };
    let warp = LaneSet::split(WARP_SIZE, thread::block_size());
    hw::sync_warp(ALL_LANES);
    let read = inlined!(|lanes| fold_share(
        input,
        &op,
        Span::whole(input),
        Share {
            lane: warp.position,
            lanes
        }
    ));
    // Whole warps are worth a copy of the code in which their size is a constant.
    let state = if warp.full {
        read(WARP_SIZE)
    } else {
        read(warp.count)
    };
    hw::sync_warp(ALL_LANES);
    op.finish(op.combine_across(warp, state))
}
