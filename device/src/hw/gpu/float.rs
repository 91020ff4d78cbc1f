//! Floating-point instructions. Operands travel as bits: not every backend has float registers.

use core::arch::asm;

/// An instruction whose result passes through a `mov`, which costs nothing. Without it ptxas takes
/// the register for a float, and a later store of its low bytes would convert it to an integer.
macro_rules! as_bits {
    ($register:ident, $opcode:expr, $($operands:expr),+) => {
        concat!(
            "{{ .reg ", as_bits!($register), " result; ", $opcode, " result", $($operands,)+
            "; mov", as_bits!($register), " {0}, result; }}"
        )
    };
    (reg32) => { ".b32" };
    (reg64) => { ".b64" };
}

#[cfg(any(feature = "half", feature = "float8"))]
pub(super) use as_bits;

macro_rules! instructions {
    ($register:ident; $($(#[$doc:meta])* $name:ident($($operand:ident),+: $from:ty) -> $to:ty = $opcode:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($operand: $from),+) -> $to {
            let bits;
            // SAFETY: arithmetic on registers only.
            unsafe {
                asm!(as_bits!($register, $opcode, $(concat!(", {", stringify!($operand), "}")),+), lateout($register) bits, $($operand = in($register) $operand.to_bits(),)+ options(pure, nomem, nostack));
            }
            <$to>::from_bits(bits)
        }
    )*};
}

// An explicit rounding mode forbids ptxas to fuse the caller's multiplication into these. If it
// did, the two lanes of a butterfly pair would round differently.
macro_rules! unfused_arithmetic {
    ($module:ident, $float:ident, $register:ident) => {
        pub mod $module {
            use super::asm;

            instructions! { $register;
                add(a, b: $float) -> $float = concat!("add.rn.", stringify!($float));
                sub(a, b: $float) -> $float = concat!("sub.rn.", stringify!($float));
                abs(a: $float) -> $float = concat!("abs.", stringify!($float));
                mul(a, b: $float) -> $float = concat!("mul.rn.", stringify!($float));
                fma(a, b, c: $float) -> $float = concat!("fma.rn.", stringify!($float));
                sqrt(a: $float) -> $float = concat!("sqrt.rn.", stringify!($float));
                /// Skips NaN, and orders -0 below +0.
                min(a, b: $float) -> $float = concat!("min.", stringify!($float));
                /// Skips NaN, and orders -0 below +0.
                max(a, b: $float) -> $float = concat!("max.", stringify!($float));
            }
        }
    };
}

unfused_arithmetic!(bits32, f32, reg32);
unfused_arithmetic!(bits64, f64, reg64);

instructions! { reg32;
    exp2(a: f32) -> f32 = "ex2.approx.ftz.f32";
    log2(a: f32) -> f32 = "lg2.approx.f32";
    rsqrt(a: f32) -> f32 = "rsqrt.approx.f32";
    reciprocal(a: f32) -> f32 = "rcp.approx.ftz.f32";
}
