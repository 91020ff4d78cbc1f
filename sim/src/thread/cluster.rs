//! Clusters. In a launch without them, each block is a cluster of its own.

use std::ptr;

use crate::model::fault::Fault;
use crate::runtime::current;
use crate::{ErrorKind, Isa};

/// The number of blocks in a cluster.
#[track_caller]
pub fn cluster_size() -> u32 {
    current::with(|machine| machine.launch.cluster.volume())
}

/// This block's number in its cluster, counting x first.
#[track_caller]
pub fn cluster_rank() -> u32 {
    current::with(|machine| (machine.running.slot % machine.launch.cluster_size()) as u32)
}

/// This cluster's `[x, y, z]` in the grid.
#[track_caller]
pub fn cluster_idx() -> [u32; 3] {
    current::with(|machine| machine.launch.clusters().index_of(machine.cluster().rank))
}

/// The shape of the grid, in clusters.
#[track_caller]
pub fn cluster_grid_dim() -> [u32; 3] {
    current::with(|machine| machine.launch.clusters().into())
}

/// Which of a thread's earlier accesses [`cluster_arrive`] puts before the end of [`cluster_wait`].
/// Where threads differ, the weaker holds for all.
///
/// ```
/// use cuda_reduce_sim::{Launch, thread};
///
/// let launch = Launch::new(4, 8).cluster(2);
/// launch.run(|| {
///     thread::cluster_arrive(thread::Arrival::Release);
///     thread::cluster_wait();
/// })?;
/// # Ok::<(), cuda_reduce_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// All of them (PTX `barrier.cluster.arrive.release`).
    Release,
    /// Only reads of its block's shared memory, and only before other blocks' writes (a fence within
    /// the block, then `barrier.cluster.arrive.relaxed`).
    AfterReads,
}

/// Arrives at the cluster's barrier, and goes on. [`cluster_wait`] must come before the next arrival.
///
/// Any thread of the cluster that returns instead is [`ErrorKind::ReturnedEarly`]. Before
/// [`Isa::Sm90`] it is [`ErrorKind::MissingInstruction`].
#[track_caller]
pub fn cluster_arrive(arrival: Arrival) {
    current::call(|machine, caller| {
        if machine.launch.isa < Isa::Sm90 {
            let fault = Fault::new(ErrorKind::MissingInstruction, "clusters need `Isa::Sm90`");
            return Err(fault.by(caller, "arrives at the cluster's barrier"));
        }
        machine.arrive_in_cluster(caller, arrival)
    });
}

/// Waits until every thread of the cluster has arrived (PTX `barrier.cluster.wait`).
#[track_caller]
pub fn cluster_wait() {
    current::call(|machine, caller| {
        let (thread, own) = (
            machine.running,
            machine.block().shared.shadow.progress(caller.thread),
        );
        if machine.cluster().wait(thread, caller, own)? {
            machine.requeue();
        }
        Ok(())
    });
    current::suspend();
    current::with(|machine| {
        let (thread, finished) = (machine.running.rank as u32, machine.cluster().finished);
        *machine.block().shared.shadow.progress_mut(thread) = finished;
    });
}

/// As [`write`](super::write), to the place that `ptr` has in the cluster's block of rank `block` (PTX
/// `mapa` and `st.shared::cluster`).
///
/// Only the cluster's barrier orders a write to another block. It is
/// [`ErrorKind::InvalidSharedAccess`] unless the thread has waited there before, so that the block has
/// started, and the block waits there afterwards, so that it has not exited.
///
/// # Safety
///
/// `ptr` must be in or within 32 KiB of one of this block's shared arrays.
#[track_caller]
pub unsafe fn write_to_block(block: u32, ptr: *mut u8, bytes: &[u8]) {
    if block == cluster_rank() {
        // SAFETY: passed on to the caller.
        return unsafe { super::write(ptr, bytes) };
    }
    let place = current::call(|machine, caller| {
        machine.write_to_peer(caller, block, ptr.addr(), bytes.len())
    });
    if let Some(place) = place {
        // SAFETY: the machine has found the bytes to lie in an array of that block.
        unsafe { ptr::copy(bytes.as_ptr(), place, bytes.len()) }
    }
}
