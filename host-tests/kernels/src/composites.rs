//! Values made of many numbers: a user's structs, and arrays element by element.

use cuda_reduce::{ArgMax, Each, Xor};

use crate::{Both, Matrix, Reading, Record1, Record6, Record128, Record256, louder, multiply};

macro_rules! array_sums {
    ($($name:ident: $array:ty;)*) => {
        scoped_kernels! {$($name: $array => $array = |group, array| group.sum(array);)*}
    };
}

array_sums! {
    sum_of_1_f32: [f32; 1];
    wide_sum_of_2_f32: [f32; 2];
    wide_sum_of_3_f32: [f32; 3];
    wide_sum_of_8_f32: [f32; 8];
    sum_of_16_f64: [f64; 16];
    wide_sum_of_17_f32: [f32; 17];
}

scoped_kernels! {
    merge<T in [Record1, Record6, Record128, Record256]>: T => T = |group, record| group.reduce(record, T::merge);
    loudest: Reading => Reading = |group, reading| group.reduce(reading, louder);
    matrix_product: Matrix => Matrix = |group, matrix| group.reduce(matrix, multiply);

    wide_max_of_3_f32: [f32; 3] => [f32; 3] = |group, array| group.max(array);
    xor_of_5_u64: [u64; 5] => [u64; 5] = |group, array| group.reduce(array, Xor);
    each_argmax: [Both<f32, u32>; 2] => [Both<f32, u32>; 2] = |group, [a, b]| {
        let [a, b] = group.reduce([(a.0, a.1), (b.0, b.1)], Each(ArgMax));
        [a.into(), b.into()]
    };
    each_product: [Matrix; 2] => [Matrix; 2] = |group, matrices| group.reduce(matrices, Each(multiply));
}
