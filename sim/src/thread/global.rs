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
/// [`atomic_inc`], an atomic's reading what the other wrote, or any chain of these.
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
    check(GlobalAccess::Increment(order), ptr.addr(), size_of::<u32>());
    // SAFETY: the caller vouches for `ptr`, and no simulated thread runs between these accesses.
    unsafe {
        let old = ptr.read();
        ptr.write(if old >= limit { 0 } else { old + 1 });
        old
    }
}

/// Reads a `u64` at once (PTX `ld.relaxed.gpu`).
///
/// A write takes time to arrive: the first load after an [`atomic_swap`] gives the older value,
/// unless that swap happens before it.
///
/// # Safety
///
/// `ptr` must be aligned, valid for reading, and in use by no other OS thread.
#[track_caller]
pub unsafe fn atomic_load(ptr: *const u64) -> u64 {
    let stale = check(GlobalAccess::RelaxedLoad, ptr.addr(), size_of::<u64>());
    // SAFETY: the caller vouches for `ptr`.
    stale.unwrap_or(unsafe { ptr.read() })
}

/// Writes a `u64` at once, and returns its old value (PTX `atom.relaxed.gpu.exch`).
///
/// # Safety
///
/// `ptr` must be aligned, valid for reading and writing, and in use by no other OS thread.
#[track_caller]
pub unsafe fn atomic_swap(ptr: *mut u64, value: u64) -> u64 {
    let_others_run();
    // SAFETY: the caller vouches for `ptr`.
    let older = unsafe { ptr.replace(value) };
    check_now(
        GlobalAccess::RelaxedSwap(older),
        ptr.addr(),
        size_of::<u64>(),
    );
    older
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
fn check(access: GlobalAccess, address: usize, len: usize) -> Option<u64> {
    let_others_run();
    check_now(access, address, len)
}

/// Which block gets to an access first decides tickets, so the others get a chance.
#[track_caller]
fn let_others_run() {
    current::with(|machine| machine.queue.end_burst());
    current::yield_now();
}

#[track_caller]
fn check_now(access: GlobalAccess, address: usize, len: usize) -> Option<u64> {
    current::call(|machine, caller| {
        let (block, global) = machine.block_and_global();
        global.access(caller, block.views.of(caller.thread), access, address, len)
    })?
}
