//! `batch_invariant`: a row's bits depend on nothing but its own values.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::reductions::{FloatSum, Generated};
use cuda_reduce_kernels::rows as k;

use super::row_major;
use crate::case::Table;
use crate::cases::sequences::Order::{ColumnMajor, Ragged, RowMajor};
use crate::cases::sequences::{Problem, Subject, arbitrary_shapes};
use crate::device::Shape;
use crate::expect::expect_eq;
use crate::run::Run;

/// From rows for one lane to rows for several blocks, in numbers that change the usual schedule.
const SIZES: [(u64, u64); 5] = [(300, 7), (100, 100), (70, 1500), (9, 9000), (3, 70_001)];

pub fn add(table: &mut Table) {
    for (kernel, order) in [
        (k::invariant_sum, RowMajor),
        (k::invariant_column_major_sum, ColumnMajor),
        (k::invariant_ragged_sum, Ragged),
    ] {
        let subject = Subject::<FloatSum>::rows(kernel, order).invariant();
        table.add(kernel, move |run, _| {
            for (rows, columns) in SIZES {
                let all = subject.random_problem(run, rows, columns);
                let expected = subject.check_suggested(run, &all);
                same_bits_in_any_batch(run, subject, &all, &expected);
            }
        });
    }
    table.add(k::map_invariant_sum, |run, kernel| {
        let subject = Subject::<FloatSum, _>::map(kernel, RowMajor).invariant();
        for (rows, columns) in SIZES {
            // The rows' sums can only be seen through their stamps.
            let all = subject.random_problem(run, rows, columns);
            let expected = subject.results(run, &all, subject.suggested(&all.layout));
            same_bits_in_any_batch(run, subject, &all, &expected);
        }
    });
    table.add_named(
        "invariant_tall_column_major",
        k::invariant_column_major_sum,
        |run, kernel| {
            let subject = Subject::<FloatSum>::rows(kernel, ColumnMajor).invariant();
            let all = subject.random_problem(run, 66_001, 40);
            let few = Problem::new(run, all.layout.first(100), all.values.clone(), [0; 3]);
            let plan = subject.suggested(&few.layout);
            expect_eq(
                &subject.results(run, &all, plan)[..100],
                &subject.check(run, &few, plan),
            );
        },
    );
    // The bits may differ here, but the suggested workspace must still do.
    table.add_named(
        "invariant_in_partial_warps",
        k::invariant_sum,
        |run, kernel| {
            let subject = row_major::<FloatSum>(kernel).invariant();
            for (rows, columns) in SIZES {
                let problem = subject.random_problem(run, rows, columns);
                for shape in arbitrary_shapes()
                    .into_iter()
                    .filter(|shape| !has_whole_warps(shape))
                {
                    subject.check_in(run, &problem, shape);
                }
            }
        },
    );
    table.add(k::invariant_generated, |run, kernel| {
        let subject = row_major::<Generated>(kernel).invariant();
        for (rows, columns) in SIZES {
            let problem = subject.random_problem(run, rows, columns);
            subject.check_suggested(run, &problem);
        }
    });
}

fn has_whole_warps(shape: &Shape) -> bool {
    Shape::from(shape.block).threads().is_multiple_of(32)
}

/// Reduces the first few rows of `all`, at other alignments and in other launches.
fn same_bits_in_any_batch<U: Pod + Debug>(
    run: &Run,
    subject: Subject<FloatSum, U>,
    all: &Problem<FloatSum>,
    expected: &[U],
) {
    for (skew, rows) in [1, all.layout.rows / 3 + 1, all.layout.rows]
        .into_iter()
        .enumerate()
    {
        let layout = all.layout.first(rows);
        let values = all.values[..layout.extent()].to_vec();
        let batch = Problem::new(run, layout.clone(), values, [skew; 3]);
        let shapes = arbitrary_shapes().into_iter().filter(has_whole_warps);
        let plans = shapes.flat_map(|shape| subject.plans(&layout, shape));
        for plan in run
            .thinned(plans)
            .into_iter()
            .chain([subject.suggested(&layout)])
        {
            let results = subject.results(run, &batch, plan);
            expect_eq(&results, &expected[..results.len()]);
        }
    }
}
