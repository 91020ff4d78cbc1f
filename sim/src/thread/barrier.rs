//! The block barrier.

use crate::runtime::current;

/// Waits for every thread of the block, and orders their memory accesses (PTX `barrier.sync`).
///
/// Threads may arrive from different source lines. One that returns instead is
/// [`ReturnedEarly`](crate::ErrorKind::ReturnedEarly).
#[track_caller]
pub fn barrier() {
    current::call(|machine, caller| {
        if machine.block().arrive_at_barrier(caller)? {
            machine.wake_block(machine.running.slot);
        }
        Ok(())
    });
    current::suspend();
}
