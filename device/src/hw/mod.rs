//! Hardware primitives. All PTX, all intrinsics and all calls into the simulator are in here.
//!
//! `gpu` and `cpu` offer the same items, so everything above this module is written once.

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;
mod memory;

#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::*;
#[cfg(target_arch = "nvptx64")]
pub use gpu::*;
pub use memory::{Address, Generic, Published, piece_bytes};

pub const WARP_SIZE: u32 = 32;

/// Names every lane. Lanes past the end of a partly filled warp count as exited, so they are
/// ignored, and a constant mask spares the convergence check that a computed one costs.
pub const ALL_LANES: u32 = u32::MAX;

/// Runs `call`, whose arguments LLVM does not see until it has inlined it.
///
/// Before inlining, LLVM does not know that a call holds warp instructions. Given an argument such
/// as `if c { 1 } else { 0 }` it would copy the call into both arms, which is ten times slower.
#[inline(always)]
#[cfg_attr(target_arch = "nvptx64", rustc_no_mir_inline)]
pub fn as_one_call<R>(call: impl FnOnce() -> R) -> R {
    call()
}

/// The result of a call, after another call to the same closure. Where that is not inlined, ptxas
/// can put the second result in the first one's place, unless the first is in memory.
#[inline(always)]
pub fn kept<S: Copy>(result: &S) -> S {
    if cfg!(all(target_arch = "nvptx64", debug_assertions)) {
        // SAFETY: it is the reference's own address.
        unsafe { *opaque_pointer(core::ptr::from_ref(result)) }
    } else {
        *result
    }
}

/// The operations of `redux.sync`.
#[derive(Clone, Copy)]
pub enum Redux {
    Add,
    MinSigned,
    MaxSigned,
    MinUnsigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
}

/// The name of a shared-memory symbol. Two versions of this crate in one kernel must not clash.
#[doc(hidden)]
#[macro_export]
macro_rules! __versioned {
    ($name:expr) => {
        concat!(
            env!("CARGO_CRATE_NAME"),
            "_",
            env!("CARGO_PKG_VERSION_MAJOR"),
            "_",
            env!("CARGO_PKG_VERSION_MINOR"),
            "_",
            env!("CARGO_PKG_VERSION_PATCH"),
            "_",
            $name
        )
    };
}
