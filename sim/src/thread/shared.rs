//! Shared memory.

use std::ptr;

use super::Redux;
use crate::model::shadow::Direction;
use crate::runtime::current;

/// Races are found in any order, so accesses yield only to let a thread that spins be overtaken.
const MAX_ACCESSES_PER_STEP: u32 = 256;

/// This block's static shared array called `name`: 16-byte aligned, and valid until the block ends.
///
/// The first call allocates it and fills it with a seeded poison. Giving one name two sizes, or a
/// block more than 48 KiB of these arrays, is [`InvalidLaunch`](crate::ErrorKind::InvalidLaunch).
#[track_caller]
pub fn shared(name: &'static str, bytes: usize) -> *mut u8 {
    shared_instance(name, 0, bytes)
}

/// As [`shared`], for one of several arrays that have the same name.
#[track_caller]
pub fn shared_instance(name: &'static str, instance: usize, bytes: usize) -> *mut u8 {
    current::call(|machine, caller| {
        let launch = machine.launch;
        machine
            .block()
            .shared
            .static_array(caller, (name, instance), bytes, &launch)
    })
    .expect("a destructor declared an invalid shared array during unwinding")
}

/// This block's 16-byte-aligned dynamic shared memory, and its
/// [size in bytes](crate::Launch::dynamic_shared).
#[track_caller]
pub fn dynamic_shared() -> (*mut u8, usize) {
    current::with(|machine| {
        let bytes = machine.launch.dynamic_shared;
        (machine.block().shared.dynamic_array(bytes), bytes)
    })
}

/// The total size of the [`shared`] arrays that this block has used so far.
#[track_caller]
pub fn static_shared_bytes() -> usize {
    current::with(|machine| machine.block().shared.static_bytes)
}

/// Copies from `ptr` to `out`, with the checks of [`write()`] if `ptr` is in shared memory.
///
/// It is [`UnwrittenRead`](crate::ErrorKind::UnwrittenRead) if a byte has had no [`write()`] and
/// still holds the poison. A write through a plain pointer can match the poison by chance, so in an
/// array that has had those, or no others, it takes four such bytes in a row.
///
/// # Safety
///
/// Unless it is in or within 32 KiB of one of this block's shared arrays, `ptr` must be valid for
/// reading `out.len()` bytes.
#[track_caller]
pub unsafe fn read(ptr: *const u8, out: &mut [u8]) {
    // SAFETY: passed on to the caller.
    unsafe { copy_out(ptr, out, true) }
}

/// As [`read`], of bytes that nothing need have written. Those hold the poison.
///
/// # Safety
///
/// As for [`read`].
#[track_caller]
pub unsafe fn read_uninit(ptr: *const u8, out: &mut [u8]) {
    // SAFETY: passed on to the caller.
    unsafe { copy_out(ptr, out, false) }
}

/// # Safety
/// As for [`read`].
#[track_caller]
unsafe fn copy_out(ptr: *const u8, out: &mut [u8], needs_written: bool) {
    if check(Direction::Read, needs_written, ptr.addr(), out.len()) {
        // SAFETY: `check` has bounded a shared address, and the caller vouches for any other.
        unsafe { ptr::copy(ptr, out.as_mut_ptr(), out.len()) }
    }
}

/// Copies `bytes` to `ptr`. Only addresses in this block's shared memory are checked.
///
/// - An access outside its array, or one of 2, 4, 8 or 16 bytes that is not aligned to its size,
///   is [`InvalidSharedAccess`](crate::ErrorKind::InvalidSharedAccess).
/// - Two threads' accesses to one byte, at least one a write, that no barrier or chain of
///   [`sync_warp`](super::sync_warp) orders are a [`SharedRace`](crate::ErrorKind::SharedRace).
///
/// # Safety
///
/// Unless it is in or within 32 KiB of one of this block's shared arrays, `ptr` must be valid for
/// writing `bytes.len()` bytes.
#[track_caller]
pub unsafe fn write(ptr: *mut u8, bytes: &[u8]) {
    if check(Direction::Write, false, ptr.addr(), bytes.len()) {
        // SAFETY: `check` has bounded a shared address, and the caller vouches for any other.
        unsafe { ptr::copy(bytes.as_ptr(), ptr, bytes.len()) }
    }
}

/// Atomically combines `value` into the word at `ptr` (PTX `red.shared`).
///
/// It has the checks of [`write()`], except that two merges do not race.
///
/// # Safety
///
/// As for [`write()`], of four aligned bytes.
#[track_caller]
pub unsafe fn merge(ptr: *mut u32, value: u32, op: Redux) {
    if check(Direction::Merge, false, ptr.addr(), size_of::<u32>()) {
        // SAFETY: `check` has bounded a shared address, and the caller vouches for any other.
        unsafe { *ptr = op.combine(*ptr, value) }
    }
}

/// Returns whether the access may go ahead.
#[track_caller]
fn check(direction: Direction, needs_written: bool, address: usize, len: usize) -> bool {
    let (is_due, is_shared) = current::with(|machine| {
        machine.accesses_this_step += 1;
        (
            machine.accesses_this_step > MAX_ACCESSES_PER_STEP,
            machine.block().shared.is_near(address),
        )
    });
    if is_due {
        current::yield_now();
    } else if !is_shared {
        // Bulk data costs no patience but for the yields.
        return true;
    }
    current::call(|machine, caller| {
        machine
            .block()
            .shared
            .access(caller, direction, needs_written, address, len)
    })
    .is_some()
}
