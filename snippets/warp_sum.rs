//! The sum of one `f32` from each thread of a warp.
//!
//! Copy this file into a kernel crate for `nvptx64-nvidia-cuda`, sm_70 or newer, built by rustc or by
//! rustc_codegen_nvvm. It has no dependency. The crate root needs
//! `#![feature(abi_unadjusted, link_llvm_intrinsics)]` and `#![allow(internal_features)]`.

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
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_from(mask: u32, bits: u32, lane: u32, last_lane: u32) -> u32;
}

/// Every thread of the warp must call it, and all get the same bits. The block may have any size
/// and shape.
#[inline(always)]
pub fn warp_sum(value: f32) -> f32 {
    let rank = tid_x() + ntid_x() * (tid_y() + ntid_y() * tid_z());
    let size = ntid_x() * ntid_y() * ntid_z();
    let lanes = (size - rank / 32 * 32).min(32);
    let mask = u32::MAX >> (32 - lanes);

    let mut sum = value;
    for distance in [16, 8, 4, 2, 1] {
        let other = f32::from_bits(shuffle_down(mask, sum.to_bits(), distance, 31));
        // The last warp may be partly filled.
        if rank % 32 + distance < lanes {
            sum += other;
        }
    }
    // In an xor butterfly, lanes would differ when the caller's `x * x` fuses into the first add.
    f32::from_bits(shuffle_from(mask, sum.to_bits(), 0, 31))
}
