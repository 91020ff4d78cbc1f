//! Conversions between `f32` and the types of which several fit in a word, and their software forms.

use bytemuck::Pod;

/// What the instructions do to one value, bit for bit.
pub trait Software: Pod {
    const BITS: usize = 8 * size_of::<Self>();

    /// The value in the low bits. The others are ignored.
    fn decode(bits: u32) -> f32;
    fn encode(wide: f32) -> u32;

    #[inline(always)]
    fn decode_at(word: u32, place: usize) -> f32 {
        Self::decode(word >> (Self::BITS * place))
    }

    #[inline(always)]
    fn encode_pair(low: f32, high: f32, rest: u32) -> u32 {
        let pair = Self::encode(high) << Self::BITS | Self::encode(low);
        rest << Self::BITS << Self::BITS | pair
    }
}

/// Conversions on whole words, so that no instruction is spent on taking them apart.
pub trait Packed: Software {
    const PER_WORD: usize = 32 / Self::BITS;

    /// The value at `place`, counted from the word's low end.
    #[inline(always)]
    fn widen_at(word: u32, place: usize) -> f32 {
        Self::decode_at(word, place)
    }

    /// A word that starts with two values, and goes on with as much of `rest` as fits.
    #[inline(always)]
    fn narrow_pair(low: f32, high: f32, rest: u32) -> u32 {
        Self::encode_pair(low, high, rest)
    }
}

impl Software for i8 {
    #[inline(always)]
    fn decode(bits: u32) -> f32 {
        f32::from(bits as i8)
    }

    #[inline(always)]
    fn encode(wide: f32) -> u32 {
        u32::from(libm::rintf(wide) as i8 as u8)
    }
}

/// The crates pass on a NaN's sign and payload, where the hardware sets every bit but the sign.
#[cfg(any(feature = "half", feature = "float8"))]
macro_rules! floats {
    ($($type:ty: $decode:expr;)*) => {$(
        impl Software for $type {
            #[inline(always)]
            fn decode(bits: u32) -> f32 {
                $decode(Self::from_bits(bits as _))
            }

            #[inline(always)]
            fn encode(wide: f32) -> u32 {
                if wide.is_nan() {
                    canonical_nan(Self::BITS)
                } else {
                    Self::from_f32(wide).to_bits().into()
                }
            }
        }
    )*};
    ($($type:ty),*) => {
        floats! {$(
            $type: |value: $type| match value.to_f32() {
                wide if wide.is_nan() => f32::from_bits(canonical_nan(32)),
                wide => wide,
            };
        )*}
    };
}

#[cfg(any(feature = "half", feature = "float8"))]
#[inline(always)]
const fn canonical_nan(bits: usize) -> u32 {
    (1 << (bits - 1)) - 1
}

#[cfg(feature = "half")]
floats!(half::f16);
// A shift on a GPU too, which leaves a NaN as it is.
#[cfg(feature = "half")]
floats!(half::bf16: |value: half::bf16| f32::from_bits(u32::from(value.to_bits()) << 16););
#[cfg(feature = "float8")]
floats!(float8::F8E4M3, float8::F8E5M2);
