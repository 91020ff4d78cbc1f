//! Each workload's name, and what it should compute.

use std::array::from_fn;

use anyhow::Result;

use super::Suite;
use crate::item::Matrix;
use crate::reference::{argmax, max, min, prefix_sums, sum, total, wrapping_sum};

const TABLE: &str = "bench_table";
const FEATURES: &str = "bench_features";

/// Every thread gets the same result.
fn to_all<T: Clone>(reduce: impl Fn(&[T]) -> T) -> impl Fn(&[T]) -> Vec<T> {
    move |values| vec![reduce(values); values.len()]
}

fn to_first(reduce: fn(&[f32]) -> f32) -> impl Fn(&[f32]) -> Vec<f32> {
    move |values| {
        (0..values.len())
            .map(|rank| if rank == 0 { reduce(values) } else { 0.0 })
            .collect()
    }
}

fn sum_each<const N: usize>(values: &[[f32; N]]) -> [f32; N] {
    from_fn(|index| total(values.iter().map(|value| value[index])))
}

fn mean_plus_variance(values: &[f32]) -> f32 {
    let count = values.len() as f32;
    let mean = sum(values) / count;
    mean + total(values.iter().map(|value| (value - mean).powi(2))) / count
}

fn matrix_product(Matrix([a, b, c, d]): Matrix, Matrix([e, f, g, h]): &Matrix) -> Matrix {
    let dot =
        |a: i32, b: &i32, c: i32, d: &i32| a.wrapping_mul(*b).wrapping_add(c.wrapping_mul(*d));
    Matrix([
        dot(a, e, b, g),
        dot(a, f, b, h),
        dot(c, e, d, g),
        dot(c, f, d, h),
    ])
}

fn takes_part(value: &i32) -> bool {
    value & 2 != 0
}

/// The exclusive prefix plus the total.
fn exclusive_scan(values: &[i32]) -> Vec<i32> {
    let total = wrapping_sum(values.iter().copied());
    values
        .iter()
        .scan(total, |running, value| {
            Some(std::mem::replace(running, running.wrapping_add(*value)))
        })
        .collect()
}

/// The inclusive prefix plus the total.
fn inclusive_scan(values: &[f32]) -> Vec<f32> {
    prefix_sums(sum(values), values)
}

pub fn all(suite: &mut Suite) -> Result<()> {
    suite.add(TABLE, "f32_max", to_all(max))?;
    suite.add(TABLE, "f32_sum", to_all(sum))?;
    suite.add(TABLE, "f64_sum", to_all(|x: &[f64]| x.iter().sum()))?;
    suite.add(
        TABLE,
        "i32_sum",
        to_all(|x: &[i32]| wrapping_sum(x.iter().copied())),
    )?;
    suite.add(
        TABLE,
        "u64_sum",
        to_all(|x: &[u64]| wrapping_sum(x.iter().copied())),
    )?;
    suite.add(TABLE, "f32_argmax", to_all(argmax))?;
    suite.add(TABLE, "f32x8_sum", to_all(sum_each::<8>))?;
    suite.add(TABLE, "mean_variance", to_all(mean_plus_variance))?;
    suite.add(TABLE, "tile_max", to_all(max))?;
    suite.add(TABLE, "f32_sum_to_first", to_first(sum))?;
    suite.add(TABLE, "f32_max_to_first", to_first(max))?;

    for workload in [
        "closure_sum",
        "identity_sum",
        "compensated_sum",
        "sum_beside_branch_tile",
    ] {
        suite.add(FEATURES, workload, to_all(sum))?;
    }
    for workload in ["f32_maximum", "max_beside_branch_tile"] {
        suite.add(FEATURES, workload, to_all(max))?;
    }
    suite.add(
        FEATURES,
        "i128_sum",
        to_all(|x: &[i128]| wrapping_sum(x.iter().copied())),
    )?;
    suite.add(
        FEATURES,
        "bf16_sum",
        to_all(|x: &[f32]| total(x.iter().map(|x| f32::from_bits(x.to_bits() & !0xffff)))),
    )?;
    suite.add(FEATURES, "complex_sum", to_all(sum_each::<2>))?;
    suite.add(
        FEATURES,
        "struct128_sum",
        to_all(|x: &[[i32; 32]]| from_fn(|index| wrapping_sum(x.iter().map(|x| x[index])))),
    )?;
    suite.add(
        FEATURES,
        "matrix_product",
        to_all(|x: &[Matrix]| x[1..].iter().fold(x[0], matrix_product)),
    )?;
    suite.add(FEATURES, "argmax_u64", to_all(argmax))?;
    suite.add(FEATURES, "min_max", to_all(|x| min(x) + max(x)))?;
    suite.add(FEATURES, "abs_max", to_all(|x| max(x).max(-min(x))))?;
    suite.add(
        FEATURES,
        "sum_as_i64",
        to_all(|x: &[i32]| (x.iter().copied().map(i64::from).sum::<i64>() >> 8) as i32),
    )?;
    suite.add(
        FEATURES,
        "log_sum_exp",
        to_all(|x: &[f32]| total(x.iter().map(|x| x.exp())).ln()),
    )?;
    suite.add(FEATURES, "sum_and_max", to_all(|x| sum(x) + max(x)))?;
    suite.add(
        FEATURES,
        "optional_sum",
        to_all(|x: &[i32]| {
            x.iter()
                .copied()
                .filter(takes_part)
                .reduce(i32::wrapping_add)
                .unwrap_or(-1)
        }),
    )?;
    suite.add(
        FEATURES,
        "four_items_sum",
        to_all(|x: &[[f32; 4]]| [sum(x.as_flattened()); 4]),
    )?;
    suite.add(
        FEATURES,
        "count",
        to_all(|x: &[i32]| x.iter().copied().filter(takes_part).count() as i32),
    )?;
    suite.add(FEATURES, "inclusive_scan", inclusive_scan)?;
    suite.add(FEATURES, "exclusive_scan", exclusive_scan)?;
    suite.add(FEATURES, "prefix_count", |x: &[i32]| {
        exclusive_scan(&x.iter().map(|x| takes_part(x).into()).collect::<Vec<_>>())
    })?;
    suite.add(FEATURES, "eight_lanes_sum", |x: &[f32]| {
        x.chunks(8).flat_map(to_all(sum)).collect()
    })?;
    suite.add(FEATURES, "odd_lanes_sum", |x: &[f32]| {
        [0.0, total(x.iter().copied().skip(1).step_by(2))].repeat(x.len() / 2)
    })
}
