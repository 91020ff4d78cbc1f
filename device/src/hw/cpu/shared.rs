//! What only the block algorithms do with shared memory.

// The stand-ins of a build without the simulator are safe functions.
#![cfg_attr(not(feature = "sim"), allow(unused_unsafe))]

use super::{Shared, model, modelled};
use crate::hw::IntegerOp;
use crate::hw::memory::Piece;
use bytemuck::bytes_of_mut;

pub fn flipped(address: Shared, bits: u32) -> Shared {
    Shared::from_pointer(
        address
            .to_pointer()
            .map_addr(|address| address ^ bits as usize),
    )
}

/// # Safety
/// The piece must lie in shared memory, aligned to its size.
pub unsafe fn load_uninit<const BYTES: usize>(address: Shared) -> Piece {
    let mut piece = Piece::default();
    // SAFETY: the caller vouches for the address.
    unsafe { model::read_uninit(address.to_pointer(), &mut bytes_of_mut(&mut piece)[..BYTES]) };
    piece
}

/// # Safety
/// The word must lie in shared memory, and be aligned.
pub unsafe fn shared_atomic(address: Shared, value: u32, op: IntegerOp) {
    // SAFETY: the caller vouches for the address.
    unsafe { model::merge(address.to_pointer().cast(), value, modelled(op)) }
}
