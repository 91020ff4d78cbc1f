//! What references and samples need to know about a number type.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;
use half::{bf16, f16};

pub trait Scalar: Pod + Debug {
    /// The bits of +inf, if the type has it. Larger magnitudes are NaNs.
    const INFINITY_BITS: Option<u128> = None;

    /// With -0 below +0.
    fn order(self, other: Self) -> Ordering;

    fn is_nan(self) -> bool {
        false
    }
}

pub trait Floating: Scalar + Into<f64> {
    /// The largest relative error of one rounding, in the type that the crate computes in.
    const ROUNDOFF: f64;

    /// Rounds to the type that the crate computes in, and from there to this one.
    fn rounded(value: f64) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            fn order(self, other: Self) -> Ordering {
                self.cmp(&other)
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128);

macro_rules! floats {
    ($($type:ident in $wide:ident by $narrow:path;)*) => {$(
        impl Scalar for $type {
            const INFINITY_BITS: Option<u128> = Some($type::INFINITY.to_bits() as u128);

            fn order(self, other: Self) -> Ordering {
                self.total_cmp(&other)
            }

            fn is_nan(self) -> bool {
                $type::is_nan(self)
            }
        }

        impl Floating for $type {
            const ROUNDOFF: f64 = $wide::EPSILON as f64 / 2.0;

            fn rounded(value: f64) -> Self {
                $narrow(value as $wide)
            }
        }
    )*};
}

floats! {
    f32 in f32 by f32::from;
    f64 in f64 by f64::from;
    f16 in f32 by f16::from_f32;
    bf16 in f32 by bf16::from_f32;
}
