//! Block barriers.

use crate::model::barrier::BarrierKind;
use crate::runtime::current;

/// Waits for every thread of the block, and orders their memory accesses (PTX `barrier.sync`).
///
/// Threads may arrive from different source lines. One that returns instead is
/// [`ReturnedEarly`](crate::ErrorKind::ReturnedEarly).
#[track_caller]
pub fn barrier() {
    arrive(BarrierKind::Plain, false);
}

/// A [`barrier`] that returns how many threads passed `true` (PTX `barrier.red.popc`).
///
/// Meeting a plain barrier is [`MismatchedCollectives`](crate::ErrorKind::MismatchedCollectives).
#[track_caller]
pub fn barrier_count(p: bool) -> u32 {
    arrive(BarrierKind::Counting, p)
}

#[track_caller]
fn arrive(kind: BarrierKind, vote: bool) -> u32 {
    current::call(|machine, caller| {
        if machine.block().arrive_at_barrier(caller, kind, vote)? {
            machine.wake_block(machine.running.slot);
        }
        Ok(())
    });
    current::suspend()
}
