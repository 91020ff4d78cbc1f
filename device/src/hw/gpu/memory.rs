//! Loads, stores and atomics.

use crate::hw::memory::{Address, Generic, Piece};
use core::arch::asm;

/// An address in this block's shared memory.
#[derive(Clone, Copy)]
pub struct Shared(#[doc(hidden)] pub u32);

impl Shared {
    /// `pointer` as a shared address, which means something only if it points into shared memory.
    #[doc(hidden)]
    #[inline(always)]
    pub fn from_pointer(pointer: *mut u8) -> Self {
        let address: u64;
        // SAFETY: address arithmetic only.
        unsafe {
            asm!("cvta.to.shared.u64 {}, {};", lateout(reg64) address, in(reg64) pointer, options(pure, nomem, nostack));
        }
        Self(address as u32)
    }

    #[inline(always)]
    pub(crate) fn to_pointer(self) -> *mut u8 {
        let pointer;
        // SAFETY: address arithmetic only.
        unsafe {
            asm!("cvta.shared.u64 {}, {};", lateout(reg64) pointer, in(reg64) u64::from(self.0), options(pure, nomem, nostack));
        }
        pointer
    }
}

/// One predicated instruction. Operand 0 is the predicate, 1 the address, and the rest the data,
/// which is in 32-bit registers unless each operand names its class.
macro_rules! predicated {
    ($($ptx:expr),+; $enabled:expr, $register:ident $address:expr; $direction:ident $($word:ident$(($of:ident))?),+) => {
        predicated!($($ptx),+; $enabled, $register $address; $($direction(reg32) $word$(($of))?),+)
    };
    ($($ptx:expr),+; $enabled:expr, $register:ident $address:expr; $($direction:ident($class:ident) $data:expr),+) => {
        asm!(
            concat!("{{ .reg .pred p; setp.ne.u32 p, {0}, 0; @p ", $($ptx,)+ "; }}"),
            in(reg32) u32::from($enabled),
            in($register) $address,
            $($direction($class) $data,)+
            options(nostack),
        )
    };
}

pub(super) use predicated;

/// Before a narrow store. Where a float instruction wrote the register, ptxas would convert its
/// value to an integer and store that.
#[inline(always)]
fn as_integer(word: u32) -> u32 {
    let copy;
    // SAFETY: a move between registers.
    unsafe {
        asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) word, options(pure, nomem, nostack))
    };
    copy
}

// Shared accesses name their state space: neither compiler reliably infers it.
macro_rules! state_space {
    ($address:ty, $space:literal, $register:ident, $opaque:expr) => {
        impl Address for $address {
            const IS_SHARED: bool = !$space.is_empty();

            #[inline(always)]
            fn plus(self, bytes: usize) -> Self {
                Self(self.0.wrapping_add(bytes as _))
            }

            #[inline(always)]
            fn addr(self) -> usize {
                self.0 as usize
            }

            #[inline(always)]
            fn opaque(self) -> Self {
                Self($opaque(self.0) as _)
            }

            #[inline(always)]
            unsafe fn load_piece<const BYTES: usize>(self, otherwise: Piece, enabled: bool) -> Piece {
                let [mut a, mut b, mut c, mut d] = otherwise;
                // SAFETY: the caller vouches for the address if the load is enabled.
                unsafe {
                    match BYTES {
                        1 => predicated!("ld", $space, ".u8 {2}, [{1}]"; enabled, $register self.0; inout a),
                        2 => predicated!("ld", $space, ".u16 {2}, [{1}]"; enabled, $register self.0; inout a),
                        4 => predicated!("ld", $space, ".b32 {2}, [{1}]"; enabled, $register self.0; inout a),
                        8 => predicated!("ld", $space, ".v2.b32 {{{2}, {3}}}, [{1}]"; enabled, $register self.0; inout a, b),
                        _ => predicated!("ld", $space, ".v4.b32 {{{2}, {3}, {4}, {5}}}, [{1}]"; enabled, $register self.0; inout a, b, c, d),
                    }
                }
                [a, b, c, d]
            }

            #[inline(always)]
            unsafe fn store_piece<const BYTES: usize>(self, [a, b, c, d]: Piece, enabled: bool) {
                // SAFETY: the caller vouches for the address if the store is enabled.
                unsafe {
                    match BYTES {
                        1 => predicated!("st", $space, ".u8 [{1}], {2}"; enabled, $register self.0; in as_integer(a)),
                        2 => predicated!("st", $space, ".u16 [{1}], {2}"; enabled, $register self.0; in as_integer(a)),
                        4 => predicated!("st", $space, ".b32 [{1}], {2}"; enabled, $register self.0; in a),
                        8 => predicated!("st", $space, ".v2.b32 [{1}], {{{2}, {3}}}"; enabled, $register self.0; in a, b),
                        _ => predicated!("st", $space, ".v4.b32 [{1}], {{{2}, {3}, {4}, {5}}}"; enabled, $register self.0; in a, b, c, d),
                    }
                }
            }
        }
    };
}

state_space!(Shared, ".shared", reg32, core::convert::identity);
state_space!(Generic, "", reg64, super::opaque_pointer);

macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident = $operation:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// It is relaxed, and so orders no other access. It gives `otherwise`, and does nothing,
        /// unless `enabled`.
        ///
        /// # Safety
        /// If `enabled`, `cell` must be an aligned, writable `u64` in global memory.
        #[inline(always)]
        pub unsafe fn $name(cell: *mut u64, operand: u64, mut otherwise: u64, enabled: bool) -> u64 {
            // SAFETY: the caller vouches for the address if the atomic is enabled.
            unsafe {
                predicated!("atom.relaxed.gpu.global.", $operation, " {2}, [{1}], {3}"; enabled, reg64 to_global(cell); inout(reg64) otherwise, in(reg64) operand)
            };
            otherwise
        }
    )*};
}

atomics! {
    /// Adds to a cell, and gives its old value.
    atomic_add = "add.u64";
    /// Replaces a cell, and gives its old value.
    atomic_swap = "exch.b64";
}

/// A generic atomic would first test which state space its address is in.
#[inline(always)]
fn to_global(cell: *mut u64) -> u64 {
    let address;
    // SAFETY: address arithmetic only.
    unsafe {
        asm!("cvta.to.global.u64 {}, {};", lateout(reg64) address, in(reg64) cell, options(pure, nomem, nostack));
    }
    address
}

/// Starts to bring a generic address into L2, if `enabled`.
#[inline(always)]
pub fn prefetch(address: usize, enabled: bool) {
    // SAFETY: it is only a hint.
    unsafe {
        asm!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p prefetch.L2 [{}]; }}",
            in(reg32) u32::from(enabled), in(reg64) address, options(nostack, nomem),
        )
    }
}
