//! The primitives as PTX, for rustc's own target and for rustc_codegen_nvvm.

mod float;
mod memory;
mod sync;

pub use float::*;
pub use memory::{Shared, arrive, dynamic_shared, fingerprint};
pub use sync::*;

use core::arch::asm;

macro_rules! special_registers {
    ($($name:ident: $register:literal),*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            unsafe extern "C" {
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

/// Ends the launch with an error. Only the simulator can show the reason.
#[inline(always)]
pub fn trap(_reason: &'static str) -> ! {
    // SAFETY: `trap` aborts the kernel, so it does not return.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}

/// Marks a collective call for the simulator.
pub struct Collective;

#[inline(always)]
pub fn enter(_name: &'static str) -> Collective {
    Collective
}
