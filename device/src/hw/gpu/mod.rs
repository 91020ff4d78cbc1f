//! The primitives as PTX, for rustc's own target and for rustc_codegen_nvvm.

#![expect(
    clippy::pointers_in_nomem_asm_block,
    reason = "they are only copied or converted"
)]

/// Passes the PTX name of a [`IntegerOp`](crate::hw::IntegerOp) to the macro `$instruction`.
macro_rules! by_operation {
    ($op:expr, $instruction:ident) => {
        match $op {
            IntegerOp::Add => $instruction!("add.u32"),
            IntegerOp::MinSigned => $instruction!("min.s32"),
            IntegerOp::MaxSigned => $instruction!("max.s32"),
            IntegerOp::MinUnsigned => $instruction!("min.u32"),
            IntegerOp::MaxUnsigned => $instruction!("max.u32"),
            IntegerOp::And => $instruction!("and.b32"),
            IntegerOp::Or => $instruction!("or.b32"),
            IntegerOp::Xor => $instruction!("xor.b32"),
        }
    };
}

mod cluster;
mod convert;
mod float;
mod intrinsics;
mod memory;
mod shared;
mod symbols;
mod sync;

pub use cluster::*;
pub use float::*;
pub use intrinsics::{block_dim, block_idx, grid_dim, thread_idx};
pub use memory::{Shared, atomic_add, atomic_swap, prefetch};
pub use shared::*;
pub use symbols::*;
pub use sync::*;

use core::arch::asm;

/// One block of PTX, which LLVM cannot compute piecemeal in the arms of a caller's branch. If it did,
/// ptxas would no longer know that the size is the same in every lane.
#[inline(always)]
pub fn block_size() -> u32 {
    let size;
    // SAFETY: it only reads special registers.
    unsafe {
        asm!(
            "{{ .reg .u32 x, y, z; mov.u32 x, %ntid.x; mov.u32 y, %ntid.y; mov.u32 z, %ntid.z;",
            "mul.lo.u32 x, x, y; mul.lo.u32 {}, x, z; }}",
            out(reg32) size,
            options(pure, nomem, nostack),
        );
    }
    size
}

/// Ends the launch with an error. Only the simulator can show the reason.
#[inline(always)]
pub fn trap(_reason: &'static str) -> ! {
    // SAFETY: `trap` aborts the kernel, so it does not return.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}

/// As [`trap`], if the condition holds. A branch to an exit that only some lanes may take would
/// leave ptxas unsure, for the rest of the kernel, whether the warp is converged.
#[inline(always)]
pub fn trap_if(condition: bool, _reason: &'static str) {
    // SAFETY: it does nothing, or aborts the kernel.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p trap; }}", in(reg32) u32::from(condition), options(nostack))
    }
}

/// `value`, of which the optimiser now knows nothing. That keeps it from unrolling a loop, or from
/// keeping in registers all that it could derive from the value.
#[inline(always)]
pub fn opaque(mut value: u32) -> u32 {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(reg32) value, options(pure, nomem, nostack)) };
    value
}

/// As [`opaque`], and nothing that is derived from it is moved out of a loop to wait in a register.
#[inline(always)]
pub fn unhoisted(mut value: u32) -> u32 {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// As [`opaque`], for an address.
#[inline(always)]
pub fn opaque_pointer<T>(mut pointer: *const T) -> *const T {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(reg64) pointer, options(pure, nomem, nostack)) };
    pointer
}
