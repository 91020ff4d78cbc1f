//! `f16` and `bf16`, which are combined in `f32` and rounded once at the end.

use super::{Arithmetic, Magnitude, Number, Real};
use crate::hw;
use half::{bf16, f16};

macro_rules! halves {
    ($($type:ident: $widen:expr, $narrow:expr;)*) => {$(
        impl Number for $type {
            type Wide = f32;

            #[inline(always)]
            fn widen(self) -> f32 {
                $widen(self)
            }

            #[inline(always)]
            fn narrow(wide: f32) -> Self {
                $narrow(wide)
            }

            #[inline(always)]
            fn converted<A: Number + From<Self>>(self) -> A::Wide {
                A::Wide::from_f32(self.widen()).unwrap_or_else(|| A::from(self).widen())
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

// `half` converts in software on a GPU, with branches.
halves! {
    f16: hw::f16_to_f32, hw::f32_to_f16;
    bf16: |x: bf16| f32::from_bits(u32::from(x.to_bits()) << 16), hw::f32_to_bf16;
}
