//! Operators that care how values reach them, by each form of call: one value a thread, a number
//! of items that is a power of two and one that is not, and values that may be absent.

use core::convert::identity;

use cuda_reduce::{LogSumExp, Maximum, MeanVariance, Norm, WithIdentity};

use crate::{
    Both, Interval, Matrix, Maybe, UNIT_MATRIX, join_adjacent, moments_array, multiply,
    softmax_array,
};

/// A thread's values for the four calls.
pub type PathInputs<T> = Both<Both<T, [T; 4]>, Both<[T; 3], Maybe<T>>>;
/// The results of the four calls. An absent one stands as zero and then as the first call's result,
/// where a present one stands twice. A packed flag would have rustc store floats byte by byte,
/// which ptxas gets wrong.
pub type PathResults<R> = [R; 5];

macro_rules! path_kernels {
    ($($name:ident: $T:ty => $R:ty = $op:expr, $pack:expr;)*) => {
        scoped_kernels! {$(
            $name: PathInputs<$T> => PathResults<$R> =
                |group, Both(Both(one, four), Both(three, optional))| {
                    let of_ones = $pack(group.reduce(one, $op));
                    let of_fours = $pack(group.reduce_items(four, $op));
                    let of_threes = $pack(group.reduce_items(three, $op));
                    let of_some = group.reduce_some(optional.get(), $op).map($pack);
                    [of_ones, of_fours, of_threes, of_some.unwrap_or_default(), of_some.unwrap_or(of_ones)]
                };
        )*}
    };
}

path_kernels! {
    wide_moments_f32: f32 => [f32; 3] = MeanVariance, moments_array;
    wide_softmax_f32: f32 => [f32; 3] = LogSumExp, softmax_array;
    wide_norm_f32: f32 => f32 = Norm, identity;
    wide_maximum_f32: f32 => f32 = Maximum, identity;
    matrix_product: Matrix => Matrix = WithIdentity(UNIT_MATRIX, multiply), identity;
    adjacent_ranges: Interval => Interval = join_adjacent, identity;
}
