//! LLVM's intrinsics, and what the target chip has.

/// rustc gives no feature at all for a chip that is newer than its own list, such as sm_103. So a chip
/// lacks `redux.sync` only if it is known to be old.
pub const IS_BEFORE_SM_80: bool = cfg!(any(
    all(target_feature = "sm_70", not(target_feature = "sm_80")),
    all(
        target_feature = "compute_70",
        not(target_feature = "compute_80")
    ),
));

/// Whether the chip is sm_90 or newer, as the condition of an `if`.
///
/// Of the chips with no features sm_88 is older, so LLVM is asked. Even unoptimised it drops the other
/// branch, but only if its answer is tested on the spot: hence a macro.
macro_rules! is_from_sm_90 {
    () => {
        cfg!(any(target_feature = "sm_90", target_feature = "compute_90"))
            || cfg!(not(any(
                target_feature = "sm_70",
                target_feature = "compute_70"
            ))) && $crate::hw::gpu::intrinsics::reflect(b"__CUDA_ARCH\0" as *const u8) >= 900
    };
}
pub(super) use is_from_sm_90;

/// Likewise, whether there are instructions that convert fp8. sm_89 needs PTX 8.1 for them, which
/// rustc writes only on request.
#[cfg(feature = "float8")]
macro_rules! has_fp8 {
    () => {
        cfg!(any(
            all(target_feature = "sm_89", target_feature = "ptx81"),
            target_feature = "compute_89",
        )) || $crate::hw::gpu::intrinsics::is_from_sm_90!()
    };
}
#[cfg(feature = "float8")]
pub(super) use has_fp8;

#[cfg(all(target_feature = "sm_20", not(target_feature = "sm_70")))]
compile_error!("cuda_reduce needs sm_70 or newer: name your chip, as in `-Ctarget-cpu=sm_80`");
#[cfg(all(target_feature = "compute_50", not(target_feature = "compute_70")))]
compile_error!(
    "cuda_reduce needs compute_70 or newer: name your chip, as in `.arch(NvvmArch::Compute80)`"
);

macro_rules! intrinsics {
    ($($declarations:tt)*) => {
        #[cfg(version("1.100"))]
        unsafe extern "llvm-intrinsic" { $($declarations)* }
        #[cfg(not(version("1.100")))]
        unsafe extern "unadjusted" { $($declarations)* }
    };
}

intrinsics! {
    // Only rustc_codegen_nvvm sets `compute_50`.
    #[cfg_attr(target_feature = "compute_50", link_name = "llvm.nvvm.barrier.sync")]
    #[cfg_attr(not(target_feature = "compute_50"), link_name = "llvm.nvvm.barrier.cta.sync.all")]
    pub safe fn barrier(id: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    pub safe fn sync_warp(mask: u32);
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    pub safe fn shuffle_xor(mask: u32, value: u32, flip: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    pub safe fn shuffle_down(mask: u32, value: u32, distance: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    pub safe fn shuffle_up(mask: u32, value: u32, distance: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    pub safe fn shuffle_from(mask: u32, value: u32, position: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    pub safe fn ballot(mask: u32, predicate: bool) -> u32;
    #[link_name = "llvm.nvvm.vote.any.sync"]
    pub safe fn any(mask: u32, predicate: bool) -> bool;
    #[link_name = "llvm.nvvm.reflect"]
    pub safe fn reflect(name: *const u8) -> u32;
}

macro_rules! special_registers {
    ($($name:ident: $register:literal),*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            intrinsics! {
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".x")]
                safe fn x() -> u32;
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".y")]
                safe fn y() -> u32;
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $register, ".z")]
                safe fn z() -> u32;
            }
            [x(), y(), z()]
        }
    )*};
}

special_registers!(thread_idx: "tid", block_idx: "ctaid", block_dim: "ntid", grid_dim: "nctaid");
