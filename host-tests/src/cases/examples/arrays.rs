//! The examples that reduce a whole array.

use cuda_reduce::{LaunchShape, Sum};
use cuda_reduce_kernels::examples as k;

use crate::cases::plan::Plan;
use crate::expect::{expect_close, expect_eq};
use crate::run::Run;

pub fn series_sum(run: &Run, terms: u32) -> String {
    let plan = Plan::suggested::<f64, Sum>(LaunchShape::for_array::<f64>(terms.into()));
    let total = run.poisoned(1);
    plan.with_workspace(run, |workspace, bytes| {
        run.launch(
            k::series_sum,
            plan.shape,
            (u64::from(terms), &total, workspace, bytes),
        );
    });
    // In fixed point, which loses under 2^-100 of each term.
    let one = 1_u128 << 100;
    let sum: u128 = (1..=u128::from(terms)).map(|n| one / (n * n)).sum();
    let (total, expected) = (total.download()[0], sum as f64 / one as f64);
    // A term is rounded once when it is divided, and at most once for each other term.
    expect_close(total, expected, f64::from(terms) * f64::EPSILON * expected);
    let pi = (6.0 * total).sqrt();
    format!("{terms} terms of 1/n^2 sum to {total:.9}, so pi is about {pi:.5}")
}

pub fn array_sum(run: &Run, len: u32) -> String {
    // Every partial sum is a whole number below 2^24, so any order is exact.
    let input = run.random(len, |rng| f32::from(rng.u8(1..)));
    let plan = Plan::suggested::<f32, Sum>(LaunchShape::for_array::<f32>(len.into()));
    let total = run.poisoned(1);
    plan.with_workspace(run, |workspace, bytes| {
        let args = (
            &run.upload(&input),
            u64::from(len),
            &total,
            workspace,
            bytes,
        );
        run.launch(k::array_sum, plan.shape, args);
    });
    let expected = input.iter().fold(0.0, |sum, value| sum + value);
    expect_eq(&total.download(), &[expected]);
    format!("{len} values sum to {expected}, with {}", plan.shape)
}
