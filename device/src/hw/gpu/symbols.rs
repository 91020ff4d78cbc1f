//! Static and dynamic shared memory.
//!
//! Symbols are at module level: one declared inside `asm!` would become two arrays whenever the
//! compiler copied that block. ptxas charges a kernel only for the symbols that it names.

use super::Shared;
use core::arch::{asm, global_asm};

/// Two versions of this crate in one kernel must not clash.
macro_rules! versioned {
    ($name:literal) => {
        concat!(
            "cuda_reduce_",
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

/// Declares one of the crate's own shared arrays, and gives its address.
macro_rules! scratch_symbol {
    ($name:literal, $bytes:expr) => {{
        mod symbol {
            #[allow(unused_imports)]
            use super::*;
            core::arch::global_asm!(
                concat!(".shared .align 16 .b8 ", $crate::hw::versioned!($name), "[{}];"),
                const $bytes,
            );
        }
        let address;
        // SAFETY: this only takes the address of the symbol above.
        unsafe {
            core::arch::asm!(
                concat!("mov.u32 {}, ", $crate::hw::versioned!($name), ";"),
                out(reg32) address,
                options(pure, nomem, nostack),
            );
        }
        $crate::hw::Shared(address)
    }};
}

pub(crate) use {scratch_symbol, versioned};

/// Declares a user's shared array, and gives its address. The mangled name of an item is the only
/// one that differs between any two expansions of a macro.
#[cfg(not(target_feature = "compute_50"))]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __shared_symbol {
    ($name:expr, $bytes:ident) => {{
        mod __shared_array {
            pub struct Site;
            #[inline(never)]
            pub fn name() {}
            ::core::arch::global_asm!(
                ".shared .align 16 .b8 {}_shared[{}];",
                sym name,
                const Site::BYTES,
            );
        }
        // A module cannot see the constants of the block around it, but it can see this.
        impl __shared_array::Site {
            pub const BYTES: usize = $bytes;
        }
        let address;
        // SAFETY: this only takes the address of the symbol above.
        unsafe {
            ::core::arch::asm!(
                "mov.u32 {}, {}_shared;",
                out(reg32) address,
                sym __shared_array::name,
                options(pure, nomem, nostack),
            );
        }
        $crate::__private::Shared(address)
    }};
}

/// The same for rustc_codegen_nvvm, which has shared statics.
#[cfg(target_feature = "compute_50")]
#[doc(hidden)]
#[macro_export]
macro_rules! __shared_symbol {
    ($name:expr, $bytes:ident) => {{
        #[nvvm_internal::addrspace(3)]
        static mut __SHARED_ARRAY: ::core::mem::MaybeUninit<$crate::__private::Aligned<$bytes>> =
            ::core::mem::MaybeUninit::uninit();
        $crate::__private::Shared::from_pointer((&raw mut __SHARED_ARRAY).cast())
    }};
}

/// The type of a shared static.
#[cfg(target_feature = "compute_50")]
#[repr(C, align(16))]
pub struct Aligned<const BYTES: usize>([u8; BYTES]);

global_asm!(concat!(
    ".extern .shared .align 16 .b8 ",
    versioned!("dynamic"),
    "[];"
));

/// The launch's dynamic shared memory and its size in bytes.
#[inline(always)]
pub fn dynamic_shared() -> (Shared, u32) {
    let (address, bytes);
    // SAFETY: this only takes an address and reads a special register.
    unsafe {
        asm!(
            concat!("mov.u32 {}, ", versioned!("dynamic"), "; mov.u32 {}, %dynamic_smem_size;"),
            out(reg32) address,
            out(reg32) bytes,
            options(pure, nomem, nostack),
        );
    }
    (Shared(address), bytes)
}
