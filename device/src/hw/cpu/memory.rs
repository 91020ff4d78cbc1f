//! Memory accesses that the simulator can see.

// The stand-ins of a build without the simulator are safe functions.
#![cfg_attr(not(feature = "sim"), allow(unused_unsafe))]

use super::model;
use crate::hw::memory::{Address, Generic, Piece};
use bytemuck::{bytes_of, bytes_of_mut};

/// An address in this block's shared memory.
#[derive(Clone, Copy)]
pub struct Shared(*mut u8);

impl Shared {
    #[doc(hidden)]
    #[track_caller]
    pub fn named(name: &'static str, site: *const u8, bytes: usize) -> Self {
        Self(model::shared_instance(name, site.addr(), bytes))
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
    ($name:expr, $bytes:expr) => {{
        static __SHARED_ARRAY: u8 = 0;
        $crate::__private::Shared::named($name, &raw const __SHARED_ARRAY, $bytes)
    }};
}

macro_rules! scratch_symbol {
    ($name:literal, $bytes:expr) => {
        crate::__shared_symbol!(concat!("cuda_reduce's ", $name), $bytes)
    };
}

pub(crate) use scratch_symbol;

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
    ($address:ty, $is_shared:literal) => {
        impl Address for $address {
            const IS_SHARED: bool = $is_shared;

            fn plus(self, bytes: usize) -> Self {
                Self(self.0.wrapping_add(bytes))
            }

            fn addr(self) -> usize {
                self.0.addr()
            }

            unsafe fn load_piece<const BYTES: usize>(
                self,
                mut piece: Piece,
                enabled: bool,
            ) -> Piece {
                if enabled {
                    // SAFETY: the caller vouches for the address.
                    unsafe {
                        model::read(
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
                    unsafe { model::write(aligned(self.0, BYTES), &bytes_of(&piece)[..BYTES]) };
                }
            }
        }
    };
}

state_space!(Shared, true);
state_space!(Generic, false);

macro_rules! atomics {
    ($($name:ident)*) => {$(
        /// # Safety
        /// If `enabled`, `cell` must be an aligned, writable `u64`.
        pub unsafe fn $name(cell: *mut u64, operand: u64, otherwise: u64, enabled: bool) -> u64 {
            if !enabled {
                return otherwise;
            }
            // SAFETY: the caller vouches for the address.
            unsafe { model::$name(aligned(cell.cast(), 8).cast(), operand) }
        }
    )*};
}

atomics!(atomic_add atomic_swap);
