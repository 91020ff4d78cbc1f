//! Communication between blocks through global memory.

use std::ptr;
use std::sync::atomic::Ordering;

use crate::model::global::GlobalAccess;
use crate::runtime::current;

/// Copies from `ptr` to `out`, with the checks of [`write_global`].
///
/// # Safety
///
/// `ptr` must be valid for reading `out.len()` bytes.
#[track_caller]
pub unsafe fn read_global(ptr: *const u8, out: &mut [u8]) {
    check(GlobalAccess::Read, ptr.addr(), out.len());
    // SAFETY: the caller vouches for `ptr`.
    unsafe { ptr::copy(ptr, out.as_mut_ptr(), out.len()) }
}

/// Copies `bytes` to `ptr`, which should be memory that outlives the launch.
///
/// Two accesses to one byte that are not both reads or both atomic are a
/// [`GlobalRace`](crate::ErrorKind::GlobalRace) unless one happens before the other: by program
/// order, barriers, [`sync_warp`](super::sync_warp), a release and an acquire through
/// [`atomic_inc`], or any chain of these.
///
/// The cost of a tracked access grows with their number, so use plain pointers for bulk data.
///
/// # Safety
///
/// `ptr` must be valid for writing `bytes.len()` bytes.
#[track_caller]
pub unsafe fn write_global(ptr: *mut u8, bytes: &[u8]) {
    check(GlobalAccess::Write, ptr.addr(), bytes.len());
    // SAFETY: the caller vouches for `ptr`.
    unsafe { ptr::copy(bytes.as_ptr(), ptr, bytes.len()) }
}

/// Stores `if old >= limit { 0 } else { old + 1 }` and returns `old` (PTX `atom.gpu.inc`).
///
/// It releases if `order` does, or else releases what preceded this thread's last [`fence`]. It
/// acquires if `order` does, or else at this thread's next [`fence`]. An acquire pairs with every
/// release on this word since its last plain write. `SeqCst` acts as `AcqRel`.
///
/// # Safety
///
/// `ptr` must be aligned, valid for reading and writing, and in use by no other OS thread.
#[track_caller]
pub unsafe fn atomic_inc(ptr: *mut u32, limit: u32, order: Ordering) -> u32 {
    check(GlobalAccess::Atomic(order), ptr.addr(), size_of::<u32>());
    // SAFETY: the caller vouches for `ptr`, and no simulated thread runs between these accesses.
    unsafe {
        let old = ptr.read();
        ptr.write(if old >= limit { 0 } else { old + 1 });
        old
    }
}

/// Makes this thread's earlier atomics acquire and its later ones release
/// (PTX `fence.acq_rel.gpu`).
#[track_caller]
pub fn fence() {
    current::with(|machine| {
        let thread = machine.running.rank as u32;
        machine.block().views.of(thread).fence();
    });
}

#[track_caller]
fn check(access: GlobalAccess, address: usize, len: usize) {
    // Which block gets here first decides tickets, so give the others a chance.
    current::with(|machine| machine.queue.end_burst());
    current::yield_now();
    current::call(|machine, caller| {
        let (block, global) = machine.block_and_global();
        global.access(caller, block.views.of(caller.thread), access, address, len)
    });
}
