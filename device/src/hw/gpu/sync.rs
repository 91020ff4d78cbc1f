//! Barriers and warp instructions.
//!
//! The compilers may copy a call into both arms of a branch that splits a warp, so nothing here is
//! `.aligned`. They are intrinsics, not `asm!`, because LLVM knows that intrinsics are convergent
//! and so does not split the caller's loops by thread.
//!
//! There is no `barrier.red`, even unaligned. Where a warp is split between copies of it, ptxas has
//! one copy run for all, and the other lanes get the result in the wrong register.

use super::intrinsics::{self as llvm, IS_BEFORE_SM_80};
use crate::hw::{ALL_LANES, IntegerOp, WARP_SIZE};
use core::arch::asm;

pub use llvm::{any, ballot, sync_warp};

/// What [`has_redux`] gives, where that is known at compile time.
pub const HAS_REDUX: Option<bool> = Some(!IS_BEFORE_SM_80);

#[inline(always)]
pub fn has_redux() -> bool {
    !IS_BEFORE_SM_80
}

#[inline(always)]
pub fn barrier() {
    llvm::barrier(0);
}

/// Orders this thread's accesses, and those that it has seen, for the whole GPU.
#[inline(always)]
pub fn fence() {
    // SAFETY: it only waits.
    unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) }
}

/// Waits for the `threads` threads of some whole warps at barrier `id`, if `enabled`.
#[inline(always)]
pub fn named_barrier(id: u32, _first_thread: u32, threads: u32, enabled: bool) {
    mark_convergent(ALL_LANES);
    // SAFETY: it only waits.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p barrier.sync {}, {}; }}",
            in(reg32) u32::from(enabled), in(reg32) id, in(reg32) threads, options(nostack),
        )
    }
}

/// Goes beside an instruction for which libNVVM has no intrinsic. Nothing uses the vote's result, so
/// ptxas drops it, but LLVM has seen a convergent operation.
#[inline(always)]
pub(super) fn mark_convergent(mask: u32) {
    ballot(mask, true);
}

/// The operand that splits a warp into groups of `width` and names the last position to read.
#[inline(always)]
fn bounds(width: u32, last: u32) -> u32 {
    ((WARP_SIZE - width) << 8) | last
}

#[inline(always)]
pub fn shuffle_xor(mask: u32, value: u32, flip: u32) -> u32 {
    llvm::shuffle_xor(mask, value, flip, WARP_SIZE - 1)
}

/// Reads from `distance` lanes on. The result means nothing unless that lane `exists`, which the
/// instruction is not told, since a bound in a register makes it slower.
#[inline(always)]
pub fn shuffle_down(mask: u32, value: u32, distance: u32, _exists: bool) -> u32 {
    llvm::shuffle_down(mask, value, distance, WARP_SIZE - 1)
}

/// Reads from `distance` lanes back, or keeps `value` if that is before the group.
#[inline(always)]
pub fn shuffle_up(mask: u32, value: u32, distance: u32, width: u32) -> u32 {
    llvm::shuffle_up(mask, value, distance, bounds(width, 0))
}

/// Reads from `position` in this lane's group. The result means nothing unless that lane `exists`.
#[inline(always)]
pub fn shuffle_from(mask: u32, value: u32, position: u32, width: u32, _exists: bool) -> u32 {
    llvm::shuffle_from(mask, value, position, bounds(width, WARP_SIZE - 1))
}

#[inline(always)]
pub fn redux(mask: u32, value: u32, op: IntegerOp) -> u32 {
    // An unoptimised build keeps its callers' dead branches, and older chips cannot assemble these.
    if IS_BEFORE_SM_80 {
        super::trap("redux.sync needs sm_80");
    }
    mark_convergent(mask);
    let result;
    macro_rules! redux {
        ($operation:literal) => {
            // SAFETY: the instruction only exchanges registers.
            unsafe {
                asm!(concat!("redux.sync.", $operation, " {}, {}, {};"), lateout(reg32) result, in(reg32) value, in(reg32) mask, options(nomem, nostack))
            }
        };
    }
    by_operation!(op, redux);
    result
}
