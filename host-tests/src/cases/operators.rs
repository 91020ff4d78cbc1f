//! The built-in operators that go beyond one number, and the adapters.

use cuda_reduce_kernels::{Both, join_adjacent, operators as k};
use fastrand::Rng;
use half::f16;

use crate::case::Table;
use crate::expect::{expect_all, expect_close};
use crate::reference::{
    Floating, MAX, MAXIMUM, MIN, MINIMUM, Scalar, TREE_DEPTH, expect_arg, expect_extreme,
    expect_moments, expect_softmax, expect_sum, fold,
};
use crate::samples::{
    candidates, contenders, intervals, logits, measurements, noise, paired, side_by_side,
    sparse_bits, terms,
};
use crate::sweep::{agreed, column};

pub fn add(table: &mut Table) {
    add_scoped!(table, k::wide_args<T in [f32, i16]>, Block, candidates, check_args);
    add_scoped!(table, k::long_args_f64, Block, candidates, check_args);
    add_scoped!(
        table,
        k::long_argmin_i128,
        Block,
        candidates,
        |input, got| expect_arg(MIN, input, agreed(got))
    );

    add_scoped!(table, k::wide_range_and_magnitude<T in [i8, i64]>, Block, contenders, |input, got| {
        let magnitude = fold(&column(input, T::unsigned_abs), Ord::max).cast_signed();
        expect_all(got, [fold(input, T::min), fold(input, T::max), magnitude]);
    });
    add_scoped!(table, k::wide_range_and_magnitude<T in [f16, f32]>, Block, contenders, |input, got| {
        let [min, max, magnitude] = agreed(got);
        expect_extreme(MIN, input, min);
        expect_extreme(MAX, input, max);
        expect_extreme(MAX, &column(input, |x| x.copysign(T::MAX)), magnitude);
    });
    add_scoped!(table, k::moments_f64, Block, measurements, |input, got| {
        expect_moments(input, TREE_DEPTH, agreed(got))
    });
    add_scoped!(table, k::softmax_f64, Block, logits, |input, got| {
        expect_softmax(input, TREE_DEPTH, agreed(got))
    });
    add_sums(table);
    add_combinations(table);
}

fn check_args<T: Scalar, I: Scalar>(input: &[Both<T, I>], got: &[[Both<T, I>; 4]]) {
    for (rule, winner) in [MAX, MIN, MAXIMUM, MINIMUM].into_iter().zip(agreed(got)) {
        expect_arg(rule, input, winner);
    }
}

fn add_sums(table: &mut Table) {
    add_scoped!(table, k::sum_i32_as_i64, Block, contenders, |input, got| {
        expect_all(got, column(input, i64::from).iter().sum())
    });
    add_scoped!(table, k::sum_u8_as_u32, Block, contenders, |input, got| {
        expect_all(got, column(input, u32::from).iter().sum())
    });
    add_scoped!(table, k::sum_f16_as_f32, Block, terms, |input, got| {
        expect_sum(input, agreed(got))
    });
    add_scoped!(table, k::sum_f32_as_f64, Block, terms, |input, got| {
        expect_sum(input, agreed(got))
    });
    add_scoped!(table, k::wide_compensated_sum<T in [f32, f64]>, Block, cancelling_terms, |input, got| {
        let values = column(input, Into::<f64>::into);
        if values.iter().all(|value| value.is_finite() && value.fract() == 0.0) {
            let sum: i128 = values.iter().map(|&value| value as i128).sum();
            expect_close(agreed(got), sum as f64, 0.0);
        } else {
            expect_sum(input, agreed(got));
        }
    });
}

/// Mostly small whole numbers among huge pairs that cancel. A plain sum loses the small ones, but
/// every rounding error is whole and their sum is below 2^24, so a compensated sum is exact.
fn cancelling_terms<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    if rng.u32(..3) == 0 {
        return terms(rng, len);
    }
    let mut values = Vec::new();
    for _ in 0..len / 3 {
        let huge = (2.0 + 2.0 * rng.f64()) / T::ROUNDOFF;
        values.extend([huge, -huge]);
    }
    values.resize_with(len, || rng.i32(-9..=9).into());
    rng.shuffle(&mut values);
    column(&values, T::rounded)
}

fn add_combinations(table: &mut Table) {
    add_scoped!(table, k::tuple_of_2, Block, noise, |input, got| {
        expect_all(
            got,
            fold(input, |[a, b], [x, y]| [a.wrapping_add(x), b.max(y)]),
        )
    });
    add_scoped!(table, k::tuple_of_3, Block, noise, |input, got| {
        expect_all(
            got,
            fold(input, |[a, b, c], [x, y, z]| {
                [a.min(x), b ^ y, c.wrapping_add(z)]
            }),
        )
    });
    add_scoped!(
        table,
        k::tuple_of_4,
        Block,
        |rng, len| side_by_side(
            [noise, contenders, noise, sparse_bits].map(|sample| sample(rng, len))
        ),
        |input, got| {
            let combine = |[a, b, c, d]: [u32; 4], [w, x, y, z]: [u32; 4]| {
                [a ^ w, b.max(x), c.wrapping_add(y), d | z]
            };
            expect_all(got, fold(input, combine));
        }
    );
    add_scoped!(
        table,
        k::ordered_tuple,
        Block,
        |rng, len| paired(intervals(rng, len), noise(rng, len)),
        |input, got| expect_all(
            got,
            fold(input, |a, b| Both(
                join_adjacent(a.0, b.0),
                a.1.wrapping_add(b.1)
            ))
        )
    );
    add_scoped!(
        table,
        k::wide_adapters_u32,
        Block,
        contenders,
        |input, got| {
            let (sum, min) = (fold(input, u32::wrapping_add), fold(input, u32::min));
            let ones = |shift: u32| input.iter().map(|x| (x >> shift).count_ones()).sum();
            let with_ones_added = Some(sum.wrapping_add(input.len() as u32));
            expect_all(
                got,
                Both(
                    [sum, sum, min, ones(0), ones(0) + ones(1)],
                    with_ones_added.into(),
                ),
            );
        }
    );
}
