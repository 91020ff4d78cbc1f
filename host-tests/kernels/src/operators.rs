//! The built-in operators that go beyond one number, and the adapters.

use bytemuck::cast;
use cuda_reduce::{
    AbsMax, ArgMax, ArgMaximum, ArgMin, ArgMinimum, Commutative, CompensatedSum, LogSumExp, Map,
    Max, MeanVariance, Min, MinMax, Or, OrNone, Sum, SumAs, WithIdentity, Xor,
};
use half::f16;

use crate::{Both, Interval, Maybe, join_adjacent, moments_array, softmax_array};

macro_rules! by_all_rules {
    ($group:ident, $pair:expr) => {
        [
            $group.reduce($pair, ArgMax).into(),
            $group.reduce($pair, ArgMin).into(),
            $group.reduce($pair, ArgMaximum).into(),
            $group.reduce($pair, ArgMinimum).into(),
        ]
    };
}

scoped_kernels! {
    wide_args<T in [f32, i16]>: Both<T, u32> => [Both<T, u32>; 4] =
        |group, Both(value, index)| by_all_rules!(group, (value, index));
    long_args_f64: Both<f64, u64> => [Both<f64, u64>; 4] =
        |group, Both(value, index)| by_all_rules!(group, (value, index));
    /// Too wide for one partial from each warp.
    long_argmin_i128: Both<i128, u64> => Both<i128, u64> =
        |group, Both(value, index)| group.reduce((value, index), ArgMin).into();

    /// The magnitude is returned in the bits of a `T`.
    wide_range_and_magnitude<T in [i8, i64, f16, f32]>: T => [T; 3] = |group, x| {
        let (min, max) = group.reduce(x, MinMax);
        [min, max, cast(group.reduce(x, AbsMax))]
    };

    sum_i32_as_i64: i32 => i64 = |group, x| group.reduce(x, SumAs::<i64>::new());
    sum_u8_as_u32: u8 => u32 = |group, x| group.reduce(x, SumAs::<u32>::new());
    sum_f16_as_f32: f16 => f32 = |group, x| group.reduce(x, SumAs::<f32>::new());
    sum_f32_as_f64: f32 => f64 = |group, x| group.reduce(x, SumAs::<f64>::new());
    wide_compensated_sum<T in [f32, f64]>: T => T = |group, x| group.reduce(x, CompensatedSum);
    moments_f64: f64 => [f64; 3] = |group, x| moments_array(group.reduce(x, MeanVariance));
    wide_log_softmax_f32: f32 => f32 = |group, x| group.reduce(x, LogSumExp).log_probability(x);
    signed_argmax: Both<f32, i32> => Both<f32, i32> = |group, Both(value, index)| group.reduce((value, index), ArgMax).into();
    softmax_f64: f64 => [f64; 3] = |group, x| softmax_array(group.reduce(x, LogSumExp));

    tuple_of_2: [u32; 2] => [u32; 2] = |group, xs| group.reduce(<(_, _)>::from(xs), (Sum, Max)).into();
    tuple_of_3: [u32; 3] => [u32; 3] = |group, xs| group.reduce(<(_, _, _)>::from(xs), (Min, Xor, Sum)).into();
    tuple_of_4: [u32; 4] => [u32; 4] =
        |group, xs| group.reduce(<(_, _, _, _)>::from(xs), (Xor, Max, Sum, Or)).into();
    /// One operator that needs order and has no identity must take both from the whole tuple.
    ordered_tuple: Both<Interval, u32> => Both<Interval, u32> =
        |group, Both(interval, x)| group.reduce((interval, x), (join_adjacent, Sum)).into();

    /// A closure alone, declared commutative, with an identity, after a map, and made optional.
    wide_adapters_u32: u32 => Both<[u32; 5], Maybe<u32>> = |group, x| {
        let add = u32::wrapping_add;
        let ones = Map(u32::count_ones, Sum);
        let results = [
            group.reduce(x, add),
            group.reduce(x, Commutative(add)),
            group.reduce(x, WithIdentity(u32::MAX, u32::min)),
            group.reduce(x, ones),
            group.reduce_items([x, x >> 1], ones),
        ];
        Both(results, group.reduce_items([x, 1], OrNone(Sum)).into())
    };
}
