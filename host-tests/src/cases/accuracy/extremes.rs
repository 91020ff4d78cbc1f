//! A few values at the ends of the type's range, where the textbook formulas fail.

use bytemuck::{Pod, Zeroable};
use cuda_reduce_kernels::paths::{PathInputs, PathResults};
use cuda_reduce_kernels::{Both, operators, paths};

use crate::case::Table;
use crate::expect::{expect_all, expect_close};
use crate::launch::MapKernel;
use crate::run::Run;
use crate::sweep::{agreed, column};

const INF: f32 = f32::INFINITY;

pub fn add(table: &mut Table) {
    table.add_named(
        "log_softmax_of_large_values",
        operators::block_wide_log_softmax_f32,
        |run, kernel| {
            for kernel in [kernel, operators::warp_wide_log_softmax_f32] {
                expect_close(agreed(&run.map(kernel, 4, &[-1e9; 4])), -4.0_f64.ln(), 3e-7);
            }
        },
    );
    table.add_named(
        "variance_of_equal_huge_values",
        paths::warp_wide_moments_f32,
        |run, kernel| {
            expect_all(&[reduce(run, kernel, &[3e38; 3])], [3.0, 3e38, 0.0]);
        },
    );
    table.add_named(
        "variance_whose_squares_overflow",
        paths::block_wide_moments_f32,
        |run, kernel| {
            let [_, mean, variance] = reduce(run, kernel, &[1e18, -1e18].repeat(512));
            expect_close(mean, 0.0, 0.0);
            expect_close(variance, 1e36, 1e30);
        },
    );
    table.add_named(
        "infinite_mean",
        paths::block_wide_moments_f32,
        |run, kernel| {
            for values in [[INF, 1.0, 1.0], [1.0, INF, 1.0], [1.0, 1.0, INF]] {
                for kernel in [kernel, paths::warp_wide_moments_f32] {
                    expect_all(&reduce(run, kernel, &values)[1..2], INF);
                }
            }
        },
    );
    table.add_named(
        "length_whose_squares_do_not_fit",
        paths::block_wide_norm_f32,
        |run, kernel| {
            expect_close(reduce(run, kernel, &[3e25, 4e25]), 5e25, 1e19);
            expect_close(reduce(run, kernel, &[3e-25, 4e-25]), 5e-25, 1e-31);
        },
    );
    table.add(operators::block_signed_argmax, |run, kernel| {
        let input = [Both(1.0, 0), Both(2.0, i32::MAX), Both(2.0, 5)];
        expect_all(&run.map(kernel, 3, &input), Both(2.0, 5));
    });
    table.add_named(
        "negative_index_traps",
        operators::warp_signed_argmax,
        |run, kernel| {
            run.expect_trap(
                kernel,
                2,
                (
                    &run.upload(&[Both(1.0, 0), Both(0.0, -1)]),
                    &run.poisoned(2),
                ),
            );
        },
    );
}

/// The result of one value from each thread.
fn reduce<R: Pod + std::fmt::Debug>(
    run: &Run,
    kernel: MapKernel<PathInputs<f32>, PathResults<R>>,
    values: &[f32],
) -> R {
    let input = column(values, |value| {
        Both(Both(value, [0.0; 4]), Zeroable::zeroed())
    });
    agreed(&run.map(kernel, values.len() as u32, &input))[0]
}
