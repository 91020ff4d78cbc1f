//! The number of threads of a block whose predicate holds.
//!
//! Copy this file into a kernel crate for `nvptx64-nvidia-cuda`, sm_70 or newer, built by rustc or by
//! rustc_codegen_nvvm. It has no dependency. The crate root needs
//! `#![feature(abi_unadjusted, asm_experimental_arch, link_llvm_intrinsics)]` and
//! `#![allow(internal_features, unexpected_cfgs)]`.

use core::arch::{asm, global_asm};

// At module level: an array declared inside `asm!` becomes two when the compiler copies the block.
global_asm!(".shared .align 4 .b32 block_count_partials[32];");

// Intrinsics are convergent and `asm!` is not, so these keep the caller's loops in one piece.
unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.x"]
    safe fn tid_x() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.y"]
    safe fn tid_y() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.z"]
    safe fn tid_z() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.x"]
    safe fn ntid_x() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.y"]
    safe fn ntid_y() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.z"]
    safe fn ntid_z() -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn ballot(mask: u32, predicate: bool) -> u32;
    // The unaligned barrier: `bar.sync` hangs if the compiler copies it into the arms of a branch.
    // Only rustc_codegen_nvvm sets `compute_50`.
    #[cfg_attr(target_feature = "compute_50", link_name = "llvm.nvvm.barrier.sync")]
    #[cfg_attr(
        not(target_feature = "compute_50"),
        link_name = "llvm.nvvm.barrier.cta.sync.all"
    )]
    safe fn barrier(id: u32);
}

/// Every thread of the block must call it, and all get the count. The block may have any size and
/// shape, and calls need no barrier between them.
///
/// `barrier.red` would be shorter, but gives wrong counts once it is copied into the arms of a branch.
#[inline(always)]
pub fn block_count(predicate: bool) -> u32 {
    let rank = tid_x() + ntid_x() * (tid_y() + ntid_y() * tid_z());
    let size = ntid_x() * ntid_y() * ntid_z();
    // Lanes past the end of a partly filled warp are ignored.
    let votes = ballot(u32::MAX, predicate);
    store_partial_if(rank.is_multiple_of(32), rank / 32, votes.count_ones());
    barrier(0);
    let total = (0..size.div_ceil(32)).map(load_partial).sum();
    // All must have read before the next call writes.
    barrier(0);
    total
}

/// The predicate is inside the instruction, as a branch would let the compiler split a loop by lane.
#[inline(always)]
fn store_partial_if(enabled: bool, warp: u32, partial: u32) {
    // SAFETY: a block has at most 32 warps.
    unsafe {
        asm!(
            "{{ .reg .pred p; .reg .b32 a; setp.ne.u32 p, {}, 0;",
            "mov.u32 a, block_count_partials; add.u32 a, a, {}; @p st.shared.b32 [a], {}; }}",
            in(reg32) u32::from(enabled), in(reg32) 4 * warp, in(reg32) partial,
        );
    }
}

#[inline(always)]
fn load_partial(warp: u32) -> u32 {
    let partial;
    // SAFETY: a block has at most 32 warps.
    unsafe {
        asm!(
            "{{ .reg .b32 a; mov.u32 a, block_count_partials; add.u32 a, a, {};",
            "ld.shared.b32 {}, [a]; }}",
            in(reg32) 4 * warp, out(reg32) partial,
        );
    }
    partial
}
