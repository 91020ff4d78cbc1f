//! `f32` and `f64`, and their order as integer keys.

use super::{Arithmetic, Extreme, Magnitude, Number, Ordered, Pair, Real};
use crate::hw::{self, bits32, bits64};
use core::f32::consts::{LN_2, LOG2_E};
use core::ops::{Add, Div, Mul, Neg, Sub};

/// `f32` or `f64`, with the functions that `core` lacks.
///
/// | | `f32` | `f64` |
/// |---|---|---|
/// | `sqrt` | correctly rounded | correctly rounded |
/// | `rsqrt` | `rsqrt.approx`: within 2 ulp | `1 / sqrt` |
/// | `quick_reciprocal` | `rcp.approx`: within 1 ulp; subnormals count as 0 | `1 / x` |
/// | `exp` | `ex2.approx`: within (2 + 1.5 \|x\|) ulp; results below 2^-126 are 0 | within 2 ulp |
/// | `ln` | `lg2.approx`: within 3 ulp, or 2^-21 from 0.5 to 2 | `libm` |
///
/// The simulator's `f32` `rsqrt`, `exp` and `ln` can differ from a GPU's in the last bits.
///
/// ```
/// use cuda_reduce::Float;
/// assert_eq!(Float::sqrt(9.0_f32), 3.0);
/// assert!((Float::ln(Float::exp(2.0_f32)) - 2.0).abs() < 1e-6);
/// ```
pub trait Float:
    Ordered
    + Real<Wide = Self>
    + Magnitude<Unsigned = Self>
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The square root.
    fn sqrt(self) -> Self;
    /// One over the square root.
    fn rsqrt(self) -> Self;
    /// One over `self`, in one instruction for `f32`, where a division takes about ten.
    fn quick_reciprocal(self) -> Self;
    /// `e` to the power of `self`.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;

    #[doc(hidden)]
    const NOT_A_NUMBER: Self;
    /// A power of two that makes the squares of any 2^62 values small enough to add.
    #[doc(hidden)]
    const TINY: Self;
    /// One over [`Float::TINY`].
    #[doc(hidden)]
    const HUGE: Self;
    #[doc(hidden)]
    fn from_count(count: u32) -> Self;
    /// Within 1 ulp of the quotient, and exact if that is a small integer.
    #[doc(hidden)]
    fn over_count(self, count: u64) -> Self;
    /// Never fused with another operation.
    #[doc(hidden)]
    fn minus(self, other: Self) -> Self;
    /// `self * factor + term`, rounded once.
    #[doc(hidden)]
    fn fma(self, factor: Self, term: Self) -> Self;
    /// The magnitude, rounded down to a power of two that is normal and has a normal reciprocal.
    #[doc(hidden)]
    fn binade(self) -> Self;
    /// The exact reciprocal of a [`Float::binade`].
    #[doc(hidden)]
    fn inverse_binade(self) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn is_bounded(self) -> bool {
        self.magnitude() < Self::GREATEST
    }
}

