//! What only the block algorithms do with shared memory.

use super::Shared;
use crate::hw::memory::Piece;
use crate::hw::{Address, IntegerOp};
use core::arch::asm;

/// `address` with some of its low bits inverted.
#[inline(always)]
pub fn flipped(address: Shared, bits: u32) -> Shared {
    Shared(address.0 ^ bits)
}

/// Reads a piece that nothing need have written.
///
/// # Safety
/// It must lie in shared memory, aligned to its size.
#[inline(always)]
pub unsafe fn load_uninit<const BYTES: usize>(address: Shared) -> Piece {
    // SAFETY: passed on to the caller.
    unsafe { address.load_piece::<BYTES>([0; 4], true) }
}

/// Atomically combines `value` into a word.
///
/// # Safety
/// The word must lie in shared memory, and be aligned.
#[inline(always)]
pub unsafe fn shared_atomic(address: Shared, value: u32, op: IntegerOp) {
    macro_rules! red {
        ($operation:literal) => {
            // SAFETY: the caller vouches for the address.
            unsafe {
                asm!(concat!("red.shared.", $operation, " [{}], {};"), in(reg32) address.0, in(reg32) value, options(nostack))
            }
        };
    }
    by_operation!(op, red)
}
