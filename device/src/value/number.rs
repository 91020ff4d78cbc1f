//! The types that the built-in operators work on.
//!
//! A [`Number`] is widened to a register-sized type before it is combined, so each fast path is
//! written for a few types only.

use super::{Integer, Total};
use crate::hw::IntegerOp;
use bytemuck::Pod;

/// A type that the built-in operators accept: the integers, `f32` and `f64`, and with the features
/// of those names, `half`'s and `num-complex`'s types.
///
/// ```
/// # use cuda_reduce::{Number, block_reduce_sum, sim::run_block};
/// fn share_of_total<T: Number + core::ops::Div<Output = T>>(x: T) -> T {
///     x / block_reduce_sum(x)
/// }
/// assert_eq!(run_block(4, |_| share_of_total(3.0_f32)).unwrap()[0], 0.25);
/// ```
pub trait Number: Pod {
    #[doc(hidden)]
    type Wide: Arithmetic;
    #[doc(hidden)]
    fn to_wide(self) -> Self::Wide;
    #[doc(hidden)]
    fn from_wide(wide: Self::Wide) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn converted<A: Number + From<Self>>(self) -> A::Wide {
        A::from(self).to_wide()
    }
}

/// A [`Number`] with an order, which is all but the complex ones.
///
/// ```
/// # use cuda_reduce::{Real, sim::run_block, warp_reduce_max};
/// fn is_largest<T: Real + PartialEq>(x: T) -> bool {
///     x == warp_reduce_max(x)
/// }
/// assert_eq!(run_block(2, is_largest).unwrap(), [false, true]);
/// ```
pub trait Real: Number<Wide: Ordered> {
    #[doc(hidden)]
    const LEAST: Self;
    #[doc(hidden)]
    const GREATEST: Self;
}

/// Sums and products of a register-sized type. Both are commutative bit for bit, up to
/// [`Arithmetic::settled`].
pub trait Arithmetic: Pod {
    const ZERO: Self;
    const ONE: Self;
    const IS_INTEGER: bool = false;

    /// What a long sum is kept in.
    type Total: Total<Self>;

    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    /// `Some` for the floats.
    #[cfg(feature = "half")]
    #[inline(always)]
    fn from_f32(_value: f32) -> Option<Self> {
        None
    }

    /// Removes whatever depends on the order of two operands.
    #[inline(always)]
    fn settled(self) -> Self {
        self
    }
}

/// Which end of the order wins, and whether NaN does.
#[derive(Clone, Copy)]
pub struct Extreme {
    pub largest: bool,
    pub nan_wins: bool,
}

impl Extreme {
    pub const LARGEST: Self = Self {
        largest: true,
        nan_wins: false,
    };
    pub const SMALLEST: Self = Self {
        largest: false,
        nan_wins: false,
    };

    #[inline(always)]
    pub(super) fn nan_is_high(self) -> bool {
        self.largest == self.nan_wins
    }

    #[inline(always)]
    pub const fn integer_op(self, signed: bool) -> IntegerOp {
        match (self.largest, signed) {
            (true, true) => IntegerOp::MaxSigned,
            (true, false) => IntegerOp::MaxUnsigned,
            (false, true) => IntegerOp::MinSigned,
            (false, false) => IntegerOp::MinUnsigned,
        }
    }
}

/// A register-sized type whose order can be given by an integer key.
pub trait Ordered: Arithmetic {
    type Key: Integer;
    /// `None` for the integers.
    const NAN: Option<Self>;

    fn key(self, extreme: Extreme) -> Self::Key;
    fn from_key(key: Self::Key, extreme: Extreme) -> Self;

    /// As [`Ordered::key`], but all NaNs share one key, so that they tie.
    fn tying_key(self, extreme: Extreme) -> Self::Key;

    /// Whether this value has the same tying key as `best`, which it does not beat.
    fn ties(self, best: Self, extreme: Extreme) -> bool;

    fn pick(self, other: Self, extreme: Extreme) -> Self;
}
