//! Conversions between `f32` and the types that values are stored in.

use super::{Words, array_of, from_words};
use crate::hw::Packed;
use crate::unroll::inlined;
use bytemuck::Pod;

/// A type that is stored narrow and computed with as `f32`: `i8` and `f32` itself, and with the
/// features of those names, `half`'s `f16` and `bf16` and `float8`'s `F8E4M3` and `F8E5M2`.
///
/// It uses the chip's instructions where there are any. Every chip and the simulator give the same
/// bits.
///
/// ```
/// # use cuda_reduce::{Convert, block_reduce_max, sim::run_block};
/// use half::bf16;
///
/// let quantized = run_block(3, |t| {
///     let x = bf16::from_f32([1.0, -4.0, 0.5][t as usize]).widen();
///     i8::narrow(x * 127.0 / block_reduce_max(x.abs()))
/// });
/// assert_eq!(quantized.unwrap(), [32, -127, 16]);
/// ```
pub trait Convert: Pod {
    /// The same value, exactly.
    ///
    /// ```
    /// # use cuda_reduce::Convert;
    /// assert_eq!(float8::F8E4M3::from_bits(0x7e).widen(), 448.0);
    /// ```
    #[inline(always)]
    fn widen(self) -> f32 {
        Self::widen_all([self])[0]
    }

    /// The nearest value, and the even one of two. `f16` and `bf16` overflow to infinity, and the
    /// 8-bit types stop at their largest finite values. NaN stays NaN, or is 0 as an `i8`.
    ///
    /// ```
    /// # use cuda_reduce::Convert;
    /// assert_eq!([2.5, 3.5, -1e9, f32::NAN].map(i8::narrow), [2, 4, -128, 0]);
    /// assert_eq!(float8::F8E5M2::narrow(f32::INFINITY).widen(), 57344.0);
    /// ```
    #[inline(always)]
    fn narrow(wide: f32) -> Self {
        Self::narrow_all([wide])[0]
    }

    #[doc(hidden)]
    fn widen_all<const N: usize>(values: [Self; N]) -> [f32; N];
    #[doc(hidden)]
    fn narrow_all<const N: usize>(wide: [f32; N]) -> [Self; N];
}

impl Convert for f32 {
    #[inline(always)]
    fn widen_all<const N: usize>(values: [Self; N]) -> [f32; N] {
        values
    }

    #[inline(always)]
    fn narrow_all<const N: usize>(wide: [f32; N]) -> [Self; N] {
        wide
    }
}

macro_rules! packed {
    ($($type:ty),*) => {$(
        impl Convert for $type {
            #[inline(always)]
            fn widen_all<const N: usize>(values: [Self; N]) -> [f32; N] {
                unpacked(values)
            }

            #[inline(always)]
            fn narrow_all<const N: usize>(wide: [f32; N]) -> [Self; N] {
                packed(wide)
            }
        }
    )*};
}

packed!(i8);
#[cfg(feature = "half")]
packed!(half::f16, half::bf16);
#[cfg(feature = "float8")]
packed!(float8::F8E4M3, float8::F8E5M2);

#[inline(always)]
fn unpacked<T: Packed, const N: usize>(values: [T; N]) -> [f32; N] {
    array_of(inlined!(|index: usize| {
        let word = values.word(index / T::PER_WORD);
        T::widen_at(word, index % T::PER_WORD)
    }))
}

#[inline(always)]
fn packed<T: Packed, const N: usize>(wide: [f32; N]) -> [T; N] {
    let at = inlined!(|index: usize| if index < N { wide[index] } else { 0.0 });
    let pair = inlined!(|first: usize, rest| T::narrow_pair(at(first), at(first + 1), rest));
    from_words(inlined!(|word| {
        let first = word * T::PER_WORD;
        let has_two_pairs = T::PER_WORD > 2 && first + 2 < N;
        pair(first, if has_two_pairs { pair(first + 2, 0) } else { 0 })
    }))
}
