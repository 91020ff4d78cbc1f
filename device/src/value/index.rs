//! Indices and offsets.

use super::{Integer, Real};
use crate::hw;

/// An integer of 32 or 64 bits: an index in an arg-reduction, or an offset of ragged rows. It may be
/// signed, and a negative one traps.
///
/// ```
/// # use cuda_reduce::{ArgMax, Index, sim::run_block, warp_reduce};
/// fn best<I: Index>(score: f32, index: I) -> I {
///     warp_reduce((score, index), ArgMax).1
/// }
/// assert_eq!(run_block(3, |t| best(t as f32, u64::from(t) << 40)).unwrap()[0], 2 << 40);
/// assert!(run_block(3, |_| best(0.0, -1_i32)).is_err());
/// ```
pub trait Index: Real<Wide: Integer> {
    #[doc(hidden)]
    const LARGEST: u64;
    /// A negative one is larger than any length.
    #[doc(hidden)]
    fn to_u64(self) -> u64;
    #[doc(hidden)]
    fn truncated(index: u64) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn refuse_negative(self) {
        if const { Self::Wide::SIGNED } {
            hw::trap_if(
                self.to_u64().cast_signed() < 0,
                "an index or offset is negative",
            );
        }
    }
}

macro_rules! indices {
    ($($type:ident),*) => {$(
        impl Index for $type {
            const LARGEST: u64 = Self::MAX as u64;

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

indices!(u32, i32, u64, i64, usize, isize);
