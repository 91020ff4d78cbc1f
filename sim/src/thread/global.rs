//! Communication between blocks through global memory.

use crate::runtime::current;

/// Writes a `u64` at once, and returns its old value (PTX `atom.relaxed.gpu.exch`).
///
/// # Safety
///
/// `ptr` must be aligned, valid for reading and writing, and in use by no other OS thread.
#[track_caller]
pub unsafe fn atomic_swap(ptr: *mut u64, value: u64) -> u64 {
    let_others_run();
    // SAFETY: the caller vouches for `ptr`.
    unsafe { ptr.replace(value) }
}

/// Adds to a `u64` at once, wrapping, and returns its old value (PTX `atom.relaxed.gpu.add`).
///
/// # Safety
///
/// As for [`atomic_swap`].
#[track_caller]
pub unsafe fn atomic_add(ptr: *mut u64, term: u64) -> u64 {
    let_others_run();
    // SAFETY: the caller vouches for `ptr`, and no simulated thread runs between these accesses.
    unsafe { ptr.replace(ptr.read().wrapping_add(term)) }
}

/// Which block gets to an atomic first decides tickets, so the others get a chance.
#[track_caller]
fn let_others_run() {
    current::call(|machine, _| {
        machine.queue.end_burst();
        Ok(())
    });
    current::yield_now();
}
