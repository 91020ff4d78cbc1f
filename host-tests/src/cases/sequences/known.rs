//! Inputs that broke other libraries, as a row or a whole array, in every kind of launch.

use bytemuck::Zeroable;
use cuda_reduce_kernels::Reading;
use cuda_reduce_kernels::reductions::*;

use super::{Layout, Order, Problem, Reference, Subject, arbitrary_shapes};
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{expect_all, expect_close, expect_eq};
use crate::run::Run;

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// The answer of each launch. Long inputs get only the suggested one and two others.
fn answers<R: Reference>(run: &Run, subject: Subject<R>, values: &[R::Value]) -> Vec<R::Answer> {
    let layout = Layout::dense(Order::RowMajor, 1, values.len() as u64);
    let problem = Problem::new(run, layout.clone(), values.to_vec(), [0; 3]);
    let mut shapes = vec![Shape::new(1, 256), Shape::new(7, 33)];
    if values.len() < 100_000 {
        shapes.extend(run.thinned(arbitrary_shapes()));
    }
    let plans = shapes
        .into_iter()
        .map(|shape| subject.random_plan(run, &layout, shape));
    let plans = plans.chain([subject.suggested(&layout)]);
    plans
        .flat_map(|plan| subject.results(run, &problem, plan))
        .collect()
}

pub fn arg_extrema(table: &mut Table, subject: Subject<ArgExtrema>) {
    table.add_named(
        "arg_extrema_of_infinities_and_nan",
        subject.kernel,
        move |run, _| {
            let cases: [(&[f32], [usize; 4]); 5] = [
                (&[INF], [0; 4]),
                (&[-INF], [0; 4]),
                (&[NAN, NAN], [0; 4]),
                (&[NAN, INF], [1, 1, 0, 0]),
                (&[INF, NAN], [0, 0, 1, 1]),
            ];
            for (values, indices) in cases {
                let expected = indices.map(|index| [comparable(values[index]), index as u32]);
                expect_all(&answers(run, subject, values), expected);
            }
        },
    );
}

pub fn extrema(table: &mut Table, subject: Subject<Extrema>) {
    table.add_named(
        "extrema_of_nan_zeros_and_nothing",
        subject.kernel,
        move |run, _| {
            let mut long = vec![1.0; 70_000];
            (long[40_000], long[69_999]) = (NAN, 3.0);
            let cases: [(&[f32], [f32; 5]); 4] = [
                (&[1.0, NAN, 3.0], [1.0, 3.0, NAN, NAN, 3.0]),
                (&long, [1.0, 3.0, NAN, NAN, 3.0]),
                (&[0.0, -0.0, 0.0], [-0.0, 0.0, -0.0, 0.0, 0.0]),
                (&[], [NAN, NAN, INF, -INF, NAN]),
            ];
            for (values, expected) in cases {
                expect_all(&answers(run, subject, values), expected.map(comparable));
            }
        },
    );
}

pub fn loudest(table: &mut Table, subject: Subject<Loudest>) {
    table.add_named("loudest_keeps_the_first", subject.kernel, move |run, _| {
        let reading = |index, level| Reading {
            index,
            level,
            tags: [1, 2, 3],
        };
        let lowest = Vec::from_iter((0..32).map(|id| reading(id, i16::MIN)));
        expect_all(&answers(run, subject, &lowest), lowest[0]);
        let sparse = (0..1_000_000).map(|id| reading(id, matches!(id, 1 | 163_840).into()));
        expect_all(
            &answers(run, subject, &Vec::from_iter(sparse)),
            reading(1, 1),
        );
        expect_all(&answers(run, subject, &[]), Reading::zeroed());
    });
}

pub fn dot(table: &mut Table, subject: Subject<Dot>) {
    table.add_named(
        "wide_sum_and_sum_of_nothing",
        subject.kernel,
        move |run, _| {
            expect_all(&answers(run, subject, &[1 << 30; 4]), 1 << 32);
            expect_all(&answers(run, subject, &[]), 0);
        },
    );
}

pub fn statistics(table: &mut Table, subject: Subject<Statistics>) {
    table.add_named("variance_far_from_zero", subject.kernel, move |run, _| {
        let values = [100.0 + 1.0 / 128.0, 100.0 - 1.0 / 128.0].repeat(16_384);
        for [count, mean, variance] in answers(run, subject, &values) {
            expect_eq(&[count], &[32_768.0]);
            // One ulp of 100 is 2^-17, which is 2^-10 of each distance from the mean.
            expect_close(mean, 100.0, 2_f64.powi(-15));
            expect_close(variance, 2_f64.powi(-14), 2_f64.powi(-21));
        }
    });
}

pub fn normaliser(table: &mut Table, subject: Subject<Normaliser>) {
    table.add_named(
        "log_sum_exp_of_infinities",
        subject.kernel,
        move |run, _| {
            let cases = [
                ([0.0, 0.0], 2_f64.ln()),
                ([-INF, 1.0], 1.0),
                ([-INF, -INF], f64::NEG_INFINITY),
            ];
            for (values, expected) in cases {
                for [answer, ..] in answers(run, subject, &values) {
                    // `ln` is within 2^-21 here, and the rest is one rounding.
                    expect_close(answer, expected, 2_f64.powi(-20));
                }
            }
        },
    );
}
