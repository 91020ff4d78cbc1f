//! Hardware primitives. All PTX, all intrinsics and all calls into the simulator are in here.
//!
//! `gpu` and `cpu` offer the same items, so everything above this module is written once.

mod convert;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;
mod memory;
#[cfg(any(target_arch = "nvptx64", not(feature = "sim")))]
mod unchecked;

pub use convert::Packed;
#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::*;
#[cfg(target_arch = "nvptx64")]
pub use gpu::*;
pub use memory::{Address, Generic, Piece, piece_bytes};
#[cfg(any(target_arch = "nvptx64", not(feature = "sim")))]
pub use unchecked::*;

pub const WARP_SIZE: u32 = 32;

/// Names every lane. Lanes past the end of a partly filled warp count as exited, so they are
/// ignored, and a constant mask spares the convergence check that a computed one costs.
pub const ALL_LANES: u32 = u32::MAX;

/// The most blocks that a cluster can have.
pub const MOST_CLUSTER_BLOCKS: u32 = 16;

/// The number of a place in a grid, whose y and z have 16 bits each.
#[inline(always)]
pub fn rank_in_grid([x, y, z]: [u32; 3], [width, height, _]: [u32; 3]) -> u64 {
    u64::from(x) + u64::from(width) * u64::from(y + height * z)
}

#[inline(always)]
pub fn volume_of_grid([width, height, depth]: [u32; 3]) -> u64 {
    u64::from(width) * u64::from(height * depth)
}

/// This cluster's number in the grid. Without clusters it is the block's.
#[inline(always)]
pub fn cluster_index() -> u64 {
    rank_in_grid(cluster_idx(), cluster_grid_dim())
}

/// The number of clusters in the grid.
#[inline(always)]
pub fn cluster_count() -> u64 {
    volume_of_grid(cluster_grid_dim())
}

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
pub fn spilled<S: Copy>(result: &S) -> S {
    if cfg!(all(target_arch = "nvptx64", debug_assertions)) {
        // SAFETY: it is the reference's own address.
        unsafe { *opaque_pointer(core::ptr::from_ref(result)) }
    } else {
        *result
    }
}

/// An operation on integers that the hardware can apply across a warp, and to shared memory. See
/// [`Operator::INTEGER_OP`](crate::Operator::INTEGER_OP), which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    /// The wrapping sum.
    Add,
    /// The least, in two's complement.
    MinSigned,
    /// The greatest, in two's complement.
    MaxSigned,
    /// The least, with no sign.
    MinUnsigned,
    /// The greatest, with no sign.
    MaxUnsigned,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// As [`opaque`], for a loop's counter. LLVM would otherwise keep a running address in registers for
/// each array and chunk that depends on it.
#[inline(always)]
pub fn opaque_counter(value: u64) -> u64 {
    opaque_pointer(core::ptr::without_provenance::<u8>(value as usize)).addr() as u64
}

/// As [`unhoisted`], in 64 bits.
#[inline(always)]
pub fn unhoisted_index(index: u64) -> u64 {
    u64::from(unhoisted((index >> 32) as u32)) << 32 | u64::from(unhoisted(index as u32))
}
