//! Warp and block scans.

use std::array;
use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::{Both, UNIT_MATRIX, multiply, scans as k};

use crate::case::Table;
use crate::expect::{about, expect_eq};
use crate::reference::{Kind, MAXIMUM, expect_extreme, expect_sum, scan};
use crate::samples::{contenders, flags, intervals, matrices, noise, terms};
use crate::sweep::{agreed, column};

pub fn add(table: &mut Table) {
    add_scoped!(table, k::sums_u32, EveryBlock, noise, |input, got| {
        check_exact(input, got, 0, u32::wrapping_add)
    });
    add_scoped!(table, k::sums_u64, Block, noise, |input, got| check_exact(
        input,
        got,
        0,
        u64::wrapping_add
    ));
    add_scoped!(table, k::sums_of_9, Block, noise, |input, got| {
        check_exact(input, got, [0; 9], |a, b| {
            array::from_fn(|index| a[index].wrapping_add(b[index]))
        })
    });
    add_scoped!(table, k::matrix_products, Block, matrices, |input, got| {
        check_exact(input, got, UNIT_MATRIX, multiply)
    });
    add_scoped!(table, k::sums_f32, Block, terms, |input, got| {
        check_each_prefix(input, got, expect_sum)
    });
    add_scoped!(table, k::maxima_f32, Block, contenders, |input, got| {
        check_each_prefix(input, got, |values, got| {
            expect_extreme(MAXIMUM, &[&[f32::NEG_INFINITY], values].concat(), got)
        })
    });
    add_scoped!(table, k::adjacent_ranges, Block, intervals, |input, got| {
        let start = input[0][0];
        let total = [start, input[input.len() - 1][1]];
        let expected = column(input, |[own_start, end]| {
            let before = (own_start > start).then_some([start, own_start]);
            Both([[start, end], total], [before.into(), Some(total).into()])
        });
        expect_eq(got, &expected);
    });
    add_scoped!(
        table,
        k::prefix_count_u8,
        EveryBlock,
        flags,
        |input, got| {
            expect_eq(
                got,
                &scan(
                    Kind::Exclusive,
                    &column(input, u32::from),
                    0,
                    u32::wrapping_add,
                ),
            )
        }
    );
}

fn check_exact<T: Pod + Debug>(
    input: &[T],
    got: &[[[T; 2]; 2]],
    identity: T,
    combine: fn(T, T) -> T,
) {
    for (index, kind) in [Kind::Inclusive, Kind::Exclusive].into_iter().enumerate() {
        let expected = scan(kind, input, identity, combine);
        about(format_args!("{kind:?}"), || {
            expect_eq(&column(got, |scans| scans[index]), &expected)
        });
    }
}

/// For floats, where each prefix needs a check of its own.
fn check_each_prefix(input: &[f32], got: &[[[f32; 2]; 2]], check: fn(&[f32], f32)) {
    for total in agreed(&column(got, |scans| scans.map(|[_, total]| total))) {
        about("the total", || check(input, total));
    }
    for (rank, &[[inclusive, _], [exclusive, _]]) in got.iter().enumerate() {
        about(format_args!("inclusive, at {rank}"), || {
            check(&input[..=rank], inclusive)
        });
        about(format_args!("exclusive, at {rank}"), || {
            check(&input[..rank], exclusive)
        });
    }
}
