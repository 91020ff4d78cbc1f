//! The number of threads of a block whose predicate holds.
//!
//! Copy this file into a kernel crate for `nvptx64-nvidia-cuda`, sm_70 or newer, built by rustc or by
//! rustc_codegen_nvvm. It has no dependency. The crate root needs
//! `#![feature(asm_experimental_arch, link_llvm_intrinsics)]` and `#![allow(internal_features)]`.

use core::arch::asm;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn sync_warp(mask: u32);
}

/// Every thread of the block must call it, and all get the count. The block may have any size and
/// shape. It uses no shared memory, and calls need no barrier between them.
#[inline(always)]
pub fn block_count(predicate: bool) -> u32 {
    // An intrinsic is convergent and `asm!` is not, so this keeps the caller's loops in one piece.
    // Lanes past the end of a partly filled warp are ignored.
    sync_warp(u32::MAX);
    let count;
    // The unaligned barrier: `bar.red` hangs if the compiler copies it into the arms of a branch.
    // SAFETY: the instruction only synchronises and counts.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; barrier.red.popc.u32 {}, 0, p; }}",
            in(reg32) u32::from(predicate),
            out(reg32) count,
        );
    }
    count
}
