//! Memory accesses that the simulator can see.

// The stand-ins of a build without the simulator are safe functions.
#![cfg_attr(not(feature = "sim"), allow(unused_unsafe))]

use super::model;
use crate::hw::memory::{Address, Generic, Piece, Published};
use bytemuck::{bytes_of, bytes_of_mut};
use core::sync::atomic::Ordering;

/// An address in this block's shared memory.
#[derive(Clone, Copy)]
pub struct Shared(*mut u8);

impl Shared {
    #[doc(hidden)]
    pub fn named(name: &'static str, bytes: usize) -> Self {
        Self(model::shared(name, bytes))
    }

    pub(crate) fn from_pointer(pointer: *mut u8) -> Self {
        Self(pointer)
    }

    pub(crate) fn to_pointer(self) -> *mut u8 {
        self.0
    }
}

/// Declares a static shared array and gives its address.
#[doc(hidden)]
#[macro_export]
macro_rules! __shared_symbol {
    ($name:expr, $bytes:expr) => {
        $crate::__private::Shared::named(
            concat!(module_path!(), "::", $crate::__versioned!($name)),
            $bytes,
        )
    };
}

pub fn dynamic_shared() -> (Shared, u32) {
    let (pointer, bytes) = model::dynamic_shared();
    (Shared(pointer), bytes as u32)
}

/// A GPU faults on a misaligned access, which a CPU would let pass.
#[track_caller]
fn aligned(pointer: *mut u8, bytes: usize) -> *mut u8 {
    if !pointer.addr().is_multiple_of(bytes) {
        model::trap("misaligned address");
    }
    pointer
}

macro_rules! state_space {
    ($address:ty, $read:ident, $write:ident) => {
        impl Address for $address {
            fn plus(self, bytes: usize) -> Self {
                Self(self.0.wrapping_add(bytes))
            }

            unsafe fn load_piece<const BYTES: usize>(
                self,
                mut piece: Piece,
                enabled: bool,
            ) -> Piece {
                if enabled {
                    // SAFETY: the caller vouches for the address.
                    unsafe {
                        model::$read(
                            aligned(self.0, BYTES),
                            &mut bytes_of_mut(&mut piece)[..BYTES],
                        )
                    };
                }
                piece
            }

            unsafe fn store_piece<const BYTES: usize>(self, piece: Piece, enabled: bool) {
                if enabled {
                    // SAFETY: the caller vouches for the address.
                    unsafe { model::$write(aligned(self.0, BYTES), &bytes_of(&piece)[..BYTES]) };
                }
            }
        }
    };
}

state_space!(Shared, read, write);
state_space!(Generic, read, write);
state_space!(Published, read_global, write_global);

/// # Safety
/// If `enabled`, `counter` must be an aligned, writable `u32`.
pub unsafe fn atomic_increment(counter: Published, last: u32, enabled: bool) -> u32 {
    if !enabled {
        return 0;
    }
    // SAFETY: the caller vouches for the address.
    unsafe { model::atomic_inc(aligned(counter.0, 4).cast(), last, Ordering::Relaxed) }
}

/// # Safety
/// If `enabled`, `cell` must be an aligned, readable `u64`.
pub unsafe fn atomic_load(cell: Published, otherwise: u64, enabled: bool) -> u64 {
    if !enabled {
        return otherwise;
    }
    // SAFETY: the caller vouches for the address.
    unsafe { model::atomic_load(aligned(cell.0, 8).cast()) }
}

/// # Safety
/// If `enabled`, `cell` must be an aligned, writable `u64`.
pub unsafe fn atomic_swap(cell: Published, value: u64, enabled: bool) -> u64 {
    if !enabled {
        return 0;
    }
    // SAFETY: the caller vouches for the address.
    unsafe { model::atomic_swap(aligned(cell.0, 8).cast(), value) }
}
