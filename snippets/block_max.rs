//! The maximum of an `f32` array in shared memory, by a whole block.
//!
//! Copy this file into a kernel crate for `nvptx64-nvidia-cuda`, sm_70 or newer, built by rustc or by
//! rustc_codegen_nvvm. It has no dependency. The crate root needs
//! `#![feature(abi_unadjusted, asm_experimental_arch, link_llvm_intrinsics)]` and
//! `#![allow(internal_features, unexpected_cfgs)]`.

use core::arch::{asm, global_asm};

// At module level: an array declared inside `asm!` becomes two when the compiler copies the block.
global_asm!(".shared .align 4 .b32 block_max_partials[32];");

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
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(mask: u32, bits: u32, distance: u32, last_lane: u32) -> u32;
    // The unaligned barrier: `bar.sync` hangs if the compiler copies it into the arms of a branch.
    // Only rustc_codegen_nvvm sets `compute_50`.
    #[cfg_attr(target_feature = "compute_50", link_name = "llvm.nvvm.barrier.sync")]
    #[cfg_attr(
        not(target_feature = "compute_50"),
        link_name = "llvm.nvvm.barrier.cta.sync.all"
    )]
    safe fn barrier(id: u32);
}

/// Skips NaN, and gives NaN if there is nothing else. Every thread of a block of any size and shape
/// must call it with the same arguments. It needs no barrier before or after, and only reads.
///
/// # Safety
/// `array` must be valid for reading `len` values once the block's earlier writes are done.
#[inline(always)]
pub unsafe fn block_max(array: *const f32, len: usize) -> f32 {
    let rank = tid_x() + ntid_x() * (tid_y() + ntid_y() * tid_z());
    let size = ntid_x() * ntid_y() * ntid_z();
    let lanes = (size - rank / 32 * 32).min(32);
    let mask = u32::MAX >> (32 - lanes);

    // Waits for the array's writers, and for the last call's readers of the partials.
    barrier(0);
    let own = (rank as usize..len).step_by(size as usize);
    // SAFETY: the index is below `len`.
    let mut max = own.fold(f32::NAN, |max, index| max.max(unsafe { *array.add(index) }));
    for distance in [16, 8, 4, 2, 1] {
        let other = f32::from_bits(shuffle_down(mask, max.to_bits(), distance, 31));
        // The last warp may be partly filled.
        if rank % 32 + distance < lanes {
            max = max.max(other);
        }
    }
    store_partial_if(rank.is_multiple_of(32), rank / 32, max);
    barrier(0);
    let partials = (0..size.div_ceil(32)).map(load_partial);
    partials.fold(f32::NAN, f32::max)
}

/// The predicate is inside the instruction, as a branch would let the compiler split a loop by lane.
#[inline(always)]
fn store_partial_if(enabled: bool, warp: u32, partial: f32) {
    // SAFETY: a block has at most 32 warps.
    unsafe {
        asm!(
            "{{ .reg .pred p; .reg .b32 a; setp.ne.u32 p, {}, 0;",
            "mov.u32 a, block_max_partials; add.u32 a, a, {}; @p st.shared.b32 [a], {}; }}",
            in(reg32) u32::from(enabled), in(reg32) 4 * warp, in(reg32) partial.to_bits(),
        );
    }
}

#[inline(always)]
fn load_partial(warp: u32) -> f32 {
    let bits;
    // SAFETY: a block has at most 32 warps.
    unsafe {
        asm!(
            "{{ .reg .b32 a; mov.u32 a, block_max_partials; add.u32 a, a, {};",
            "ld.shared.b32 {}, [a]; }}",
            in(reg32) 4 * warp, out(reg32) bits,
        );
    }
    f32::from_bits(bits)
}
