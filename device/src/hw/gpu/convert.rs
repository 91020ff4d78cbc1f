//! The instructions that convert, with software in their place on the chips that lack them.
//!
//! Each choice is made at compile time, and the other branch is gone even from an unoptimised build.

#[cfg(any(feature = "half", feature = "float8"))]
use super::float::as_bits;
use super::intrinsics::IS_BEFORE_SM_80;
use crate::hw::Packed;
#[cfg(any(feature = "half", feature = "float8"))]
use crate::hw::convert::Software;
use core::arch::asm;

/// The 32-bit result, `{0}`, of some PTX that touches nothing else.
macro_rules! computed {
    ($($ptx:expr),+; $($class:ident $operand:expr),+) => {{
        let result: u32;
        // SAFETY: arithmetic on registers only.
        unsafe {
            asm!($($ptx,)+ lateout(reg32) result, $(in($class) $operand,)+ options(pure, nomem, nostack));
        }
        result
    }};
}

impl Packed for i8 {
    /// Converting an integer runs at a fraction of the rate of these two instructions. The byte,
    /// biased to be unsigned, becomes the low end of 2^23, where a unit in the last place is 1.
    #[inline(always)]
    fn widen_at(word: u32, place: usize) -> f32 {
        const BASE: f32 = (1 << 23) as f32;
        let (biased, bytes) = (word ^ 0x8080_8080, 0x7650 + place as u32);
        let sum =
            computed!("prmt.b32 {}, {}, {}, {};"; reg32 biased, reg32 BASE.to_bits(), reg32 bytes);
        f32::from_bits(sum) - (BASE + 128.0)
    }

    #[inline(always)]
    fn narrow_pair(low: f32, high: f32, rest: u32) -> u32 {
        let (low, high) = (low.to_bits(), high.to_bits());
        // sm_75 has `cvt.pack`, but not in the version of PTX that rustc writes for it.
        if IS_BEFORE_SM_80 {
            computed!(
                "{{ .reg .b32 low, high; cvt.rni.s8.f32 low, {1}; cvt.rni.s8.f32 high, {2};",
                "prmt.b32 low, low, high, 0x40; prmt.b32 {0}, low, {3}, 0x5410; }}";
                reg32 low, reg32 high, reg32 rest
            )
        } else {
            // ptxas makes one instruction of the three where the chip has it.
            computed!(
                "{{ .reg .s32 low, high; cvt.rni.s32.f32 low, {1}; cvt.rni.s32.f32 high, {2};",
                "cvt.pack.sat.s8.s32.b32 {0}, high, low, {3}; }}";
                reg32 low, reg32 high, reg32 rest
            )
        }
    }
}

/// An instruction can read either half of a register, but ptxas does not see that in a shift.
#[cfg(any(feature = "half", feature = "float8"))]
#[inline(always)]
fn half_at(word: u32, place: usize) -> u16 {
    let mut half = word as u16;
    if place == 1 {
        // SAFETY: a move between registers.
        unsafe {
            asm!("{{ .reg .b16 low; mov.b32 {{low, {}}}, {}; }}", lateout(reg16) half, in(reg32) word, options(pure, nomem, nostack));
        }
    }
    half
}

#[cfg(any(feature = "half", feature = "float8"))]
#[inline(always)]
fn f16_at(word: u32, place: usize) -> f32 {
    let half = half_at(word, place);
    f32::from_bits(computed!(as_bits!(reg32, "cvt.f32.f16", ", {1}"); reg16 half))
}

#[cfg(feature = "half")]
impl Packed for half::f16 {
    #[inline(always)]
    fn widen_at(word: u32, place: usize) -> f32 {
        f16_at(word, place)
    }

    #[inline(always)]
    fn narrow_pair(low: f32, high: f32, _rest: u32) -> u32 {
        let (low, high) = (low.to_bits(), high.to_bits());
        if IS_BEFORE_SM_80 {
            computed!(
                "{{ .reg .b16 low, high; cvt.rn.f16.f32 low, {1}; cvt.rn.f16.f32 high, {2};",
                "mov.b32 {0}, {{low, high}}; }}";
                reg32 low, reg32 high
            )
        } else {
            computed!(as_bits!(reg32, "cvt.rn.f16x2.f32", ", {1}, {2}"); reg32 high, reg32 low)
        }
    }
}

#[cfg(feature = "half")]
impl Packed for half::bf16 {
    #[inline(always)]
    fn narrow_pair(low: f32, high: f32, rest: u32) -> u32 {
        if IS_BEFORE_SM_80 {
            Self::encode_pair(low, high, rest)
        } else {
            let (low, high) = (low.to_bits(), high.to_bits());
            computed!(as_bits!(reg32, "cvt.rn.bf16x2.f32", ", {1}, {2}"); reg32 high, reg32 low)
        }
    }
}

#[cfg(feature = "float8")]
macro_rules! fp8 {
    ($type:ty, $pair:literal) => {
        impl Packed for $type {
            #[inline(always)]
            fn widen_at(word: u32, place: usize) -> f32 {
                if super::intrinsics::has_fp8!() {
                    // The two values of a pair share this instruction once it is compiled.
                    let pair = half_at(word, place / 2);
                    let halves = computed!(as_bits!(reg32, concat!("cvt.rn.f16x2.", $pair), ", {1}"); reg16 pair);
                    f16_at(halves, place % 2)
                } else {
                    Self::decode_at(word, place)
                }
            }

            #[inline(always)]
            fn narrow_pair(low: f32, high: f32, rest: u32) -> u32 {
                if super::intrinsics::has_fp8!() {
                    computed!(
                        concat!("{{ .reg .b16 pair; cvt.rn.satfinite.", $pair, ".f32 pair, {1}, {2};"),
                        "mov.b32 {0}, {{pair, {3}}}; }}";
                        reg32 high.to_bits(), reg32 low.to_bits(), reg16 rest as u16
                    )
                } else {
                    Self::encode_pair(low, high, rest)
                }
            }
        }
    };
}

#[cfg(feature = "float8")]
fp8!(float8::F8E4M3, "e4m3x2");
#[cfg(feature = "float8")]
fp8!(float8::F8E5M2, "e5m2x2");
