//! Values made of many numbers: a user's structs, and arrays element by element.

use std::array;
use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::{
    Record1, Record6, Record128, Record256, composites as k, louder, multiply,
};

use crate::case::Table;
use crate::expect::{about, expect_all};
use crate::reference::{MAX, expect_arg, expect_extreme, expect_sum, fold};
use crate::samples::{candidates, contenders, matrices, noise, readings, side_by_side, terms};
use crate::sweep::{agreed, column};

pub fn add(table: &mut Table) {
    add_scoped!(table, k::merge<T in [Record1, Record6, Record128, Record256]>, Block, noise, |input, got| {
        expect_all(got, fold(input, T::merge))
    });
    add_scoped!(table, k::loudest, Block, readings, |input, got| expect_all(
        got,
        fold(input, louder)
    ));
    add_scoped!(
        table,
        k::matrix_product,
        EveryBlock,
        matrices,
        |input, got| expect_all(got, fold(input, multiply))
    );

    macro_rules! add_elementwise {
        ($($name:ident),+: $sample:expr, $check:expr) => {$(
            add_scoped!(
                table, k::$name, Block,
                |rng, len| side_by_side(array::from_fn(|_| $sample(rng, len))),
                |input, got| check_elements(input, got, $check)
            );
        )+};
    }
    add_elementwise!(
        sum_of_1_f32, wide_sum_of_2_f32, wide_sum_of_3_f32, wide_sum_of_8_f32, sum_of_16_f64, wide_sum_of_17_f32:
        terms, expect_sum
    );
    add_elementwise!(wide_max_of_3_f32: contenders, |values, got| expect_extreme(MAX, values, got));
    add_elementwise!(xor_of_5_u64: noise, |values, got| expect_all(&[got], fold(values, |a, b| a ^ b)));
    add_elementwise!(each_argmax: candidates, |values, got| expect_arg(MAX, values, got));
    add_elementwise!(each_product: matrices, |values, got| expect_all(&[got], fold(values, multiply)));
}

fn check_elements<T: Pod + Debug, const N: usize>(
    input: &[[T; N]],
    got: &[[T; N]],
    check: fn(&[T], T),
) {
    for (index, result) in agreed(got).into_iter().enumerate() {
        about(format_args!("element {index}"), || {
            check(&column(input, |array| array[index]), result)
        });
    }
}
