//! Warp and block scans.

use std::array;
use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::{Both, Record256, UNIT_MATRIX, multiply, scans as k};

use crate::case::Table;
use crate::expect::{about, expect_all, expect_eq};
use crate::reference::{Floating, Kind, MAXIMUM, expect_extreme, expect_sum, fold, scan};
use crate::run::fail;
use crate::samples::{contenders, flags, intervals, matrices, noise, terms, weights};
use crate::sweep::{Scope, agreed, column};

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
    add_float_order(table);
    add_scoped!(table, k::spilling_merge, Block, noise, |input, got| {
        let (mut prefixes, total) = (input.to_vec(), fold(input, Record256::merge));
        for rank in 1..input.len() {
            prefixes[rank] = prefixes[rank - 1].merge(input[rank]);
        }
        expect_eq(got, &column(&prefixes, |prefix| [prefix, total]));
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

fn add_float_order(table: &mut Table) {
    for (name, kernel, scope) in [
        ("block", k::block_sums_f32, Scope::EveryBlock),
        ("warp", k::warp_sums_f32, Scope::Lanes(32)),
        ("handle", k::handle_of_1000, Scope::Fixed(1000)),
        (
            "warps",
            k::warps_of_96_in_288,
            Scope::Warps {
                group: 96,
                block: 288,
            },
        ),
        ("lanes", k::warp_lanes_of_8, Scope::Lanes(8)),
        ("masked_lanes", k::warp_masks_of_16, Scope::Lanes(16)),
    ] {
        table.add_named(
            &format!("{name}_prefixes_never_fall"),
            kernel,
            move |run, kernel| run.sweep(kernel, scope, weights, check_order),
        );
    }
    add_scoped!(table, k::sums_f64, Block, weights, check_order);
    table.add_named("half_ulps_after_one", k::warp_sums_f32, |run, kernel| {
        let input = [1.0, f32::EPSILON / 2.0, f32::EPSILON / 2.0, 0.0];
        let got = run.map(kernel, 4, &input);
        check_order(&input, &got);
        expect_all(&column(&got, |scans| scans[0][0]), 1.0);
    });
}

/// What sampling from prefixes relies on, for values that are not negative.
pub fn check_order<T: Floating>(input: &[T], got: &[[[T; 2]; 2]]) {
    let [inclusive, exclusive] = [0, 1].map(|kind| column(got, |scans| scans[kind][0]));
    let (&last, earlier) = inclusive.split_last().expect("a group has a thread");
    about("the exclusive prefixes", || {
        expect_eq(&exclusive, &[&[T::zeroed()], earlier].concat())
    });
    about("the totals", || {
        expect_all(
            &column(got, |scans| scans.map(|[_, total]| total)),
            [last; 2],
        )
    });
    expect_sum(input, last);
    for (rank, &value) in input.iter().enumerate() {
        let step = inclusive[rank].into() - exclusive[rank].into();
        if step < 0.0 || value.into() == 0.0 && step != 0.0 {
            fail(format!(
                "at {rank}, adding {value:?} moves the prefix by {step:e}"
            ));
        }
    }
}

pub fn check_exact<T: Pod + Debug>(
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
