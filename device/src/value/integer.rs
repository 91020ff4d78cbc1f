//! Integers.

use super::{Arithmetic, Extreme, Number, Ordered, Real};
use core::ops::{BitAnd, BitOr, BitXor};

/// An integer of 32 bits or more.
pub trait Integer:
    Ordered<Key = Self>
    + Real<Wide = Self>
    + Ord
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    const SIGNED: bool;
    const ALL_ONES: Self;
}

macro_rules! register_integers {
    ($($type:ident),*) => {$(
        impl Integer for $type {
            const SIGNED: bool = $type::MIN != 0;
            const ALL_ONES: Self = !0;
        }

        impl Arithmetic for $type {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const IS_INTEGER: bool = true;

            type Total = Self;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }

        impl Ordered for $type {
            type Key = Self;
            const NAN: Option<Self> = None;

            #[inline(always)]
            fn key(self, _: Extreme) -> Self {
                self
            }

            #[inline(always)]
            fn from_key(key: Self, _: Extreme) -> Self {
                key
            }

            #[inline(always)]
            fn tying_key(self, _: Extreme) -> Self {
                self
            }

            #[inline(always)]
            fn ties(self, best: Self, _: Extreme) -> bool {
                self == best
            }

            #[inline(always)]
            fn pick(self, other: Self, extreme: Extreme) -> Self {
                if (other > self) == extreme.largest { other } else { self }
            }
        }
    )*};
}

register_integers!(u32, i32, u64, i64, u128, i128);

/// A type with an absolute value.
pub trait Magnitude: Copy {
    /// Unsigned for the integers, so that the most negative value has one too.
    type Unsigned: Real;
    fn magnitude(self) -> Self::Unsigned;
}

macro_rules! integers {
    ($($unsigned:ident as $wide_unsigned:ident, $signed:ident as $wide_signed:ident;)*) => {$(
        integers!($unsigned as $wide_unsigned, magnitude $unsigned by core::convert::identity);
        integers!($signed as $wide_signed, magnitude $unsigned by $signed::unsigned_abs);
    )*};
    ($type:ident as $wide:ident, magnitude $unsigned:ident by $magnitude:path) => {
        impl Number for $type {
            type Wide = $wide;

            #[inline(always)]
            fn to_wide(self) -> $wide {
                self as $wide
            }

            #[inline(always)]
            fn from_wide(wide: $wide) -> Self {
                wide as Self
            }
        }

        impl Real for $type {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;
        }

        impl Magnitude for $type {
            type Unsigned = $unsigned;

            #[inline(always)]
            fn magnitude(self) -> $unsigned {
                $magnitude(self)
            }
        }
    };
}

integers! {
    u8 as u32, i8 as i32;
    u16 as u32, i16 as i32;
    u32 as u32, i32 as i32;
    u64 as u64, i64 as i64;
    usize as u64, isize as i64;
    u128 as u128, i128 as i128;
}
