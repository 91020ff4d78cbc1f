//! Barriers of a block, or of some of its warps.

use std::ops::Range;

use crate::model::barrier::Barrier;
use crate::runtime::current;

/// Waits for every thread of the block, and orders their memory accesses (PTX `barrier.sync`).
///
/// Threads may arrive from different source lines. One that returns instead is
/// [`ReturnedEarly`](crate::ErrorKind::ReturnedEarly).
#[track_caller]
pub fn barrier() {
    named_barrier(0, 0..current::with(|machine| machine.launch.block.volume()));
}

/// As [`barrier`], which has the `id` 0, among the `threads` of some whole warps.
///
/// It is [`MismatchedCollectives`](crate::ErrorKind::MismatchedCollectives) if the `id` is over 15
/// or is in use by other threads, or if `threads` are not whole warps that include the caller.
#[track_caller]
pub fn named_barrier(id: u32, threads: Range<u32>) {
    let barrier = Barrier { id, threads };
    current::call(|machine, caller| {
        if machine.block().arrive_at_barrier(caller, &barrier)? {
            machine.wake(machine.running.slot, barrier.threads);
        }
        Ok(())
    });
    current::suspend();
}
