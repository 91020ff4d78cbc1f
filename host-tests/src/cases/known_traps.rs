//! Inputs that have broken other libraries' warp and block reductions, and jobs that kernel authors
//! often ask about. The sweeps cover each one's kind; these are the inputs themselves.

use std::f64::consts::{LN_2, PI};
use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use cuda_reduce_kernels::{
    Both, Reading, arrays, collectives, composites, floats, operators, paths,
};

use super::staging::Staging;
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{expect_all, expect_close, expect_eq};
use crate::launch::MapKernel;
use crate::run::Run;
use crate::samples::noise;
use crate::sweep::{agreed, column};

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

pub fn add(table: &mut Table) {
    add_shapes(table);
    add_special_values(table);
    add_arrays(table);
}

fn add_shapes(table: &mut Table) {
    table.add_named(
        "min_of_a_corner",
        collectives::block_wide_min_of_some_i32,
        |run, kernel| {
            let own = |(x, y): (i32, i32)| (x < 3 && y < 2).then_some(10 + x + y).into();
            let input = Vec::from_iter((0..256).map(|rank| own((rank % 16, rank / 16))));
            expect_all(&run.map(kernel, (16, 16), &input), Some(10).into());
        },
    );
    table.add_named(
        "ones_in_awkward_blocks",
        collectives::block_sum_min_max_u32,
        |run, kernel| {
            for size in [1, 17, 33, 45, 48, 1000] {
                expect_all(
                    &run.map(kernel, size, &vec![1; size as usize]),
                    [size, 1, 1],
                );
            }
        },
    );
    table.add_named(
        "2048_values_a_block",
        collectives::block_sum_of_8_items_u32,
        |run, kernel| {
            let input = Vec::from_iter((0..3 * 256).map(|thread| [1 + thread / 256; 8]));
            expect_eq(
                &run.map(kernel, Shape::new(3, 256), &input),
                &column(&input, |items| 2048 * items[0]),
            );
        },
    );
    table.add_named(
        "terms_of_a_series",
        floats::block_sum_of_squares_f64,
        |run, kernel| {
            let reciprocals = Vec::from_iter((1..=1000).map(|n| 1.0 / f64::from(n)));
            // The tail after n terms is 1 / (n + 1/2), to within 1 / (12 n^3).
            expect_close(
                agreed(&run.map(kernel, 1000, &reciprocals)),
                PI * PI / 6.0 - 1.0 / 1000.5,
                1e-10,
            );
        },
    );
}

fn add_special_values(table: &mut Table) {
    table.add_named(
        "args_of_infinities_and_nan",
        operators::block_wide_args_f32,
        |run, kernel| {
            let winners = |values: &[f32]| {
                let input = Vec::from_iter(
                    values
                        .iter()
                        .zip(0..)
                        .map(|(&value, index)| Both(value, index)),
                );
                agreed(&run.map(kernel, input.len() as u32, &input))
            };
            for (value, size) in [(INF, 1), (-INF, 1), (INF, 100), (-INF, 100)] {
                expect_all(&winners(&vec![value; size]), Both(value, 0));
            }
            // In the order ArgMax, ArgMin, ArgMaximum, ArgMinimum.
            expect_eq(&winners(&[NAN, INF]).map(|winner| winner.1), &[1, 1, 0, 0]);
            expect_eq(&winners(&[INF, NAN]).map(|winner| winner.1), &[0, 0, 1, 1]);
        },
    );
    table.add_named(
        "loudest_of_most_negative",
        composites::warp_loudest,
        |run, kernel| {
            let input = Vec::from_iter((0..32).map(|index| Reading {
                index,
                level: i16::MIN,
                tags: [1, 2, 3],
            }));
            expect_all(&run.map(kernel, 32, &input), input[0]);
        },
    );
    table.add_named(
        "sum_past_i32",
        operators::block_sum_i32_as_i64,
        |run, kernel| expect_all(&run.map(kernel, 4, &[1 << 30; 4]), 1 << 32),
    );
    table.add_named(
        "log_sum_exp_of_two",
        paths::block_wide_softmax_f32,
        |run, kernel| {
            for (values, expected) in [
                ([0.0, 0.0], LN_2),
                ([-INF, 1.0], 1.0),
                ([-INF, -INF], f64::NEG_INFINITY),
            ] {
                let results = by_every_path(run, kernel, &values, -INF);
                results
                    .iter()
                    .for_each(|&[log, ..]| expect_close(log, expected, 1e-6));
            }
        },
    );
    table.add_named(
        "maximum_around_nan",
        paths::block_wide_maximum_f32,
        |run, kernel| {
            let results = by_every_path(run, kernel, &[1.0, NAN, 3.0], 0.0);
            results
                .iter()
                .for_each(|&maximum| expect_close(maximum, f64::NAN, 0.0));
        },
    );
}

/// The results of a block of 256 whose first threads have `values`. The rest sit out where they
/// can, and elsewhere have `padding`.
fn by_every_path<R: Pod + Debug>(
    run: &Run,
    kernel: MapKernel<paths::PathInputs<f32>, paths::PathResults<R>>,
    values: &[f32],
    padding: f32,
) -> paths::PathResults<R> {
    let of_thread = |rank| {
        let own = values.get(rank).copied();
        let x = own.unwrap_or(padding);
        Both(
            Both(x, [padding, x, padding, padding]),
            Both([padding, padding, x], own.into()),
        )
    };
    let input = Vec::from_iter((0..256).map(of_thread));
    agreed(&run.map(kernel, 256, &input))
}

fn add_arrays(table: &mut Table) {
    table.add_named(
        "variance_far_from_zero",
        arrays::block_wide_moments_f32,
        |run, kernel| {
            let step = 2_f32.powi(-7);
            let values = [100.0 + step, 100.0 - step].repeat(1 << 14);
            let [count, mean, variance] = Staging::by_block(run, kernel).reduce(256, &values);
            expect_eq(&[count, mean], &[32768.0, 100.0]);
            // Every partial mean is 100, so only the last reciprocal can err.
            expect_close(
                variance,
                2_f64.powi(-14),
                2_f64.powi(-14) * f64::from(f32::EPSILON),
            );
        },
    );
    table.add_named(
        "first_of_two_distant_peaks",
        arrays::block_loudest,
        |run, kernel| {
            let silence = |index| Reading {
                index,
                ..Reading::zeroed()
            };
            let mut readings = Vec::from_iter((0..1_000_000).map(silence));
            (readings[1].level, readings[163_840].level) = (1, 1);
            expect_all(
                &[Staging::by_block(run, kernel).reduce(256, &readings)],
                Some(readings[1]).into(),
            );
        },
    );
    table.add_named(
        "sum_of_53824_values",
        arrays::block_sum_u64,
        |run, kernel| {
            let values: Vec<u64> = noise(&mut run.rng(), 53_824);
            let sum = values.iter().copied().fold(0, u64::wrapping_add);
            expect_all(&[Staging::by_block(run, kernel).reduce(512, &values)], sum);
        },
    );
    table.add_named("sum_of_nothing", arrays::block_sum_f32, |run, kernel| {
        expect_all(&[Staging::by_block(run, kernel).reduce(256, &[])], 0.0)
    });
}
