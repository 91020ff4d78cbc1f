//! The block reduction for `redux.sync` in the fewest registers: every warp reduces, and then one
//! warp reduces the warps' results. It is the same few instructions for any size.

use super::layout::warp_is_among_first;
use super::scratch::{self, Run};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::Operator;
use crate::thread;

/// The state has at most [`MAX_WORDS`](super::partials::MAX_WORDS).
#[inline(always)]
pub fn fold<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    let (rank, partial) = (thread::rank(), op.redux(ALL_LANES, state));
    let (inputs, result) = (scratch::first_plane(), scratch::result::<O::State>(0));
    // SAFETY: the inputs have room for a state from each of 32 warps, and the results for one.
    unsafe {
        Run::at::<O::State>(inputs, rank / WARP_SIZE)
            .store(partial, rank.is_multiple_of(WARP_SIZE));
        let reads = warp_is_among_first(WARP_SIZE);
        hw::barrier();
        if reads {
            let partial = Run::at::<O::State>(inputs, rank)
                .load_or(op.identity(), rank * WARP_SIZE < threads);
            result.store(op.redux(ALL_LANES, partial), rank == 0);
        }
        hw::barrier();
        result.load()
    }
}

/// Gives every thread the first thread's word.
#[inline(always)]
pub fn broadcast_first(word: u32) -> u32 {
    let result = scratch::result::<u32>(0);
    hw::barrier();
    // SAFETY: the results have room for a word.
    unsafe {
        result.store(word, thread::rank() == 0);
        hw::barrier();
        result.load()
    }
}
