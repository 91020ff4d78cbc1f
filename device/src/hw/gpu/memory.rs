//! Loads, stores, atomics, and shared-memory symbols.

use crate::hw::memory::{Address, Generic, Piece, Published};
use core::arch::asm;

/// An address in this block's shared memory.
#[derive(Clone, Copy)]
pub struct Shared(#[doc(hidden)] pub u32);

impl Shared {
    /// `pointer` as a shared address, which means something only if it points into shared memory.
    #[inline(always)]
    pub(crate) fn from_pointer(pointer: *mut u8) -> Self {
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

/// Stands for a module's path and its crate's version in a symbol, which cannot hold `::` or `-`.
pub const fn fingerprint(path: &str) -> u32 {
    let (mut hash, mut rest) = (0u32, path.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        rest = tail;
    }
    hash
}

/// Declares a static shared array and gives its address.
///
/// The symbol is at module level: one declared inside `asm!` would become two arrays whenever the
/// compiler copied that block. ptxas charges a kernel only for the symbols that it names.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __shared_symbol {
    ($name:expr, $bytes:expr) => {{
        mod symbol {
            #[allow(unused_imports)]
            use super::*;
            pub const MODULE: u32 = $crate::__private::fingerprint(concat!(module_path!(), env!("CARGO_PKG_VERSION")));
            ::core::arch::global_asm!(
                concat!(".shared .align 16 .b8 ", $crate::__versioned!($name), "_{}[{}];"),
                const MODULE,
                const $bytes,
            );
        }
        let address: u32;
        // SAFETY: this only takes the address of the symbol above.
        unsafe {
            ::core::arch::asm!(
                concat!("mov.u32 {}, ", $crate::__versioned!($name), "_{};"),
                out(reg32) address,
                const symbol::MODULE,
                options(pure, nomem, nostack),
            );
        }
        $crate::__private::Shared(address)
    }};
}

core::arch::global_asm!(concat!(
    ".extern .shared .align 16 .b8 ",
    crate::__versioned!("dynamic"),
    "[];"
));

/// The launch's dynamic shared memory and its size in bytes.
#[inline(always)]
pub fn dynamic_shared() -> (Shared, u32) {
    let (address, bytes);
    // SAFETY: this only takes an address and reads a special register.
    unsafe {
        asm!(
            concat!("mov.u32 {}, ", crate::__versioned!("dynamic"), "; mov.u32 {}, %dynamic_smem_size;"),
            out(reg32) address,
            out(reg32) bytes,
            options(pure, nomem, nostack),
        );
    }
    (Shared(address), bytes)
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
    ($address:ty, $space:literal, $register:ident, |$base:ident, $bytes:ident| $plus:expr) => {
        impl Address for $address {
            #[inline(always)]
            fn plus(self, $bytes: usize) -> Self {
                let $base = self.0;
                Self($plus)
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

state_space!(Shared, ".shared", reg32, |base, bytes| base
    .wrapping_add(bytes as u32));
state_space!(Generic, "", reg64, |base, bytes| base.wrapping_add(bytes));
state_space!(Published, "", reg64, |base, bytes| base.wrapping_add(bytes));

/// Adds one to a counter that wraps to zero after `last`, and gives its old value. Gives 0 and does
/// nothing unless `enabled`. Like the two below it is relaxed, and so orders no other access.
///
/// # Safety
/// If `enabled`, `counter` must be an aligned, writable `u32` in global memory.
#[inline(always)]
pub unsafe fn atomic_increment(counter: Published, last: u32, enabled: bool) -> u32 {
    let mut before = 0;
    // SAFETY: the caller vouches for the address if the atomic is enabled.
    unsafe {
        predicated!("atom.relaxed.gpu.global.inc.u32 {2}, [{1}], {3}"; enabled, reg64 counter.to_global(); inout(reg32) before, in(reg32) last)
    };
    before
}

/// Reads both halves at once, or gives `otherwise` without touching memory unless `enabled`.
///
/// # Safety
/// If `enabled`, `cell` must be an aligned, readable `u64` in global memory.
#[inline(always)]
pub unsafe fn atomic_load(cell: Published, otherwise: u64, enabled: bool) -> u64 {
    let mut value = otherwise;
    // SAFETY: the caller vouches for the address if the load is enabled.
    unsafe {
        predicated!("ld.relaxed.gpu.global.b64 {2}, [{1}]"; enabled, reg64 cell.to_global(); inout(reg64) value)
    };
    value
}

/// Writes both halves at once, and gives the old value. Gives 0 and does nothing unless `enabled`.
///
/// # Safety
/// If `enabled`, `cell` must be an aligned, writable `u64` in global memory.
#[inline(always)]
pub unsafe fn atomic_swap(cell: Published, value: u64, enabled: bool) -> u64 {
    let mut before = 0;
    // SAFETY: the caller vouches for the address if the atomic is enabled.
    unsafe {
        predicated!("atom.relaxed.gpu.global.exch.b64 {2}, [{1}], {3}"; enabled, reg64 cell.to_global(); inout(reg64) before, in(reg64) value)
    };
    before
}

impl Published {
    /// A generic atomic would first test which state space its address is in.
    #[inline(always)]
    fn to_global(self) -> u64 {
        let address;
        // SAFETY: address arithmetic only.
        unsafe {
            asm!("cvta.to.global.u64 {}, {};", lateout(reg64) address, in(reg64) self.0, options(pure, nomem, nostack));
        }
        address
    }
}
