//! The block reduction for arg-reductions in small blocks. It is [`partials`](super::partials), but
//! an atomic finds the best key on the way, which spares the second round one `redux.sync`.

use super::scratch::result;
use super::tally;
use crate::hw::{ALL_LANES, WARP_SIZE};
use crate::op::Operator;
use crate::thread;
use crate::unroll::inlined;
use crate::value::Value;

/// For a block of whole warps, and a state of at most [`MAX_WORDS`](super::partials::MAX_WORDS).
#[inline(always)]
pub fn fold<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    let (rank, partial) = (thread::rank(), op.redux(ALL_LANES, state));
    let best = tally::merge(
        const { O::TUNING.atomic_op() },
        op.identity().word(0),
        inlined!(|| partial.word(0)),
        // SAFETY: the results have a slot for each of 32 warps.
        inlined!(|| unsafe {
            result::<O::State>(rank / WARP_SIZE).store(partial, rank.is_multiple_of(WARP_SIZE))
        }),
    );
    // The spare lanes repeat the last warp's partial, which cannot change the winner.
    let warp = thread::lane().min(threads / WARP_SIZE - 1);
    // SAFETY: as above.
    op.redux_given(ALL_LANES, unsafe { result::<O::State>(warp).load() }, best)
}
