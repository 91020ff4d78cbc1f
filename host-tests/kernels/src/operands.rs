//! Values and operators of a user's own, for the kernels and for the cases that check them.

use bytemuck::{Pod, Zeroable};
use cuda_reduce::{Float, Moments, Softmax};

/// A pair that can be in a buffer, which a tuple cannot.
#[repr(C, packed)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Both<A, B>(pub A, pub B);

impl<A, B> From<(A, B)> for Both<A, B> {
    #[inline(always)]
    fn from((a, b): (A, B)) -> Self {
        Both(a, b)
    }
}

/// An `Option` that can be in a buffer.
pub type Maybe<T> = Both<T, u8>;

impl<T: Pod> From<Option<T>> for Maybe<T> {
    #[inline(always)]
    fn from(option: Option<T>) -> Self {
        Both(option.unwrap_or(T::zeroed()), option.is_some().into())
    }
}

impl<T: Pod> Maybe<T> {
    /// The value, if there is one.
    #[inline(always)]
    pub fn get(self) -> Option<T> {
        (self.1 != 0).then_some(self.0)
    }
}

/// A 2 x 2 matrix, row by row, whose arithmetic wraps. Products show any change of order.
pub type Matrix = [u32; 4];

/// The identity of [`multiply`].
pub const UNIT_MATRIX: Matrix = [1, 0, 0, 1];

/// The matrix product.
#[inline(always)]
pub fn multiply([a, b, c, d]: Matrix, [e, f, g, h]: Matrix) -> Matrix {
    let dot = |w: u32, x, y: u32, z| w.wrapping_mul(x).wrapping_add(y.wrapping_mul(z));
    [
        dot(a, e, b, g),
        dot(a, f, b, h),
        dot(c, e, d, g),
        dot(c, f, d, h),
    ]
}

/// The start and end of a range.
pub type Interval = [u32; 2];

/// Joins neighbouring ranges, and traps on anything else, even if the result would be discarded.
#[inline(always)]
pub fn join_adjacent([start, left_end]: Interval, [right_start, end]: Interval) -> Interval {
    let adjacent = start < left_end && left_end == right_start && right_start < end;
    assert!(
        adjacent,
        "the operator was given ranges that are not neighbours"
    );
    [start, end]
}

/// A 12-byte value with fields narrower than a word.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Reading {
    /// Its place in the input.
    pub index: u32,
    /// What is compared.
    pub level: i16,
    /// Carried along.
    pub tags: [u16; 3],
}

/// The reading of larger magnitude. A tie keeps the left one, so only order finds the lowest index.
#[inline(always)]
pub fn louder(left: Reading, right: Reading) -> Reading {
    if right.level.unsigned_abs() > left.level.unsigned_abs() {
        right
    } else {
        left
    }
}

macro_rules! records {
    ($($name:ident: [$element:ty; $length:literal];)*) => {$(
        /// A struct whose name gives its size in bytes.
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        pub struct $name([$element; $length]);

        impl $name {
            /// Sums the fields, except that the second is the left's and the third the right's.
            #[inline(always)]
            pub fn merge(mut self, right: Self) -> Self {
                for index in 0..$length {
                    self.0[index] = match index {
                        1 => self.0[index],
                        2 => right.0[index],
                        _ => self.0[index].wrapping_add(right.0[index]),
                    };
                }
                self
            }
        }
    )*};
}

records! {
    Record1: [u8; 1];
    Record6: [u16; 3];
    Record128: [u64; 16];
    Record256: [u64; 32];
}

/// The count, the mean and the variance.
#[inline(always)]
pub fn moments_array<F: Float>(moments: Moments<F>) -> [F; 3] {
    [moments.count, moments.mean, moments.variance]
}

/// The log-sum-exp, the maximum, and the probability of one less than the maximum.
#[inline(always)]
pub fn softmax_array<F: Float + From<u8>>(softmax: Softmax<F>) -> [F; 3] {
    let max = softmax.max();
    [
        softmax.log_sum_exp(),
        max,
        softmax.probability(max - 1.into()),
    ]
}
