//! Integers, and `redux.sync` for those of any width.

use super::{Arithmetic, Extreme, Number, Ordered, Real};
use crate::hw::{self, Redux};
use crate::op::Tuning;
use crate::unroll::inlined;
use crate::value::{Value, from_words};
use core::cell::Cell;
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

    /// The extreme of the lanes in `mask`: word by word from the top, among the lanes still tied.
    #[inline(always)]
    fn redux_extreme(self, mask: u32, extreme: Extreme) -> Self {
        let top = Self::WORDS - 1;
        let loser = if extreme.largest { u32::MIN } else { u32::MAX };
        let tied = Cell::new(true);
        let reversed: Self = from_words(inlined!(|depth| {
            let own = self.word(top - depth);
            let entry = if tied.get() { own } else { loser };
            let best = hw::redux(mask, entry, extreme.redux(Self::SIGNED && depth == 0));
            tied.set(tied.get() & (own == best));
            best
        }));
        from_words(inlined!(|index| reversed.word(top - index)))
    }
}

macro_rules! register_integers {
    ($($type:ident as $unsigned:ident),*) => {$(
        impl Integer for $type {
            const SIGNED: bool = $type::MIN != 0;
            const ALL_ONES: Self = !0;
        }

        impl Arithmetic for $type {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const SUM_TUNING: Tuning = Tuning::integer(Redux::Add, Self::WORDS);

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn exactly_minus(self, other: Self) -> Option<Self> {
                Some(self.wrapping_sub(other))
            }

            /// Lower words go in halves, whose sums keep their carries. The top word may wrap.
            #[inline(always)]
            fn redux_sum(self, mask: u32) -> Self {
                let limb = inlined!(|bits: u32, shift: usize| {
                    let sum = $unsigned::from(hw::redux(mask, bits, Redux::Add));
                    // rustc_codegen_nvvm leaves the upper half undefined when it shifts 128 bits by 0.
                    if shift == 0 { sum } else { sum << shift }
                });
                let mut total: $unsigned = 0;
                crate::unroll::unroll!(<$type>::WORDS, |index| {
                    let (word, shift) = (self.word(index), 32 * index);
                    total = total.wrapping_add(if index + 1 == Self::WORDS {
                        limb(word, shift)
                    } else {
                        limb(word & 0xffff, shift).wrapping_add(limb(word >> 16, shift + 16))
                    });
                });
                total as Self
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

register_integers!(
    u32 as u32,
    i32 as u32,
    u64 as u64,
    i64 as u64,
    u128 as u128,
    i128 as u128
);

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
            fn widen(self) -> $wide {
                self as $wide
            }

            #[inline(always)]
            fn narrow(wide: $wide) -> Self {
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

/// `u32`, `u64` or `usize`: an index in an arg-reduction, or an offset of ragged rows.
///
/// ```
/// # use cuda_reduce::{ArgMax, Index, sim::run_block, warp_reduce};
/// fn best<I: Index>(score: f32, index: I) -> I {
///     warp_reduce((score, index), ArgMax).1
/// }
/// assert_eq!(run_block(3, |t| best(t as f32, u64::from(t) << 40)).unwrap()[0], 2 << 40);
/// ```
pub trait Index: Real<Wide: Integer> {
    #[doc(hidden)]
    fn to_u64(self) -> u64;
    #[doc(hidden)]
    fn truncated(index: u64) -> Self;
}

macro_rules! indices {
    ($($type:ident),*) => {$(
        impl Index for $type {
            #[inline(always)]
            fn to_u64(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn truncated(index: u64) -> Self {
                index as Self
            }
        }
    )*};
}

indices!(u32, u64, usize);
