//! The harness's kernels: one source for the simulator and both GPU compilers.
//!
//! Each public module is one PTX module, which the cargo feature of the same name selects. The
//! host gets all but the benchmarks'.

// cuda_builder adds `no_std` itself.
#![cfg_attr(not(feature = "nvvm"), no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]
#![cfg_attr(all(target_arch = "nvptx64", not(feature = "nvvm")), feature(abi_ptx))]
#![cfg_attr(
    all(target_arch = "nvptx64", feature = "snippets"),
    feature(abi_unadjusted, link_llvm_intrinsics),
    allow(internal_features, unexpected_cfgs)
)]

#[macro_use]
mod declare;
mod operands;
#[macro_use]
mod scope;

#[cfg(all(
    target_arch = "nvptx64",
    any(feature = "bench_features", feature = "bench_table")
))]
#[macro_use]
mod chain;

// Not a PTX module: `groups` and `clusters` share it.
#[cfg(any(feature = "clusters", feature = "groups", not(target_arch = "nvptx64")))]
#[macro_use]
pub mod medley;

pub use declare::Kernel;
pub use operands::*;

// The benchmarks find these by name, and never run them on the simulator.
#[cfg(all(feature = "bench_features", target_arch = "nvptx64"))]
pub mod bench_features;
#[cfg(all(feature = "bench_kernels", target_arch = "nvptx64"))]
pub mod bench_kernels;
#[cfg(all(feature = "bench_layouts", target_arch = "nvptx64"))]
pub mod bench_layouts;
#[cfg(all(feature = "bench_rows", target_arch = "nvptx64"))]
pub mod bench_rows;
#[cfg(all(feature = "bench_table", target_arch = "nvptx64"))]
pub mod bench_table;

#[cfg(any(feature = "arrays", not(target_arch = "nvptx64")))]
pub mod arrays;
#[cfg(any(feature = "clusters", not(target_arch = "nvptx64")))]
pub mod clusters;
#[cfg(any(feature = "collectives", not(target_arch = "nvptx64")))]
pub mod collectives;
#[cfg(any(feature = "composites", not(target_arch = "nvptx64")))]
pub mod composites;
#[cfg(any(feature = "conversions", not(target_arch = "nvptx64")))]
pub mod conversions;
#[cfg(any(feature = "examples", not(target_arch = "nvptx64")))]
pub mod examples;
#[cfg(any(feature = "extended", not(target_arch = "nvptx64")))]
pub mod extended;
#[cfg(any(feature = "floats", not(target_arch = "nvptx64")))]
pub mod floats;
#[cfg(any(feature = "fused", not(target_arch = "nvptx64")))]
pub mod fused;
#[cfg(any(feature = "grid", not(target_arch = "nvptx64")))]
pub mod grid;
#[cfg(any(feature = "groups", not(target_arch = "nvptx64")))]
pub mod groups;
#[cfg(any(feature = "harness", not(target_arch = "nvptx64")))]
pub mod harness;
#[cfg(any(feature = "hazards", not(target_arch = "nvptx64")))]
pub mod hazards;
#[cfg(any(feature = "operators", not(target_arch = "nvptx64")))]
pub mod operators;
#[cfg(any(feature = "paths", not(target_arch = "nvptx64")))]
pub mod paths;
#[cfg(any(feature = "places", not(target_arch = "nvptx64")))]
pub mod places;
#[cfg(any(feature = "programs", not(target_arch = "nvptx64")))]
pub mod programs;
#[cfg(any(feature = "rows", not(target_arch = "nvptx64")))]
pub mod rows;
#[cfg(any(feature = "scans", not(target_arch = "nvptx64")))]
pub mod scans;
#[cfg(any(feature = "snippets", not(target_arch = "nvptx64")))]
pub mod snippets;
#[cfg(any(feature = "stress", not(target_arch = "nvptx64")))]
pub mod stress;

// Not a PTX module: `grid` and `rows` share it.
#[cfg(any(feature = "grid", feature = "rows", not(target_arch = "nvptx64")))]
pub mod reductions;

#[cfg(target_arch = "nvptx64")]
#[panic_handler]
fn trap_on_panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `trap` ends the launch and touches no memory.
    unsafe { core::arch::asm!("trap;", options(noreturn)) }
}
