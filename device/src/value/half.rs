//! `f16` and `bf16`, which are combined in `f32` and rounded once at the end.

use super::{Arithmetic, Convert, Magnitude, Number, Real};
use half::{bf16, f16};

macro_rules! halves {
    ($($type:ident),*) => {$(
        impl Number for $type {
            type Wide = f32;

            #[inline(always)]
            fn to_wide(self) -> f32 {
                self.widen()
            }

            #[inline(always)]
            fn from_wide(wide: f32) -> Self {
                Self::narrow(wide)
            }

            #[inline(always)]
            fn converted<A: Number + From<Self>>(self) -> A::Wide {
                A::Wide::from_f32(self.to_wide()).unwrap_or_else(|| A::from(self).to_wide())
            }
        }

        impl Real for $type {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;
        }

        impl Magnitude for $type {
            type Unsigned = Self;

            #[inline(always)]
            fn magnitude(self) -> Self {
                Self::from_bits(self.to_bits() & 0x7fff)
            }
        }
    )*};
}

halves!(f16, bf16);