macro_rules! floats {
    ($($float:ident by $unit:ident, key $key:ident, total $total:ty, tiny $tiny:literal, settled $settled:expr,
       rsqrt $rsqrt:expr, exp $exp:expr, ln $ln:expr, reciprocal $reciprocal:expr;)*) => {$(
        impl Number for $float {
            type Wide = Self;

            #[inline(always)]
            fn to_wide(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_wide(wide: Self) -> Self {
                wide
            }
        }

        impl Real for $float {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;
        }

        impl Magnitude for $float {
            type Unsigned = Self;

            #[inline(always)]
            fn magnitude(self) -> Self {
                $unit::abs(self)
            }
        }

        impl Arithmetic for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            type Total = $total;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $unit::add(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $unit::mul(self, other)
            }

            #[cfg(feature = "half")]
            #[inline(always)]
            fn from_f32(value: f32) -> Option<Self> {
                Some(value.into())
            }

            #[inline(always)]
            fn settled(self) -> Self {
                $settled(self)
            }
        }

        // Inverting the magnitude of negative values orders the bits as signed integers, with the
        // NaNs of each sign beyond its infinity. A wrapping shift then brings all NaNs to one end,
        // which is cheaper than a test and a select.
        const _: () = {
            const NANS_OF_ONE_SIGN: $key = (1 << ($float::MANTISSA_DIGITS - 1)) - 1;

            #[inline(always)]
            fn flip(bits: $key) -> $key {
                bits ^ ((bits >> ($key::BITS - 1)) & $key::MAX)
            }

            #[inline(always)]
            fn shift(extreme: Extreme) -> $key {
                if extreme.nan_is_high() { -NANS_OF_ONE_SIGN } else { NANS_OF_ONE_SIGN }
            }

            impl Ordered for $float {
                type Key = $key;
                const NAN: Option<Self> = Some($float::NAN);

                #[inline(always)]
                fn key(self, extreme: Extreme) -> $key {
                    flip(self.to_bits().cast_signed()).wrapping_add(shift(extreme))
                }

                #[inline(always)]
                fn from_key(key: $key, extreme: Extreme) -> Self {
                    Self::from_bits(flip(key.wrapping_sub(shift(extreme))).cast_unsigned())
                }

                #[inline(always)]
                fn tying_key(self, extreme: Extreme) -> $key {
                    let (edge, inward) = if extreme.nan_is_high() { (Self::INFINITY, 1) } else { (Self::NEG_INFINITY, -1) };
                    let nearest_nan = edge.key(extreme) + inward;
                    self.key(extreme).pick(nearest_nan, Extreme { largest: !extreme.nan_is_high(), ..extreme })
                }

                #[inline(always)]
                fn ties(self, best: Self, extreme: Extreme) -> bool {
                    (self.to_bits() == best.to_bits()) | if extreme.nan_wins { self.is_nan() } else { best.is_nan() }
                }

                #[inline(always)]
                fn pick(self, other: Self, extreme: Extreme) -> Self {
                    let number = if extreme.largest { $unit::max(self, other) } else { $unit::min(self, other) };
                    if extreme.nan_wins && (self.is_nan() | other.is_nan()) { $float::NAN } else { number }
                }
            }
        };

        impl Float for $float {
            const NOT_A_NUMBER: Self = $float::NAN;
            const TINY: Self = 1.0 / Self::HUGE;
            const HUGE: Self = Self::from_bits(Self::to_bits(1.0) + $tiny * Self::MIN_POSITIVE.to_bits());

            #[inline(always)]
            fn sqrt(self) -> Self {
                $unit::sqrt(self)
            }

            #[inline(always)]
            fn rsqrt(self) -> Self {
                $rsqrt(self)
            }

            #[inline(always)]
            fn exp(self) -> Self {
                $exp(self)
            }

            #[inline(always)]
            fn ln(self) -> Self {
                $ln(self)
            }

            #[inline(always)]
            fn from_count(count: u32) -> Self {
                count as Self
            }

            /// A division is a subroutine. Here the reciprocal need not wait for the sum.
            #[inline(always)]
            fn over_count(self, count: u64) -> Self {
                let count = count as Self;
                let reciprocal = count.quick_reciprocal();
                let estimate = self.times(reciprocal);
                let corrected = (-estimate).fma(count, self).fma(reciprocal, estimate);
                if corrected.is_bounded() { corrected } else { estimate }
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                $unit::sub(self, other)
            }

            #[inline(always)]
            fn fma(self, factor: Self, term: Self) -> Self {
                $unit::fma(self, factor, term)
            }

            #[inline(always)]
            fn quick_reciprocal(self) -> Self {
                $reciprocal(self)
            }

            #[inline(always)]
            fn binade(self) -> Self {
                let (least, most) = (Self::MIN_POSITIVE, 1.0 / Self::MIN_POSITIVE);
                let exponent = self.to_bits() & Self::INFINITY.to_bits();
                Self::from_bits(exponent.max(least.to_bits()).min(most.to_bits()))
            }

            #[inline(always)]
            fn inverse_binade(self) -> Self {
                Self::from_bits((2 * Self::to_bits(1.0)).wrapping_sub(self.to_bits()))
            }
        }
    )*};
}

// The GPU's f32 arithmetic has one NaN, but its f64 arithmetic passes on an operand's payload.
floats! {
    f32 by bits32, key i32, total f64, tiny 96, settled core::convert::identity,
        rsqrt hw::rsqrt, exp |x: f32| hw::exp2(x * LOG2_E), ln |x: f32| hw::log2(x) * LN_2, reciprocal hw::reciprocal;
    f64 by bits64, key i64, total Pair<f64, f64>, tiny 560, settled |x: f64| if x.is_nan() { f64::NAN } else { x },
        rsqrt |x| 1.0 / bits64::sqrt(x), exp super::exp::exp, ln libm::log, reciprocal |x: f64| 1.0 / x;
}
