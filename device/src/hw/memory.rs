//! Typed, predicated loads and stores in any state space.
//!
//! The predicate is inside the instruction. A branch in Rust would let the compilers split the
//! caller's loop by lane, and would keep several loads from being in flight together.

use crate::unroll::{smaller, unroll};
use bytemuck::Pod;
use core::ptr::copy_nonoverlapping;

/// The bytes that one instruction moves, in the low end of four registers.
pub type Piece = [u32; 4];

/// The widest access that fits a `V` at its own alignment or, if `PACKED`, at an address that is
/// as aligned as its size allows.
pub const fn piece_bytes<V, const PACKED: bool>() -> usize {
    let alignment = if PACKED {
        1 << (size_of::<V>() as u32 | 16).trailing_zeros()
    } else {
        align_of::<V>()
    };
    if alignment < 16 { alignment } else { 16 }
}

/// Runs `body` for each piece of a `V`, with the piece's size as a constant.
macro_rules! for_each_piece {
    ($V:ty, $packed:ident, |$offset:ident, $bytes:ident| $body:block) => {
        for_each_piece!($V, $packed, |$offset, $bytes| $body, sizes 1 2 4 8 16)
    };
    ($V:ty, $packed:ident, |$offset:ident, $bytes:ident| $body:block, sizes $($size:literal)*) => {$(
        if const { piece_bytes::<$V, $packed>() == $size } {
            const $bytes: usize = $size;
            macro_rules! run {
                ($pieces:expr) => {
                    for piece in $pieces {
                        let $offset = piece * $size;
                        $body
                    }
                };
            }
            // The compilers leave a long loop as it is, and the value in local memory.
            if const { matches!(size_of::<$V>() / $size, 65..=512) } {
                unroll!((size_of::<$V>() / $size).div_ceil(8), |batch| {
                    run!(8 * batch..smaller(8 * batch + 8, size_of::<$V>() / $size));
                });
            } else {
                run!(0..size_of::<$V>() / $size);
            }
        }
    )*};
}

/// A place in memory.
pub trait Address: Copy {
    const IS_SHARED: bool;

    fn plus(self, bytes: usize) -> Self;

    /// The address as a number.
    fn addr(self) -> usize;

    /// The same place, for the optimiser a new one. It would otherwise keep a 64-bit address in
    /// registers for each load of a loop.
    #[inline(always)]
    fn opaque(self) -> Self {
        self
    }

    /// Reads one piece, or gives `otherwise` without touching memory unless `enabled`.
    ///
    /// # Safety
    /// If `enabled`, the piece must be readable and aligned to its size.
    #[cfg_attr(feature = "sim", track_caller)]
    unsafe fn load_piece<const BYTES: usize>(self, otherwise: Piece, enabled: bool) -> Piece;

    /// # Safety
    /// If `enabled`, the piece must be writable and aligned to its size.
    #[cfg_attr(feature = "sim", track_caller)]
    unsafe fn store_piece<const BYTES: usize>(self, piece: Piece, enabled: bool);

    /// Reads a `V`, or gives zeros without touching memory unless `enabled`.
    ///
    /// # Safety
    /// If `enabled`, the `V` must be readable and aligned: if `PACKED`, to the largest power of two
    /// up to 16 that divides its size.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    unsafe fn load<V: Pod, const PACKED: bool>(self, enabled: bool) -> V {
        let mut value = V::zeroed();
        let bytes = (&raw mut value).cast::<u8>();
        for_each_piece!(V, PACKED, |offset, BYTES| {
            // SAFETY: the piece lies within the caller's `V`, and within `value`.
            unsafe {
                let piece = self.plus(offset).load_piece::<BYTES>([0; 4], enabled);
                copy_nonoverlapping(piece.as_ptr().cast(), bytes.add(offset), BYTES);
            }
        });
        value
    }

    /// Writes a `V` if `enabled`.
    ///
    /// # Safety
    /// If `enabled`, the `V` must be writable, and aligned as for [`Address::load`].
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    unsafe fn store<V: Pod, const PACKED: bool>(self, value: V, enabled: bool) {
        let bytes = (&raw const value).cast::<u8>();
        for_each_piece!(V, PACKED, |offset, BYTES| {
            let mut piece = [0; 4];
            // SAFETY: the piece lies within `value`, and within the caller's `V`.
            unsafe {
                copy_nonoverlapping(bytes.add(offset), (&raw mut piece).cast(), BYTES);
                self.plus(offset).store_piece::<BYTES>(piece, enabled);
            }
        });
    }
}

/// An address in any state space.
#[derive(Clone, Copy)]
pub struct Generic(pub *mut u8);
